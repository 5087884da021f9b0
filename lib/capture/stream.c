#include "capture/stream.h"

#include <unistd.h>

void stream_init_file(struct stream *stream, struct chunk_store *store, int fd, uint64_t start,
		      uint64_t end, size_t window_size)
{
	*stream = (struct stream){
		.kind = STREAM_FILE,
		.store = store,
		.fd = fd,
		.offset = start,
		.end = end,
		.window_size = window_size,
	};
}

void stream_init_pipe(struct stream *stream, struct chunk_store *store, struct unpacker *unpacker)
{
	*stream = (struct stream){ .kind = STREAM_PIPE, .store = store, .unpacker = unpacker };
}

void stream_init_zstd(struct stream *stream, struct chunk_store *store)
{
	*stream = (struct stream){ .kind = STREAM_ZSTD, .store = store };
}

static void replace_chunk(struct stream *stream, struct chunk *chunk, struct span unread)
{
	chunk_leave(stream->chunk);
	stream->chunk = chunk;
	stream->unread = unread;
}

void stream_deinit(struct stream *stream)
{
	replace_chunk(stream, NULL, (struct span){ 0 });
	decompressor_destroy(stream->zstd);
	stream->zstd = NULL;
}

void stream_feed(struct stream *stream, struct span compressed)
{
	stream->compressed = compressed;
}

static struct error *map_next_window(struct stream *stream, size_t size)
{
	size_t lead = (size_t)(stream->offset % (uint64_t)sysconf(_SC_PAGESIZE));
	struct chunk *chunk;

	if (stream->offset + stream->unread.size >= stream->end)
		return NULL;
	size = (size_t)min_u64(max_u64(size, stream->window_size), stream->end - stream->offset);

	struct error *err =
		chunk_map(stream->store, stream->fd, stream->offset - lead, lead + size, &chunk);
	if (!err)
		replace_chunk(stream, chunk, (struct span){ chunk->data + lead, size });
	return err;
}

/* Makes sure that the current buffer has room for `size` bytes from the first unread one. */
static struct error *make_room(struct stream *stream, size_t size)
{
	struct chunk *chunk = stream->chunk;

	if (chunk && size <= chunk->size - (size_t)(stream->unread.data - chunk->data))
		return NULL;

	struct error *err = chunk_allocate(stream->store, size, &chunk);
	if (err)
		return err;
	if (stream->unread.size)
		memcpy(chunk->data, stream->unread.data, stream->unread.size);
	replace_chunk(stream, chunk, (struct span){ chunk->data, stream->unread.size });
	return NULL;
}

static struct error *decompress_some(struct stream *stream, void *buffer, size_t room,
				     size_t *got_ret)
{
	struct decompression state = {
		.input = stream->compressed, .output = buffer, .room = room, .expects_more = true
	};
	struct error *err;

	if (!stream->zstd)
		stream->zstd = decompressor_create(COMPRESSION_ZSTD);
	if (!stream->zstd)
		return error_no_memory();
	do {
		err = decompressor_step(stream->zstd, &state);
	} while (!err && state.room == room && state.input.size);
	stream->compressed = state.input;
	*got_ret = err ? 0 : room - state.room;
	return err;
}

static struct error *fill_buffer(struct stream *stream, size_t size)
{
	struct error *err = make_room(stream, size);

	for (size_t got = 1; !err && got && stream->unread.size < size;) {
		struct chunk *chunk = stream->chunk;
		size_t used = (size_t)(stream->unread.data - chunk->data) + stream->unread.size;

		got = 0;
		if (stream->kind == STREAM_PIPE)
			err = unpacker_read(stream->unpacker, chunk->data + used,
					    chunk->size - used, &got);
		else
			err = decompress_some(stream, chunk->data + used, chunk->size - used, &got);
		stream->unread.size += got;
	}
	return err;
}

struct error *stream_refill(struct stream *stream, size_t size)
{
	return stream->kind == STREAM_FILE ? map_next_window(stream, size)
					   : fill_buffer(stream, size);
}

struct error *stream_skip(struct stream *stream, uint64_t size, struct sink *sink)
{
	struct error *err = NULL;

	if (stream->kind == STREAM_FILE && size > stream->unread.size && !sink) {
		stream->offset += min_u64(size, stream->end - stream->offset);
		stream->unread.size = 0;
		return NULL;
	}
	while (!err && size && !(err = stream_want(stream, 1)) && stream->unread.size) {
		struct span piece = stream_take(stream, (size_t)min_u64(size, stream->unread.size));

		size -= piece.size;
		err = sink ? sink->write(sink, piece) : NULL;
	}
	return err;
}
