#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

static const struct error no_memory = { ERROR_NO_MEMORY, ENOMEM, "out of memory" };

struct error *error_no_memory(void)
{
	/* Nobody writes to this one: every function here tests for it first. */
	return (struct error *)(uintptr_t)&no_memory;
}

struct error *error_new(enum error_code code, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	int length = vsnprintf(NULL, 0, format, args);
	va_end(args);

	struct error *err = length < 0 ? NULL : malloc(sizeof(*err) + (size_t)length + 1);
	if (!err)
		return error_no_memory();

	char *message = (char *)(err + 1);
	va_start(args, format);
	vsnprintf(message, (size_t)length + 1, format, args);
	va_end(args);
	*err = (struct error){ .code = code, .message = message };
	return err;
}

struct error *error_os(int errnum, const char *subject)
{
	char buffer[128];

	if (errnum == ENOMEM)
		return error_no_memory();

	struct error *err =
		error_new(errnum == EMFILE || errnum == ENFILE ? ERROR_RESOURCE : ERROR_OS, "%s",
			  strerror_r(errnum, buffer, sizeof(buffer)));
	if (err != &no_memory)
		err->errnum = errnum;
	return subject ? error_about(subject, err) : err;
}

struct error *error_about(const char *subject, struct error *cause)
{
	if (cause == &no_memory)
		return cause;

	struct error *err = error_new(cause->code, "%s: %s", subject, cause->message);
	if (err != &no_memory)
		err->errnum = cause->errnum;
	error_free(cause);
	return err;
}

struct error *error_resource(const char *subject, struct error *cause)
{
	struct error *err = error_about(subject, cause);

	if (err != &no_memory) {
		err->code = ERROR_RESOURCE;
		err->errnum = 0; /* A missing $TMPDIR must not pass for a missing input. */
	}
	return err;
}

void error_free(struct error *err)
{
	if (err != &no_memory)
		free(err);
}
