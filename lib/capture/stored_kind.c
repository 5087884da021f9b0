#include "capture/stored_kind.h"

#include "capture/raw_record_sink.h"

/*
 * Its first sample tells. One without any has nothing to lose,
 * unless that is for damage or a trace.
 */
static struct error *is_rewritten(const char *path, bool *ret)
{
	struct capture *capture = NULL;
	struct event event = { .kind = EVENT_COMM };
	struct error *err = capture_open(path, true, &capture);

	while (!err && event.kind != EVENT_SAMPLE && event.kind != EVENT_END)
		err = capture_next(capture, &event);
	if (!err && event.kind == EVENT_SAMPLE) {
		struct cursor header =
			cursor_over(event.record.bytes, capture_info(capture)->big_endian);

		*ret = event.sample.stored_stop ||
		       (read_record_header(&header).misc & MISC_REWRITTEN);
	} else {
		*ret = !err && !capture_info(capture)->damage.len &&
		       !capture_info(capture)->trace.name;
	}
	capture_close(capture);
	return error_keep_fatal(err);
}

static struct error *kind_by_contents(const char *path, enum stored_kind *ret)
{
	CLEANUP(file_close_at_exit) int fd = -1;
	CLEANUP(unpacker_deinit) struct unpacker unpacker = { 0 };
	struct span start = { 0 };
	struct stat status;
	struct error *err = file_open_regular(path, &fd, &status);

	if (!err)
		err = unpacker_init(&unpacker, fd);
	if (!err)
		err = unpacker_peek(&unpacker, TARBALL_START_SIZE, &start);
	if (span_starts_with(start, "PERFILE2") || span_starts_with(start, "2ELIFREP") ||
	    span_starts_with(start, "PERFFILE"))
		*ret = STORED_RECORDING;
	else
		*ret = tarball_recognize(start) ? STORED_TARBALL : STORED_OTHER;
	return err;
}

/* Such a file has no header: the one beside it has. */
static struct error *kind_of_thread_file(const char *path, enum stored_kind *ret)
{
	CLEANUP(text_deinit) struct text main_file = { 0 };

	text_printf(&main_file, "%.*s" MAIN_FILE, (int)(path_base(path) - path), path);
	*ret = STORED_OTHER;
	return text_string(&main_file) ? error_keep_fatal(kind_by_contents(main_file.data, ret))
				       : error_no_memory();
}

struct error *stored_kind_of(const char *path, enum stored_kind *ret)
{
	bool was_rewritten = false;
	struct error *err = kind_by_contents(path, ret);

	if (!err && *ret == STORED_OTHER && is_thread_file_name(path_base(path)))
		return kind_of_thread_file(path, ret);
	if (!err && *ret == STORED_RECORDING)
		err = is_rewritten(path, &was_rewritten);
	if (was_rewritten)
		*ret = STORED_REWRITTEN;
	return err;
}
