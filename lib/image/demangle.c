#include "image/demangle.h"

#include DEMANGLE_HEADER

#include "image/source.h"

static void strip_symbol_version(const char *name, struct text *out)
{
	text_append(out, name,
		    name[0] == '@' || name[0] == '?' ? strlen(name) : strcspn(name, "@"));
}

static void append_piece(const char *piece, size_t length, void *out)
{
	text_append(out, piece, length);
}

static bool try_demangler(int (*demangler)(const char *, int, demangle_callbackref, void *),
			  const char *name, struct text *out)
{
	size_t start = out->len;

	if (demangler(name, DMGL_ANSI, append_piece, out))
		return true;
	out->len = start;
	return false;
}

void demangle(const char *name, struct text *out)
{
	struct text bare = { 0 };

	if (name[0] == '?') {
		demangle_msvc(name, out);
		return;
	}
	if (!is_mangled(name)) {
		strip_symbol_version(name, out);
		return;
	}
	strip_symbol_version(name, &bare);
	name = text_string(&bare);
	/* Rust goes first: its older scheme is valid C++, which would keep its hash and escapes. */
	if (!name)
		out->failed = true;
	else if (!try_demangler(rust_demangle_callback, name, out) &&
		 !try_demangler(cplus_demangle_v3_callback, name, out))
		text_puts(out, name);
	text_deinit(&bare);
}

const char *display_name(const struct naming *naming, const char *symbol, const char *suffix)
{
	struct text name = { 0 };

	(naming->demangle ? demangle : strip_symbol_version)(symbol, &name);
	text_puts(&name, suffix);

	const char *interned = text_string(&name) ? intern(naming->strings, name.data) : NULL;
	text_deinit(&name);
	return interned;
}
