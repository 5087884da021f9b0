#include "machine/path_history.h"

void path_history_deinit(struct path_history *history)
{
	vec_free(&history->latest);
	vec_free(&history->ends);
}

bool is_same_file(const struct file_identity *a, const struct file_identity *b)
{
	return a->inode == b->inode && a->major == b->major && a->minor == b->minor &&
	       (a->generation == b->generation || !a->generation || !b->generation);
}

void path_history_add_id(struct path_history *history, const struct build_id *id)
{
	history->has_several_ids |=
		history->build_id.size && !build_id_matches(&history->build_id, id);
	history->build_id = *id;
}

static struct file_identity *latest_of_device(const struct path_history *history,
					      const struct file_identity *file)
{
	vec_for_each(latest, &history->latest) {
		if (latest->major == file->major && latest->minor == file->minor)
			return latest;
	}
	return NULL;
}

bool path_history_add_file(struct path_history *history, const struct file_identity *file)
{
	struct file_identity *latest = latest_of_device(history, file);

	if (!file->inode)
		return true;
	if (!latest)
		return vec_push(&history->latest, *file);
	*latest = *file;
	return true;
}

bool path_history_add_task(struct path_history *history, const struct event *event)
{
	bool is_exit = event->kind == EVENT_EXIT;

	if (is_exit && event->pid != event->tid) {
		if (history->is_exiting)
			*vec_last(&history->ends) = event->time;
		return true;
	}
	if (event->kind != EVENT_FORK && !vec_push(&history->ends, event->time))
		return false;
	history->is_exiting = is_exit;
	return true;
}

bool path_history_has_other(const struct path_history *history, const struct file_identity *file)
{
	const struct file_identity *latest = latest_of_device(history, file);

	return file->inode && latest && !is_same_file(latest, file);
}

static uint64_t first_end_after(const struct path_history *history, uint64_t time)
{
	vec_for_each(end, &history->ends) {
		if (*end > time)
			return *end;
	}
	return 0;
}

void path_history_apply(const struct path_history *history, struct code_identity *identity)
{
	if (is_anonymous_code(identity->kind)) {
		identity->ended_at = first_end_after(
			history, identity->predates_recording ? 0 : identity->mapped_at);
		return;
	}
	if (identity->id_is_certain)
		return;
	identity->build_id = identity->later_id = (struct build_id){ 0 };
	identity->has_namesakes = history->has_several_ids;
	if (history->has_several_ids)
		return;
	/* perf took the id from the path when it ended, so that is the last file's. */
	if (identity->kind == CODE_FILE && path_history_has_other(history, &identity->file))
		identity->later_id = history->build_id;
	else
		identity->build_id = history->build_id;
}
