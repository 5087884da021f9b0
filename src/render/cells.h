/* The values of keys as people read them. Each text is valid until the next call. */
#pragma once

#include "query/places.h"
#include "render/name_fitter.h"
#include "render/writer.h"

/* Set the first four members and the profile of the fitter, and zero the rest. */
struct cells {
	const struct places *places;
	struct writer *out; /* which fails if memory runs out */
	bool keeps_names_whole, keeps_paths_whole;
	struct name_fitter fitter;
	struct text text, shortened;
};

void cells_deinit(struct cells *cells);

/* Its `origin` or `place` may be NULL if the key does not look at it. */
struct cell {
	size_t key; /* its index among those of the places */
	const struct origin *origin;
	const struct place *place;
	bool has_image; /* the image is shown beside it */
};

/* In `width` columns, if that can be done. */
const char *cells_value(struct cells *cells, struct cell cell, size_t width);

/* The same for the function of a place. */
const char *cells_function(struct cells *cells, const struct place *place, bool has_image,
			   size_t width);

/* Announces that call, see name_fitter_expect(). */
MUST_CHECK bool cells_expect_function(struct cells *cells, const struct place *place,
				      bool has_image, size_t width);

/* Any text in `width` columns. */
const char *cells_fit(struct cells *cells, const char *text, size_t width);
