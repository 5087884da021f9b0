/*
 * What a capture tells, over its whole length, about the files at each path: which build ids perf
 * found there, which files took turns, and when the writers of a perf map ended.
 */
#pragma once

#include "base/intern.h"
#include "capture/event.h"
#include "locate/identity.h"

struct path_history {
	struct build_id build_id;
	bool has_several_ids;		  /* as containers do; nothing says which is whose */
	VEC(struct file_identity) latest; /* the last file that was mapped, of each device */
	VEC(uint64_t) ends; /* the times of exit and exec of the processes with this pid */
	bool is_exiting;    /* the main thread of the last one has gone, but others may run on */
};

void path_history_deinit(struct path_history *history);

/* What perf reads from /proc lacks the generation. */
bool is_same_file(const struct file_identity *a, const struct file_identity *b);

void path_history_add_id(struct path_history *history, const struct build_id *id);

/* False if memory ran out. */
MUST_CHECK bool path_history_add_file(struct path_history *history,
				      const struct file_identity *file);

/* For a perf map: a fork, an exec or an exit in its process. False if memory ran out. */
MUST_CHECK bool path_history_add_task(struct path_history *history, const struct event *event);

/* Whether `file` is not the last one of its device. */
bool path_history_has_other(const struct path_history *history, const struct file_identity *file);

/* Gives the identity what follows for it. */
void path_history_apply(const struct path_history *history, struct code_identity *identity);
