#include "render/shorten.h"

#include "render/utf8.h"

#define DEEPEST_SHOWN 3

/* Replaces the bytes from `start` to `end` by an ellipsis, if that saves any. */
static void elide(struct text *text, size_t start, size_t end)
{
	if (end - start <= strlen(ELLIPSIS))
		return;
	memcpy(text->data + start, ELLIPSIS, strlen(ELLIPSIS));
	memmove(text->data + start + strlen(ELLIPSIS), text->data + end, text->len - end + 1);
	text->len -= end - start - strlen(ELLIPSIS);
}

/* The last list in parentheses holds parameters, unless more of the name follows it. */
static void elide_parameters(struct text *text)
{
	const char *close = strrchr(text->data, ')'), *open = close;

	if (!close || strpbrk(close, ":.<"))
		return;
	for (size_t depth = 1; depth && open > text->data;) {
		open--;
		depth += (size_t)(*open == ')') - (*open == '(');
	}
	if (open > text->data && open[-1] != ' ')
		elide(text, (size_t)(open - text->data) + 1, (size_t)(close - text->data));
}

/* JIT compilers put the path of the source after a name. */
static void elide_directories(struct text *text)
{
	const char *slash = strrchr(text->data, '/');
	const char *space = slash ? memrchr(text->data, ' ', (size_t)(slash - text->data)) : NULL;

	if (space && !strchr(slash, '('))
		elide(text, (size_t)(space - text->data) + 1, (size_t)(slash - text->data));
}

/* Where even that is too long, the name matters more than its file. */
static void elide_source(struct text *text)
{
	const char *source = strstr(text->data, " " ELLIPSIS "/");

	if (source)
		elide(text, (size_t)(source - text->data) + 1, text->len);
}

const char *cut_start(struct text *text, size_t width)
{
	if (display_width(text->data) <= width)
		return text->data;
	if (width <= strlen(ELLIPSIS))
		return last_columns(text->data, width);

	/* At least as many bytes go as the dots need: every column takes one or more. */
	size_t cut = (size_t)(last_columns(text->data, width - strlen(ELLIPSIS)) - text->data);
	cut += strspn(text->data + cut, ".");
	return memcpy(text->data + cut - strlen(ELLIPSIS), ELLIPSIS, strlen(ELLIPSIS));
}

const char *shorten(const char *name, size_t width, struct text *buffer)
{
	static void (*const elisions[])(struct text * text) = { elide_parameters, elide_directories,
								elide_source };

	if (display_width(name) <= width)
		return name;
	for (size_t shown = DEEPEST_SHOWN + 1; shown--;) {
		size_t limit = shown ? width : SIZE_MAX;

		drop_template_arguments(name, shown, limit, buffer);
		if (!text_string(buffer))
			return last_columns(name, width);
		if (buffer->len <= limit && display_width(buffer->data) <= width)
			return buffer->data;
	}
	for (size_t i = 0; i < ARRAY_SIZE(elisions) && display_width(buffer->data) > width; i++)
		elisions[i](buffer);
	return cut_start(buffer, width);
}

const char *abbreviate(const char *name, size_t width, struct text *buffer)
{
	if (display_width(name) <= width)
		return name;
	drop_template_arguments(name, 0, SIZE_MAX, buffer);
	if (!text_string(buffer))
		return "";

	char *own = buffer->data;
	for (char *scope; (scope = strstr(own, "::")) && scope[2];)
		own = scope + 2;
	own[strnlen(own, width)] = '\0';
	return own;
}
