#include "format/compressed_section.h"

#define GNU_MAGIC "ZLIB"
#define MAX_UNPACKED_SECTION (SIZE_MAX > UINT32_MAX ? (uint64_t)16384 * MIB : 1024 * MIB)
#define MAX_TRUSTED_RATIO 64 /* up to this, the stated size is reserved at once */

struct error *unpack_section(enum compression compression, struct cursor stored, uint64_t size,
			     struct text *out)
{
	if (!cursor_ok(&stored) || compression == COMPRESSION_NONE || size > MAX_UNPACKED_SECTION)
		return error_new(ERROR_FORMAT, "its compression header is not understood");

	struct error *err = check_growth(stored.left, size);
	if (err)
		return err;
	if (!vec_reserve(out, (size_t)min_u64(size, (uint64_t)stored.left * MAX_TRUSTED_RATIO) + 1))
		return error_no_memory();
	err = decompress(compression, cursor_rest(&stored), (size_t)size, out);
	return err || out->len == size ? err
				       : error_new(ERROR_FORMAT, "it is shorter than it says");
}

bool is_gnu_compressed(const char *name, struct span bytes)
{
	return starts_with(name, ".zdebug") && span_starts_with(bytes, GNU_MAGIC);
}

struct error *unpack_gnu_section(struct span bytes, struct text *out)
{
	struct cursor stored = cursor_at(bytes, strlen(GNU_MAGIC), true);
	uint64_t size = cursor_u64(&stored);

	return unpack_section(COMPRESSION_ZLIB, stored, size, out);
}
