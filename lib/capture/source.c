#include "capture/source.h"

#include <inttypes.h>
#include <stdio.h>

#define MAX_RECORD_SIZE (64 * MIB)
#define PREFETCH_RECORDS 4

enum framing {
	FRAMED,
	RAN_OUT,
	MALFORMED
};

void source_init(struct source *source, struct capture_info *info, struct chunk_store *store,
		 const char *name)
{
	*source = (struct source){ .info = info, .name = name };
	stream_init_zstd(&source->unpacked, store);
}

void source_deinit(struct source *source)
{
	stream_deinit(&source->plain);
	stream_deinit(&source->unpacked);
}

static struct error *note_damage(const struct source *source, const char *what, uint64_t offset,
				 const char *loss)
{
	return capture_info_add_damage(source->info, "%s%s%s at offset %" PRIu64 ": %s",
				       source->name ? source->name : "", source->name ? ": " : "",
				       what, offset, loss);
}

static inline struct error *frame_record(struct stream *stream, bool big_endian,
					 struct stored_record *ret, enum framing *outcome_ret)
{
	struct error *err = stream_want(stream, RECORD_HEADER_SIZE);
	struct cursor cursor = cursor_over(stream->unread, big_endian);
	struct record_header header = read_record_header(&cursor);

	*outcome_ret = RAN_OUT;
	if (err || !cursor_ok(&cursor))
		return err;
	if (header.size < RECORD_HEADER_SIZE || header.size > MAX_RECORD_SIZE || !header.type) {
		*outcome_ret = MALFORMED;
		return NULL;
	}
	err = stream_want(stream, header.size);
	if (err || stream->unread.size < header.size)
		return err;
	/* Samples with stack dumps are far apart, but nearly equal in size. */
	prefetch(stream->unread.data,
		 max_u64(PREFETCH_RECORDS * (size_t)header.size, 2 * KIB) - CACHE_LINE,
		 3 * CACHE_LINE);
	*outcome_ret = FRAMED;
	*ret = (struct stored_record){ header.type,
				       { stream_take(stream, header.size), stream->chunk } };
	return NULL;
}

static bool flush_count(struct source *source)
{
	struct record_count seen = source->last_seen;

	source->last_seen.count = 0;
	return !seen.count || capture_info_count_records(source->info, seen.type, seen.count);
}

static inline bool count_record(struct source *source, uint32_t type)
{
	if (type != source->last_seen.type && !flush_count(source))
		return false;
	source->last_seen.type = type;
	source->last_seen.count++;
	return true;
}

static struct error *next_unpacked(struct source *source, struct stored_record *ret)
{
	enum framing outcome;
	struct error *err =
		frame_record(&source->unpacked, source->info->big_endian, ret, &outcome);

	if (error_is_fatal(err))
		return err;
	if (outcome == FRAMED)
		return error_unless_allocated(count_record(source, ret->type));
	source->is_unpacking = false;
	if (!err && outcome == RAN_OUT)
		return NULL;
	/* All compressed records form one stream, which cannot be picked up again. */
	error_free(err);
	source->cannot_unpack = true;
	return note_damage(source, "corrupt compressed data ends", source->plain.offset,
			   "all that was compressed after it is lost");
}

static struct error *start_unpacking(struct source *source, uint32_t type, struct cursor body)
{
	struct span payload =
		cursor_span(&body, type == RECORD_COMPRESSED2 ? cursor_u64(&body) : body.left);

	source->info->compressed = true;
	if (source->cannot_unpack)
		return NULL;
	if (!cursor_ok(&body)) {
		source->cannot_unpack = true;
		return note_damage(source, "a corrupt compressed record ends", source->plain.offset,
				   "all that was compressed after it is lost");
	}
	stream_feed(&source->unpacked, payload);
	source->is_unpacking = true;
	return NULL;
}

static uint64_t size_of_payload(struct record_header header, struct cursor body)
{
	if (!has_payload(header))
		return 0;
	if (header.type == RECORD_AUXTRACE)
		return cursor_u64(&body);
	return ((uint64_t)cursor_u32(&body) + WORD_SIZE - 1) & ~(uint64_t)(WORD_SIZE - 1);
}

struct error *source_peek_payload(struct source *source, struct cursor *ret)
{
	size_t size = (size_t)min_u64(source->payload_size, MAX_RECORD_SIZE);
	struct error *err = stream_want(&source->plain, size);
	struct span bytes = source->plain.unread;

	bytes.size = (size_t)min_u64(bytes.size, size);
	*ret = cursor_over(bytes, source->info->big_endian);
	return err;
}

struct error *source_take_payload(struct source *source, struct sink *sink)
{
	uint64_t start = source->plain.offset, size = source->payload_size;
	struct error *err = stream_skip(&source->plain, size, sink);

	source->payload_size = 0;
	if (err || source->plain.offset - start == size || source->may_end_early)
		return err;
	return note_damage(source, "the capture ends inside the trace data", start,
			   "the rest is lost");
}

static struct error *finish(struct source *source, enum framing outcome)
{
	if (!flush_count(source))
		return error_no_memory();
	if (outcome == MALFORMED)
		return note_damage(source, "corrupt record", source->plain.offset,
				   "all that follows it is lost");
	if (source->may_end_early)
		return NULL;
	if (source->plain.unread.size)
		return note_damage(source, "the capture ends inside the record",
				   source->plain.offset, "the rest is lost");
	if (source->unpacked.unread.size && !source->cannot_unpack)
		return note_damage(source, "the compressed data ends inside a record",
				   source->plain.offset, "the rest is lost");
	return NULL;
}

static inline bool is_beyond_doubt(struct span unread, bool big_endian)
{
	struct cursor cursor = cursor_over(unread, big_endian);
	struct record_header header = read_record_header(&cursor);

	cursor_skip(&cursor, header.size - RECORD_HEADER_SIZE);
	return is_familiar_header(header) && is_familiar_header(read_record_header(&cursor)) &&
	       cursor_ok(&cursor);
}

static struct error *note_skipped(struct source *source, uint64_t start)
{
	uint64_t size = source->plain.offset - start;
	bool breaks_stream =
		source->info->compressed && !source->cannot_unpack && size > RECORD_HEADER_SIZE;
	char loss[128];

	source->cannot_unpack |= breaks_stream;
	snprintf(loss, sizeof(loss), "%" PRIu64 " bytes are lost%s", size,
		 breaks_stream ? ", and all that was compressed after them" : "");
	return note_damage(source, "corrupt record", start, loss);
}

/* Moves on to the next record that can be believed. Garbage that lasts to the end is left. */
static struct error *skip_garbage(struct source *source)
{
	struct stream *stream = &source->plain;
	bool big_endian = source->info->big_endian;
	uint64_t start = stream->offset;
	struct cursor cursor;
	struct error *err = stream_want(stream, RECORD_HEADER_SIZE);

	cursor = cursor_over(stream->unread, big_endian);
	if (!err) /* Usually the next header was only not at hand. */
		err = stream_want(stream, min_u64(read_record_header(&cursor).size, RESYNC_WINDOW) +
						  RECORD_HEADER_SIZE);
	if (err || is_beyond_doubt(stream->unread, big_endian))
		return err;
	while (!(err = stream_want(stream, RESYNC_WINDOW))) {
		struct span window = { stream->unread.data,
				       (size_t)min_u64(stream->unread.size, RESYNC_WINDOW) };
		size_t offset;

		if (stream->offset == start && resync_believes(window, big_endian))
			return NULL;
		offset = resync_find(window, big_endian);
		if (!offset && window.size <= RESYNC_WINDOW / 2 && stream->offset == start)
			return NULL;
		stream_take(stream,
			    offset ? offset : (size_t)min_u64(window.size, RESYNC_WINDOW / 2 - 1));
		if (offset || !stream->unread.size)
			return note_skipped(source, start);
	}
	return err;
}

/* Leaves `ret` empty, and sets `is_unpacking`, at a compressed record. */
static struct error *next_plain(struct source *source, struct stored_record *ret, bool *at_end_ret)
{
	enum framing outcome = RAN_OUT;
	struct error *err =
		unlikely(source->payload_size) ? source_take_payload(source, NULL) : NULL;

	if (!err && unlikely(!is_beyond_doubt(source->plain.unread, source->info->big_endian)))
		err = skip_garbage(source);
	if (!err)
		err = frame_record(&source->plain, source->info->big_endian, ret, &outcome);
	*at_end_ret = outcome != FRAMED;
	if (err || *at_end_ret)
		return err ? err : finish(source, outcome);
	if (!count_record(source, ret->type))
		return error_no_memory();
	if (likely(ret->type < RECORD_FIRST_USER_TYPE))
		return NULL;

	struct cursor body = cursor_over(ret->record.bytes, source->info->big_endian);
	struct record_header header = read_record_header(&body);
	source->payload_size = size_of_payload(header, body);
	if (ret->type == RECORD_HEADER_TRACING_DATA && source->payload_size) {
		/* Bringing the payload to hand may end the life of the record's chunk. */
		memcpy(source->kept_record, ret->record.bytes.data, ret->record.bytes.size);
		ret->record =
			(struct record){ { source->kept_record, ret->record.bytes.size }, NULL };
	}
	if (ret->type != RECORD_COMPRESSED && ret->type != RECORD_COMPRESSED2)
		return NULL;
	ret->record.bytes.size = 0;
	return start_unpacking(source, ret->type, body);
}

struct error *source_next(struct source *source, struct stored_record *ret)
{
	struct error *err = NULL;
	bool at_end = false;

	ret->record.bytes.size = 0;
	while (!err && !at_end && !ret->record.bytes.size)
		err = source->is_unpacking ? next_unpacked(source, ret)
					   : next_plain(source, ret, &at_end);
	return err;
}
