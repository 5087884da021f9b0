/*
 * Microsoft's C++ names, as far as their qualified name. Template arguments hold types, and local
 * scopes hold whole symbols, so most of the grammar is needed all the same. Names come out as a PDB
 * spells them. Every recursion goes through enter(), which bounds it.
 */
#include <inttypes.h>

#include "base/arena.h"
#include "debuginfo/demangle.h"

#define MAX_DEPTH 64
#define MAX_TEXT (4 * MIB) /* back references can make a short name a huge one */

/* The first ten names, and the first ten parameter types, can be repeated by a digit. */
struct memory {
	const char *items[10];
	size_t count;
};

struct parser {
	const char *at;
	struct memory names, types;
	struct arena arena;
	size_t depth;
	bool failed, lacks_memory;
};

/* A declarator goes between the two parts, as in `int (*` and `)[4]`. */
struct type {
	const char *left, *right;
};

/* By the character after "?", and after "?_". NULL where there is none; "" for the class's name. */
/* clang-format off */
static const char *const operators[2][36] = {
	{ "", "~", "operator new", "operator delete", "operator=", "operator>>", "operator<<",
	  "operator!", "operator==", "operator!=", "operator[]", "operator ", "operator->", "operator*",
	  "operator++", "operator--", "operator-", "operator+", "operator&", "operator->*", "operator/",
	  "operator%", "operator<", "operator<=", "operator>", "operator>=", "operator,", "operator()",
	  "operator~", "operator^", "operator|", "operator&&", "operator||", "operator*=", "operator+=",
	  "operator-=" },
	{ "operator/=", "operator%=", "operator>>=", "operator<<=", "operator&=", "operator|=",
	  "operator^=", "`vftable'", "`vbtable'", "`vcall'", NULL, NULL, NULL, "`vbase destructor'",
	  "`vector deleting destructor'", "`default constructor closure'",
	  "`scalar deleting destructor'", "`vector constructor iterator'",
	  "`vector destructor iterator'", "`vector vbase constructor iterator'", NULL,
	  "`eh vector constructor iterator'", "`eh vector destructor iterator'",
	  "`eh vector vbase constructor iterator'", "`copy constructor closure'", NULL, NULL, NULL, NULL,
	  NULL, "operator new[]", "operator delete[]" },
};

/* By their letter, and by the letter after "_". */
static const char *const simple_types[2][26] = {
	{ NULL, NULL, "signed char", "char", "unsigned char", "short", "unsigned short", "int",
	  "unsigned int", "long", "unsigned long", NULL, "float", "double", "long double",
	  ['X' - 'A'] = "void" },
	{ ['J' - 'A'] = "__int64", "unsigned __int64", "__int128", "unsigned __int128", "bool",
	  ['Q' - 'A'] = "char8_t", NULL, "char16_t", NULL, "char32_t", NULL, "wchar_t" },
};
/* clang-format on */

static struct type parse_type(struct parser *parser);
static const char *parse_symbol(struct parser *parser, bool needs_all);

static const char *fail(struct parser *parser)
{
	parser->failed = true;
	parser->at = "";
	return "";
}

PRINTF_LIKE(2, 3) static const char *compose(struct parser *parser, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	const char *text =
		parser->arena.total < MAX_TEXT ? arena_vprintf(&parser->arena, format, args) : NULL;
	va_end(args);
	parser->lacks_memory |= !text && parser->arena.total < MAX_TEXT;
	return text ? text : fail(parser);
}

static bool enter(struct parser *parser)
{
	if (++parser->depth > MAX_DEPTH)
		fail(parser);
	return !parser->failed;
}

static bool accept(struct parser *parser, const char *prefix)
{
	bool is_there = starts_with(parser->at, prefix);

	parser->at += is_there ? strlen(prefix) : 0;
	return is_there;
}

static char take(struct parser *parser)
{
	return *(*parser->at ? parser->at++ : fail(parser));
}

static bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static bool is_letter(char c)
{
	return c >= 'A' && c <= 'Z';
}

static const char *remember(struct memory *memory, const char *text)
{
	for (size_t i = 0; i < memory->count; i++) {
		if (equals(memory->items[i], text))
			return text;
	}
	if (memory->count < ARRAY_SIZE(memory->items))
		memory->items[memory->count++] = text;
	return text;
}

static const char *recall(struct parser *parser, const struct memory *memory)
{
	size_t index = (size_t)(take(parser) - '0');

	return index < memory->count ? memory->items[index] : fail(parser);
}

/* A digit for 1 to 10, or else hexadecimal in the letters A to P. */
static const char *parse_number(struct parser *parser, uint64_t *value_ret)
{
	const char *sign = accept(parser, "?") ? "-" : "";

	*value_ret = 0;
	if (is_digit(*parser->at)) {
		*value_ret = (uint64_t)(take(parser) - '0') + 1;
	} else {
		while (*parser->at >= 'A' && *parser->at <= 'P')
			*value_ret = *value_ret << 4 | (uint64_t)(take(parser) - 'A');
		if (!accept(parser, "@"))
			return fail(parser);
	}
	return compose(parser, "%s%" PRIu64, sign, *value_ret);
}

static const char *parse_identifier(struct parser *parser)
{
	int length = (int)strcspn(parser->at, "@");
	const char *start = parser->at;

	if (!length || !start[length])
		return fail(parser);
	parser->at += length + 1;
	return remember(&parser->names, compose(parser, "%.*s", length, start));
}

static const char *parse_operator(struct parser *parser)
{
	if (accept(parser, "__L"))
		return "operator co_await";
	if (accept(parser, "__M"))
		return "operator<=>";

	bool is_extended = accept(parser, "_");
	char code = take(parser);
	const char *name = is_digit(code)    ? operators[is_extended][code - '0']
			   : is_letter(code) ? operators[is_extended][code - 'A' + 10]
					     : NULL;
	return name ? name : fail(parser);
}

static const char *spell(struct parser *parser, struct type type)
{
	return compose(parser, "%s%s", type.left, type.right);
}

/* Empty for an empty pack. */
static const char *parse_template_argument(struct parser *parser)
{
	uint64_t value;

	if (accept(parser, "$S") || accept(parser, "$$V") || accept(parser, "$$$V") ||
	    accept(parser, "$$Z"))
		return "";
	if (accept(parser, "$M")) { /* an auto parameter: its type, then its value */
		parse_type(parser);
		return accept(parser, "0") ? parse_number(parser, &value) : fail(parser);
	}
	if (accept(parser, "$0"))
		return parse_number(parser, &value);
	if (accept(parser, "$1"))
		return compose(parser, "&%s", parse_symbol(parser, true));
	return accept(parser, "$E") ? parse_symbol(parser, true)
				    : spell(parser, parse_type(parser));
}

/* Returns the arguments in their brackets. A template has back references of its own. */
static const char *parse_template(struct parser *parser, const char **name_ret)
{
	struct memory names = parser->names, types = parser->types;
	const char *list = "";

	parser->names.count = parser->types.count = 0;
	*name_ret = accept(parser, "?") ? parse_operator(parser) : parse_identifier(parser);
	while (!parser->failed && !accept(parser, "@")) {
		const char *argument = parse_template_argument(parser);

		list = compose(parser, "%s%s%s", list, *list && *argument ? "," : "", argument);
	}
	parser->names = names;
	parser->types = types;
	return compose(parser, "<%s%s>", list, ends_with(list, ">") ? " " : "");
}

static const char *parse_scope(struct parser *parser)
{
	const char *name;
	uint64_t number;

	if (is_digit(*parser->at))
		return recall(parser, &parser->names);
	if (accept(parser, "?$")) {
		const char *arguments = parse_template(parser, &name);

		return remember(&parser->names, compose(parser, "%s%s", name, arguments));
	}
	if (starts_with(parser->at, "?A0x") && accept(parser, "?")) {
		parse_identifier(parser);
		return "`anonymous namespace'";
	}
	if (!accept(parser, "?"))
		return parse_identifier(parser);

	/* A numbered block inside a function. */
	const char *block = parse_number(parser, &number);
	return accept(parser, "?")
		       ? compose(parser, "`%s'::`%s'", parse_symbol(parser, true), block)
		       : fail(parser);
}

/* The scopes come innermost first. Returns them in the usual order, each with its "::". */
static const char *parse_scopes(struct parser *parser, const char **innermost_ret)
{
	const char *scopes = "";

	*innermost_ret = "";
	while (!parser->failed && !accept(parser, "@")) {
		const char *scope = parse_scope(parser);

		*innermost_ret = *scopes ? *innermost_ret : scope;
		scopes = compose(parser, "%s::%s", scope, scopes);
	}
	return scopes;
}

static const char *parse_type_name(struct parser *parser)
{
	const char *name = parse_scope(parser), *innermost;

	return compose(parser, "%s%s", parse_scopes(parser, &innermost), name);
}

static const char *parse_qualifiers(struct parser *parser)
{
	static const char *const qualifiers[] = { "", " const", " volatile", " const volatile" };

	parser->at += strspn(parser->at, "EFGHI"); /* 64-bit, unaligned, & and &&, restrict */

	size_t index = (size_t)(take(parser) - 'A');
	return index < ARRAY_SIZE(qualifiers) ? qualifiers[index] : fail(parser);
}

static const char *parse_parameters(struct parser *parser)
{
	const char *list = "";

	if (accept(parser, "X"))
		return "void";
	while (!parser->failed && !accept(parser, "@")) {
		const char *start = parser->at, *comma = *list ? "," : "";

		if (accept(parser, "Z"))
			return compose(parser, "%s%s...", list, comma);

		const char *type = is_digit(*start) ? recall(parser, &parser->types)
						    : spell(parser, parse_type(parser));
		if (!parser->failed && parser->at - start > 1)
			remember(&parser->types, type);
		list = compose(parser, "%s%s%s", list, comma, type);
	}
	return list;
}

/* The left part is the result, and the right one the parameters. */
static struct type parse_function_type(struct parser *parser, bool is_member)
{
	const char *qualifiers = is_member ? parse_qualifiers(parser) : "";

	take(parser); /* the calling convention */

	const char *result = accept(parser, "@") ? "" : spell(parser, parse_type(parser));
	const char *parameters = parse_parameters(parser);
	if (!accept(parser, "Z") && !accept(parser, "_E"))
		fail(parser);
	return (struct type){ result, compose(parser, "(%s)%s", parameters, qualifiers) };
}

static struct type parse_pointer(struct parser *parser, const char *sign)
{
	struct type target;

	if (accept(parser, "8")) {
		sign = compose(parser, "%s::%s", parse_type_name(parser), sign);
		target = parse_function_type(parser, true);
	} else if (accept(parser, "6")) {
		target = parse_function_type(parser, false);
	} else {
		const char *qualifiers = parse_qualifiers(parser);

		target = parse_type(parser);
		target.left = compose(parser, "%s%s", target.left, qualifiers);
	}
	if (!*target.right || *target.right == ')')
		return (struct type){ compose(parser, "%s %s", target.left, sign), target.right };
	return (struct type){ compose(parser, "%s (%s", target.left, sign),
			      compose(parser, ")%s", target.right) };
}

static struct type parse_array(struct parser *parser)
{
	const char *bounds = "";
	uint64_t count, bound;

	for (parse_number(parser, &count); count && !parser->failed; count--)
		bounds = compose(parser, "%s[%s]", bounds, parse_number(parser, &bound));

	struct type element = parse_type(parser);
	return (struct type){ element.left, compose(parser, "%s%s", bounds, element.right) };
}

static struct type parse_unguarded_type(struct parser *parser)
{
	static const char *const pointers[] = { "*", "* const", "* volatile", "* const volatile" };

	if (accept(parser, "$$C") || accept(parser, "?")) {
		const char *qualifiers = parse_qualifiers(parser);
		struct type type = accept(parser, "?")
					   ? (struct type){ parse_type_name(parser), "" }
					   : parse_type(parser);

		return (struct type){ compose(parser, "%s%s", type.left, qualifiers), type.right };
	}
	if (accept(parser, "$$Q") || accept(parser, "A"))
		return parse_pointer(parser, parser->at[-1] == 'A' ? "&" : "&&");
	if (*parser->at >= 'P' && *parser->at <= 'S')
		return parse_pointer(parser, pointers[take(parser) - 'P']);
	if (accept(parser, "T") || accept(parser, "U") || accept(parser, "V") ||
	    accept(parser, "W4"))
		return (struct type){ parse_type_name(parser), "" };
	if (accept(parser, "$$A6"))
		return parse_function_type(parser, false);
	if (accept(parser, "Y") || accept(parser, "$$BY"))
		return parse_array(parser);
	if (accept(parser, "$$T"))
		return (struct type){ "std::nullptr_t", "" };

	bool is_extended = accept(parser, "_");
	char code = take(parser);
	const char *name = is_letter(code) ? simple_types[is_extended][code - 'A'] : NULL;
	return (struct type){ name ? name : fail(parser), "" };
}

static struct type parse_type(struct parser *parser)
{
	struct type type = enter(parser) ? parse_unguarded_type(parser) : (struct type){ "", "" };

	parser->depth--;
	return type;
}

/* What follows the name of a function or variable. Returns the type of its result. */
static const char *parse_encoding(struct parser *parser)
{
	char kind = take(parser);

	if (kind == '9') /* a C function */
		return "";
	if (is_digit(kind)) {
		parse_type(parser);
		return parse_qualifiers(parser);
	}
	if (!is_letter(kind) || strchr("GHOPWX", kind)) /* Thunks have more to them. */
		return fail(parser);
	return parse_function_type(parser, !strchr("CDKLSTYZ", kind)).left;
}

static const char *parse_symbol(struct parser *parser, bool needs_all)
{
	const char *name, *arguments = "", *class;

	if (!enter(parser) || !accept(parser, "?"))
		return fail(parser);
	if (accept(parser, "?$"))
		arguments = parse_template(parser, &name);
	else if (accept(parser, "?"))
		name = parse_operator(parser);
	else
		name = is_digit(*parser->at) ? recall(parser, &parser->names)
					     : parse_identifier(parser);

	const char *scopes = parse_scopes(parser, &class);
	if (!*parser->at) /* Its encoding is missing. */
		return fail(parser);

	bool is_conversion = equals(name, "operator "), is_structor = !*name || equals(name, "~");
	const char *result = needs_all || is_conversion ? parse_encoding(parser) : "";
	parser->depth--;
	if (is_structor && !*class)
		return fail(parser);
	return compose(parser, "%s%s%s%s", scopes, name,
		       is_structor     ? class
		       : is_conversion ? result
				       : "",
		       arguments);
}

void demangle_msvc(const char *name, struct text *out)
{
	struct parser parser = { .at = name };
	const char *kind = NULL, *result;

	if (accept(&parser, "??__E") || accept(&parser, "??__F"))
		kind = parser.at[-1] == 'E' ? "dynamic initializer" : "dynamic atexit destructor";
	if (kind)
		result = compose(&parser, "`%s for '%s''", kind,
				 *parser.at == '?' ? parse_symbol(&parser, false)
						   : parse_type_name(&parser));
	else
		result = parse_symbol(&parser, false);
	out->failed |= parser.lacks_memory;
	text_puts(out, parser.failed ? name : result);
	arena_deinit(&parser.arena);
}
