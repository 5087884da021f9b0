#include "format/image.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#include "archive/zip.h"
#include "base/decompress.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/lines.h"
#include "base/pool.h"
#include "format/breakpad/breakpad.h"
#include "format/elf/elf.h"
#include "format/pe/pdb.h"
#include "format/pe/pe.h"

#define LONGEST_MAGIC 24
#define HASHED_AT_ONCE (4 * MIB)
#define MAX_UNPACKED_SIZE (1024 * MIB)

static const struct {
	const char *magic;
	struct error *(*open)(int fd, struct image **ret);
} formats[] = {
	{ ELFMAG, elf_image_open },
	{ PE_MAGIC, pe_image_open },
	{ PDB_MAGIC, pdb_image_open },
	{ BREAKPAD_MAGIC, breakpad_image_open },
	{ BYTE_ORDER_MARK BREAKPAD_MAGIC, breakpad_image_open },
};

void image_library_init(void)
{
	elf_version(EV_CURRENT);
}

/* Distributions compress their kernel modules. */
static struct error *open_compressed(int fd, enum compression compression, struct image **ret)
{
	struct text stored = { 0 }, unpacked = { 0 };
	struct error *err = file_read_text(fd, MAX_UNPACKED_SIZE, &stored);

	if (!err)
		err = decompress(compression, (struct span){ (uint8_t *)stored.data, stored.len },
				 MAX_UNPACKED_SIZE, &unpacked);
	text_deinit(&stored);
	if (!err)
		return elf_image_from_memory(unpacked.data, unpacked.len, ret);
	text_deinit(&unpacked);
	return err;
}

static struct error *open_by_magic(int fd, struct image **ret)
{
	uint8_t bytes[LONGEST_MAGIC];
	struct span start = { bytes, sizeof(bytes) };
	struct error *err = file_read_at(fd, bytes, sizeof(bytes), 0);

	if (err)
		return err;
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		if (span_starts_with(start, formats[i].magic))
			return formats[i].open(fd, ret);
	}
	if (compression_of(start) != COMPRESSION_NONE)
		return open_compressed(fd, compression_of(start), ret);
	return error_new(ERROR_FORMAT, "not a binary of a known format");
}

struct error *image_open(int fd, struct image **ret)
{
	/* To libelf and libbfd, a file that they cannot map or copy is a bad one. */
	errno = 0;

	struct error *err = open_by_magic(fd, ret);
	if (!err || errno != ENOMEM)
		return err;
	error_free(err);
	return error_no_memory();
}

static struct error *open_member(struct span zip, uint64_t offset, struct image **ret)
{
	struct span member = zip_member_at(zip, offset);

	*ret = NULL;
	if (!span_starts_with(member, ELFMAG))
		return NULL;

	void *copy = malloc(member.size);
	struct error *err = copy ? elf_image_from_memory(memcpy(copy, member.data, member.size),
							 member.size, ret)
				 : error_no_memory();
	if (*ret)
		(*ret)->offset_in_file = (uint64_t)(member.data - zip.data);
	return err;
}

struct error *image_open_at(int fd, uint64_t offset, struct image **ret)
{
	uint8_t start[sizeof(ZIP_MAGIC)];
	struct span zip = { 0 };
	struct error *err = file_read_at(fd, start, sizeof(start), 0);

	if (err || !span_starts_with((struct span){ start, sizeof(start) }, ZIP_MAGIC))
		return err ? err : image_open(fd, ret);
	err = file_map(fd, &zip);
	if (!err)
		err = open_member(zip, offset, ret);
	file_unmap(zip);
	return err;
}

void image_destroy(struct image *image)
{
	if (!image)
		return;
	free(image->go_table);
	image->ops->destroy(image);
}

void image_release_bytes(const struct image *image, struct span bytes)
{
	size_t before = (uintptr_t)bytes.data % (size_t)sysconf(_SC_PAGESIZE);

	if (image->is_mapped && bytes.size)
		madvise((void *)((uintptr_t)bytes.data - before), before + bytes.size,
			MADV_DONTNEED);
}

struct hashing {
	const struct image *image;
	_Atomic uint64_t sum;
};

static void hash_part(void *context, size_t part)
{
	struct hashing *hashing = context;
	struct cursor rest = cursor_at(hashing->image->file, part * HASHED_AT_ONCE, false);
	struct span bytes = cursor_span(&rest, min_u64(rest.left, HASHED_AT_ONCE));

	hashing->sum += hash_bytes(bytes.data, bytes.size, part);
	image_release_bytes(hashing->image, bytes);
}

uint64_t image_hash(const struct image *image, struct pool *pool)
{
	struct hashing hashing = { .image = image };

	pool_share(pool, (size_t)((image->file.size + HASHED_AT_ONCE - 1) / HASHED_AT_ONCE),
		   hash_part, &hashing);
	return hashing.sum;
}

bool image_offset_is_address(const struct image *image, uint64_t offset, uint64_t *address_ret)
{
	(void)image;
	*address_ret = offset;
	return true;
}
