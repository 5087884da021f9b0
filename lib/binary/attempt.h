/* The record of each place where a file was sought, and of what came of it. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/vec.h"

enum role {
	ROLE_CODE,
	ROLE_DEBUG,	/* its separate debug file */
	ROLE_COMPANION, /* a file that the debug information refers to */
};

enum verdict {
	VERDICT_USED,
	VERDICT_ABSENT,	 /* or it has nothing to add */
	VERDICT_REFUSED, /* it is there, but is not, or may not be, the right one */
	VERDICT_DAMAGED,
	VERDICT_LACKING, /* something is lost for want of it; `path` is only its name */
};

struct attempt {
	const char *path;
	enum role role;
	enum verdict verdict;
	const char *reason; /* may be NULL if it was used or absent */
};

/* What came of it, in words. */
static inline const char *attempt_outcome(const struct attempt *attempt)
{
	if (attempt->reason)
		return attempt->reason;
	return attempt->verdict == VERDICT_USED ? "used" : "not found";
}

/* A zeroed one is empty. */
struct attempt_log {
	VEC(struct attempt) list;
	struct arena arena; /* also for other strings that last as long as the log */
};

void attempt_log_deinit(struct attempt_log *log);

/* Records an attempt, unless an equal one is there. Its strings are copied. */
struct error *attempt_log_add(struct attempt_log *log, struct attempt attempt);

/* Consumes the outcome of reading `path`: only a fatal error comes back, any other is recorded. */
struct error *attempt_log_add_error(struct attempt_log *log, enum role role, const char *path,
				    struct error *err);

/* Orders the attempts by path. */
void attempt_log_sort(struct attempt_log *log);
