#include "format/breakpad/signature.h"

#include <ctype.h>

#define LONGEST_OPERATOR 24

static bool ends_in(struct span text, const char *suffix)
{
	struct cursor end = cursor_at(text, text.size - strlen(suffix), false);

	return span_equals(cursor_rest(&end), suffix);
}

static bool contains(struct span text, const char *part)
{
	return text.size && memmem(text.data, text.size, part, strlen(part));
}

/* What the tools put where they know no name. */
static bool is_placeholder(struct span name)
{
	return !name.size || span_equals(name, "<name omitted>") ||
	       span_starts_with(name, "<unknown") ||
	       (span_starts_with(name, "<.") && contains(name, " section in "));
}

/* Without the mark of a clone, which the function shares its name with. */
static struct span without_clone_mark(struct span name)
{
	const uint8_t *mark =
		name.size ? memmem(name.data, name.size, " [clone ", strlen(" [clone ")) : NULL;

	return (struct span){ name.data, mark ? (size_t)(mark - name.data) : name.size };
}

/* Where the brackets open that close just before `end`; `end` if none do. */
static size_t skip_brackets_back(struct span name, size_t end)
{
	for (size_t at = end, depth = 0; at--;) {
		uint8_t c = name.data[at];

		depth += c == ')' || c == ']' || c == '}' ||
			 (c == '>' && !(at && name.data[at - 1] == '-'));
		if (!depth)
			break;
		if ((c == '(' || c == '[' || c == '{' || c == '<') && !--depth)
			return at;
	}
	return end;
}

/* The name of an operator may have brackets and spaces. */
static size_t skip_operator_back(struct span name, size_t end)
{
	for (size_t at = end; at-- && end - at <= LONGEST_OPERATOR && name.data[at] != ':';) {
		if (span_starts_with((struct span){ name.data + at, end - at }, "operator"))
			return at;
	}
	return end;
}

/* As in "X::f() const::{lambda()#1}". */
static bool starts_with_qualifier(struct span text)
{
	return span_starts_with(text, "const::") || span_starts_with(text, "const ") ||
	       span_starts_with(text, "volatile::") || span_starts_with(text, "&");
}

/* That of a template's instance comes first, up to the last space outside all brackets. */
static struct span without_return_type(struct span name)
{
	size_t at = ends_in(name, ">") ? skip_brackets_back(name, name.size) : name.size;

	if (at == name.size || contains(name, " thunk to "))
		return name;
	for (at = skip_operator_back(name, at); at;) {
		struct span rest = { name.data + at, name.size - at };
		size_t opening = skip_brackets_back(name, at);

		if (name.data[at - 1] == ' ' && !starts_with_qualifier(rest))
			return rest;
		if (opening == at && name.data[at - 1] && strchr(")]}>", name.data[at - 1]))
			break;
		at = opening < at ? opening : at - 1;
	}
	return name;
}

/* The last list in parentheses holds parameters, unless more than qualifiers follow it. */
struct image_frame split_signature(struct span signature)
{
	struct span name = without_clone_mark(signature);
	struct image_frame frame = { .function = is_placeholder(name) ? (struct span){ 0 } : name };
	size_t end = frame.function.size, depth = 0;

	while (end && (islower(name.data[end - 1]) || name.data[end - 1] == ' ' ||
		       name.data[end - 1] == '&'))
		end--;
	while (end && (depth || name.data[end - 1] == ')')) {
		uint8_t c = name.data[--end];

		depth += c == ')';
		if (c != '(' || --depth)
			continue;
		if (end && !ends_in((struct span){ name.data, end }, "operator")) {
			frame.function = without_return_type((struct span){ name.data, end });
			frame.parameters = (struct span){ name.data + end, name.size - end };
		}
		break;
	}
	return frame;
}
