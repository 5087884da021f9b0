/* The parts of a sample that are decoded only on demand. Any thread may call these. */
#pragma once

#include "capture/event.h"

/* Walks a recorded callchain from the leaf outwards, with a deferred user part joined on. */
struct chain_reader {
	struct cursor entries, deferred;
	enum cpu_mode mode; /* of the address that was read last */
};

struct chain_reader sample_chain(const struct sample *sample);
bool chain_next(struct chain_reader *reader, uint64_t *address_ret);

/* The user registers, by DWARF number. False if the sample has none, or no program counter. */
bool sample_registers(const struct sample *sample, const struct arch *arch, struct registers *ret);

/* Each is 0 where the sample lacks it. */
struct sample_extras {
	uint64_t weight, data_source, physical_address;
	uint64_t data_page_size, code_page_size;
};

struct sample_extras sample_extras(const struct event *event);
