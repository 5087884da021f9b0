/* Opens what the user named (a file, a pipe or a directory) as sources of records. */
#pragma once

#include "capture/merge.h"

struct input {
	struct chunk_store store;
	VEC(int) fds;
	VEC(struct merge_input) sources;
};

/* Reads the header into `metadata`. "-" is standard input. Call input_close() even after an error.
 */
struct error *input_open(struct input *input, const char *path, struct metadata *metadata);

/* Every chunk outside the sources must have been released. */
void input_close(struct input *input);

/* How many stored bytes were read so far. */
uint64_t input_position(const struct input *input);
