#include "render/separated.h"

#include <inttypes.h>

void put_separated_field(struct writer *out, const char *text, const char *separator)
{
	char *copy = strdup(text);

	for (char *next = copy; next && (next = strstr(next, separator)); next++)
		*next = '.';
	if (copy)
		put_safe(out, copy);
	else
		writer_fail(out);
	free(copy);
}

void put_separated_symbol(struct writer *out, const struct function *function, bool in_kernel,
			  const char *separator)
{
	put(out, in_kernel ? "[k] " : "[.] ");
	if (!function->declaration.name && function->declaration.address)
		put_format(out, "0x%016" PRIx64, function->declaration.address);
	else
		put_separated_field(out, function->label, separator);
}

const char *separated_title(const struct key *key)
{
	static const char *const keys[][2] = {
		{ "dso", "Shared Object" },   { "srcline", "Source:Line" },
		{ "srcfile", "Source File" }, { "parent", "Parent symbol" },
		{ "task", "Pid:Command" },    { "pid", "Tgid" }
	};

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		if (equals(key->name, keys[i][0]))
			return keys[i][1];
	}
	return key->title;
}
