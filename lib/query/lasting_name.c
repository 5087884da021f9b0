#include "query/lasting_name.h"

#include <ctype.h>

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdef"
#define SHORTEST_HASH 8

/* After `mark`, a run of `letters` goes if it is at least so long. */
static const struct serial {
	const char *mark, *letters;
	size_t least;
} serials[] = {
	{ "#", DIGITS, 1 },	       /* {lambda(int)#2}, {closure#0} */
	{ "'lambda", DIGITS, 0 },      /* as LLVM demangles them */
	{ "$_", DIGITS, 1 },	       /* clang's local lambdas */
	{ "<lambda_", HEX_DIGITS, 1 }, /* MSVC's */
	{ "::h", HEX_DIGITS, 16 },     /* Rust's hash of a function, */
	{ "[", HEX_DIGITS, 12 },       /* and of a crate */
	{ ".func", DIGITS ".", 1 },    /* Go */
	{ ".gowrap", DIGITS, 1 },
	{ ".deferwrap", DIGITS, 1 },
	{ "_omp_fn.", DIGITS, 1 }, /* OpenMP */
	{ "omp_outlined", DIGITS "._", 1 },
	{ "$", DIGITS, 1 }, /* Java: lambda$main$0 */
	{ "/0x", HEX_DIGITS, 1 },
	{ ".0x", HEX_DIGITS, 1 },
	{ ">b__", DIGITS "_", 1 }, /* .NET */
	{ ">d__", DIGITS, 1 },
	{ "DisplayClass", DIGITS "_", 1 },
	{ ":", DIGITS ":", 1 }, /* a line and a column, as V8 adds */
};

/* Appends what stays of the start of `name`, and returns the rest. */
static const char *take_part(struct text *out, const char *name)
{
	const char *end = starts_with(name, "(lambda at ") ? strchr(name, ')') : NULL;

	if (end) {
		text_puts(out, "(lambda");
		return end;
	}
	for (const struct serial *serial = serials; serial < serials + ARRAY_SIZE(serials);
	     serial++) {
		const char *rest =
			starts_with(name, serial->mark) ? name + strlen(serial->mark) : NULL;

		if (rest && *rest != ':' && strspn(rest, serial->letters) >= serial->least) {
			text_puts(out, serial->mark);
			return rest + strspn(rest, serial->letters);
		}
	}
	text_putc(out, *name);
	return name + 1;
}

void append_lasting_name(struct text *out, const char *name)
{
	while (*name)
		name = take_part(out, name);
}

void append_lasting_image(struct text *out, const char *name)
{
	while (*name) {
		size_t hash = strspn(name, HEX_DIGITS);

		if (hash < SHORTEST_HASH && isalpha((uint8_t)*name))
			text_putc(out, *name);
		name += hash < SHORTEST_HASH ? 1 : hash;
	}
}
