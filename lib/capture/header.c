#include "capture/header.h"

#include <inttypes.h>

#include "base/file.h"

#define HEADER_SIZE_WITHOUT_FEATURES ((size_t)72)
#define MAX_HEADER_SIZE 4096
#define MAX_ATTR_ENTRY_SIZE 4096

struct header {
	int fd;
	uint64_t file_size;
	struct metadata *metadata;
	uint64_t attr_entry_size;
	struct file_range attrs, data, event_types;
	bool features[FEATURE_LIMIT];
	size_t long_size;
};

static uint64_t stated_header_size(struct span start, bool big_endian)
{
	struct cursor cursor = cursor_at(start, WORD_SIZE, big_endian);

	return cursor_u64(&cursor);
}

struct error *header_identify(struct span start, struct capture_info *info)
{
	if (!start.size)
		return error_new(ERROR_FORMAT, "not a perf.data capture: it is empty");
	if (span_starts_with(start, "PERFFILE")) /* the same in both byte orders */
		info->big_endian = stated_header_size(start, false) > MAX_HEADER_SIZE;
	else if (span_starts_with(start, "2ELIFREP"))
		info->big_endian = true;
	else if (!span_starts_with(start, "PERFILE2"))
		return error_new(ERROR_FORMAT,
				 "not a perf.data capture: it does not start with PERFILE2");
	if (start.size < HEADER_START_SIZE)
		return error_new(ERROR_FORMAT, "the capture is cut off inside its header");

	uint64_t size = stated_header_size(start, info->big_endian);
	if (size != HEADER_START_SIZE &&
	    (size < HEADER_SIZE_WITHOUT_FEATURES || size > MAX_HEADER_SIZE))
		return error_new(ERROR_FORMAT,
				 "the header is damaged: it gives its size as %" PRIu64, size);
	info->layout = size == HEADER_START_SIZE ? LAYOUT_PIPE : LAYOUT_FILE;
	return NULL;
}

static bool is_loadable(const struct header *header, struct file_range range)
{
	return range.start == range.end ||
	       (range.end <= header->file_size && range.end - range.start <= MAX_SECTION_SIZE);
}

/* Reads a loadable range into `buffer`, and returns a cursor over it. */
static struct error *load(const struct header *header, struct file_range range, struct text *buffer,
			  struct cursor *ret)
{
	size_t size = (size_t)(range.end - range.start);

	*ret = (struct cursor){ .failed = true };
	if (!vec_reserve(buffer, size))
		return error_no_memory();
	*ret = cursor_over((struct span){ (const uint8_t *)buffer->data, size },
			   header->metadata->info.big_endian);
	return file_read_at(header->fd, buffer->data, size, range.start);
}

static void read_feature_bits(struct cursor bitmap, size_t word_size,
			      bool features[static FEATURE_LIMIT])
{
	for (size_t first = 0; first < FEATURE_LIMIT; first += 8 * word_size) {
		uint64_t word = cursor_uint(&bitmap, word_size);

		for (size_t bit = 0; bit < 8 * word_size; bit++)
			features[first + bit] = word & BIT(bit);
	}
}

/* The bitmap is made of the writer's `long`s. perf always sets HOSTNAME, which tells their size. */
static void read_feature_bitmap(struct header *header, struct cursor bitmap)
{
	read_feature_bits(bitmap, 4, header->features);
	bool narrow_fits = header->features[FEATURE_HOSTNAME];

	read_feature_bits(bitmap, 8, header->features);
	header->long_size = !header->features[FEATURE_HOSTNAME] && narrow_fits ? 4 : 8;
	read_feature_bits(bitmap, header->long_size, header->features);
}

static struct error *read_fixed_part(struct header *header, struct text *buffer)
{
	struct cursor cursor;
	struct error *err =
		load(header, (struct file_range){ 0, min_u64(HEADER_SIZE, header->file_size) },
		     buffer, &cursor);

	if (err)
		return err;
	cursor_skip(&cursor, WORD_SIZE);
	uint64_t size = cursor_u64(&cursor);
	header->attr_entry_size = cursor_u64(&cursor);
	header->attrs = read_file_range(&cursor);
	header->data = read_file_range(&cursor);
	header->event_types = read_file_range(&cursor);
	if (size >= HEADER_SIZE)
		read_feature_bitmap(header, cursor_slice(&cursor, FEATURE_LIMIT / 8));
	if (!cursor_ok(&cursor) || header->attrs.end > header->file_size)
		return error_new(ERROR_FORMAT, "the capture is cut off inside its header");
	if (header->attr_entry_size < ATTR_MIN_SIZE + SECTION_ENTRY_SIZE ||
	    header->attr_entry_size > MAX_ATTR_ENTRY_SIZE ||
	    header->attrs.end - header->attrs.start < header->attr_entry_size ||
	    !is_loadable(header, header->attrs))
		return error_new(ERROR_FORMAT, "the header is damaged: it describes no event");
	if (header->data.start < size)
		return error_new(ERROR_FORMAT,
				 "the header is damaged: it does not say where the data is");
	return NULL;
}

static struct error *read_attr(const struct header *header, struct cursor entry,
			       struct text *buffer, uint64_t *ids_size)
{
	struct cursor attr = cursor_slice(&entry, entry.left - SECTION_ENTRY_SIZE), ids = { 0 };
	struct file_range id_range = read_file_range(&entry);
	struct error *err;

	if (is_loadable(header, id_range))
		err = load(header, id_range, buffer, &ids);
	else
		err = capture_info_add_damage(&header->metadata->info,
					      "the ids of an event lie outside the file");
	*ids_size += ids.left;
	if (!err && *ids_size > header->file_size)
		return error_new(ERROR_FORMAT, "the header is damaged: its events share their ids");
	return err ? err : attr_table_add(&header->metadata->attrs, attr, ids);
}

static struct error *read_attrs(const struct header *header, struct text *buffer)
{
	struct text table = { 0 };
	uint64_t ids_size = 0;
	struct cursor cursor;
	struct error *err = load(header, header->attrs, &table, &cursor);

	while (!err && cursor.left >= header->attr_entry_size)
		err = read_attr(header, cursor_slice(&cursor, header->attr_entry_size), buffer,
				&ids_size);
	text_deinit(&table);
	if (err || !is_loadable(header, header->event_types))
		return err;
	err = load(header, header->event_types, buffer, &cursor);
	return err ? err : metadata_read_event_types(header->metadata, cursor);
}

/*
 * Reads the feature whose entry in the table is at `offset`.
 * Clears `whole` if the file lacks it.
 */
static struct error *read_feature(const struct header *header, uint32_t feature, uint64_t offset,
				  struct text *buffer, struct file_layout *layout, bool *whole)
{
	struct file_range range = { offset, offset + SECTION_ENTRY_SIZE };
	struct cursor cursor;
	struct error *err = NULL;

	if (range.end <= header->file_size) {
		err = load(header, range, buffer, &cursor);
		range = read_file_range(&cursor);
	}
	if (err || range.end > header->file_size) {
		*whole = false;
		return err;
	}
	layout->features[feature] = range;
	if (feature == FEATURE_SIMPLEPERF_INIT_MAP)
		layout->initial_maps = range;
	if (!metadata_wants_feature(feature) || range.end > header->file_size)
		return NULL;
	if (!is_loadable(header, range))
		return capture_info_add_damage(
			&header->metadata->info,
			"header feature %" PRIu32
			" was skipped: it is larger than the limit of %zu MiB",
			feature, MAX_SECTION_SIZE / MIB);
	err = load(header, range, buffer, &cursor);
	return err ? err : metadata_read_feature(header->metadata, feature, cursor);
}

static struct error *read_features(const struct header *header, struct text *buffer,
				   struct file_layout *layout)
{
	uint64_t offset = header->data.end;
	struct error *err = NULL;
	bool whole = true;

	for (uint32_t feature = 0; !err && feature < FEATURE_LIMIT; feature++) {
		if (!header->features[feature])
			continue;
		err = read_feature(header, feature, offset, buffer, layout, &whole);
		offset += SECTION_ENTRY_SIZE;
	}
	if (err || whole)
		return err;
	return capture_info_add_damage(
		&header->metadata->info,
		"the file is cut off after its data: every sample is there, but not all of the recording's description");
}

/* The features follow the data, so a file that is unfinished or cut has none. */
static struct error *read_tail(const struct header *header, struct text *buffer,
			       struct file_layout *layout)
{
	struct capture_info *info = &header->metadata->info;
	struct file_range data = header->data;

	layout->has_thread_files = header->features[FEATURE_DIR_FORMAT];
	if (data.end > data.start && data.end <= header->file_size) {
		layout->data = data;
		return read_features(header, buffer, layout);
	}
	layout->data =
		(struct file_range){ min_u64(data.start, header->file_size), header->file_size };
	if (data.end == data.start)
		return capture_info_add_damage(
			info,
			"the recording is unfinished (perf was killed, or still runs): its last samples and its build ids are missing");
	return capture_info_add_damage(info,
				       "the file is cut off: %" PRIu64 " of its %" PRIu64
				       " bytes of data, and its build ids, are missing",
				       data.end - max_u64(data.start, header->file_size),
				       data.end - data.start);
}

struct error *header_read(int fd, uint64_t file_size, struct metadata *metadata,
			  struct file_layout *ret)
{
	struct header header = {
		.fd = fd, .file_size = file_size, .metadata = metadata, .long_size = 8
	};
	struct text buffer = { 0 };
	struct error *err = read_fixed_part(&header, &buffer);

	*ret = (struct file_layout){ .attrs = header.attrs,
				     .attr_entry_size = header.attr_entry_size,
				     .long_size = header.long_size };
	if (is_loadable(&header, header.event_types))
		ret->event_types = header.event_types;
	if (!err)
		err = read_attrs(&header, &buffer);
	if (!err)
		err = read_tail(&header, &buffer, ret);
	text_deinit(&buffer);
	return err;
}
