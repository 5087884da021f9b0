/* Keeps -o from destroying what the user could not make again. Its refusals are usage errors. */
#pragma once

#include <stdatomic.h>

#include "archive/manifest.h"
#include "capture/stored_kind.h"
#include "locate/locate.h"

/* A zeroed one guards nothing. */
struct output_guard {
	const char *path; /* NULL unless a file is about to be replaced */
	struct stat status;
	enum stored_kind kind;
	atomic_bool was_read;
};

/*
 * Before any input is read. `new_kind` is what will be written to `output`, which is borrowed and
 * may be NULL. "-" among the `captures` is standard input.
 */
struct error *output_guard_start(struct output_guard *guard, const char *output,
				 enum stored_kind new_kind, const name_list *captures);

/* For struct locate_options. */
void output_guard_note_input(void *guard, const struct stat *file);

/* Once all inputs are read. */
struct error *output_guard_check_inputs(const struct output_guard *guard);

/* Before a bundle with these files is written. */
struct error *output_guard_check_bundle(const struct output_guard *guard,
					const bundled_files *files, bool has_whole_stacks);
