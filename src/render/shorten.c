#include "render/shorten.h"

#include "render/utf8.h"

#define DEEPEST_SHOWN 3
#define NOISE "__cxx11::"

/* The length of what starts at the angle bracket `at`, if it is part of an operator; else 0. */
static size_t operator_length(const char *name, const char *at)
{
	static const char *const operators[] = { "<=>", "<<", ">>", "<", ">" };
	size_t before = (size_t)(at - name);

	if (before && at[-1] == '-')
		return 1;
	if (before < strlen("operator") || at[-1] != 'r' ||
	    !starts_with(at - strlen("operator"), "operator"))
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(operators); i++) {
		if (starts_with(at, operators[i]))
			return strlen(operators[i]);
	}
	return 0;
}

static void append_without_noise(struct text *out, const char *start, size_t length)
{
	const char *noise = memmem(start, length, NOISE, strlen(NOISE));
	size_t before = noise ? (size_t)(noise - start) : length;

	text_append(out, start, before);
	if (noise)
		text_append(out, noise + strlen(NOISE), length - before - strlen(NOISE));
}

/* Copies `name` without what is nested more than `shown` brackets deep. Gives up past `limit`
 * bytes. */
static void drop_arguments(const char *name, size_t shown, size_t limit, struct text *out)
{
	size_t depth = 0;

	/* In Rust's `<Type as Trait>::method` the outer brackets hold what matters most. */
	shown += name[0] == '<';
	text_clear(out);
	for (const char *at = name; *at && out->len <= limit;) {
		size_t length =
			*at == '<' || *at == '>' ? operator_length(name, at) : strcspn(at, "<>");
		bool opens = !length && *at == '<', closes = !length && *at == '>' && depth;

		length += !length;
		depth -= closes;
		if (depth <= shown)
			append_without_noise(out, at, length);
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
		size_t limit = shown ? width : SIZE_MAX;

		drop_arguments(name, shown, limit, buffer);
		if (!text_string(buffer))
			return last_columns(name, width);
		if (buffer->len <= limit && display_width(buffer->data) <= width)
			return buffer->data;
	}
	if (width <= strlen(ELLIPSIS))
		return last_columns(buffer->data, width);

	/* At least as many bytes go as the dots need: every column takes one or more. */
	size_t cut = (size_t)(last_columns(buffer->data, width - strlen(ELLIPSIS)) - buffer->data);
	return memcpy(buffer->data + cut - strlen(ELLIPSIS), ELLIPSIS, strlen(ELLIPSIS));
}

const char *abbreviate(const char *name, size_t width, struct text *buffer)
{
	if (display_width(name) <= width)
		return name;
	drop_arguments(name, 0, SIZE_MAX, buffer);
	if (!text_string(buffer))
		return "";

	char *own = buffer->data;
	for (char *scope; (scope = strstr(own, "::")) && scope[2];)
		own = scope + 2;
	own[strnlen(own, width)] = '\0';
	return own;
}
