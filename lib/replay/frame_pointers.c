#include "replay/frame_pointers.h"

/* Even with frame pointers a step fails now and then, in a stub. */
#define LEAST_FAILURES 5
#define LEAST_PERCENT 3

static bool lacks_frame_pointers(const struct dso *dso)
{
	return dso->guesses_failed >= LEAST_FAILURES &&
	       dso->guesses_failed * 100 >= dso->stacks_guessed * LEAST_PERCENT;
}

void judge_frame_pointers(struct batch *batch)
{
	vec_for_each(guess, &batch->guesses) {
		struct unwound *sample = &batch->samples[guess->sample];

		guess->dso->stacks_guessed++;
		guess->dso->guesses_failed += guess->has_failed;
		if (sample->stop == STOP_COMPLETE && lacks_frame_pointers(guess->dso))
			sample->stop = STOP_FRAMES_SKIPPED;
	}
}
