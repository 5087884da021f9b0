#include "capture/rewrite.h"

#include <zstd.h>

#include "capture/raw_record_sink.h"
#include "capture/rewrite_header.h"

#define LARGEST_RECORD ((size_t)UINT16_MAX)
#define MISC_OFFSET 4
#define SIZE_OFFSET 6
#define ATTR_SIZE_OFFSET 4

/* Not every tool reads compressed records, so they are used only where this needs them. */
#define PROMISED_SHRINKAGE 20
#define PROMISED_DUMP_SIZE 8192
#define COMPRESSION_LEVEL 3
#define COMPRESSION_STEP (60 * KIB) /* fits a record even if it does not shrink */

/* Up to here in each spool, the kept records come before the samples. */
struct joint {
	uint64_t kept_end, samples_end;
};

struct rewriter {
	struct raw_record_sink raw_sink;
	const struct input *input;
	struct spool samples;
	VEC(struct joint) joints;
	struct encoder record;
	uint64_t old_samples_size;
	uint32_t last_serial;
	bool has_large_dumps;
	struct redaction *redaction; /* NULL unless samples are left out */

	/* While the two are put together. */
	struct spool data;
	struct sink compressor;
	ZSTD_CCtx *zstd;
};

static void start_record(struct encoder *record, uint32_t type)
{
	encode_uint(record, type, 4);
	encode_uint(record, 0, 4);
}

static struct error *end_record(struct encoder *record, struct sink *sink)
{
	encode_at(record, SIZE_OFFSET, record->bytes.len, 2);
	return encoder_flush(record, sink);
}

/* In a pipe, the description is among the records. */
static struct error *keep_record(struct raw_record_sink *raw_sink, struct span bytes)
{
	struct rewriter *rewriter = container_of(raw_sink, struct rewriter, raw_sink);
	struct redaction *redaction = rewriter->redaction;
	struct encoder *record = &rewriter->record;
	struct cursor cursor = cursor_over(bytes, record->big_endian);
	uint32_t type = read_record_header(&cursor).type;

	if (redaction && !redaction_allows_record(type))
		return NULL;
	if (redaction && !redaction_add_record(redaction, bytes, raw_sink->kept.size))
		return error_no_memory();
	encode_span(record, bytes);
	if (type == RECORD_HEADER_ATTR) {
		cursor_skip(&cursor, ATTR_SIZE_OFFSET);
		rewrite_attr(record, RECORD_HEADER_SIZE, cursor_u32(&cursor));
	} else if (type == RECORD_HEADER_FEATURE) {
		uint64_t feature = cursor_u64(&cursor);

		if (feature == FEATURE_EVENT_DESC)
			rewrite_event_desc(record, RECORD_HEADER_SIZE + WORD_SIZE);
		if (cursor.left && (!feature_survives(feature, redaction) ||
				    (redaction && feature == FEATURE_BUILD_ID)))
			text_clear(&record->bytes);
	}
	return encoder_flush(record, &raw_sink->kept.sink);
}

struct error *rewriter_create(struct capture *capture, bool leaves_samples_out,
			      struct rewriter **ret)
{
	struct rewriter *rewriter = calloc(1, sizeof(*rewriter));

	if (!rewriter ||
	    (leaves_samples_out && !(rewriter->redaction = malloc(sizeof(struct redaction))))) {
		free(rewriter);
		return error_no_memory();
	}
	rewriter->raw_sink.keep = keep_record;

	rewriter->record.big_endian = capture_info(capture)->big_endian;
	spool_init(&rewriter->raw_sink.kept);
	spool_init(&rewriter->samples);
	spool_init(&rewriter->data);
	rewriter->input = capture_attach_raw_sink(capture, &rewriter->raw_sink);
	if (rewriter->redaction)
		redaction_init(rewriter->redaction, rewriter->input->metadata);
	*ret = rewriter;
	return NULL;
}

void rewriter_destroy(struct rewriter *rewriter)
{
	if (!rewriter)
		return;
	spool_deinit(&rewriter->raw_sink.kept);
	spool_deinit(&rewriter->samples);
	spool_deinit(&rewriter->data);
	vec_free(&rewriter->joints);
	text_deinit(&rewriter->record.bytes);
	ZSTD_freeCCtx(rewriter->zstd);
	if (rewriter->redaction)
		redaction_deinit(rewriter->redaction);
	free(rewriter->redaction);
	free(rewriter);
}

/*
 * perf looks an entry up as it is, so a user return address goes in less one, as perf's own
 * unwinder gives it. An odd number of context markers comes before any other address. Returns how
 * many entries fitted.
 */
static size_t encode_chain(struct encoder *record, struct new_chain chain, size_t room)
{
	size_t start = record->bytes.len, i = 0;

	encode_uint(record, 0, WORD_SIZE);
	for (; i < chain.count && record->bytes.len - start + 3 * WORD_SIZE <= room; i++) {
		const struct chain_entry *entry = &chain.entries[i];
		bool changes_mode = !i || entry->in_kernel != entry[-1].in_kernel;

		for (int markers = entry->is_return_address ? 2 * changes_mode : 1; markers;
		     markers--)
			encode_uint(record, entry->in_kernel ? CONTEXT_KERNEL : CONTEXT_USER,
				    WORD_SIZE);
		encode_uint(record, entry->ip - (entry->is_return_address && !entry->in_kernel),
			    WORD_SIZE);
	}
	encode_at(record, start, (record->bytes.len - start) / WORD_SIZE - 1, WORD_SIZE);
	return i;
}

/* The old chain's place, or the new one's, is before the raw data and the branches. */
static void encode_sample(struct encoder *record, const struct attr *attr,
			  const struct event *event, struct new_chain chain)
{
	const struct sample *sample = &event->sample;
	struct cursor old = cursor_over(event->record.bytes, record->big_endian), header = old;
	size_t count_size = attr->sample_type & SAMPLE_CALLCHAIN ? WORD_SIZE : 0;
	struct span before =
		cursor_span(&old, (size_t)(sample->chain.data - old.position) - count_size);
	uint32_t misc = read_record_header(&header).misc;

	cursor_skip(&old, count_size + sample->chain.size);
	struct span between = cursor_span(&old, sample->user_state_offset -
							(event->record.bytes.size - old.left));
	cursor_skip(&old, (size_t)sample->extras_offset - sample->user_state_offset);

	encode_span(record, before);
	if (sample->mode == MODE_OTHER || sample->mode == MODE_GUEST) {
		encode_uint(record, sample->chain.size / WORD_SIZE, WORD_SIZE);
		encode_span(record, sample->chain);
	} else {
		size_t room = LARGEST_RECORD - before.size - between.size - old.left;
		uint32_t stop = encode_chain(record, chain, room) < chain.count ? chain.stop_if_cut
										: chain.stop;

		encode_at(record, MISC_OFFSET, misc | (stop + 1) << MISC_STOP_SHIFT, 2);
	}
	encode_span(record, between);
	encode_span(record, cursor_rest(&old));
	encode_at(record, SIZE_OFFSET, record->bytes.len, 2);
}

static void mark_as_rewritten(struct encoder *record)
{
	struct cursor misc = encoder_cursor(record, MISC_OFFSET);

	encode_at(record, MISC_OFFSET, cursor_u16(&misc) | MISC_REWRITTEN, 2);
}

struct error *rewriter_add_sample(struct rewriter *rewriter, const struct event *event,
				  struct new_chain chain)
{
	const struct sample *sample = &event->sample;
	const struct attr *attr = attr_of(sample->sampler);

	if (rewriter->redaction && (attr->sample_type & SAMPLE_READ))
		return error_new(
			ERROR_FORMAT,
			"%s: its samples hold running totals (:S), so none can be left out",
			rewriter->input->metadata->info.path);
	if (sample->serial == rewriter->last_serial)
		return NULL; /* another counter of the same group read */
	rewriter->last_serial = sample->serial;
	if (rewriter->redaction)
		redaction_add_sample(rewriter->redaction, event->pid, sample->kept_before,
				     chain.is_in_exec);
	rewriter->old_samples_size += event->record.bytes.size;
	rewriter->has_large_dumps |= attr->counter.dump_size >= PROMISED_DUMP_SIZE;
	if (attr->sample_type & SAMPLE_STACK_USER)
		encode_sample(&rewriter->record, attr, event, chain);
	else
		encode_span(&rewriter->record, event->record.bytes);
	mark_as_rewritten(&rewriter->record);

	struct error *err = encoder_flush(&rewriter->record, &rewriter->samples.sink);
	if ((!rewriter->joints.len ||
	     sample->kept_before > vec_last(&rewriter->joints)->kept_end) &&
	    !vec_push(&rewriter->joints, (struct joint){ sample->kept_before, 0 }))
		return err ? err : error_no_memory();
	vec_last(&rewriter->joints)->samples_end = rewriter->samples.size;
	return err;
}

/* All compressed records form one stream, which perf never ends either. */
static struct error *compress(struct sink *sink, struct span bytes)
{
	struct rewriter *rewriter = container_of(sink, struct rewriter, compressor);
	struct text *record = &rewriter->record.bytes;
	struct error *err = NULL;

	for (struct cursor rest = cursor_over(bytes, false); !err && rest.left;) {
		struct span piece = cursor_span(&rest, min_u64(rest.left, COMPRESSION_STEP));

		start_record(&rewriter->record, RECORD_COMPRESSED);
		if (!vec_reserve(record, LARGEST_RECORD))
			return error_no_memory();

		ZSTD_inBuffer input = { piece.data, piece.size, 0 };
		ZSTD_outBuffer output = { record->data, LARGEST_RECORD, record->len };
		if (ZSTD_compressStream2(rewriter->zstd, &output, &input, ZSTD_e_flush) != 0)
			return error_no_memory();
		record->len = output.pos;
		err = end_record(&rewriter->record, &rewriter->data.sink);
	}
	return err;
}

static bool needs_compression(const struct rewriter *rewriter)
{
	uint64_t kept = rewriter->raw_sink.kept.size;
	uint64_t old_size =
		max_u64(rewriter->input->metadata->info.size, kept + rewriter->old_samples_size);
	uint64_t description = old_size - kept - rewriter->old_samples_size;

	return rewriter->input->metadata->info.compressed ||
	       (rewriter->has_large_dumps &&
		min_u64(description, MIB) + kept + rewriter->samples.size >
			old_size / PROMISED_SHRINKAGE);
}

static struct error *start_compressing(struct rewriter *rewriter)
{
	rewriter->compressor.write = compress;
	rewriter->zstd = ZSTD_createCCtx();
	if (!rewriter->zstd)
		return error_no_memory();
	ZSTD_CCtx_setParameter(rewriter->zstd, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
	if (rewriter->input->metadata->info.layout != LAYOUT_PIPE)
		return NULL;
	start_record(&rewriter->record, RECORD_HEADER_FEATURE);
	encode_uint(&rewriter->record, FEATURE_COMPRESSED, WORD_SIZE);
	encode_compression(&rewriter->record, COMPRESSION_LEVEL);
	encode_uint(&rewriter->record, 0, 4); /* padding */
	return end_record(&rewriter->record, &rewriter->data.sink);
}

static struct error *join(struct rewriter *rewriter)
{
	struct spool *kept = &rewriter->raw_sink.kept, *samples = &rewriter->samples;
	struct sink *data = &rewriter->data.sink;
	struct joint done = { 0 };
	struct error *err = spool_flush(kept);

	if (!err)
		err = spool_flush(samples);
	if (!err && !vec_push(&rewriter->joints, (struct joint){ kept->size, samples->size }))
		err = error_no_memory();
	for (size_t i = 0; !err && i < rewriter->joints.len; done = rewriter->joints.data[i++]) {
		struct joint next = rewriter->joints.data[i];
		struct file_part records = { kept->fd, done.kept_end,
					     next.kept_end - done.kept_end };

		err = rewriter->redaction ? redaction_copy(rewriter->redaction, records, data)
					  : sink_copy(data, records);
		if (!err)
			err = sink_copy(rewriter->zstd ? &rewriter->compressor : data,
					(struct file_part){ samples->fd, done.samples_end,
							    next.samples_end - done.samples_end });
	}
	return err ? err : spool_flush(&rewriter->data);
}

struct error *rewriter_finish(struct rewriter *rewriter, bool may_compress, struct sink *out)
{
	struct error *err =
		may_compress && needs_compression(rewriter) ? start_compressing(rewriter) : NULL;

	if (!err && rewriter->redaction && !redaction_finish(rewriter->redaction))
		err = error_no_memory();
	if (!err)
		err = join(rewriter);
	if (err)
		return err;

	struct file_part data = spool_since(&rewriter->data, 0);
	if (rewriter->input->metadata->info.layout != LAYOUT_PIPE)
		return write_file_mode(rewriter->input, rewriter->redaction, data,
				       rewriter->zstd ? COMPRESSION_LEVEL : 0, out);
	encode_uint(&rewriter->record, HEADER_MAGIC, WORD_SIZE);
	encode_uint(&rewriter->record, HEADER_START_SIZE, WORD_SIZE);
	err = encoder_flush(&rewriter->record, out);
	return err ? err : sink_copy(out, data);
}
