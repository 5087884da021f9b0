#include "disasm/libbfd.h"

#include <locale.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <sys/stat.h>

/* The only mutable globals of the library: libbfd's state is global itself. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static jmp_buf escape;

/* libbfd announces, in English, that it is about to exit, which leaves just time to get out. */
static void on_error(const char *format, va_list args)
{
	(void)args;
	if (strstr(format, "aborting"))
		longjmp(escape, 1);
}

static struct error *run_guarded(struct error *(*work)(void *context), void *context)
{
	if (setjmp(escape))
		return error_new(ERROR_FORMAT, "libbfd cannot make sense of it");
	return work(context);
}

struct error *with_libbfd(struct error *(*work)(void *context), void *context)
{
	static bool is_initialised;

	pthread_mutex_lock(&lock);
	if (!is_initialised)
		bfd_init();
	is_initialised = true;

	bfd_error_handler_type previous = bfd_set_error_handler(on_error);
	locale_t english = newlocale(LC_ALL_MASK, "C", 0), callers = uselocale(english);
	struct error *err = english ? run_guarded(work, context) : error_no_memory();
	uselocale(callers);
	if (english)
		freelocale(english);
	bfd_set_error_handler(previous);
	pthread_mutex_unlock(&lock);
	return err;
}

/* Even a lack of memory is the file's fault here: libbfd believes any size that it states. */
struct error *libbfd_error(const char *what)
{
	return error_new(ERROR_FORMAT, "%s: %s", what, bfd_errmsg(bfd_get_error()));
}

static void *open_span(bfd *handle, void *file)
{
	(void)handle;
	return file;
}

static file_ptr read_span(bfd *handle, void *file, void *buffer, file_ptr size, file_ptr offset)
{
	struct cursor cursor = cursor_at(*(struct span *)file, (uint64_t)offset, false);
	size_t got = (size_t)min_u64((uint64_t)size, cursor.left);

	(void)handle;
	cursor_copy(&cursor, buffer, got);
	return (file_ptr)got;
}

static int stat_span(bfd *handle, void *file, struct stat *status)
{
	(void)handle;
	*status =
		(struct stat){ .st_mode = S_IFREG, .st_size = (off_t)((struct span *)file)->size };
	return 0;
}

/* bfd_check_format() would do, but it puts aside the error handler, and prints what it hears. */
static bool is_in_format(bfd *handle, bfd_format format)
{
	handle->format = format & 7;
	if (bfd_seek(handle, 0, SEEK_SET) == 0 && BFD_SEND_FMT(handle, _bfd_check_format, (handle)))
		return true;
	handle->format = bfd_unknown;
	return false;
}

struct error *libbfd_open(struct span *file, const char *target, bfd_format format, bfd **ret)
{
	*ret = bfd_openr_iovec("image", target, open_span, file, read_span, NULL, stat_span);
	if (*ret && is_in_format(*ret, format))
		return NULL;

	struct error *err = libbfd_error("libbfd cannot read it");
	if (*ret)
		bfd_close_all_done(*ret);
	*ret = NULL;
	return err;
}
