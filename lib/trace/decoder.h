/* Intel PT bytes to what the CPU did. A decoder knows nothing of threads, CPUs or processes. */
#pragma once

#include "capture/info.h"

#ifdef HAVE_INTEL_PT_H
#define DECODER_IS_BUILT true
#else
#define DECODER_IS_BUILT false
#endif

struct trace_item {
	enum {
		ITEM_NONE,	  /* the bytes are used up */
		ITEM_NOTHING,	  /* only time has passed */
		ITEM_INSTRUCTION, /* at `ip`; `step` says which kind */
		ITEM_ADDRESS,	  /* in quick mode: the CPU came by `ip` */
		ITEM_INTERRUPT,	  /* before `ip`, and it leads to `target` */
		ITEM_BEGIN,	  /* tracing goes on at `ip` */
		ITEM_END,	  /* it stops; before `ip` if that is not 0 */
		ITEM_TRANSACTION, /* one starts at `ip` */
		ITEM_ABORT,	  /* it is undone before `ip`; an interrupt leads on */
		ITEM_GAP,	  /* what happened after `ip` is unknown */
	} kind;
	enum trace_step step;
	enum trace_gap gap;
	uint8_t size;
	uint64_t ip, target;
	uint64_t tsc; /* as for decoder_tsc(); 0 if it is of the time before the call */
};

/* Copies up to `size` bytes of the code at `ip`, and returns how many. */
typedef size_t code_reader_fn(void *context, uint64_t ip, uint8_t *buffer, size_t size);

struct decoder_options {
	const struct trace_setup *setup;
	code_reader_fn
		*read_code; /* NULL for quick mode, which follows only what the packets name */
	void *context;
};

struct decoder;

/* An error if perfsym was built without libipt. `bytes` is not empty, and is borrowed. */
struct error *decoder_create(struct span bytes, struct decoder_options options,
			     struct decoder **ret);

/* Accepts NULL. */
void decoder_destroy(struct decoder *self);

/* Reads code only for an instruction of the time that decoder_tsc() gave before the call. */
void decoder_next(struct decoder *self, struct trace_item *ret);

/* The low 56 bits of the TSC, as far as the trace was read; 0 while unknown. */
uint64_t decoder_tsc(const struct decoder *self);

/* How many of its bytes it has passed. */
uint64_t decoder_position(const struct decoder *self);
