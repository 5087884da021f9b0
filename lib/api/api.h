/* What the files behind <perfsym/perfsym.h> share. */
#pragma once

#include <perfsym/perfsym.h>

#include "replay/pipeline.h"

struct perfsym_stack {
	const struct frame *frames;
	size_t depth;
	enum stop_reason stop;

	/* What was asked for last. */
	struct perfsym_frame frame;
	struct perfsym_symbol symbol;
};

/* The caller's options, copied. */
struct api_options {
	struct pipeline_options pipeline;
	struct arena arena;
};

static inline struct perfsym_error *api_error(struct error *err)
{
	return (struct perfsym_error *)err;
}

/*
 * Copies a structure that starts with its size, from a program of any age. Members that this
 * release does not know must be zero.
 */
struct error *api_copy_sized(void *to, size_t size, const void *from, const char *type_name);

/* `options` starts zeroed. Call api_options_deinit() even after an error. */
struct error *api_options_init(struct api_options *options, const struct perfsym_options *given);
void api_options_deinit(struct api_options *options);

/* NULL, or 0, if there is none. */
const struct arch *api_arch(enum perfsym_arch id);
enum perfsym_arch api_arch_id(const struct arch *arch);
