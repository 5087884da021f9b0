/* The parts of a sample that are decoded only on demand. Any thread may call these. */
#pragma once

#include "capture/event.h"

/* Walks a recorded callchain from the leaf outwards, with a deferred user part joined on. */
struct chain_reader {
	struct cursor entries, deferred;
	enum cpu_mode mode; /* of the address that was read last */
	uint32_t markers;   /* how many it has passed */
};

struct chain_reader sample_chain(const struct sample *sample);

/* For chain_next() only: entries from here up are no addresses, but say whose follow. */
#define CHAIN_FIRST_MARKER ((uint64_t)-4095)
void chain_switch_mode(struct chain_reader *reader, uint64_t marker);

/* For whoever makes a chain: the entry before addresses of the kernel, or of the user. */
uint64_t chain_marker(enum cpu_mode mode);

static inline bool chain_next(struct chain_reader *reader, uint64_t *address_ret)
{
	while (reader->entries.left) {
		*address_ret = cursor_u64(&reader->entries);
		if (likely(*address_ret < CHAIN_FIRST_MARKER))
			return true;
		chain_switch_mode(reader, *address_ret);
	}
	return false;
}

/* The user registers, by DWARF number. False if the sample has none, or no program counter. */
bool sample_registers(const struct sample *sample, const struct arch *arch, struct registers *ret);

/* Starts to load what unwinding reads first, with up to `stack_size` bytes of the stack. */
static ALWAYS_INLINE void sample_prefetch(const struct sample *sample, size_t stack_size)
{
	prefetch(sample->chain.data, 0, sample->chain.size + CACHE_LINE - 1);
	if (sample->registers && sample->stack.size)
		prefetch(sample->registers, 0,
			 (size_t)(sample->stack.data - sample->registers) +
				 (size_t)min_u64(sample->stack.size, stack_size));
}

/* Each is 0 where the sample lacks it. */
struct sample_extras {
	uint64_t weight, data_source, physical_address;
	uint64_t data_page_size, code_page_size, cgroup;
	uint16_t instruction_latency, pipeline_cycles;
	struct cursor interrupt_registers; /* see struct stored_registers */
	uint64_t interrupt_abi;
};

struct sample_extras sample_extras(const struct event *event);

/* Registers as they were recorded: a word for each bit of the mask. */
struct stored_registers {
	uint64_t abi; /* 1 for a 32-bit process, 2 for a 64-bit one; 0 if there are none */
	uint64_t mask;
	struct cursor values;
};

struct stored_registers sample_user_registers(const struct sample *sample);
struct stored_registers sample_interrupt_registers(const struct event *event);

/* What a tracepoint has recorded; empty for other counters. */
struct span sample_raw(const struct event *event);

struct branch {
	uint64_t from, to;
	uint16_t cycles; /* since the one before; 0 if unknown */
	bool is_predicted, is_mispredicted, in_transaction, is_abort;
	const char *type; /* perf's word for it; "" if unknown */
};

/* Walks the last branches that the CPU took, the latest first. */
struct branch_reader {
	struct cursor entries;
	const struct sample *traced; /* which is its own one branch, until that was read */
};

struct branch_reader sample_branches(const struct event *event);
bool branch_next(struct branch_reader *reader, struct branch *ret);
