#include "render/label.h"

#include <inttypes.h>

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

static void write_line(struct json *json, const char *name, struct key_value value)
{
	CLEANUP(text_deinit) struct text line = { 0 };

	text_printf(&line, "%s:%" PRId64, value.text, value.number);
	if (text_string(&line))
		json_string(json, name, line.data);
	else
		writer_fail(json->out);
}

static void write_value(struct json *json, const struct key *key, struct key_value value)
{
	if (key->type == KEY_TYPE_FUNCTION)
		json_function(json, value.function);
	else if (key->type == KEY_TYPE_ID)
		json_id(json, key->name, (int32_t)value.number);
	else if (key->detail && value.detail->is_number)
		json_literal(json, key->name, value.text);
	else if (key->type == KEY_TYPE_LINE && value.text)
		write_line(json, key->name, value);
	else
		json_string(json, key->name, value.text);
}

void json_keys(struct json *json, const struct places *places, const struct origin *origin,
	       const struct place *place)
{
	for (size_t i = 0; i < places->keys.len; i++) {
		const struct key *key = places->keys.data[i];

		if (key->of_sample ? origin != NULL : place != NULL)
			write_value(json, key, value_of_key(places, i, origin, place));
	}
	if (!place)
		return;
	/* Without the key dso, rows of two images would read alike. */
	if (place->function && !place->dso && place->function->has_namesake_elsewhere)
		json_string(json, "image", place->function->module_name);
	json_bool(json, "inlined", place->is_inlined);
}
