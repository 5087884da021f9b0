#include "debuginfo/demangle.h"

#include <setjmp.h>

#include DEMANGLE_HEADER

/* With back references, every few bytes of a name may double its length. */
#define MAX_DEMANGLED_SIZE MIB

static void strip_symbol_version(const char *name, struct text *out)
{
	text_append(out, name,
		    name[0] == '@' || name[0] == '?' ? strlen(name) : strcspn(name, "@"));
}

typedef int demangler_fn(const char *name, int options, demangle_callbackref callback,
			 void *context);

struct demangling {
	struct text *out;
	int options;
	size_t limit;
	jmp_buf escape; /* libiberty has no other way to stop */
};

static void append_piece(const char *piece, size_t length, void *context)
{
	struct demangling *demangling = context;

	if (demangling->out->failed || demangling->out->len + length > demangling->limit)
		longjmp(demangling->escape, 1);
	text_append(demangling->out, piece, length);
}

static bool run_demangler(demangler_fn *demangler, const char *name, struct demangling *demangling)
{
	if (setjmp(demangling->escape))
		return false;
	return demangler(name, DMGL_ANSI | demangling->options, append_piece, demangling);
}

static bool try_demangler(demangler_fn *demangler, const char *name, int options, struct text *out)
{
	size_t start = out->len;
	struct demangling demangling = { .out = out,
					 .options = options,
					 .limit = start + MAX_DEMANGLED_SIZE };

	if (run_demangler(demangler, name, &demangling))
		return true;
	out->len = start;
	return false;
}

/* Rust goes first: its older scheme is valid C++, which would keep its hash and escapes. */
static bool demangle_itanium(const char *name, struct text *out)
{
	return is_mangled(name) && (try_demangler(rust_demangle_callback, name, 0, out) ||
				    try_demangler(cplus_demangle_v3_callback, name, 0, out));
}

void demangle(const char *name, struct text *out)
{
	CLEANUP(text_deinit) struct text bare = { 0 };

	if (name[0] == '?') {
		demangle_msvc(name, out);
		return;
	}
	if (name[0] != '_' && name[0] != 'c') {
		strip_symbol_version(name, out);
		return;
	}
	strip_symbol_version(name, &bare);
	name = text_string(&bare);
	if (!name)
		out->failed = true;
	else if (!demangle_d(name, out) && !demangle_ocaml(name, out) &&
		 !demangle_itanium(name, out))
		text_puts(out, name);
}

static void append_name(const struct naming *naming, const char *symbol, enum name_scheme scheme,
			struct text *out)
{
	if (scheme == SCHEME_VERBATIM) {
		if (!naming->demangle || !demangle_java(symbol, out))
			text_puts(out, symbol);
	} else if (!naming->demangle) {
		strip_symbol_version(symbol, out);
	} else if (scheme != SCHEME_ADA || !demangle_ada(symbol, out)) {
		demangle(symbol, out);
	}
}

const char *display_name(const struct naming *naming, const char *symbol, enum name_scheme scheme,
			 const char *suffix)
{
	CLEANUP(text_deinit) struct text name = { 0 };

	append_name(naming, symbol, scheme, &name);
	text_puts(&name, suffix);
	return text_string(&name) ? intern(naming->strings, name.data) : NULL;
}

bool is_rust_symbol(const char *symbol)
{
	const char *hash = starts_with(symbol, "_ZN") ? strstr(symbol, "17h") : NULL;

	while (hash && !(strspn(hash + 3, "0123456789abcdef") == 16 && hash[3 + 16] == 'E'))
		hash = strstr(hash + 1, "17h");
	return hash || starts_with(symbol, "_R");
}

bool have_one_signature(const char *a, const char *b)
{
	CLEANUP(text_deinit) struct text first = { 0 };
	CLEANUP(text_deinit) struct text second = { 0 };

	return try_demangler(cplus_demangle_v3_callback, a, DMGL_PARAMS, &first) &&
	       try_demangler(cplus_demangle_v3_callback, b, DMGL_PARAMS, &second) &&
	       text_string(&first) && text_string(&second) && equals(first.data, second.data);
}

/* Where the last list in parentheses starts. Qualifiers such as const may follow it. */
static const char *last_parentheses(const char *signature)
{
	const char *at = strrchr(signature, ')');

	for (size_t depth = 0; at && at > signature; at--) {
		depth += *at == ')';
		if (*at == '(' && !--depth)
			return at;
	}
	return NULL;
}

bool demangle_parameters(const struct naming *naming, const char *symbol, const char **ret)
{
	CLEANUP(text_deinit) struct text bare = { 0 };
	CLEANUP(text_deinit) struct text signature = { 0 };

	*ret = NULL;
	if (!naming->demangle || !starts_with(symbol, "_Z") || is_rust_symbol(symbol))
		return true;
	text_append(&bare, symbol, strcspn(symbol, ".@"));
	if (text_string(&bare))
		try_demangler(cplus_demangle_v3_callback, bare.data, DMGL_PARAMS | DMGL_RET_DROP,
			      &signature);
	if (bare.failed || !text_string(&signature))
		return false;

	const char *parameters = last_parentheses(text_string(&signature));
	return !parameters || (*ret = intern(naming->strings, parameters));
}
