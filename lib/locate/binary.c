#include "locate/binary.h"

#include <errno.h>

#include "image/demangle.h"

void binary_deinit(struct binary *binary)
{
	image_destroy(binary->image);
	symtab_deinit(&binary->symtab);
	free(binary->symbol_names);
	vec_free(&binary->attempts);
	arena_deinit(&binary->arena);
	*binary = (struct binary){ 0 };
}

static struct error *add_attempt(struct binary *binary, const char *path, enum verdict verdict,
				 const char *reason)
{
	struct attempt attempt = { arena_strdup(&binary->arena, path), verdict, reason };

	return error_unless_allocated(attempt.path && vec_push(&binary->attempts, attempt));
}

struct error *binary_note(struct binary *binary, const char *path, enum verdict verdict,
			  const char *format, ...)
{
	va_list args;

	va_start(args, format);
	const char *reason = arena_vprintf(&binary->arena, format, args);
	va_end(args);
	return reason ? add_attempt(binary, path, verdict, reason) : error_no_memory();
}

struct error *binary_note_error(struct binary *binary, const char *path, struct error *err)
{
	if (!err || error_is_fatal(err))
		return err;

	bool is_absent =
		err->errnum == ENOENT || err->errnum == ENOTDIR || err->errnum == ENAMETOOLONG;
	struct error *result =
		is_absent ? add_attempt(binary, path, VERDICT_ABSENT, NULL)
			  : binary_note(binary, path, VERDICT_DAMAGED, "%s", err->message);
	error_free(err);
	return result;
}

struct error *binary_accept(struct binary *binary, const char *path, struct image *image)
{
	struct error *err = add_attempt(binary, path, VERDICT_USED, NULL);

	binary->image = image;
	binary->image_path = err ? "" : vec_last(&binary->attempts)->path;
	return err;
}

bool binary_address_of(const struct binary *binary, uint64_t offset, uint64_t *address_ret)
{
	return binary->image && binary->image->ops->address_of(binary->image, offset, address_ret);
}

struct error *binary_prepare_names(struct binary *binary)
{
	struct image *image = binary->image;

	if (binary->has_symtab || !image)
		return NULL;

	struct error *err = binary_note_error(binary, binary->image_path,
					      image->ops->read_symbols(image, &binary->symtab));
	if (err)
		return err;
	if (!symtab_finish(&binary->symtab))
		return error_no_memory();
	binary->symbol_names =
		calloc(binary->symtab.symbols.len + 1, sizeof(*binary->symbol_names));
	binary->has_symtab = binary->symbol_names;
	return error_unless_allocated(binary->has_symtab);
}

/* NULL if memory ran out. */
static const char *name_of_symbol(struct binary *binary, const struct naming *naming,
				  const struct symbol *symbol)
{
	const char **known = &binary->symbol_names[symbol - binary->symtab.symbols.data];
	struct text name = { 0 };

	if (*known)
		return *known;
	(naming->demangle ? demangle : strip_symbol_version)(symbol->name, &name);
	if (symbol->is_plt)
		text_puts(&name, "@plt");
	if (text_string(&name))
		*known = intern(naming->strings, name.data);
	text_deinit(&name);
	return *known;
}

struct error *binary_describe(struct binary *binary, const struct naming *naming, uint64_t address,
			      const struct description **ret)
{
	struct error *err = binary_prepare_names(binary);

	if (err)
		return err;

	const struct symbol *symbol = symtab_find(&binary->symtab, address);
	struct description *description =
		arena_alloc(&binary->arena, sizeof(*description) + sizeof(struct source_frame));
	if (!description)
		return error_no_memory();
	description->has_address = true;
	description->address = address;
	description->count = 1;
	*ret = description;
	if (!symbol)
		return NULL;
	description->symbol_offset = address - symbol->start;
	description->frames[0].function = name_of_symbol(binary, naming, symbol);
	return error_unless_allocated(description->frames[0].function);
}
