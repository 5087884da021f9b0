#include "capture/trace_data.h"

#include "base/file.h"
#include "base/spool.h"
#include "capture/decode.h"
#include "capture/input.h"

#define AUX_FLAG_TRUNCATED 1

/* A place in a buffer. */
struct position {
	int32_t cpu, tid; /* only one is known */
	uint64_t offset;
};

struct piece {
	struct position position;
	size_t order;
	uint64_t reference;
	struct file_part bytes; /* padded to a multiple of 8 */
};

struct gathering {
	struct trace_data *trace;
	struct metadata metadata;
	VEC(struct piece) pieces;
	VEC(struct position) losses;
	struct spool spool;
};

static struct position position_of(int32_t cpu, int32_t tid, uint64_t offset)
{
	return (struct position){ cpu, cpu == ID_UNKNOWN ? tid : ID_UNKNOWN, offset };
}

static int compare_buffers(const struct position *a, const struct position *b)
{
	return a->cpu != b->cpu ? compare_u64((uint32_t)a->cpu, (uint32_t)b->cpu)
				: compare_u64((uint32_t)a->tid, (uint32_t)b->tid);
}

static int compare_positions(const void *left, const void *right)
{
	const struct position *a = left, *b = right;

	return compare_buffers(a, b) ? compare_buffers(a, b) : compare_u64(a->offset, b->offset);
}

static int compare_pieces(const void *left, const void *right)
{
	const struct piece *a = left, *b = right;
	int order = compare_buffers(&a->position, &b->position);

	return order ? order : compare_u64(a->order, b->order);
}

static bool add_piece(struct gathering *self, const struct record_reader *reader,
		      struct cursor body)
{
	const struct stream *file = &reader->plain;

	cursor_skip(&body, WORD_SIZE); /* size */
	uint64_t offset = cursor_u64(&body), reference = cursor_u64(&body);
	cursor_skip(&body, 4); /* index */
	int32_t tid = cursor_s32(&body), cpu = cursor_s32(&body);
	struct piece piece = { position_of(cpu, tid, offset),
			       self->pieces.len,
			       reference,
			       { file->fd, file->offset,
				 min_u64(reader->payload_size, file->end - file->offset) } };
	return vec_push(&self->pieces, piece);
}

/* Whether the buffer is a CPU's or a thread's is not known yet, so the loss is noted for both. */
static bool add_loss(struct gathering *self, const struct record *record, struct cursor body)
{
	const struct attr *attr = attr_of_record(&self->metadata.attrs, RECORD_AUX, record->bytes);
	uint64_t offset = cursor_u64(&body), size = cursor_u64(&body);
	struct event event;

	if (!(cursor_u64(&body) & AUX_FLAG_TRUNCATED) || !attr ||
	    !decode_sideband(attr, record, &self->metadata.info, &event))
		return true;
	return vec_push(&self->losses, position_of(event.cpu, event.tid, offset + size)) &&
	       vec_push(&self->losses, position_of(ID_UNKNOWN, event.tid, offset + size));
}

static struct error *scan(struct gathering *self, struct record_reader *reader)
{
	struct stored_record stored;
	struct error *err = NULL;

	while (!err && !(err = record_reader_next(reader, &stored)) && stored.record.bytes.size) {
		struct cursor body = cursor_at(stored.record.bytes, RECORD_HEADER_SIZE,
					       self->metadata.info.big_endian);

		if (stored.type == RECORD_AUXTRACE && reader->payload_size)
			err = error_unless_allocated(add_piece(self, reader, body));
		else if (stored.type == RECORD_AUX)
			err = error_unless_allocated(add_loss(self, &stored.record, body));
		else if (stored.type >= RECORD_FIRST_USER_TYPE)
			err = metadata_read_record(&self->metadata, stored.record.bytes);
	}
	return err;
}

static bool start_stretch(struct gathering *self, const struct piece *piece)
{
	vec_last(&self->trace->buffers)->stretch_count++;
	return vec_push(
		&self->trace->stretches,
		(struct trace_stretch){ .start = self->spool.size, .reference = piece->reference });
}

/* The offset of the first loss in that buffer after `position`; UINT64_MAX if there is none. */
static uint64_t next_loss(const struct gathering *self, struct position position)
{
	size_t low = 0, high = self->losses.len;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (compare_positions(&self->losses.data[middle], &position) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low < self->losses.len && !compare_buffers(&self->losses.data[low], &position)
		       ? self->losses.data[low].offset
		       : UINT64_MAX;
}

static struct error *append(struct gathering *self, struct piece piece)
{
	struct error *err = NULL;

	while (!err && piece.bytes.size) {
		struct trace_stretch *stretch = vec_last(&self->trace->stretches);
		uint64_t to_loss = next_loss(self, piece.position) - piece.position.offset;
		struct file_part part = piece.bytes;

		part.size = to_loss ? min_u64(part.size, to_loss) : part.size;
		err = sink_copy(&self->spool.sink, part);
		stretch->size += part.size;
		stretch->ends_in_loss = part.size == to_loss;
		piece.position.offset += part.size;
		piece.bytes.offset += part.size;
		piece.bytes.size -= part.size;
		if (!err && stretch->ends_in_loss)
			err = error_unless_allocated(start_stretch(self, &piece));
	}
	return err;
}

/* `next` is of the same buffer, or NULL. */
static struct error *add_to_buffer(struct gathering *self, struct piece piece,
				   const struct piece *next)
{
	uint64_t distance = next ? next->position.offset - piece.position.offset : 0;
	bool goes_on =
		next && !self->trace->setup.is_snapshot && piece.bytes.size - distance < WORD_SIZE;

	if (goes_on)
		piece.bytes.size = distance; /* The padding may be in the middle of a packet. */

	struct error *err = append(self, piece);
	if (err || goes_on || !next)
		return err;

	struct trace_stretch *stretch = vec_last(&self->trace->stretches);
	stretch->ends_in_loss = stretch->size;
	return error_unless_allocated(start_stretch(self, next));
}

static struct error *join(struct gathering *self)
{
	struct trace_data *trace = self->trace;
	struct error *err = NULL;
	bool starts_buffer = true;

	vec_sort(&self->pieces, compare_pieces);
	vec_sort(&self->losses, compare_positions);
	for (size_t i = 0; !err && i < self->pieces.len; i++) {
		const struct piece *piece = &self->pieces.data[i];
		struct trace_buffer buffer = { piece->position.cpu, piece->position.tid,
					       trace->stretches.len, 0 };

		if (starts_buffer &&
		    !(vec_push(&trace->buffers, buffer) && start_stretch(self, piece)))
			return error_no_memory();
		starts_buffer = i + 1 == self->pieces.len ||
				compare_buffers(&piece->position, &piece[1].position);
		err = add_to_buffer(self, *piece, starts_buffer ? NULL : piece + 1);
	}
	if (!err && self->spool.size)
		err = spool_flush(&self->spool);
	return err || !self->spool.size ? err : file_map(self->spool.fd, &trace->bytes);
}

struct error *trace_data_gather(struct trace_data *trace, const struct input *first)
{
	struct gathering self = { .trace = trace };
	struct input input;

	*trace = (struct trace_data){ 0 };
	metadata_init(&self.metadata);
	spool_init(&self.spool);

	struct error *err = input_open_again(&input, first, &self.metadata);
	for (size_t i = 0; !err && i < input.readers.len; i++)
		err = scan(&self, &input.readers.data[i].reader);
	trace->setup = self.metadata.info.trace;
	trace->setup.has_times &= trace->setup.time_multiplier && trace->setup.time_shift < 64;
	if (!err)
		err = join(&self);
	input_close(&input);
	spool_deinit(&self.spool);
	vec_free(&self.pieces);
	vec_free(&self.losses);
	metadata_deinit(&self.metadata);
	return err;
}

void trace_data_deinit(struct trace_data *trace)
{
	file_unmap(trace->bytes);
	vec_free(&trace->buffers);
	vec_free(&trace->stretches);
}
