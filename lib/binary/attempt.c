#include "binary/attempt.h"

#include <errno.h>

/* Equal attempts come close together; comparing with all would take quadratic time. */
#define RECENT_ATTEMPTS 64

void attempt_log_deinit(struct attempt_log *log)
{
	vec_free(&log->list);
	arena_deinit(&log->arena);
}

static int compare_attempts(const void *left, const void *right)
{
	const struct attempt *a = left, *b = right;
	int order = compare_strings(a->path, b->path);

	if (!order)
		order = compare_u64(a->verdict, b->verdict);
	return order ? order : compare_strings(a->reason, b->reason);
}

struct error *attempt_log_add(struct attempt_log *log, struct attempt attempt)
{
	for (size_t i = log->list.len; i && log->list.len - i < RECENT_ATTEMPTS; i--) {
		if (log->list.data[i - 1].role == attempt.role &&
		    !compare_attempts(&log->list.data[i - 1], &attempt))
			return NULL;
	}

	struct attempt kept = attempt;
	kept.path = arena_strdup(&log->arena, attempt.path);
	kept.reason = attempt.reason ? arena_strdup(&log->arena, attempt.reason) : NULL;
	return error_unless_allocated(kept.path && (kept.reason || !attempt.reason) &&
				      vec_push(&log->list, kept));
}

struct error *attempt_log_add_error(struct attempt_log *log, enum role role, const char *path,
				    struct error *err)
{
	if (!err || error_is_fatal(err))
		return err;

	bool is_absent =
		err->errnum == ENOENT || err->errnum == ENOTDIR || err->errnum == ENAMETOOLONG;
	struct error *result = attempt_log_add(
		log, (struct attempt){ path, role, is_absent ? VERDICT_ABSENT : VERDICT_DAMAGED,
				       is_absent ? NULL : err->message });
	error_free(err);
	return result;
}

void attempt_log_sort(struct attempt_log *log)
{
	vec_sort(&log->list, compare_attempts);
}
