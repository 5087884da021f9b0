/* The names of D, OCaml, Ada and Java. Each function appends nothing to a name of another kind. */
#include <ctype.h>

#include "debuginfo/demangle.h"

#undef ARRAY_SIZE /* libiberty has its own */
#include DEMANGLE_HEADER

#define OCAML_PREFIX "caml"
#define MAX_D_EXPANSION (64 * MIB)
#define MAX_D_LENGTH (16 * KIB)

/* The distance that a back reference of D states; 0 if `at` is none. */
static size_t d_reference_at(const char *at)
{
	size_t distance = 0;

	if (*at++ != 'Q')
		return 0;
	for (; isupper((uint8_t)*at) && distance < MAX_D_LENGTH; at++)
		distance = 26 * distance + (size_t)(*at - 'A');
	return islower((uint8_t)*at) ? 26 * distance + (size_t)(*at - 'a') : 0;
}

/* libiberty cannot be stopped, and a reference to a type may repeat all that came since that. */
static bool has_bounded_expansion(const char *name)
{
	size_t length = strlen(name);
	uint32_t before[MAX_D_LENGTH + 1]; /* the most that so many bytes expand to */

	before[0] = 0;
	for (size_t i = 0; i < length; i++) {
		size_t distance = d_reference_at(name + i);
		bool is_type = distance && distance <= i && !isdigit((uint8_t)name[i - distance]);

		if (i == MAX_D_LENGTH || before[i] > MAX_D_EXPANSION)
			return false;
		before[i + 1] = before[i] + 1 + (is_type ? before[i] - before[i - distance] : 0);
	}
	return true;
}

/* Those of a template stay. */
static void append_without_parameters(const char *name, struct text *out)
{
	size_t depth = 0;
	bool is_kept = true;

	for (const char *at = name; *at; at++) {
		if (*at == '(' && !depth++)
			is_kept = at > name && at[-1] == '!';
		/* Qualifiers such as const may follow the parameters. */
		if (!depth && *at == '.')
			is_kept = true;
		if (is_kept)
			text_putc(out, *at);
		depth -= *at == ')' && depth;
	}
}

bool demangle_d(const char *name, struct text *out)
{
	char *demangled = starts_with(name, "_D") && has_bounded_expansion(name)
				  ? dlang_demangle(name, DMGL_DLANG)
				  : NULL;

	if (!demangled)
		return false;
	append_without_parameters(demangled, out);
	free(demangled);
	return true;
}

/* The sign that an escape such as $2b stands for; 0 if `at` is none. */
static char ocaml_sign_at(const char *at)
{
	if (at[0] != '$' || !isdigit((uint8_t)at[1]) || !isxdigit((uint8_t)at[2]))
		return 0;

	int sign = (int)strtol((const char[]){ at[1], at[2], '\0' }, NULL, 16);
	return (char)(ispunct(sign) ? sign : 0);
}

/* Modules are parted by two underscores, or since OCaml 5.1 by one sign. */
bool demangle_ocaml(const char *name, struct text *out)
{
	if (!starts_with(name, OCAML_PREFIX) || !isupper((uint8_t)name[strlen(OCAML_PREFIX)]))
		return false;
	for (const char *at = name + strlen(OCAML_PREFIX); *at; at++) {
		char sign = ocaml_sign_at(at);

		if (sign) {
			text_putc(out, sign);
			at += 2;
		} else if (starts_with(at, "__") || *at == '$') {
			text_putc(out, '.');
			at += *at == '_';
		} else {
			text_putc(out, *at);
		}
	}
	return true;
}

bool demangle_ada(const char *name, struct text *out)
{
	char *demangled = strstr(name, "__") || starts_with(name, "_ada_")
				  ? ada_demangle(name, DMGL_GNAT)
				  : NULL;
	bool is_ada = demangled && demangled[0] != '<';

	if (is_ada)
		text_puts(out, demangled);
	free(demangled);
	return is_ada;
}

static void append_java_class(struct text *out, const char *name, size_t length)
{
	for (size_t i = 0; i < length; i++)
		text_putc(out, (char)(name[i] == '/' ? '.' : name[i]));
}

/* Consumes one type of a descriptor. False if none comes next. */
static bool take_java_type(const char **at, struct text *out)
{
	static const char codes[] = "BCDFIJSZV";
	static const char *const names[] = { "byte", "char",  "double",	 "float", "int",
					     "long", "short", "boolean", "void" };
	size_t dimensions = strspn(*at, "["), length = strcspn(*at + dimensions, ";");
	const char *type = *at + dimensions, *code = *type ? strchr(codes, *type) : NULL;

	if (code)
		text_puts(out, names[code - codes]);
	else if (*type == 'L' && type[length])
		append_java_class(out, type + 1, length - 1);
	else
		return false;
	*at = type + 1 + (code ? 0 : length);
	while (dimensions--)
		text_puts(out, "[]");
	return true;
}

/* "Ljava/lang/String;charAt(I)C" is "java.lang.String.charAt(int)". */
bool demangle_java(const char *name, struct text *out)
{
	const char *at = name, *parameters = name[0] == 'L' ? strchr(name, '(') : NULL;
	size_t start = out->len;
	bool is_java = parameters && take_java_type(&at, out) && at < parameters;

	if (is_java)
		text_printf(out, ".%.*s(", (int)(parameters - at), at);
	for (at = is_java ? parameters + 1 : ""; is_java && *at != ')';) {
		text_puts(out, at == parameters + 1 ? "" : ", ");
		is_java = take_java_type(&at, out);
	}
	if (is_java)
		text_putc(out, ')');
	else
		out->len = start;
	return is_java;
}
