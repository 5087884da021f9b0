#include "image/decompress.h"

#include <lzma.h>
#include <zstd.h>

#define ZLIB_CONST
#include <zlib.h>

#ifdef HAVE_LIBDEFLATE_H
#include <libdeflate.h>
#endif

#define ZLIB_OR_GZIP (32 + MAX_WBITS)
#define XZ_MEMORY_LIMIT (256 * MIB)
#define LARGEST_STEP (1024 * MIB) /* zlib counts in 32 bits */

enum progress {
	MORE,
	DONE,
	CORRUPT,
	NO_MEMORY
};

/* One call of a library: each moves `input` and `output` past what it used. */
struct step {
	struct span input;
	uint8_t *output;
	size_t room;
};

typedef enum progress step_fn(void *decoder, struct step *step);

static enum progress step_zlib(void *decoder, struct step *step)
{
	z_stream *stream = decoder;

	stream->next_in = step->input.data;
	stream->avail_in = (uInt)step->input.size;
	stream->next_out = step->output;
	stream->avail_out = (uInt)step->room;

	int result = inflate(stream, Z_NO_FLUSH);
	step->input.size = stream->avail_in;
	step->room = stream->avail_out;
	if (result == Z_OK || result == Z_STREAM_END)
		return result == Z_OK ? MORE : DONE;
	return result == Z_MEM_ERROR ? NO_MEMORY : CORRUPT;
}

static enum progress step_zstd(void *decoder, struct step *step)
{
	ZSTD_inBuffer input = { step->input.data, step->input.size, 0 };
	ZSTD_outBuffer output = { step->output, step->room, 0 };
	size_t result = ZSTD_decompressStream(decoder, &output, &input);

	step->input.size -= input.pos;
	step->room -= output.pos;
	if (ZSTD_isError(result))
		return CORRUPT;
	return result || step->input.size ? MORE : DONE; /* lld writes several frames */
}

static enum progress step_xz(void *decoder, struct step *step)
{
	lzma_stream *stream = decoder;

	stream->next_in = step->input.data;
	stream->avail_in = step->input.size;
	stream->next_out = step->output;
	stream->avail_out = step->room;

	lzma_ret result = lzma_code(stream, LZMA_RUN);
	step->input.size = stream->avail_in;
	step->room = stream->avail_out;
	if (result == LZMA_OK || result == LZMA_STREAM_END)
		return result == LZMA_OK ? MORE : DONE;
	return result == LZMA_MEM_ERROR ? NO_MEMORY : CORRUPT;
}

static struct error *run(step_fn *take_step, void *decoder, struct span input, size_t limit,
			 struct text *out)
{
	struct cursor unread = cursor_over(input, false);
	enum progress progress = MORE;

	while (progress == MORE && out->len <= limit) {
		if (!vec_reserve(out, 1))
			return error_no_memory();

		struct step before = {
			{ unread.position, (size_t)min_u64(unread.left, LARGEST_STEP) },
			(uint8_t *)out->data + out->len,
			(size_t)min_u64(min_u64(out->cap, (uint64_t)limit + 1) - out->len,
					LARGEST_STEP),
		};
		struct step after = before;
		progress = take_step(decoder, &after);
		cursor_skip(&unread, before.input.size - after.input.size);
		out->len += before.room - after.room;
		if (progress == MORE && after.room == before.room &&
		    after.input.size == before.input.size)
			progress = CORRUPT;
	}
	if (out->len > limit)
		return error_new(ERROR_FORMAT, "it unpacks to more than the limit of %zu bytes",
				 limit);
	if (progress == CORRUPT)
		return error_new(ERROR_FORMAT, "its compressed data is corrupt");
	return error_unless_allocated(progress == DONE);
}

/* Works only if the room is reserved already. Whatever goes wrong, zlib will say why. */
static bool inflate_at_once(struct span input, size_t limit, struct text *out)
{
	bool is_done = false;

#ifdef HAVE_LIBDEFLATE_H
	struct libdeflate_decompressor *decoder =
		!out->len && out->cap > limit ? libdeflate_alloc_decompressor() : NULL;
	size_t size;

	is_done = decoder && libdeflate_zlib_decompress(decoder, input.data, input.size, out->data,
							limit, &size) == LIBDEFLATE_SUCCESS;
	if (is_done)
		out->len = size;
	libdeflate_free_decompressor(decoder);
#else
	(void)input, (void)limit, (void)out;
#endif
	return is_done;
}

struct error *decompress(enum compression compression, struct span input, size_t limit,
			 struct text *out)
{
	struct error *err = error_no_memory();

	if (compression == COMPRESSION_ZLIB && inflate_at_once(input, limit, out))
		return NULL;
	if (compression == COMPRESSION_ZLIB) {
		z_stream stream = { 0 };

		if (inflateInit2(&stream, ZLIB_OR_GZIP) == Z_OK)
			err = run(step_zlib, &stream, input, limit, out);
		inflateEnd(&stream);
	} else if (compression == COMPRESSION_ZSTD) {
		ZSTD_DStream *stream = ZSTD_createDStream();

		if (stream)
			err = run(step_zstd, stream, input, limit, out);
		ZSTD_freeDStream(stream);
	} else {
		lzma_stream stream = LZMA_STREAM_INIT;

		if (lzma_stream_decoder(&stream, XZ_MEMORY_LIMIT, 0) == LZMA_OK)
			err = run(step_xz, &stream, input, limit, out);
		lzma_end(&stream);
	}
	return err;
}

enum compression compression_of(struct span start)
{
	if (span_starts_with(start, "\x1f\x8b"))
		return COMPRESSION_ZLIB;
	if (span_starts_with(start, "\x28\xb5\x2f\xfd"))
		return COMPRESSION_ZSTD;
	return span_starts_with(start, "\3757zXZ") ? COMPRESSION_XZ : COMPRESSION_NONE;
}
