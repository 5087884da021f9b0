#include "archive/feed.h"

#include "base/spool.h"

#define BUFFER_SIZE (64 * KIB)
#define LONGEST_MAGIC 6

struct error *feed_init(struct feed *feed, int fd)
{
	*feed = (struct feed){ .fd = fd, .buffer = malloc(BUFFER_SIZE) };
	if (!feed->buffer)
		return error_no_memory();
	feed->stored.data = feed->buffer;

	struct error *err = file_read(fd, feed->buffer, LONGEST_MAGIC, &feed->stored.size);
	feed->stored_size = feed->stored.size;
	feed->compression = compression_of(feed->stored);
	return err;
}

void feed_deinit(struct feed *feed)
{
	decompressor_destroy(feed->decompressor);
	error_free(feed->damage);
	text_deinit(&feed->ahead);
	free(feed->buffer);
	file_close(feed->has_stored_rest ? feed->fd : -1);
	*feed = (struct feed){ 0 };
}

static struct error *read_stored(struct feed *feed, void *buffer, size_t room, size_t *got_ret)
{
	struct error *err = file_read_some(feed->fd, buffer, room, got_ret);

	feed->stored_size += *got_ret;
	return err;
}

static struct error *refill(struct feed *feed)
{
	if (feed->stored.size)
		return NULL;
	feed->stored.data = feed->buffer;
	return read_stored(feed, feed->buffer, BUFFER_SIZE, &feed->stored.size);
}

/* Streams may follow each other, and tar pads the last with zeros. */
static struct error *start_next_stream(struct feed *feed)
{
	struct error *err;

	while (!(err = refill(feed)) && feed->stored.size && !feed->stored.data[0])
		feed->stored = (struct span){ feed->stored.data + 1, feed->stored.size - 1 };
	if (err || !feed->stored.size)
		return err;
	feed->decompressor = decompressor_create(feed->compression);
	return error_unless_allocated(feed->decompressor);
}

static struct error *unpack_some(struct feed *feed, void *buffer, size_t room, size_t *got_ret)
{
	while (!*got_ret && !feed->damage) {
		struct error *err = feed->decompressor ? refill(feed) : start_next_stream(feed);
		struct decompression state = { .input = feed->stored,
					       .output = buffer,
					       .room = room };

		if (err || !feed->decompressor)
			return err;
		err = decompressor_step(feed->decompressor, &state);
		if (error_is_fatal(err))
			return err;
		feed->damage = err;
		feed->stored = state.input;
		*got_ret = room - state.room;
		if (state.is_done) {
			decompressor_destroy(feed->decompressor);
			feed->decompressor = NULL;
		}
	}
	return check_growth(feed->stored_size, feed->size + *got_ret);
}

static struct error *read_fresh(struct feed *feed, void *buffer, size_t room, size_t *got_ret)
{
	*got_ret = 0;
	if (feed->compression != COMPRESSION_NONE)
		return unpack_some(feed, buffer, room, got_ret);
	if (!feed->stored.size)
		return read_stored(feed, buffer, room, got_ret);

	struct cursor stored = cursor_over(feed->stored, false);
	*got_ret = (size_t)min_u64(room, stored.left);
	cursor_copy(&stored, buffer, *got_ret);
	feed->stored = cursor_span(&stored, stored.left);
	return NULL;
}

struct error *feed_peek(struct feed *feed, size_t size, struct span *ret)
{
	struct text *ahead = &feed->ahead;
	struct error *err = error_unless_allocated(vec_reserve(ahead, size));

	for (size_t got = 1; !err && got && ahead->len < size; ahead->len += got)
		err = read_fresh(feed, ahead->data + ahead->len, size - ahead->len, &got);
	*ret = (struct span){ (const uint8_t *)ahead->data, ahead->len };
	return err;
}

struct error *feed_read(struct feed *feed, void *buffer, size_t room, size_t *got_ret)
{
	struct error *err = NULL;

	if (feed->size < feed->ahead.len) {
		*got_ret = (size_t)min_u64(room, feed->ahead.len - feed->size);
		memcpy(buffer, feed->ahead.data + feed->size, *got_ret);
	} else {
		err = read_fresh(feed, buffer, room, got_ret);
	}
	feed->size += *got_ret;
	return err;
}

struct error *feed_drain(struct feed *feed, struct sink *sink)
{
	uint8_t buffer[BUFFER_SIZE];
	struct error *err = NULL;

	for (size_t got = 1; !err && got;) {
		err = feed_read(feed, buffer, sizeof(buffer), &got);
		if (!err)
			err = sink_write(sink, buffer, got);
	}
	return err;
}

struct error *feed_store_rest(struct feed *feed)
{
	CLEANUP(spool_deinit) struct spool spool;
	uint8_t buffer[BUFFER_SIZE];
	struct error *err = NULL;

	spool_init(&spool);
	if (feed->has_stored_rest)
		return NULL;
	for (size_t got = 1; !err && got;) {
		err = file_read_some(feed->fd, buffer, sizeof(buffer), &got);
		if (!err)
			err = sink_write(&spool.sink, buffer, got);
	}
	if (!err)
		err = spool_detach(&spool, &feed->fd);
	feed->has_stored_rest = !err;
	return err;
}
