/* libarchive does not tell where a member's contents lie, so this reads the directory itself. */
#include "archive/zip.h"

#include <zlib.h>

#include "base/encoder.h"

#define END_MAGIC 0x06054b50
#define ENTRY_MAGIC 0x02014b50
#define LOCAL_MAGIC 0x04034b50
#define LOCAL_SIZE 30
#define ENTRY_SIZE 46
#define END_SIZE 22
#define END_DIRECTORY_OFFSET 16
#define LOCAL_NAME_SIZE_OFFSET 26
#define METHOD_STORED 0

bool is_zip_path(const char *path)
{
	return ends_with(path, ".apk") || ends_with(path, ".zip") || ends_with(path, ".jar");
}

/* A comment may follow the record that points to it. */
static struct cursor find_directory(struct span file)
{
	for (uint64_t back = END_SIZE; back <= min_u64(file.size, END_SIZE + UINT16_MAX); back++) {
		struct cursor end = cursor_at(file, file.size - back, false);

		if (cursor_u32(&end) != END_MAGIC)
			continue;
		cursor_skip(&end, END_DIRECTORY_OFFSET - sizeof(uint32_t));
		return cursor_at(file, cursor_u32(&end), false);
	}
	return (struct cursor){ .failed = true };
}

/* Consumes an entry of the directory after its magic. Empty if the member is compressed. */
static struct span read_entry(struct span file, struct cursor *directory)
{
	cursor_skip(directory, 6); /* versions and flags */
	uint16_t method = cursor_u16(directory);
	cursor_skip(directory, 8); /* time and CRC */
	uint32_t size = cursor_u32(directory);
	cursor_skip(directory, 4);
	uint32_t rest = cursor_u16(directory);
	rest += cursor_u16(directory);
	rest += cursor_u16(directory); /* the sizes of its name, extra field and comment */
	cursor_skip(directory, 8);

	struct cursor local =
		cursor_at(file, (uint64_t)cursor_u32(directory) + LOCAL_NAME_SIZE_OFFSET, false);
	uint32_t name_size = cursor_u16(&local);
	cursor_skip(&local, name_size + cursor_u16(&local));
	cursor_skip(directory, rest);
	return cursor_span(&local, method == METHOD_STORED ? size : 0);
}

struct span zip_member_at(struct span file, uint64_t offset)
{
	for (struct cursor directory = find_directory(file);
	     cursor_u32(&directory) == ENTRY_MAGIC;) {
		struct span member = read_entry(file, &directory);

		if (member.size && offset - (uint64_t)(member.data - file.data) < member.size)
			return member;
	}
	return (struct span){ 0 };
}

/* The local header and the entry in the directory both have these, a CRC and two sizes. */
static void store_sizes(uint8_t *place, struct span member)
{
	store_uint(place, crc32_z(0, member.data, member.size), 4, false);
	store_uint(place + 4, member.size, 4, false);
	store_uint(place + 8, member.size, 4, false);
}

static struct error *write_directory(struct sink *out, uint64_t offset, struct span member)
{
	uint8_t bytes[ENTRY_SIZE + END_SIZE] = { 0 }, *end = bytes + ENTRY_SIZE;

	store_uint(bytes, ENTRY_MAGIC, 4, false);
	store_sizes(bytes + 16, member);
	store_uint(bytes + 42, offset - LOCAL_SIZE, 4, false);
	store_uint(end, END_MAGIC, 4, false);
	store_uint(end + 8, 0x10001, 4, false); /* one entry, on this disk and in all */
	store_uint(end + 12, ENTRY_SIZE, 4, false);
	store_uint(end + END_DIRECTORY_OFFSET, offset + member.size, 4, false);
	return out->write(out, (struct span){ bytes, sizeof(bytes) });
}

struct error *zip_write_member(struct sink *out, uint64_t offset, struct span member)
{
	CLEANUP(text_deinit) struct text head = { 0 };

	if (!vec_extend_zeroed(&head, (size_t)max_u64(offset, LOCAL_SIZE)))
		return error_no_memory();

	uint8_t *start = (uint8_t *)head.data, *local = start + head.len - LOCAL_SIZE;
	store_uint(start, LOCAL_MAGIC, 4, false);
	store_uint(local, LOCAL_MAGIC, 4, false);
	store_sizes(local + 14, member);

	struct error *err = out->write(out, (struct span){ start, head.len });
	if (!err)
		err = out->write(out, member);
	return err ? err : write_directory(out, head.len, member);
}
