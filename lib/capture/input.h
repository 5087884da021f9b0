/* Opens what the user named (a file, a pipe, a directory or a bundle) as readers of records. */
#pragma once

#include "archive/bundle.h"
#include "capture/header.h"
#include "capture/merge.h"

/*
 * In the directory that perf record --threads writes, this has
 * the header, and data.N the samples.
 */
#define MAIN_FILE "data"
bool is_thread_file_name(const char *name);

struct input {
	struct metadata *metadata;
	struct chunk_store store;
	VEC(struct merge_input) readers;
	capture_files files; /* the main one first; none if it streams */
	struct file_layout layout;

	struct unpacker unpacker;
	struct bundle bundle;
	struct text pprof;
	VEC(int) fds;
};

/* Reads the header into `metadata`. See capture_open(). Call input_close() even after an error. */
struct error *input_open(struct input *input, const char *path, bool may_stream,
			 struct metadata *metadata);

/* The same for the files of `first`, which stay its own. */
struct error *input_open_again(struct input *input, const struct input *first,
			       struct metadata *metadata);

/* Every chunk outside the readers must have been released. */
void input_close(struct input *input);

/* How many stored bytes were read so far. */
uint64_t input_position(const struct input *input);

/* Once it was read to its end: notes damage to the compression around it. */
struct error *input_review(struct input *input);
