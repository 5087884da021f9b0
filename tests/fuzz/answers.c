/* An entry of the cache, as if its checksum held. */
#include "debuginfo/stored_answers.h"
#include "fuzz.h"

#define MAX_ANSWERS 100

void fuzz_answers(struct span input)
{
	struct string_pool strings;
	struct naming naming = { .strings = &strings };
	struct stored_answers stored = stored_answers_over(input, &naming);
	source_stack frames = { 0 };

	string_pool_init(&strings);
	for (size_t i = 0, number; i < min_u64(stored.count, MAX_ANSWERS); i++, frames.len = 0) {
		if (stored_answers_find(&stored, stored_answers_query(&stored, i), &number) &&
		    !stored_answers_read(&stored, number, &frames))
			abort();
	}
	vec_free(&frames);
	stored_answers_deinit(&stored);
	string_pool_deinit(&strings);
}
