/* What unwinding yields: frames that say how they were found, in stacks that say why they end. */
#pragma once

#include "base/vec.h"
#include "profile/outcome.h"

enum frame_origin {
	VIA_SAMPLE,
	VIA_CALLCHAIN,
	VIA_CFI,
	VIA_SFRAME,
	VIA_PDATA,
	VIA_FRAME_DATA,
	VIA_EXIDX,
	VIA_GO,
	VIA_CODE, /* by what the instructions there are known to do */
	VIA_FRAME_POINTER,
	VIA_LINK_REGISTER, /* which was recorded beside a chain */
	VIA_INFERRED,	   /* from the call that led to it; its address is that of its function */
	VIA_STITCHED,
	VIA_LBR, /* its address is that of the call itself */
	VIA_TRACE,
	VIA_TAIL_CALL, /* by the call sites of debug information; its address is in the jump */
	VIA_SCAN,
	/* From the sample that was taken as its thread entered a Windows system call. */
	VIA_WATCHPOINT,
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

static inline uint64_t frame_lookup_address(const struct frame *frame)
{
	return frame->ip - frame->is_return_address;
}

/* Its name in JSON. */
const char *frame_origin_name(enum frame_origin origin);
