#include "query/pattern.h"

#include "debuginfo/function_name.h"
#include "locate/identity.h"

#define FAULT_SIZE 128

/* As an expression, "[libc.so.6]" would match nearly every name. "[a-z]" is meant as one. */
static bool is_label_in_brackets(const char *text)
{
	size_t length = strlen(text);

	if (length < strlen("[abc]") || text[0] != '[' || text[1] == '^' ||
	    strcspn(text + 1, "[]") != length - 2 || text[length - 1] != ']')
		return false;
	for (size_t i = 1; i < length - 1; i += strlen("a-z")) {
		if (text[i + 1] != '-')
			return true;
	}
	return false;
}

static size_t count_of(const char *text, char c)
{
	size_t count = 0;

	for (; *text; text++)
		count += *text == c;
	return count;
}

/* Such as "operator[]", or "...(*)(int)>" where the start was cut off. */
static bool may_be_name(const char *text)
{
	return strstr(text, ELLIPSIS) || (!strchr("*+?", text[0]) && !strchr(text, '\\') &&
					  count_of(text, '(') == count_of(text, ')') &&
					  count_of(text, '[') == count_of(text, ']') &&
					  count_of(text, '{') == count_of(text, '}'));
}

/* As an expression, the overload "f()" would match every name with an f in it. */
static void escape_empty_groups(const char *text, struct text *out)
{
	for (size_t length; *text; text += length) {
		bool is_empty_group = starts_with(text, "()");

		length = is_empty_group || (text[0] == '\\' && text[1]) ? 2 : 1;
		if (is_empty_group)
			text_puts(out, "\\(\\)");
		else
			text_append(out, text, length);
	}
}

static struct error *compile(struct pattern *pattern)
{
	CLEANUP(text_deinit) struct text expression = { 0 };
	char fault[FAULT_SIZE];

	escape_empty_groups(pattern->text, &expression);
	if (!text_string(&expression))
		return error_no_memory();

	int status = regcomp(&pattern->regex, expression.data, REG_EXTENDED | REG_NOSUB);
	pattern->has_regex = !status;
	if (!status || status == REG_ESPACE)
		return error_unless_allocated(!status);
	regerror(status, &pattern->regex, fault, sizeof(fault));
	if (!may_be_name(pattern->text))
		return error_new(ERROR_ARGUMENT, "'%s' is no regular expression: %s", pattern->text,
				 fault);
	pattern->fault = strdup(fault);
	return error_unless_allocated(pattern->fault);
}

struct error *pattern_create(const char *text, struct pattern **ret)
{
	if (!*text)
		return error_new(ERROR_ARGUMENT, "the pattern is empty");

	struct pattern *pattern = calloc(1, sizeof(*pattern));
	if (!pattern)
		return error_no_memory();
	pattern->text = text;

	struct error *err = is_label_in_brackets(text) ? NULL : compile(pattern);
	if (err)
		pattern_destroy(pattern);
	else
		*ret = pattern;
	return err;
}

void pattern_destroy(struct pattern *pattern)
{
	if (!pattern)
		return;
	if (pattern->has_regex)
		regfree(&pattern->regex);
	free(pattern->fault);
	free(pattern);
}

static bool is_found_in(const struct pattern *pattern, const char *text)
{
	return pattern->has_regex && text && regexec(&pattern->regex, text, 0, NULL, 0) == 0;
}

bool pattern_matches(const struct pattern *pattern, const struct named_code *code)
{
	const char *name = code->declaration.name, *image = dso_name_of(code->dso);

	return is_found_in(pattern, name) ||
	       (code->symbol != name && is_found_in(pattern, code->symbol)) ||
	       is_found_in(pattern, image) || is_dso_named(code->dso, pattern->text) ||
	       is_printed_name(pattern->text, code);
}
