/* Bytes from a file, a pipe or a zstd stream, in chunks. */
#pragma once

#include "archive/unpacker.h"
#include "capture/chunk.h"

struct stream {
	struct span unread;  /* the bytes at hand */
	struct chunk *chunk; /* which holds them */
	uint64_t offset;     /* of the first of them */

	enum {
		STREAM_FILE,
		STREAM_PIPE,
		STREAM_ZSTD
	} kind;
	struct chunk_store *store;
	int fd;			   /* borrowed */
	struct unpacker *unpacker; /* likewise */
	uint64_t end;
	size_t window_size;
	struct decompressor *zstd;
	struct span compressed;
};

/* The bytes from `start` to `end`, mapped `window_size` bytes at a time. */
void stream_init_file(struct stream *stream, struct chunk_store *store, int fd, uint64_t start,
		      uint64_t end, size_t window_size);

/* The rest of the unpacker. */
void stream_init_pipe(struct stream *stream, struct chunk_store *store, struct unpacker *unpacker);

/* What stream_feed() gives it, decompressed. */
void stream_init_zstd(struct stream *stream, struct chunk_store *store);

void stream_deinit(struct stream *stream);

/* `compressed` must stay in place until stream_want() comes up short. */
void stream_feed(struct stream *stream, struct span compressed);

/* For stream_want() only. */
struct error *stream_refill(struct stream *stream, size_t size);

/*
 * Brings `size` bytes to hand in one piece. Fewer are there
 * afterwards only if the input ran out.
 */
static inline struct error *stream_want(struct stream *stream, size_t size)
{
	return likely(stream->unread.size >= size) ? NULL : stream_refill(stream, size);
}

/* Consumes `size` of the bytes at hand. */
static inline struct span stream_take(struct stream *stream, size_t size)
{
	struct span taken = { stream->unread.data, size };

	stream->unread.data += size;
	stream->unread.size -= size;
	stream->offset += size;
	return taken;
}

/* Skips `size` bytes, or to the end of the input. They go to `sink`, unless that is NULL. */
struct error *stream_skip(struct stream *stream, uint64_t size, struct sink *sink);
