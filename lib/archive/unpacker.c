#include "archive/unpacker.h"

#include "base/spool.h"

#define BUFFER_SIZE (64 * KIB)
#define LONGEST_MAGIC 6

struct error *unpacker_init(struct unpacker *unpacker, int fd)
{
	*unpacker = (struct unpacker){ .fd = fd, .buffer = malloc(BUFFER_SIZE) };
	if (!unpacker->buffer)
		return error_no_memory();
	unpacker->stored.data = unpacker->buffer;

	struct error *err = file_read(fd, unpacker->buffer, LONGEST_MAGIC, &unpacker->stored.size);
	unpacker->stored_size = unpacker->stored.size;
	unpacker->compression = compression_of(unpacker->stored);
	return err;
}

void unpacker_deinit(struct unpacker *unpacker)
{
	decompressor_destroy(unpacker->decompressor);
	error_free(unpacker->damage);
	text_deinit(&unpacker->ahead);
	free(unpacker->buffer);
	file_close(unpacker->has_stored_rest ? unpacker->fd : -1);
	*unpacker = (struct unpacker){ 0 };
}

static struct error *read_stored(struct unpacker *unpacker, void *buffer, size_t room,
				 size_t *got_ret)
{
	struct error *err = file_read_some(unpacker->fd, buffer, room, got_ret);

	unpacker->stored_size += *got_ret;
	return err;
}

static struct error *refill(struct unpacker *unpacker)
{
	if (unpacker->stored.size)
		return NULL;
	unpacker->stored.data = unpacker->buffer;
	return read_stored(unpacker, unpacker->buffer, BUFFER_SIZE, &unpacker->stored.size);
}

/* Streams may follow each other, and tar pads the last with zeros. */
static struct error *start_next_stream(struct unpacker *unpacker)
{
	struct error *err;

	while (!(err = refill(unpacker)) && unpacker->stored.size && !unpacker->stored.data[0])
		unpacker->stored =
			(struct span){ unpacker->stored.data + 1, unpacker->stored.size - 1 };
	if (err || !unpacker->stored.size)
		return err;
	unpacker->decompressor = decompressor_create(unpacker->compression);
	return error_unless_allocated(unpacker->decompressor);
}

static struct error *unpack_some(struct unpacker *unpacker, void *buffer, size_t room,
				 size_t *got_ret)
{
	while (!*got_ret && !unpacker->damage) {
		struct error *err =
			unpacker->decompressor ? refill(unpacker) : start_next_stream(unpacker);
		struct decompression state = { .input = unpacker->stored,
					       .output = buffer,
					       .room = room };

		if (err || !unpacker->decompressor)
			return err;
		err = decompressor_step(unpacker->decompressor, &state);
		if (error_is_fatal(err))
			return err;
		unpacker->damage = err;
		unpacker->stored = state.input;
		*got_ret = room - state.room;
		if (state.is_done) {
			decompressor_destroy(unpacker->decompressor);
			unpacker->decompressor = NULL;
		}
	}
	return check_growth(unpacker->stored_size, unpacker->size + *got_ret);
}

static struct error *read_fresh(struct unpacker *unpacker, void *buffer, size_t room,
				size_t *got_ret)
{
	*got_ret = 0;
	if (unpacker->compression != COMPRESSION_NONE)
		return unpack_some(unpacker, buffer, room, got_ret);
	if (!unpacker->stored.size)
		return read_stored(unpacker, buffer, room, got_ret);

	struct cursor stored = cursor_over(unpacker->stored, false);
	*got_ret = (size_t)min_u64(room, stored.left);
	cursor_copy(&stored, buffer, *got_ret);
	unpacker->stored = cursor_rest(&stored);
	return NULL;
}

struct error *unpacker_peek(struct unpacker *unpacker, size_t size, struct span *ret)
{
	struct text *ahead = &unpacker->ahead;
	struct error *err = error_unless_allocated(vec_reserve(ahead, size));

	for (size_t got = 1; !err && got && ahead->len < size; ahead->len += got)
		err = read_fresh(unpacker, ahead->data + ahead->len, size - ahead->len, &got);
	*ret = (struct span){ (const uint8_t *)ahead->data, ahead->len };
	return err;
}

struct error *unpacker_read(struct unpacker *unpacker, void *buffer, size_t room, size_t *got_ret)
{
	struct error *err = NULL;

	if (unpacker->size < unpacker->ahead.len) {
		*got_ret = (size_t)min_u64(room, unpacker->ahead.len - unpacker->size);
		memcpy(buffer, unpacker->ahead.data + unpacker->size, *got_ret);
	} else {
		err = read_fresh(unpacker, buffer, room, got_ret);
	}
	unpacker->size += *got_ret;
	return err;
}

struct error *unpacker_drain(struct unpacker *unpacker, struct sink *sink)
{
	uint8_t buffer[BUFFER_SIZE];
	struct error *err = NULL;

	for (size_t got = 1; !err && got;) {
		err = unpacker_read(unpacker, buffer, sizeof(buffer), &got);
		if (!err)
			err = sink_write(sink, buffer, got);
	}
	return err;
}

struct error *unpacker_store_rest(struct unpacker *unpacker)
{
	CLEANUP(spool_deinit) struct spool spool;
	uint8_t buffer[BUFFER_SIZE];
	struct error *err = NULL;

	spool_init(&spool);
	if (unpacker->has_stored_rest)
		return NULL;
	for (size_t got = 1; !err && got;) {
		err = file_read_some(unpacker->fd, buffer, sizeof(buffer), &got);
		if (!err)
			err = sink_write(&spool.sink, buffer, got);
	}
	if (!err)
		err = spool_detach(&spool, &unpacker->fd);
	unpacker->has_stored_rest = !err;
	return err;
}
