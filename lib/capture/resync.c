#include "capture/resync.h"

#define CONVINCING_ROW 4
#define LARGEST_KERNEL_RECORD (64 * KIB)

static struct record_header header_at(struct span window, size_t offset, bool big_endian)
{
	struct cursor cursor = cursor_at(window, offset, big_endian);
	struct record_header header = read_record_header(&cursor);

	return cursor_ok(&cursor) ? header : (struct record_header){ 0 };
}

/* Whether records start at `offset`, and go on at least until `reach`. */
static bool starts_row(struct span window, size_t offset, size_t reach, bool big_endian)
{
	for (size_t count = 0; count < CONVINCING_ROW || offset < reach; count++) {
		struct record_header header = header_at(window, offset, big_endian);

		if (offset == window.size && window.size < RESYNC_WINDOW)
			return true;
		if (!is_familiar_header(header))
			return false;
		if (has_payload(header))
			return count || header.type == RECORD_AUXTRACE;
		offset += header.size;
	}
	return true;
}

/* `end` if no row starts before it. */
static size_t find_row(struct span window, size_t end, size_t reach, bool big_endian)
{
	size_t offset = 1;

	while (offset < end && !starts_row(window, offset, reach, big_endian))
		offset++;
	return offset;
}

bool resync_believes(struct span window, bool big_endian)
{
	struct record_header header = header_at(window, 0, big_endian);
	struct record_header next = header_at(window, header.size, big_endian);

	if (header.size < RECORD_HEADER_SIZE || !header.type)
		return false;
	if (header.size > LARGEST_KERNEL_RECORD || has_payload(header))
		return true;
	if (header.size > window.size)
		return false;
	if (is_familiar_header(next) || header.size == window.size)
		return true;
	/*
	 * Its size is wrong if other records run across its end.
	 * If not, the next one is at fault.
	 */
	if (find_row(window, header.size, header.size, big_endian) < header.size)
		return false;
	/* Records of a newer perf may follow each other. */
	return is_familiar_header(header) ||
	       (next.size >= RECORD_HEADER_SIZE && header.type < UINT16_MAX &&
		next.type - 1 < UINT16_MAX);
}

size_t resync_find(struct span window, bool big_endian)
{
	size_t end = (size_t)min_u64(window.size, RESYNC_WINDOW / 2),
	       offset = find_row(window, end, 0, big_endian);

	return offset < end ? offset : 0;
}
