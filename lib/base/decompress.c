#include "base/decompress.h"

#include <lzma.h>
#include <zstd.h>
#include <zstd_errors.h>

#define ZLIB_CONST
#include <zlib.h>

#ifdef HAVE_LIBDEFLATE_H
#include <libdeflate.h>
#endif

#define ZLIB_OR_GZIP (32 + MAX_WBITS)
#define XZ_MEMORY_LIMIT (256 * MIB)
#define ZSTD_WINDOW_BITS 30
#define LARGEST_STEP (1024 * MIB) /* zlib counts in 32 bits */

/* Even the stack dumps of an idle loop shrink by less. */
#define MAX_GROWTH 10000
#define HARMLESS_SIZE (256 * MIB)

enum progress {
	MORE,
	DONE,
	CORRUPT,
	PAST_LIMIT,
	NO_MEMORY
};

struct decompressor {
	enum compression compression;
	union {
		z_stream zlib;
		ZSTD_DStream *zstd;
		lzma_stream xz;
	};
};

/* One call of a library: each reduces the size of `input`, and `room`, by what it used. */
struct step {
	struct span input;
	uint8_t *output;
	size_t room;
};

static enum progress step_zlib(z_stream *stream, struct step *step)
{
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

static enum progress step_zstd(ZSTD_DStream *stream, struct step *step)
{
	ZSTD_inBuffer input = { step->input.data, step->input.size, 0 };
	ZSTD_outBuffer output = { step->output, step->room, 0 };
	size_t result = ZSTD_decompressStream(stream, &output, &input);

	step->input.size -= input.pos;
	step->room -= output.pos;
	if (ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge)
		return PAST_LIMIT;
	if (ZSTD_isError(result))
		return ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation ? NO_MEMORY
										 : CORRUPT;
	return result ? MORE : DONE;
}

static enum progress step_xz(lzma_stream *stream, struct step *step)
{
	stream->next_in = step->input.data;
	stream->avail_in = step->input.size;
	stream->next_out = step->output;
	stream->avail_out = step->room;

	lzma_ret result = lzma_code(stream, LZMA_RUN);
	step->input.size = stream->avail_in;
	step->room = stream->avail_out;
	if (result == LZMA_OK || result == LZMA_STREAM_END)
		return result == LZMA_OK ? MORE : DONE;
	if (result == LZMA_MEMLIMIT_ERROR)
		return PAST_LIMIT;
	return result == LZMA_MEM_ERROR ? NO_MEMORY : CORRUPT;
}

struct decompressor *decompressor_create(enum compression compression)
{
	struct decompressor *decompressor = calloc(1, sizeof(*decompressor));
	bool is_ready;

	if (!decompressor)
		return NULL;
	decompressor->compression = compression;
	if (compression == COMPRESSION_ZLIB) {
		is_ready = inflateInit2(&decompressor->zlib, ZLIB_OR_GZIP) == Z_OK;
	} else if (compression == COMPRESSION_ZSTD) {
		decompressor->zstd = ZSTD_createDStream();
		is_ready = decompressor->zstd &&
			   !ZSTD_isError(ZSTD_DCtx_setParameter(
				   decompressor->zstd, ZSTD_d_windowLogMax, ZSTD_WINDOW_BITS));
	} else {
		is_ready = lzma_stream_decoder(&decompressor->xz, XZ_MEMORY_LIMIT, 0) == LZMA_OK;
	}
	if (is_ready)
		return decompressor;
	decompressor_destroy(decompressor);
	return NULL;
}

void decompressor_destroy(struct decompressor *decompressor)
{
	if (!decompressor)
		return;
	if (decompressor->compression == COMPRESSION_ZLIB)
		inflateEnd(&decompressor->zlib);
	else if (decompressor->compression == COMPRESSION_ZSTD)
		ZSTD_freeDStream(decompressor->zstd);
	else
		lzma_end(&decompressor->xz);
	free(decompressor);
}

static enum progress take_step(struct decompressor *decompressor, struct step *step)
{
	if (decompressor->compression == COMPRESSION_ZLIB)
		return step_zlib(&decompressor->zlib, step);
	if (decompressor->compression == COMPRESSION_ZSTD)
		return step_zstd(decompressor->zstd, step);
	return step_xz(&decompressor->xz, step);
}

struct error *decompressor_step(struct decompressor *decompressor, struct decompression *state)
{
	struct step before = { { state->input.data,
				 (size_t)min_u64(state->input.size, LARGEST_STEP) },
			       state->output,
			       (size_t)min_u64(state->room, LARGEST_STEP) };
	struct step after = before;
	enum progress progress = take_step(decompressor, &after);
	struct cursor rest = cursor_at(state->input, before.input.size - after.input.size, false);
	bool is_stuck = after.room == before.room && rest.left == state->input.size;

	state->input = cursor_rest(&rest);
	state->output += before.room - after.room;
	state->room -= before.room - after.room;
	state->is_done = progress == DONE;
	if (progress == MORE && is_stuck && !before.input.size && state->expects_more)
		return NULL;
	if (progress == PAST_LIMIT)
		return error_new(ERROR_FORMAT, "it was compressed with %s: unpack it first",
				 decompressor->compression == COMPRESSION_ZSTD
					 ? "a window past the limit of 1 GiB"
					 : "a dictionary past the limit of 256 MiB");
	if (progress == CORRUPT || (progress == MORE && is_stuck))
		return error_new(ERROR_FORMAT, "its compressed data is %s",
				 before.input.size ? "corrupt" : "cut off");
	return error_unless_allocated(progress != NO_MEMORY);
}

static struct error *run(struct decompressor *decompressor, struct span input, size_t limit,
			 struct text *out)
{
	struct decompression state = { .input = input };
	struct error *err = NULL;

	while (!err && !state.is_done && out->len <= limit) {
		if (!vec_reserve(out, 1))
			return error_no_memory();
		state.output = (uint8_t *)out->data + out->len;
		state.room = (size_t)min_u64(out->cap, (uint64_t)limit + 1) - out->len;
		err = decompressor_step(decompressor, &state);
		if (decompressor->compression == COMPRESSION_ZSTD && state.input.size)
			state.is_done = false; /* lld writes several frames */
		out->len = (size_t)((char *)state.output - out->data);
	}
	if (err || out->len <= limit)
		return err;
	return error_new(ERROR_FORMAT, "it unpacks to more than the limit of %zu bytes", limit);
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
	if (compression == COMPRESSION_ZLIB && inflate_at_once(input, limit, out))
		return NULL;

	struct decompressor *decompressor = decompressor_create(compression);
	struct error *err = decompressor ? run(decompressor, input, limit, out) : error_no_memory();
	decompressor_destroy(decompressor);
	return err;
}

enum compression compression_of(struct span start)
{
	if (span_starts_with(start, "\x1f\x8b"))
		return COMPRESSION_ZLIB;
	if (span_starts_with(start, "\x28\xb5\x2f\xfd") ||
	    span_starts_with(start, "\x50\x2a\x4d\x18")) /* pzstd */
		return COMPRESSION_ZSTD;
	return span_starts_with(start, "\3757zXZ") ? COMPRESSION_XZ : COMPRESSION_NONE;
}

struct error *check_growth(uint64_t stored_size, uint64_t size)
{
	if (size <= HARMLESS_SIZE || size / MAX_GROWTH <= stored_size)
		return NULL;
	return error_new(ERROR_FORMAT, "it unpacks to more than the limit of %d times its size",
			 MAX_GROWTH);
}
