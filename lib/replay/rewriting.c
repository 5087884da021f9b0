#include "replay/rewriting.h"

typedef VEC(struct chain_entry) chain_entries;

static struct error *rewrite_sample(struct rewriting *rewriting, const struct unwound *sample,
				    chain_entries *entries)
{
	if (sample->event.sample.counter->is_synthetic)
		return NULL;
	if (!vec_extend_zeroed(entries, sample->depth))
		return error_no_memory();
	for (uint32_t i = 0; i < sample->depth; i++) {
		const struct frame *frame = &sample->frames[i];

		entries->data[i] = (struct chain_entry){ frame->ip, frame->in_kernel,
							 frame->is_return_address };
	}

	struct new_chain chain = { entries->data, sample->depth, sample->stop, STOP_CHAIN_LIMIT,
				   sample->setting.space_before_exec };
	if (rewriting->max_frames && chain.count > rewriting->max_frames) {
		chain.count = rewriting->max_frames;
		chain.stop = STOP_MAX_STACK;
	}
	if (sample->event.sample.sampler->dump_size) {
		rewriting->dumps++;
		rewriting->cut_dumps += chain.stop == STOP_MISSING_IMAGE;
	}
	return rewriter_add_sample(rewriting->rewriter, &sample->event, chain);
}

struct error *rewrite_samples(struct pipeline *pipeline, struct rewriting *rewriting)
{
	chain_entries entries = { 0 };
	struct unwound_list samples;
	struct error *err = NULL;

	while (!err && !(err = pipeline_next(pipeline, &samples)) && samples.len) {
		for (size_t i = 0; !err && i < samples.len; i++)
			err = rewrite_sample(rewriting, &samples.data[i], &entries);
	}
	vec_free(&entries);
	return err;
}
