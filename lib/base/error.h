/*
 * The one error convention. A function that can fail returns a `struct error *`, NULL on success,
 * and puts its results in trailing `ret` parameters. The caller owns the error: it passes it on or
 * frees it. A function whose only failure is a lack of memory returns false or NULL instead.
 */
#pragma once

#include "base/util.h"

enum error_code {
	ERROR_NO_MEMORY,
	ERROR_RESOURCE, /* this machine has no room, descriptor or process to spare */
	ERROR_OS,	/* a system call failed for another reason: see `errnum` */
	ERROR_FORMAT,	/* the input is not what it should be */
	ERROR_ARGUMENT, /* the caller asked for something that makes no sense */
};

struct error {
	enum error_code code;
	int errnum;
	const char *message;
};

/* None of these returns NULL: if memory runs out, the result is error_no_memory(). */
RETURNS_NONNULL struct error *error_no_memory(void);
RETURNS_NONNULL struct error *error_new(enum error_code code, const char *format, ...)
	PRINTF_LIKE(2, 3);

/* "SUBJECT: what errnum means", or only the latter if `subject` is NULL. */
RETURNS_NONNULL struct error *error_os(int errnum, const char *subject);

/* Consumes `cause` and returns it as "SUBJECT: its message". */
RETURNS_NONNULL struct error *error_about(const char *subject, struct error *cause);

/* Accepts NULL. */
void error_free(struct error *err);

/* Turns the result of a function that can only run out of memory into an error. */
static inline struct error *error_unless_allocated(bool allocated)
{
	return allocated ? NULL : error_no_memory();
}

/* Consumes `cause`, and returns it as a failure of this machine, about `subject`. */
RETURNS_NONNULL struct error *error_resource(const char *subject, struct error *cause);

/* Bad input costs only itself and is often survived; a failure of this machine never is. */
static inline bool error_is_fatal(const struct error *err)
{
	return err && (err->code == ERROR_NO_MEMORY || err->code == ERROR_RESOURCE);
}

/* Consumes `err`, unless it is fatal: then it comes back. Accepts NULL. */
static inline struct error *error_keep_fatal(struct error *err)
{
	if (error_is_fatal(err))
		return err;
	error_free(err);
	return NULL;
}
