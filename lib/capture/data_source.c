#include "capture/data_source.h"

#include "arch/arch.h"

#define UNAVAILABLE "N/A"
#define LEVEL_NUMBER_UNAVAILABLE 15

/*
 * Where the fields of perf_mem_data_src start. The first bit
 * of most says that it is unavailable.
 */
enum {
	SHIFT_OPERATION = 0,
	SHIFT_LEVEL = 5,
	SHIFT_SNOOP = 19,
	SHIFT_LOCK = 24,
	SHIFT_TLB = 26,
	SHIFT_LEVEL_NUMBER = 33,
	SHIFT_REMOTE = 37,
	SHIFT_MORE_SNOOP = 38,
	SHIFT_BLOCK = 40,
	SHIFT_HOPS = 43,
};

/* In the fields of the level and the TLB. */
enum {
	BIT_HIT = 2,
	BIT_MISS = 4,
	FIRST_PLACE = 3
};

/* Appends the name of each bit that is set, and says whether there was one. */
static bool append_bits(struct text *out, uint64_t bits, const char *const *names,
			const char *joint)
{
	size_t start = out->len;

	for (; *names; names++, bits >>= 1) {
		if (bits & 1)
			text_printf(out, "%s%s", out->len > start ? joint : "", *names);
	}
	return out->len > start;
}

static const char *outcome_of(uint64_t field)
{
	return field & BIT_HIT ? "hit" : field & BIT_MISS ? "miss" : "";
}

static void append_numbered_level(struct text *out, uint64_t source, uint32_t number)
{
	static const char *const levels[] = {
		NULL,  "L1",	   "L2",  "L3",	 "L4",	      "L2 MHB",	 "Memory-side Cache",
		NULL,  "Uncached", "CXL", "I/O", "Any cache", "LFB/MAB", "RAM",
		"PMEM"
	};
	static const char *const hops[8] = { "",
					     "core, same node ",
					     "node, same socket ",
					     "socket, same board ",
					     "board ",
					     "",
					     "",
					     "" };

	text_printf(out, "%s%s", source & BIT(SHIFT_REMOTE) ? "Remote " : "",
		    hops[source >> SHIFT_HOPS & 7]);
	if (levels[number])
		text_puts(out, levels[number]);
	else
		text_printf(out, "Unknown level %u", number);
}

static void append_level(struct text *out, uint64_t source)
{
	uint32_t number = source >> SHIFT_LEVEL_NUMBER & 15;

	if (number && number != LEVEL_NUMBER_UNAVAILABLE) {
		append_numbered_level(out, source, number);
	} else if (!append_bits(out, source >> (SHIFT_LEVEL + FIRST_PLACE),
				STRINGS("L1", "LFB/MAB", "L2", "L3", "Local RAM",
					"Remote RAM (1 hop)", "Remote RAM (2 hops)",
					"Remote Cache (1 hop)", "Remote Cache (2 hops)", "I/O",
					"Uncached"),
				" or ")) {
		text_puts(out, UNAVAILABLE);
		return;
	}
	text_printf(out, " %s", outcome_of(source >> SHIFT_LEVEL));
}

static void append_tlb(struct text *out, uint64_t field)
{
	if (!append_bits(out, field >> FIRST_PLACE, STRINGS("L1", "L2", "Walker", "Fault"), " or "))
		text_puts(out, UNAVAILABLE);
	text_printf(out, "%s%s", field & BIT_HIT ? " hit" : "", field & BIT_MISS ? " miss" : "");
}

static const char *operation_of(uint64_t field)
{
	static const char *const names[] = { UNAVAILABLE, "LOAD", "STORE", "PFETCH", "EXEC" };

	return field & 31 ? names[__builtin_ctzll(field)] : "No";
}

void append_data_source(struct text *out, uint64_t source, enum data_source_part part)
{
	uint64_t snoops = (source >> (SHIFT_SNOOP + 1) & 15) | (source >> SHIFT_MORE_SNOOP & 3)
								       << 4;
	uint64_t lock = source >> SHIFT_LOCK, block = source >> SHIFT_BLOCK;

	if (part == SOURCE_OPERATION)
		text_puts(out, operation_of(source >> SHIFT_OPERATION));
	else if (part == SOURCE_LEVEL)
		append_level(out, source);
	else if (part == SOURCE_TLB)
		append_tlb(out, source >> SHIFT_TLB);
	else if (part == SOURCE_LOCK)
		text_puts(out, lock & 1 ? UNAVAILABLE : lock & 2 ? "Yes" : "No");
	else if (part == SOURCE_SNOOP
			 ? !append_bits(out, snoops,
					STRINGS("None", "Hit", "Miss", "HitM", "Fwd", "Peer"),
					" or ")
			 : (block & 1) ||
				   !append_bits(out, block >> 1, STRINGS("Data", "Addr"), " "))
		text_puts(out, UNAVAILABLE);
}
