#include "capture/rewrite_header.h"

/* Of perf_event_attr. */
#define SAMPLE_TYPE_OFFSET 24
#define FLAGS_OFFSET 40
#define REGISTER_MASK_OFFSET 80
#define DUMP_SIZE_OFFSET 88
#define FLAG_EXCLUDE_USER_CHAIN 22

#define COMPRESSION_TYPE_ZSTD 1
#define UNPACKING_BUFFER_SIZE (512 * KIB)

struct header_writer {
	const struct file_layout *layout;
	struct redaction *redaction; /* may be NULL */
	struct file_part file;
	struct encoder head, features;
	uint64_t feature_ends[FEATURE_LIMIT]; /* in `features`, plus one; 0 for those left out */
	size_t feature_count;
};

/* The first has offsets into the old file. The records of the last are now among the others. */
bool feature_survives(uint64_t feature, bool is_redacted)
{
	if (is_redacted && !redaction_allows_feature(feature))
		return false;
	return feature != FEATURE_AUXTRACE && feature != FEATURE_DIR_FORMAT &&
	       feature != FEATURE_COMPRESSED && feature != FEATURE_SIMPLEPERF_INIT_MAP;
}

void rewrite_attr(struct encoder *encoder, size_t offset, size_t size)
{
	struct cursor cursor = encoder_cursor(encoder, offset + SAMPLE_TYPE_OFFSET);
	uint64_t type = cursor_u64(&cursor);

	cursor_skip(&cursor, FLAGS_OFFSET - SAMPLE_TYPE_OFFSET - WORD_SIZE);
	uint64_t flags = cursor_u64(&cursor);
	if (!cursor_ok(&cursor) || size < ATTR_MIN_SIZE || !(type & SAMPLE_STACK_USER))
		return;
	type = (type | SAMPLE_CALLCHAIN) & ~(uint64_t)(SAMPLE_REGS_USER | SAMPLE_STACK_USER);
	encode_at(encoder, offset + SAMPLE_TYPE_OFFSET, type, WORD_SIZE);
	encode_at(encoder, offset + FLAGS_OFFSET,
		  flags & ~attr_flag_bit(FLAG_EXCLUDE_USER_CHAIN, encoder->big_endian), WORD_SIZE);
	if (size < DUMP_SIZE_OFFSET + 4)
		return;
	encode_at(encoder, offset + REGISTER_MASK_OFFSET, 0, WORD_SIZE);
	encode_at(encoder, offset + DUMP_SIZE_OFFSET, 0, 4);
}

void rewrite_event_desc(struct encoder *encoder, size_t offset)
{
	struct cursor cursor = encoder_cursor(encoder, offset);
	uint32_t count = cursor_u32(&cursor), attr_size = cursor_u32(&cursor);

	for (; count && cursor.left; count--) {
		rewrite_attr(encoder, encoder->bytes.len - cursor.left, attr_size);
		cursor_skip(&cursor, attr_size);

		uint32_t id_count = cursor_u32(&cursor);
		cursor_skip(&cursor, cursor_u32(&cursor)); /* the name */
		cursor_array(&cursor, id_count, WORD_SIZE);
	}
}

void encode_compression(struct encoder *encoder, uint32_t level)
{
	uint32_t version = 0, ratio = 1;
	uint32_t fields[] = { version, COMPRESSION_TYPE_ZSTD, level, ratio, UNPACKING_BUFFER_SIZE };

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		encode_uint(encoder, fields[i], sizeof(fields[i]));
}

/* Appends nothing of a range that the reader could not load either. */
static struct error *append_range(const struct header_writer *writer, struct file_range range,
				  struct encoder *encoder)
{
	struct file_part part = { writer->file.fd, range.start, range.end - range.start };

	if (range.end > writer->file.size || part.size > MAX_SECTION_SIZE)
		return NULL;
	return file_read_part(part, &encoder->bytes);
}

/* Says at `offset` where all that `head` has from `start` on lies. */
static void point_to_rest(struct encoder *head, size_t offset, size_t start)
{
	encode_at(head, offset, start, WORD_SIZE);
	encode_at(head, offset + WORD_SIZE, head->bytes.len - start, WORD_SIZE);
}

static struct error *append_attrs(struct header_writer *writer, size_t entry_offset)
{
	struct encoder *head = &writer->head;
	size_t start = head->bytes.len, entry_size = (size_t)writer->layout->attr_entry_size;
	struct error *err = append_range(writer, writer->layout->attrs, head);
	size_t end = head->bytes.len;

	point_to_rest(head, entry_offset, start);
	for (size_t at = start; !err && at + entry_size <= end; at += entry_size) {
		size_t ids_entry = at + entry_size - SECTION_ENTRY_SIZE,
		       ids_start = head->bytes.len;
		struct cursor cursor = encoder_cursor(head, ids_entry);

		rewrite_attr(head, at, entry_size - SECTION_ENTRY_SIZE);
		err = append_range(writer, read_file_range(&cursor), head);
		point_to_rest(head, ids_entry, ids_start);
	}
	return err;
}

static struct error *gather_features(struct header_writer *writer, uint32_t level)
{
	struct encoder *features = &writer->features;
	struct error *err = NULL;

	for (uint32_t feature = 0; !err && feature < FEATURE_LIMIT; feature++) {
		size_t start = features->bytes.len;

		if (feature == FEATURE_COMPRESSED && level)
			encode_compression(features, level);
		else if (writer->layout->features[feature].start &&
			 feature_survives(feature, writer->redaction))
			err = append_range(writer, writer->layout->features[feature], features);
		else
			continue;
		if (feature == FEATURE_EVENT_DESC)
			rewrite_event_desc(features, start);
		if (!err && writer->redaction &&
		    !redaction_edit_feature(writer->redaction, feature, features, start))
			err = error_no_memory();
		writer->feature_ends[feature] = features->bytes.len + 1;
		writer->feature_count++;
	}
	return err;
}

static void append_feature_bitmap(struct header_writer *writer)
{
	size_t bits = 8 * writer->layout->long_size;

	for (size_t first = 0; first < FEATURE_LIMIT; first += bits) {
		uint64_t word = 0;

		for (size_t bit = 0; bit < bits; bit++)
			word |= writer->feature_ends[first + bit] ? BIT(bit) : 0;
		encode_uint(&writer->head, word, writer->layout->long_size);
	}
}

/* All that comes before the data. */
static struct error *build_head(struct header_writer *writer, uint64_t data_size)
{
	struct encoder *head = &writer->head;
	size_t attrs_entry = 3 * WORD_SIZE, data_entry = attrs_entry + SECTION_ENTRY_SIZE,
	       types_entry = data_entry + SECTION_ENTRY_SIZE;

	encode_uint(head, HEADER_MAGIC, WORD_SIZE);
	encode_uint(head, HEADER_SIZE, WORD_SIZE);
	encode_uint(head, writer->layout->attr_entry_size, WORD_SIZE);
	for (size_t i = 0; i < 3 * SECTION_ENTRY_SIZE; i += WORD_SIZE)
		encode_uint(head, 0, WORD_SIZE);
	append_feature_bitmap(writer);

	struct error *err = append_attrs(writer, attrs_entry);
	size_t types_start = head->bytes.len;
	if (!err)
		err = append_range(writer, writer->layout->event_types, head);
	if (head->bytes.len > types_start)
		point_to_rest(head, types_entry, types_start);
	encode_at(head, data_entry, head->bytes.len, WORD_SIZE);
	encode_at(head, data_entry + WORD_SIZE, data_size, WORD_SIZE);
	return err;
}

static void build_feature_table(const struct header_writer *writer, uint64_t offset,
				struct encoder *table)
{
	uint64_t start = 0;

	offset += writer->feature_count * SECTION_ENTRY_SIZE;
	for (size_t feature = 0; feature < FEATURE_LIMIT; feature++) {
		if (!writer->feature_ends[feature])
			continue;
		encode_uint(table, offset + start, WORD_SIZE);
		encode_uint(table, writer->feature_ends[feature] - 1 - start, WORD_SIZE);
		start = writer->feature_ends[feature] - 1;
	}
}

struct error *write_file_mode(const struct input *input, struct redaction *redaction,
			      struct file_part data, uint32_t level, struct sink *out)
{
	struct encoder table = { .big_endian = input->metadata->info.big_endian };
	struct header_writer writer = { .layout = &input->layout,
					.redaction = redaction,
					.file = input->files.data[0].contents,
					.head = table,
					.features = table };
	struct error *err = gather_features(&writer, level);

	if (!err)
		err = build_head(&writer, data.size);
	build_feature_table(&writer, writer.head.bytes.len + data.size, &table);
	if (!err)
		err = encoder_flush(&writer.head, out);
	if (!err)
		err = sink_copy(out, data);
	if (!err)
		err = encoder_flush(&table, out);
	if (!err)
		err = encoder_flush(&writer.features, out);
	text_deinit(&writer.head.bytes);
	text_deinit(&writer.features.bytes);
	text_deinit(&table.bytes);
	return err;
}
