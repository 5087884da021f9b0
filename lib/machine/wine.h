/*
 * The Windows images in a process under Wine.
 *
 * Wine maps a section from its file only if it is page-aligned there, and otherwise reads it into
 * anonymous memory. So an image is found by the mapping of its header, or of any one code section,
 * and then all its code is put into the address space, where anonymous mappings leave it alone.
 */
#pragma once

#include "capture/event.h"
#include "machine/dso.h"
#include "machine/space.h"

struct windows_image {
	uint64_t base, end;
	struct dso *dso;
	/* A bit for each code section that was seen mapped from the file. */
	uint64_t mapped_sections;
};

typedef VEC(struct windows_image) windows_images;

/* The latest anonymous code of a process. Wine maps all of an image so, just before its header. */
struct reservation {
	uint64_t start, end;
	/* Its end held no such memory before, so the kernel has merged nothing into it. */
	bool is_new;
};

/* The parts of a process that this changes. */
struct wine_process {
	windows_images *images;
	struct space **space;
	uint64_t *copied;
	struct reservation *reservation;
	bool is_from_proc; /* the mapping at hand predates the recording */
};

/* Before anonymous memory is put into the address space. */
void wine_note_anonymous(const struct wine_process *process, const struct map_event *map);

/* With the size of the image, if `map` may be its header and that is known. */
struct mapped_range wine_range_of(const struct wine_process *process, const struct map_event *map);

/* Whether the mapping of a file could be the header of an image. */
bool may_be_pe_header(const struct map_event *map);

/* Ends the images that `map` shows to be gone. Says whether it is just a part of one that stays. */
struct error *wine_review_map(const struct wine_process *process, const struct map_event *map,
			      bool is_anonymous, bool *is_part_ret);

/*
 * Starts an image if `map`, of `dso`, is the header or some
 * code of a PE file. Says whether it is.
 */
struct error *wine_try_image(const struct wine_process *process, const struct map_event *map,
			     struct dso *dso, bool *is_image_ret);

/*
 * Starts the image that the user has placed, if `map` is
 * anonymous code there that nothing claims.
 */
struct error *wine_try_given(const struct wine_process *process, const struct map_event *map,
			     const struct windows_image *given);
