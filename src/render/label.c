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

void json_function(struct json *json, const struct function *function)
{
	const struct declaration *declaration = &function->declaration;

	json_string(json, "symbol", declaration->name);
	json_candidates(json, function->candidates);
	if (!function->rank && (declaration->name || !declaration->address))
		return;
	json_string(json, "label", function->label);
	if (declaration->parameters)
		json_string(json, "parameters", declaration->parameters);
	if (declaration->file)
		json_string(json, "declared_in", declaration->file);
	if (declaration->line)
		json_number(json, "declared_at", declaration->line);
	if (declaration->address)
		json_address(json, "address", declaration->address);
}
