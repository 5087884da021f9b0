#include "output/shorten.h"

#include "output/utf8.h"

#define ELLIPSIS "..."
#define DEEPEST_SHOWN 4

/* The length of an operator's name at `at`, whose angle brackets open and close nothing; or 0. */
static size_t operator_length(const char *at)
{
	static const char *const operators[] = { "<=>", "<<=", ">>=", "->*", "<<", ">>",
						 "<=",	">=",  "->",  "<",   ">" };

	if (starts_with(at, "->"))
		return 2;
	if (!starts_with(at, "operator"))
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(operators); i++) {
		if (starts_with(at + strlen("operator"), operators[i]))
			return strlen("operator") + strlen(operators[i]);
	}
	return 0;
}

/* Copies `name` without what is nested more than `shown` brackets deep. */
static void drop_arguments(const char *name, size_t shown, struct text *out)
{
	size_t depth = 0;

	/* In Rust's `<Type as Trait>::method` the outer brackets hold what matters most. */
	shown += name[0] == '<';
	text_clear(out);
	for (const char *at = name; *at;) {
		size_t length = *at == 'o' || *at == '-' ? operator_length(at) : 0;
		bool opens = !length && *at == '<', closes = !length && *at == '>' && depth;

		if (*at == '_' && starts_with(at, "__cxx11::")) {
			at += strlen("__cxx11::");
			continue;
		}
		length += !length;
		depth -= closes;
		if (depth <= shown)
			text_append(out, at, length);
		if (opens && depth++ == shown)
			text_puts(out, ELLIPSIS);
		at += length;
	}
}

const char *shorten(const char *name, size_t width, struct text *buffer)
{
	if (display_width(name) <= width)
		return name;
	for (size_t shown = DEEPEST_SHOWN + 1; shown--;) {
		drop_arguments(name, shown, buffer);
		if (!text_string(buffer))
			return last_columns(name, width);
		if (display_width(buffer->data) <= width)
			return buffer->data;
	}
	if (width <= strlen(ELLIPSIS))
		return last_columns(buffer->data, width);

	/* At least as many bytes go as the dots need: every column takes one or more. */
	size_t cut = (size_t)(last_columns(buffer->data, width - strlen(ELLIPSIS)) - buffer->data);
	return memcpy(buffer->data + cut - strlen(ELLIPSIS), ELLIPSIS, strlen(ELLIPSIS));
}
