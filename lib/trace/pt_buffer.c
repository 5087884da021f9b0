#include "trace/pt_buffer.h"

#include <sys/mman.h>

#define TSC_PACKET_RANGE BIT(56)
#define RELEASE_STEP (256 * KIB) /* a multiple of any page size */
#define READS_PER_RELEASE 4096

static const struct trace_stretch *stretch_of(const struct pt_buffer *reader)
{
	return &reader->trace->stretches
			.data[reader->buffer->first_stretch + reader->stretches_done];
}

/* The packets lack the top byte, so the value nearest to the reference is taken. */
static uint64_t whole_tsc(uint64_t low, uint64_t reference)
{
	uint64_t nearest = reference +
			   ((low - reference + TSC_PACKET_RANGE / 2) & (TSC_PACKET_RANGE - 1)) -
			   TSC_PACKET_RANGE / 2;

	return reference >= TSC_PACKET_RANGE ? nearest : low;
}

static uint64_t time_of(const struct pt_buffer *reader, uint64_t packet_tsc)
{
	const struct trace_setup *setup = &reader->trace->setup;
	return time_from_tsc(setup, whole_tsc(packet_tsc, stretch_of(reader)->reference));
}

/* Snapshots overlap, and what an earlier one has shown is left out. */
static void follow_time(struct pt_buffer *reader)
{
	uint64_t tsc = decoder_tsc(reader->decoder);

	if (tsc != reader->tsc && tsc)
		reader->time = max_u64(reader->time, time_of(reader, tsc));
	if (reader->item.tsc)
		reader->item_time = max_u64(reader->item_time, time_of(reader, reader->item.tsc));
	reader->tsc = tsc;
	if (tsc < reader->repeats_until && reader->item.kind != ITEM_NONE)
		reader->item.kind = ITEM_NOTHING;
}

/* Gives back the pages that were read, so that memory does not grow with the trace. */
static void release_pages(struct pt_buffer *reader, uint64_t position)
{
	uint64_t end = position / RELEASE_STEP * RELEASE_STEP;

	if (end > reader->released)
		madvise((void *)((uintptr_t)reader->trace->bytes.data + reader->released),
			(size_t)(end - reader->released), MADV_DONTNEED);
	reader->released = end;
}

static void end_stretch(struct pt_buffer *reader)
{
	const struct trace_stretch *stretch = stretch_of(reader);

	reader->item = (struct trace_item){ .kind = stretch->ends_in_loss ? ITEM_GAP : ITEM_NOTHING,
					    .gap = GAP_LOST_DATA };
	reader->repeats_until =
		reader->trace->setup.is_snapshot && reader->tsc ? reader->tsc + 1 : 0;
	release_pages(reader, stretch->start + stretch->size);
	pt_buffer_deinit(reader);
	reader->stretches_done++;
}

static struct error *start_stretch(struct pt_buffer *reader)
{
	reader->has_started = true;
	reader->item.kind = ITEM_NOTHING;
	if (reader->stretches_done == reader->buffer->stretch_count) {
		reader->item.kind = ITEM_NONE;
		return NULL;
	}

	const struct trace_stretch *stretch = stretch_of(reader);
	reader->released = stretch->start / RELEASE_STEP * RELEASE_STEP;
	if (stretch->size)
		return decoder_create((struct span){ reader->trace->bytes.data + stretch->start,
						     (size_t)stretch->size },
				      reader->options, &reader->decoder);
	reader->stretches_done++;
	return NULL;
}

struct error *pt_buffer_read(struct pt_buffer *reader)
{
	if (unlikely(!reader->decoder))
		return start_stretch(reader);
	reader->item_time = reader->time;
	decoder_next(reader->decoder, &reader->item);
	if (reader->trace->setup.has_times)
		follow_time(reader);

	if (unlikely(reader->item.kind == ITEM_NONE))
		end_stretch(reader);
	else if (unlikely(++reader->reads % READS_PER_RELEASE == 0 ||
			  reader->item.kind == ITEM_GAP))
		release_pages(reader,
			      stretch_of(reader)->start + decoder_position(reader->decoder));
	return NULL;
}

void pt_buffer_deinit(struct pt_buffer *reader)
{
	decoder_destroy(reader->decoder);
	reader->decoder = NULL;
}
