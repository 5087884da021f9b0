#include "format/pe/msf.h"

#include <stdio.h>

#include "disasm/libbfd.h"

#ifdef HAVE_BFD_READ /* since binutils 2.42 */
#define read_member bfd_read
#else
#define read_member bfd_bread
#endif

#define MAGIC_SIZE 32
#define SMALLEST_BLOCK 512
#define LARGEST_BLOCK (64 * KIB)
#define NO_STREAM 0xffff
#define DELETED_STREAM UINT32_MAX

#define LIBBFD_LARGEST_BLOCK (4 * KIB)
#define LIBBFD_STREAMS 16

struct stream_job {
	struct msf *msf;
	uint32_t number;
};

static struct error *damaged_directory(void)
{
	return error_new(ERROR_FORMAT, "the file is cut off, or its directory is damaged");
}

static uint64_t blocks_for(const struct msf *msf, uint64_t size)
{
	return (size + msf->block_size - 1) / msf->block_size;
}

/* Appends `size` bytes, from the blocks that `list` names. */
static struct error *gather(const struct msf *msf, struct cursor list, uint64_t size,
			    struct text *out)
{
	if (size > msf->file.size)
		return damaged_directory();
	if (!vec_reserve(out, (size_t)size + 1))
		return error_no_memory();
	while (size) {
		struct cursor block =
			cursor_at(msf->file, (uint64_t)cursor_u32(&list) * msf->block_size, false);
		struct span piece = cursor_span(&block, min_u64(size, msf->block_size));

		if (!cursor_ok(&list) || !cursor_ok(&block))
			return damaged_directory();
		text_append(out, (const char *)piece.data, piece.size);
		size -= piece.size;
	}
	return NULL;
}

static struct span span_of(const struct text *text)
{
	return (struct span){ (const uint8_t *)text->data, text->len };
}

/* The streams do not overlap, so together they are no larger than the file. */
static struct error *list_streams(struct msf *msf)
{
	struct cursor blocks = cursor_over(span_of(&msf->directory), false);
	struct cursor sizes = cursor_slice(&blocks, (uint64_t)cursor_u32(&blocks) * 4);
	uint64_t total = 0;

	while (sizes.left) {
		uint32_t size = cursor_u32(&sizes);
		struct msf_stream stream = { .size = size == DELETED_STREAM ? 0 : size,
					     .first_block = msf->directory.len - blocks.left };

		total += stream.size;
		cursor_array(&blocks, blocks_for(msf, stream.size), 4);
		if (!vec_push(&msf->streams, stream))
			return error_no_memory();
	}
	return cursor_ok(&blocks) && total <= msf->file.size ? NULL : damaged_directory();
}

/* The header lists the blocks that list those of the directory. */
static struct error *read_directory(struct msf *msf)
{
	CLEANUP(text_deinit) struct text list = { 0 };
	struct cursor header = cursor_at(msf->file, MAGIC_SIZE, false);

	msf->block_size = cursor_u32(&header);
	cursor_skip(&header, 4); /* the map of free blocks */
	msf->is_whole = (uint64_t)cursor_u32(&header) * msf->block_size <= msf->file.size;

	uint32_t size = cursor_u32(&header);
	cursor_skip(&header, 4);
	if (msf->block_size < SMALLEST_BLOCK || msf->block_size > LARGEST_BLOCK ||
	    (msf->block_size & (msf->block_size - 1)))
		return damaged_directory();

	struct error *err = gather(msf, header, blocks_for(msf, size) * 4, &list);
	if (!err)
		err = gather(msf, cursor_over(span_of(&list), false), size, &msf->directory);
	return err ? err : list_streams(msf);
}

static struct error *open_container(void *context)
{
	struct msf *msf = context;

	return libbfd_open(&msf->file, "pdb", bfd_archive, &msf->container);
}

struct error *msf_open(struct msf *msf, struct span file)
{
	*msf = (struct msf){ .file = file };

	struct error *err = read_directory(msf);
	return err || msf->block_size > LIBBFD_LARGEST_BLOCK ||
			       blocks_for(msf, msf->directory.len) * 4 > msf->block_size
		       ? err
		       : with_libbfd_guarded(open_container, msf);
}

static struct error *close_container(void *container)
{
	bfd_close_all_done(container);
	return NULL;
}

void msf_close(struct msf *msf)
{
	if (msf->container)
		error_free(with_libbfd(close_container, msf->container));
	vec_for_each(stream, &msf->streams)
		text_deinit(&stream->copy);
	vec_free(&msf->streams);
	text_deinit(&msf->directory);
}

static struct error *copy_member(void *context)
{
	const struct stream_job *job = context;
	struct msf_stream *stream = &job->msf->streams.data[job->number];

	if (!vec_reserve(&stream->copy, stream->size))
		return error_no_memory();

	bfd *member = bfd_get_elt_at_index(job->msf->container, job->number);
	bool is_read = member && bfd_seek(member, 0, SEEK_SET) == 0 &&
		       read_member(stream->copy.data, stream->size, member) == stream->size;
	struct error *err = is_read ? NULL : libbfd_error("cannot read one of its streams");

	stream->copy.len = is_read ? stream->size : 0;
	if (member)
		bfd_close_all_done(member);
	return err;
}

/* Empty unless its blocks follow each other. */
static struct span find_in_place(const struct msf *msf, struct cursor list, uint32_t size)
{
	uint64_t first = cursor_u32(&list);
	struct cursor start = cursor_at(msf->file, first * msf->block_size, false);

	for (uint64_t i = 1; i < blocks_for(msf, size); i++) {
		if (cursor_u32(&list) != first + i)
			return (struct span){ 0 };
	}
	return cursor_span(&start, size);
}

static struct error *read_stream(struct msf *msf, uint32_t number)
{
	struct msf_stream *stream = &msf->streams.data[number];
	struct cursor list = cursor_at(span_of(&msf->directory), stream->first_block, false);
	bool is_by_libbfd = msf->container && number < LIBBFD_STREAMS;

	if (!is_by_libbfd && (stream->bytes = find_in_place(msf, list, stream->size)).size)
		return NULL;
	stream->copy.len = 0;

	struct error *err =
		is_by_libbfd ? with_libbfd_guarded(copy_member, &(struct stream_job){ msf, number })
			     : gather(msf, list, stream->size, &stream->copy);
	if (!err)
		stream->bytes = span_of(&stream->copy);
	return err;
}

struct error *msf_read_stream(struct msf *msf, uint32_t number, struct span *ret)
{
	*ret = (struct span){ 0 };
	if (!number || number == NO_STREAM)
		return NULL;
	if (number >= msf->streams.len)
		return damaged_directory();

	const struct msf_stream *stream = &msf->streams.data[number];
	struct error *err = stream->bytes.size == stream->size ? NULL : read_stream(msf, number);
	*ret = stream->bytes;
	return err;
}
