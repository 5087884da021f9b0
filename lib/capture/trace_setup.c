/* What a capture says about its hardware trace. */
#include "capture/metadata.h"

#define KIND_INTEL_PT 1
#define INTEL "GenuineIntel"

/* The words of Intel PT's AUXTRACE_INFO. Older recorders wrote fewer. */
enum {
	PT_COUNTER_TYPE,
	PT_TIME_SHIFT,
	PT_TIME_MULTIPLIER,
	PT_TIME_ZERO,
	PT_HAS_TIME_ZERO,
	PT_TSC_BIT,
	PT_IS_SNAPSHOT = 8,
	PT_MTC_FREQUENCY_BITS = 11,
	PT_CRYSTAL_NUMERATOR,
	PT_CRYSTAL_DENOMINATOR,
	PT_NOMINAL_FREQUENCY = 15,
	PT_WORD_COUNT,
};

static void read_intel_pt(struct metadata *metadata, struct cursor body)
{
	struct trace_setup *setup = &metadata->info.trace;
	uint64_t words[PT_WORD_COUNT], config = 0;
	bool records_have_times = true;

	for (size_t i = 0; i < PT_WORD_COUNT; i++)
		words[i] = cursor_u64(&body);
	setup->counter_type = (uint32_t)words[PT_COUNTER_TYPE];
	vec_for_each(attr, &metadata->attrs.attrs) {
		if ((*attr)->counter.type == setup->counter_type)
			config = (*attr)->counter.config;
		records_have_times &= (*attr)->counter.has_time && (*attr)->has_trailers;
	}
	if (!setup->time_multiplier && words[PT_HAS_TIME_ZERO]) {
		setup->time_shift = words[PT_TIME_SHIFT];
		setup->time_multiplier = words[PT_TIME_MULTIPLIER];
		setup->time_zero = words[PT_TIME_ZERO];
	}
	setup->has_times = config & words[PT_TSC_BIT];
	setup->is_ordered = records_have_times;
	setup->is_snapshot = words[PT_IS_SNAPSHOT];
	setup->crystal_numerator = (uint32_t)words[PT_CRYSTAL_NUMERATOR];
	setup->crystal_denominator = (uint32_t)words[PT_CRYSTAL_DENOMINATOR];
	setup->nominal_frequency = (uint8_t)words[PT_NOMINAL_FREQUENCY];

	uint64_t bits = words[PT_MTC_FREQUENCY_BITS];
	setup->mtc_frequency = bits ? (uint8_t)((config & bits) >> __builtin_ctzll(bits)) : 0;
}

void metadata_read_trace_setup(struct metadata *metadata, struct cursor body)
{
	static const char *const names[] = { NULL,	"Intel PT",	"Intel BTS",	"CoreSight",
					     "ARM SPE", "s390 CPUM-SF", "HiSilicon PTT" };
	struct trace_setup *setup = &metadata->info.trace;
	uint32_t kind = cursor_u32(&body);

	cursor_skip(&body, 4);
	/* Vendors have used this record's number for other things. */
	if (setup->name || !cursor_ok(&body) || kind >= ARRAY_SIZE(names))
		return;
	setup->name = names[kind];
	setup->is_intel_pt = kind == KIND_INTEL_PT;
	if (setup->is_intel_pt)
		read_intel_pt(metadata, body);
}

void metadata_read_time_conversion(struct metadata *metadata, struct cursor body)
{
	struct trace_setup *setup = &metadata->info.trace;
	uint64_t shift = cursor_u64(&body), multiplier = cursor_u64(&body),
		 zero = cursor_u64(&body);

	if (cursor_ok(&body) && multiplier) {
		setup->time_shift = shift;
		setup->time_multiplier = multiplier;
		setup->time_zero = zero;
	}
}

/* "GenuineIntel,6,78,3", or in hexadecimal after the family: "GenuineIntel-6-4E-3". */
struct error *metadata_read_cpu_id(struct metadata *metadata, struct cursor *contents)
{
	struct trace_setup *setup = &metadata->info.trace;
	struct cursor field = cursor_slice(contents, cursor_u32(contents));
	const char *id = cursor_string(&field);
	char *next;

	if (!starts_with(id, INTEL) || !id[strlen(INTEL)])
		return NULL;

	int base = id[strlen(INTEL)] == '-' ? 16 : 10;
	setup->cpu_family = (uint16_t)strtoul(id + strlen(INTEL) + 1, &next, 10);
	setup->cpu_model = (uint8_t)strtoul(next + !!*next, &next, base);
	setup->cpu_stepping = (uint8_t)strtoul(next + !!*next, NULL, base);
	return NULL;
}
