/* The declaration of the outermost function at an address, which goes by its symbol. */
#include "binary/binary.h"
#include "debuginfo/demangle.h"
#include "debuginfo/function_name.h"

struct error *binary_bound_function(struct binary *binary, uint64_t address,
				    struct function_bounds *ret)
{
	struct image *image = binary->code.image;

	*ret = (struct function_bounds){ 0 };
	return image->ops->bound_function
		       ? error_keep_fatal(image->ops->bound_function(image, address, ret))
		       : NULL;
}

/* NULL if memory ran out. */
static const char *name_of_whole(const struct binary *binary, const char *name)
{
	CLEANUP(text_deinit) struct text whole = { 0 };

	if (!binary->naming.demangle)
		return name;
	if (binary->code.image->is_generated) {
		append_without_tier(name, &whole);
		name = text_string(&whole);
	}
	if (!name)
		return NULL;

	size_t length = length_without_clone_marks(name);
	return whole.len || name[length] ? intern_bytes(binary->naming.strings, name, length)
					 : name;
}

/* A clone is a local symbol whatever its original is, but a mangled name tells. */
static bool is_local(const struct symbol *symbol, bool is_clone)
{
	if (!symbol->file || is_rust_symbol(symbol->name))
		return false;
	return !is_clone || !is_mangled(symbol->name) || starts_with(symbol->name, "_ZL") ||
	       strstr(symbol->name, "_GLOBAL__N_");
}

static bool declare_by_symbol(const struct binary *binary, const struct symbol *symbol,
			      struct declaration *declaration)
{
	if (binary->code.image->is_generated || symbol->is_plt)
		return true;
	declaration->is_clone =
		symbol->is_part || symbol->name[length_without_clone_marks(symbol->name)] != '\0';
	/* A constructor has several symbols, and so has a generic function of Rust. */
	if (!declaration->is_clone && !starts_with(symbol->name, "_Z") &&
	    !is_rust_symbol(symbol->name))
		declaration->address = symbol->start;
	if (is_local(symbol, declaration->is_clone)) {
		declaration->file =
			intern(binary->naming.strings, binary->symtab.files.data[symbol->file - 1]);
		if (!declaration->file)
			return false;
	}
	return demangle_parameters(&binary->naming, symbol->name, &declaration->parameters);
}

/* The pool of strings has one lock for all threads, so each declaration goes there only once. */
static struct error *remember(struct binary *binary, uint64_t key, struct declaration declaration,
			      struct source_frame *frame)
{
	frame->declaration = intern_declaration(&binary->naming, declaration);
	return error_unless_allocated(
		frame->declaration &&
		table_put(&binary->declarations, key, (void *)(uintptr_t)frame->declaration));
}

static struct error *declare_unnamed(struct binary *binary, uint64_t address,
				     struct source_frame *frame)
{
	struct function_bounds bounds;
	struct error *err = binary_bound_function(binary, address, &bounds);

	frame->declaration = NULL;
	if (err || !bounds.entry)
		return err;
	frame->declaration = table_get(&binary->declarations, bounds.entry);
	return frame->declaration
		       ? NULL
		       : remember(binary, bounds.entry,
				  (struct declaration){ .address = bounds.entry }, frame);
}

struct error *binary_declare(struct binary *binary, uint64_t address, const struct symbol *symbol,
			     struct source_frame *frame)
{
	if (!frame->function)
		return declare_unnamed(binary, address, frame);

	const struct declaration *debug = frame->declaration;
	uint64_t key =
		hash_mix(hash_mix((uintptr_t)symbol, (uintptr_t)debug), (uintptr_t)frame->function);
	frame->declaration = table_get(&binary->declarations, key);
	if (frame->declaration)
		return NULL;

	struct declaration declaration = debug ? *debug : (struct declaration){ 0 };
	declaration.name = name_of_whole(binary, frame->function);
	if (!declaration.name ||
	    (!debug && symbol && !declare_by_symbol(binary, symbol, &declaration)))
		return error_no_memory();
	return remember(binary, key, declaration, frame);
}
