/* How the unwinding of a stack went: why it ends, and what was repaired. */
#pragma once

#include "capture/event.h"

/* docs/stacks.md explains each. Rewritten captures store these numbers, so add only at the end. */
enum stop_reason {
	STOP_COMPLETE,
	STOP_DUMP_EXHAUSTED,
	STOP_STACK_UNREADABLE,
	STOP_MISSING_IMAGE,
	STOP_NO_UNWIND_INFO,
	STOP_BAD_UNWIND_INFO,
	STOP_MISSING_REGISTER,
	STOP_UNMAPPED_ADDRESS,
	STOP_UNSUPPORTED_ARCH,
	STOP_WINDOWS_SYSCALL,
	STOP_CHAIN_END,
	STOP_CHAIN_LIMIT,
	STOP_MAX_STACK,
	STOP_NOT_RECORDED,
	STOP_CHAIN_GARBAGE,
	STOP_URETPROBE,
	STOP_LBR_END,
	STOP_TRACE_START,
	STOP_FRAMES_SKIPPED,
	STOP_STACK_SWITCH,
	STOP_GUEST,
	STOP_UNKNOWN_FIELDS,
	STOP_NOT_STATED,
	STOP_REASON_COUNT,
};

/* What was done to a stack. */
enum repair {
	REPAIR_FROM_STACK,
	REPAIR_FROM_LINK,
	REPAIR_INFERRED,
	REPAIR_NOT_INFERRED, /* the caller is missing, and stays so */
	REPAIR_STALE_LINK,
	REPAIR_GARBAGE,
	REPAIR_STITCHED,
	REPAIR_SCANNED,
	REPAIR_WATCHPOINT,
	REPAIR_COUNT,
};

/* Its name in JSON. */
const char *stop_reason_name(enum stop_reason reason);

/* Likewise. NULL for one that stands for no time. */
const char *thread_state_name(enum thread_state state);

/* Whether the stack is known to lack its outer frames. */
bool stop_reason_is_cut(enum stop_reason reason);
