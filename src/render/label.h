/* How the formats name and colour a place. */
#pragma once

#include "query/places.h"
#include "render/json.h"

#define CUT_LABEL "[stack cut short]"

enum code_class {
	CLASS_USER,
	CLASS_INLINED,
	CLASS_KERNEL,
	CLASS_JIT,
	CLASS_WINDOWS,
	CLASS_OTHER, /* no code: a thread, or the mark of a cut stack */
	CLASS_COUNT,
};

enum code_class class_of(const struct place *place);
const char *class_name(enum code_class code_class);

/*
 * The members "symbol" and "candidates" and, where those fit
 * other functions too, what tells it apart.
 */
void json_function(struct json *json, const struct function *function);

/* A member for each key. Either of `origin` and `place` may be NULL. */
void json_keys(struct json *json, const struct places *places, const struct origin *origin,
	       const struct place *place);
