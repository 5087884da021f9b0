#include "capture/record_reader.h"

#include <inttypes.h>
#include <stdio.h>

#define MAX_RECORD_SIZE (64 * MIB)
#define PREFETCH_RECORDS 4

enum framing {
	FRAMED,
	RAN_OUT,
	MALFORMED
};

void record_reader_init(struct record_reader *reader, struct capture_info *info,
			struct chunk_store *store, const char *name)
{
	*reader = (struct record_reader){ .info = info, .name = name };
	stream_init_zstd(&reader->unpacked, store);
}

void record_reader_deinit(struct record_reader *reader)
{
	stream_deinit(&reader->plain);
	stream_deinit(&reader->unpacked);
}

static struct error *note_damage(const struct record_reader *reader, const char *what,
				 uint64_t offset, const char *loss)
{
	return capture_info_add_damage(reader->info, "%s%s%s at offset %" PRIu64 ": %s",
				       reader->name ? reader->name : "", reader->name ? ": " : "",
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

static bool flush_count(struct record_reader *reader)
{
	struct record_count seen = reader->last_seen;

	reader->last_seen.count = 0;
	return !seen.count || capture_info_count_records(reader->info, seen.type, seen.count);
}

static inline bool count_record(struct record_reader *reader, uint32_t type)
{
	if (type != reader->last_seen.type && !flush_count(reader))
		return false;
	reader->last_seen.type = type;
	reader->last_seen.count++;
	return true;
}

static struct error *next_unpacked(struct record_reader *reader, struct stored_record *ret)
{
	enum framing outcome;
	struct error *err =
		frame_record(&reader->unpacked, reader->info->big_endian, ret, &outcome);

	if (error_is_fatal(err))
		return err;
	if (outcome == FRAMED)
		return error_unless_allocated(count_record(reader, ret->type));
	reader->is_unpacking = false;
	if (!err && outcome == RAN_OUT)
		return NULL;
	/* All compressed records form one stream, which cannot be picked up again. */
	error_free(err);
	reader->cannot_unpack = true;
	return note_damage(reader, "corrupt compressed data ends", reader->plain.offset,
			   "all that was compressed after it is lost");
}

static struct error *start_unpacking(struct record_reader *reader, uint32_t type,
				     struct cursor body)
{
	struct span payload =
		cursor_span(&body, type == RECORD_COMPRESSED2 ? cursor_u64(&body) : body.left);

	reader->info->compressed = true;
	if (reader->cannot_unpack)
		return NULL;
	if (!cursor_ok(&body)) {
		reader->cannot_unpack = true;
		return note_damage(reader, "a corrupt compressed record ends", reader->plain.offset,
				   "all that was compressed after it is lost");
	}
	stream_feed(&reader->unpacked, payload);
	reader->is_unpacking = true;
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

struct error *record_reader_peek_payload(struct record_reader *reader, struct cursor *ret)
{
	size_t size = (size_t)min_u64(reader->payload_size, MAX_RECORD_SIZE);
	struct error *err = stream_want(&reader->plain, size);
	struct span bytes = reader->plain.unread;

	bytes.size = (size_t)min_u64(bytes.size, size);
	*ret = cursor_over(bytes, reader->info->big_endian);
	return err;
}

struct error *record_reader_take_payload(struct record_reader *reader, struct sink *sink)
{
	uint64_t start = reader->plain.offset, size = reader->payload_size;
	struct error *err = stream_skip(&reader->plain, size, sink);

	reader->payload_size = 0;
	if (err || reader->plain.offset - start == size || reader->may_end_early)
		return err;
	return note_damage(reader, "the capture ends inside the trace data", start,
			   "the rest is lost");
}

static struct error *finish(struct record_reader *reader, enum framing outcome)
{
	if (!flush_count(reader))
		return error_no_memory();
	if (outcome == MALFORMED)
		return note_damage(reader, "corrupt record", reader->plain.offset,
				   "all that follows it is lost");
	if (reader->may_end_early)
		return NULL;
	if (reader->plain.unread.size)
		return note_damage(reader, "the capture ends inside the record",
				   reader->plain.offset, "the rest is lost");
	reader->info->lacks_last_record |= reader->unpacked.unread.size && !reader->cannot_unpack;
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

static struct error *note_skipped(struct record_reader *reader, uint64_t start)
{
	uint64_t size = reader->plain.offset - start;
	bool breaks_stream =
		reader->info->compressed && !reader->cannot_unpack && size > RECORD_HEADER_SIZE;
	char loss[128];

	reader->cannot_unpack |= breaks_stream;
	snprintf(loss, sizeof(loss), "%" PRIu64 " bytes are lost%s", size,
		 breaks_stream ? ", and all that was compressed after them" : "");
	return note_damage(reader, "corrupt record", start, loss);
}

/* Moves on to the next record that can be believed. Garbage that lasts to the end is left. */
static struct error *skip_garbage(struct record_reader *reader)
{
	struct stream *stream = &reader->plain;
	bool big_endian = reader->info->big_endian;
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
			return note_skipped(reader, start);
	}
	return err;
}

/* Leaves `ret` empty, and sets `is_unpacking`, at a compressed record. */
static struct error *next_plain(struct record_reader *reader, struct stored_record *ret,
				bool *at_end_ret)
{
	enum framing outcome = RAN_OUT;
	struct error *err =
		unlikely(reader->payload_size) ? record_reader_take_payload(reader, NULL) : NULL;

	if (!err && unlikely(!is_beyond_doubt(reader->plain.unread, reader->info->big_endian)))
		err = skip_garbage(reader);
	if (!err)
		err = frame_record(&reader->plain, reader->info->big_endian, ret, &outcome);
	*at_end_ret = outcome != FRAMED;
	if (err || *at_end_ret)
		return err ? err : finish(reader, outcome);
	if (!count_record(reader, ret->type))
		return error_no_memory();
	if (likely(ret->type < RECORD_FIRST_USER_TYPE))
		return NULL;

	struct cursor body = cursor_over(ret->record.bytes, reader->info->big_endian);
	struct record_header header = read_record_header(&body);
	reader->payload_size = size_of_payload(header, body);
	if (ret->type == RECORD_HEADER_TRACING_DATA && reader->payload_size) {
		/* Bringing the payload to hand may end the life of the record's chunk. */
		memcpy(reader->kept_record, ret->record.bytes.data, ret->record.bytes.size);
		ret->record =
			(struct record){ { reader->kept_record, ret->record.bytes.size }, NULL };
	}
	if (ret->type != RECORD_COMPRESSED && ret->type != RECORD_COMPRESSED2)
		return NULL;
	ret->record.bytes.size = 0;
	return start_unpacking(reader, ret->type, body);
}

struct error *record_reader_next(struct record_reader *reader, struct stored_record *ret)
{
	struct error *err = NULL;
	bool at_end = false;

	ret->record.bytes.size = 0;
	while (!err && !at_end && !ret->record.bytes.size)
		err = reader->is_unpacking ? next_unpacked(reader, ret)
					   : next_plain(reader, ret, &at_end);
	return err;
}
