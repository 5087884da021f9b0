#include "render/label.h"

enum code_class class_of(const struct place *place)
{
	if (place->in_kernel)
		return CLASS_KERNEL;
	if (place->is_inlined)
		return CLASS_INLINED;
	if (place->is_generated)
		return CLASS_JIT;
	return place->is_windows ? CLASS_WINDOWS : CLASS_USER;
}

const char *class_name(enum code_class code_class)
{
	static const char *const names[CLASS_COUNT] = { "user", "inlined", "kernel",
							"jit",	"windows", "other" };

	return names[code_class];
}

void append_unnamed_label(struct text *text, const char *path)
{
	const char *name = path ? dso_name_of(path) : "[unknown]";

	text_printf(text, name[0] == '[' ? "%s" : "[%s]", name);
}

const char *label_of(const char *symbol, const char *path, struct text *scratch)
{
	if (symbol)
		return symbol;
	text_clear(scratch);
	append_unnamed_label(scratch, path);
	return text_string(scratch) ? scratch->data : "";
}
