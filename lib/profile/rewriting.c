#include "profile/rewriting.h"

typedef VEC(struct chain_entry) chain_entries;

static struct error *rewrite_sample(struct rewriter *rewriter, const struct unwound *sample,
				    chain_entries *entries)
{
	if (!vec_extend_zeroed(entries, sample->depth))
		return error_no_memory();
	for (uint32_t i = 0; i < sample->depth; i++) {
		const struct frame *frame = &sample->frames[i];

		entries->data[i] = (struct chain_entry){ frame->ip, frame->in_kernel,
							 frame->is_return_address };
	}
	return rewriter_add_sample(
		rewriter, &sample->event,
		(struct new_chain){ entries->data, sample->depth, sample->stop, STOP_CHAIN_LIMIT });
}

struct error *rewrite_samples(struct pipeline *pipeline, struct rewriter *rewriter)
{
	chain_entries entries = { 0 };
	struct unwound_list samples;
	struct error *err = NULL;

	while (!err && !(err = pipeline_next(pipeline, &samples)) && samples.len) {
		vec_for_each(sample, &samples)
			err = err ? err : rewrite_sample(rewriter, sample, &entries);
	}
	vec_free(&entries);
	return err;
}
