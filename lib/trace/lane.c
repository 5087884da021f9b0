#include "trace/lane.h"

#include <sys/mman.h>

#define TSC_PACKET_RANGE BIT(56)
#define RELEASE_STEP (256 * KIB) /* a multiple of any page size */
#define READS_PER_RELEASE 4096

static const struct trace_stretch *stretch_of(const struct lane *lane)
{
	return &lane->trace->stretches.data[lane->buffer->first_stretch + lane->stretches_done];
}

/* The packets lack the top byte, so the value nearest to the reference is taken. */
static uint64_t whole_tsc(uint64_t low, uint64_t reference)
{
	uint64_t nearest = reference +
			   ((low - reference + TSC_PACKET_RANGE / 2) & (TSC_PACKET_RANGE - 1)) -
			   TSC_PACKET_RANGE / 2;

	return reference >= TSC_PACKET_RANGE ? nearest : low;
}

static uint64_t time_of(const struct lane *lane, uint64_t packet_tsc)
{
	const struct trace_setup *setup = &lane->trace->setup;
	uint64_t tsc = whole_tsc(packet_tsc, stretch_of(lane)->reference),
		 shift = setup->time_shift;

	return setup->time_zero + (tsc >> shift) * setup->time_multiplier +
	       ((tsc & (BIT(shift) - 1)) * setup->time_multiplier >> shift);
}

/* Snapshots overlap, and what an earlier one has shown is left out. */
static void follow_time(struct lane *lane)
{
	uint64_t tsc = decoder_tsc(lane->decoder);

	if (tsc != lane->tsc && tsc)
		lane->time = max_u64(lane->time, time_of(lane, tsc));
	if (lane->item.tsc)
		lane->item_time = max_u64(lane->item_time, time_of(lane, lane->item.tsc));
	lane->tsc = tsc;
	if (tsc < lane->repeats_until && lane->item.kind != ITEM_NONE)
		lane->item.kind = ITEM_NOTHING;
}

/* Gives back the pages that were read, so that memory does not grow with the trace. */
static void release_pages(struct lane *lane, uint64_t position)
{
	uint64_t end = position / RELEASE_STEP * RELEASE_STEP;

	if (end > lane->released)
		madvise((void *)((uintptr_t)lane->trace->bytes.data + lane->released),
			(size_t)(end - lane->released), MADV_DONTNEED);
	lane->released = end;
}

static void end_stretch(struct lane *lane)
{
	const struct trace_stretch *stretch = stretch_of(lane);

	lane->item = (struct trace_item){ .kind = stretch->ends_in_loss ? ITEM_GAP : ITEM_NOTHING,
					  .gap = GAP_LOST_DATA };
	lane->repeats_until = lane->trace->setup.is_snapshot && lane->tsc ? lane->tsc + 1 : 0;
	release_pages(lane, stretch->start + stretch->size);
	lane_deinit(lane);
	lane->stretches_done++;
}

static struct error *start_stretch(struct lane *lane)
{
	lane->has_started = true;
	lane->item.kind = ITEM_NOTHING;
	if (lane->stretches_done == lane->buffer->stretch_count) {
		lane->item.kind = ITEM_NONE;
		return NULL;
	}

	const struct trace_stretch *stretch = stretch_of(lane);
	lane->released = stretch->start / RELEASE_STEP * RELEASE_STEP;
	if (stretch->size)
		return decoder_create((struct span){ lane->trace->bytes.data + stretch->start,
						     (size_t)stretch->size },
				      lane->options, &lane->decoder);
	lane->stretches_done++;
	return NULL;
}

struct error *lane_read(struct lane *lane)
{
	if (unlikely(!lane->decoder))
		return start_stretch(lane);
	lane->item_time = lane->time;
	decoder_next(lane->decoder, &lane->item);
	if (lane->trace->setup.has_times)
		follow_time(lane);

	if (unlikely(lane->item.kind == ITEM_NONE))
		end_stretch(lane);
	else if (unlikely(++lane->reads % READS_PER_RELEASE == 0 || lane->item.kind == ITEM_GAP))
		release_pages(lane, stretch_of(lane)->start + decoder_position(lane->decoder));
	return NULL;
}

void lane_deinit(struct lane *lane)
{
	decoder_destroy(lane->decoder);
	lane->decoder = NULL;
}
