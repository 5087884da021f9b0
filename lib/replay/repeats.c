#include "replay/repeats.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/pages.h"

#define FIRST_CAPACITY 4096
#define MAX_CAPACITY ((size_t)1 << 18) /* past that, new samples are simply not remembered */

struct setting_key {
	uint64_t ip, user_space, kernel_space;
	const char *comm;
	const struct details *details;
	int32_t pid, tid, cpu;
	uint32_t counter_and_mode;
};

static uint64_t serial_of(const struct space *space)
{
	return space ? space->serial : 0;
}

static bool depends_on_more(const struct unwound *unwound)
{
	const struct sample *sample = &unwound->event.sample;

	return sample->user_word_size || sample->sampler->has_call_branches ||
	       sample->deferred_chain.bytes.size || unwound->setting.space_before_exec ||
	       !unwound->setting.arch;
}

static XXH128_hash_t fingerprint_of(const struct repeats *repeats, const struct unwound *unwound)
{
	const struct event *event = &unwound->event;
	const struct sample *sample = &event->sample;
	struct setting_key key = {
		sample->ip,
		serial_of(unwound->setting.user_space),
		serial_of(unwound->setting.kernel_space),
		unwound->setting.comm,
		unwound->details,
		repeats->tells_pids ? event->pid : 0,
		repeats->tells_tids ? event->tid : 0,
		repeats->tells_cpus ? event->cpu : 0,
		sample->counter->index << 16 | (uint32_t)sample->stored_stop << 8 | sample->mode,
	};
	XXH128_hash_t setting = XXH3_128bits(&key, sizeof(key));
	XXH128_hash_t chain = XXH3_128bits(sample->chain.data, sample->chain.size);

	return (XXH128_hash_t){ (setting.low64 + chain.high64) | 1, setting.high64 + chain.low64 };
}

/* Its slot, or the free one where it belongs. */
static struct repeat *slot_for(const struct repeats *repeats, uint64_t low, uint64_t high)
{
	for (size_t i = (size_t)high;; i++) {
		struct repeat *slot = &repeats->slots[i & (repeats->capacity - 1)];

		if (!slot->fingerprint[0] ||
		    (slot->fingerprint[0] == low && slot->fingerprint[1] == high))
			return slot;
	}
}

static bool has_room(const struct repeats *repeats, size_t more)
{
	return repeats->count + more <= repeats->capacity / 4 * 3;
}

static bool grow(struct repeats *repeats)
{
	struct repeats old = *repeats;
	size_t capacity = old.capacity ? 4 * old.capacity : FIRST_CAPACITY;
	struct repeat *slots = allocate_slots(capacity, sizeof(*slots));

	if (!slots)
		return false;
	repeats->slots = slots;
	repeats->capacity = capacity;
	for (size_t i = 0; i < old.capacity; i++) {
		if (old.slots[i].fingerprint[0])
			*slot_for(repeats, old.slots[i].fingerprint[0],
				  old.slots[i].fingerprint[1]) = old.slots[i];
	}
	free(old.slots);
	return true;
}

/* False if the sample has to go on. */
static bool absorb(struct repeats *repeats, struct unwound *sample, XXH128_hash_t fingerprint)
{
	struct repeat *slot = slot_for(repeats, fingerprint.low64, fingerprint.high64);

	if (slot->fingerprint[0] && slot->samples < UINT32_MAX) {
		slot->samples++;
		slot->period = add_saturating(slot->period, sample->event.sample.period);
		return true;
	}
	if (!slot->fingerprint[0] && has_room(repeats, 1)) {
		sample->repeat_number = (uint32_t)++repeats->count;
		*slot = (struct repeat){
			{ fingerprint.low64, fingerprint.high64 }, 0, 0, sample->repeat_number
		};
	}
	return false;
}

bool repeats_fold(struct repeats *repeats, struct batch *batch, size_t first)
{
	XXH128_hash_t fingerprints[BATCH_CAPACITY];
	size_t count = batch->count;

	if (!has_room(repeats, count - first) && repeats->capacity < MAX_CAPACITY && !grow(repeats))
		return false;
	for (size_t i = first; i < count; i++) {
		fingerprints[i] = depends_on_more(&batch->samples[i])
					  ? (XXH128_hash_t){ 0 }
					  : fingerprint_of(repeats, &batch->samples[i]);
		prefetch(repeats->slots,
			 (fingerprints[i].high64 & (repeats->capacity - 1)) * sizeof(struct repeat),
			 1);
	}
	batch->count = first;
	for (size_t i = first; i < count; i++) {
		struct unwound *sample = &batch->samples[i];

		sample->repeat_number = 0;
		if (fingerprints[i].low64 && absorb(repeats, sample, fingerprints[i]))
			continue;
		if (batch->count++ != i)
			batch->samples[batch->count - 1] = *sample;
	}
	return true;
}

void repeats_deinit(struct repeats *repeats)
{
	free(repeats->slots);
}
