/* The bytes that a process, or the kernel, has at an address at this moment. */
#pragma once

#include "machine/machine.h"

/* Remembers the last stretch of code. Forget it whenever the machine or the process changes. */
struct code_window {
	uint64_t start;
	struct span bytes;
};

/* Makes `window` hold `address`; empty if no file has it. `mapping_ret` may become NULL. */
struct error *code_window_move(struct code_window *window, const struct machine *machine,
			       const struct process *process, uint64_t address,
			       const struct mapping **mapping_ret);

static inline bool code_window_holds(const struct code_window *window, uint64_t address)
{
	return address - window->start < window->bytes.size;
}
