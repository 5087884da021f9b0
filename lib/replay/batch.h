/* A run of samples that one worker unwinds. The reading thread fills and empties it. */
#pragma once

#include "base/pool.h"
#include "query/filter.h"
#include "stack/builder.h"

#define BATCH_CAPACITY 512

/* A sample with its stack. */
struct unwound {
	struct event event;
	struct sample_setting setting;
	const struct frame *frames;    /* the leaf first; only if they were asked for */
	const uint32_t *site_ids;      /* of the frames, side by side for quick comparison */
	const struct details *details; /* NULL unless some were asked for */
	uint64_t ordinal;	       /* how many samples came before it, chosen or not */
	uint64_t stack_hash;	       /* of `site_ids` */
	uint32_t depth;
	uint32_t repeat_number; /* if repeats are folded: see struct repeat; 0 if it has none */
	uint8_t stop;		/* enum stop_reason */
	uint16_t repairs;	/* a bit for each enum repair */
	uint16_t branch_count;	/* if they were asked for: see branch_ends() */
};

static inline struct code_address code_at_site(const struct site *site)
{
	return (struct code_address){ site->dso->identity.path, site->offset,
				      site_description(site) };
}

/* What a sample points into, and so must outlive it. Each may be NULL. */
struct sample_references {
	struct chunk *chunks[2];
	struct space *spaces[3];
};

static inline struct sample_references references_of(const struct event *event,
						     const struct sample_setting *setting)
{
	return (struct sample_references){
		{ event->record.chunk, event->sample.deferred_chain.chunk },
		{ setting->user_space, setting->kernel_space, setting->space_before_exec }
	};
}

/* Where a branch of the sample came from, and then where it went. */
static inline const struct frame *branch_ends(const struct unwound *sample, size_t index)
{
	return &sample->frames[sample->depth + 2 * index];
}

/* What all batches share. */
struct batch_context {
	struct resolver
		*resolvers[POOL_MAX_THREADS]; /* each made by its thread, when it needs one */
	struct tail_cache *tail_caches[POOL_MAX_THREADS]; /* likewise */
	struct site *unknown_site;
	const struct filter *filter;
	struct filter_usage *usage;
	const struct stitcher *stitcher; /* may be NULL */
	size_t max_frames;
	bool big_endian, repairs, scans, tail_calls;
	bool wants_frames, describes_frames, wants_branches;
};

typedef VEC(void *) pointer_list;

/* A stack that the frame pointers of generated code have led on, or failed to. */
struct guess {
	struct dso *dso;
	size_t sample; /* its index in the batch */
	bool has_failed;
};

struct batch {
	struct task task;
	struct batch_context *context;
	struct error *error;
	frame_list frames;
	VEC(uint32_t) site_ids;
	VEC(struct guess) guesses;
	size_t accepted;	     /* by the filter, of the samples so far */
	pointer_list chunks, spaces; /* that it holds references to */
	struct arena adopted;
	uint64_t held_bytes; /* the memory that its samples keep alive */
	size_t count;	     /* the worker drops those that the filter refuses */
	struct unwound samples[BATCH_CAPACITY];
};

/* NULL if memory ran out. */
struct batch *batch_create(struct batch_context *context);

/* Accepts NULL. */
void batch_destroy(struct batch *batch);

/*
 * Keeps `samples[count]`, whose event and setting the caller
 * has filled. False if memory ran out.
 */
MUST_CHECK bool batch_keep_next(struct batch *batch);

/* Replaces `bytes` by a copy that lasts as long as the samples. False if memory ran out. */
MUST_CHECK bool batch_adopt(struct batch *batch, struct span *bytes);

bool batch_is_full(const struct batch *batch);

/* Lets go of the samples. */
void batch_clear(struct batch *batch);
