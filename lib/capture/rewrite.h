/*
 * Writes a capture again, with a callchain in place of each stack dump.
 *
 * The reader hands over all other records at once, but samples come later, from whoever unwinds
 * them. So the two kinds wait in separate spools, and are put back together at the end.
 */
#pragma once

#include "capture/capture.h"

struct rewriter;

struct chain_entry {
	uint64_t ip;
	bool in_kernel, is_return_address;
};

struct new_chain {
	const struct chain_entry *entries; /* the leaf first */
	size_t count;
	uint8_t stop, stop_if_cut; /* why it ends; and what to say if a record cannot hold it */
	bool is_in_exec; /* its user frames are those of the program that is being replaced */
};

/* Before the capture's first event. If it `leaves_samples_out`, their processes go too. */
struct error *rewriter_create(struct capture *capture, bool leaves_samples_out,
			      struct rewriter **ret);

/* The capture must not be read any further. Accepts NULL. */
void rewriter_destroy(struct rewriter *rewriter);

/* Samples that are not added are left out. One without a dump is kept as it is. */
struct error *rewriter_add_sample(struct rewriter *rewriter, const struct event *event,
				  struct new_chain chain);

/* Once the capture was read. */
struct error *rewriter_finish(struct rewriter *rewriter, bool may_compress, struct sink *out);
