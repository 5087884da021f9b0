/*
 * Wine runs a Windows system call on another stack than its callers, and no dump can hold both. But
 * a watchpoint can take a sample as the call is made, and that has the callers.
 */
#pragma once

#include "machine/resolver.h"

/* Such a sample. */
struct system_call_entry {
	struct registers registers;
	struct stack_dump stack;
};

/*
 * Appends the callers to a stack that ends in a system call, if `entry` is that of the very call.
 * Sets `*stop` anew then. The resolver has entered its address space. False if memory ran out.
 */
MUST_CHECK bool add_system_call_callers(struct resolver *resolver,
					const struct system_call_entry *entry, bool scans,
					frame_list *frames, enum stop_reason *stop);
