/* Frames as the chosen keys see them: all addresses of a function are one place. */
#pragma once

#include "replay/collect.h"

/* Strings are interned, or NULL if unknown. The members of keys that are not in use are zero. */
struct place {
	const char *dso, *symbol, *file;
	const struct candidates *candidates; /* goes with the symbol */
	uint32_t line;
	uint32_t index;	 /* dense, but it differs from run to run */
	bool is_inlined; /* wherever it was seen */
	bool in_kernel, is_generated, is_windows;
};

/* The places at one site, innermost first. */
struct place_list {
	struct place **places;
	uint32_t count;
};

struct places {
	struct place_list *of_site; /* by site id */
	uint32_t count;
	size_t max_frames;
	struct table table;
	struct arena arena;
};

/* Call places_deinit() even after an error. */
struct error *places_init(struct places *places, const struct counts *counts);
void places_deinit(struct places *places);

typedef VEC(const struct place *) place_stack;

/* Sets `frames` to the places of a stack, the leaf first. False if memory ran out. */
MUST_CHECK bool places_of_stack(const struct places *places, const struct stack *stack,
				place_stack *frames);

/* Orders by name, the same in every run. */
int compare_places(const struct place *a, const struct place *b);
int compare_origins(const struct origin *a, const struct origin *b);
