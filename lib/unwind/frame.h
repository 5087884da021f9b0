/* What unwinding yields: frames that say how they were found, in stacks that say why they end. */
#pragma once

#include "base/vec.h"

enum frame_origin {
	VIA_SAMPLE,
	VIA_CALLCHAIN,
	VIA_CFI,
	VIA_SFRAME,
	VIA_PDATA,
	VIA_EXIDX,
	VIA_CODE, /* by what the instructions there are known to do */
	VIA_FRAME_POINTER,
	VIA_LINK_REGISTER, /* which was recorded beside a chain */
	VIA_INFERRED,	   /* from the call that led to it; its address is that of its function */
	VIA_STITCHED,
	VIA_LBR, /* its address is that of the call itself */
	VIA_TRACE,
};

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
	STOP_REASON_COUNT,
};

struct frame {
	uint64_t ip;
	uint64_t sp;	   /* 0 if unknown */
	struct site *site; /* whatever the address space knows the lookup address by */
	uint32_t site_id;
	uint8_t via;		/* enum frame_origin */
	bool is_return_address; /* then the lookup address is `ip - 1`, which is inside the call */
	bool in_kernel;
	uint8_t traits; /* in a recorded chain: those of its code_info, at the time */
};

typedef VEC(struct frame) frame_list;

/* The names that the JSON output uses. */
const char *frame_origin_name(enum frame_origin origin);
const char *stop_reason_name(enum stop_reason reason);

/* The end of a sentence that starts "These stacks…". */
const char *stop_reason_text(enum stop_reason reason);

/* Whether the stack is known to lack its outer frames. */
bool stop_reason_is_cut(enum stop_reason reason);
