#include "unwind/frame.h"

static const char *const origin_names[] = {
	[VIA_SAMPLE] = "sample",     [VIA_CALLCHAIN] = "callchain", [VIA_CFI] = "cfi",
	[VIA_PDATA] = "pdata",	     [VIA_EXIDX] = "exidx",	    [VIA_CODE] = "code",
	[VIA_FRAME_POINTER] = "fp",  [VIA_LINK_REGISTER] = "lr",    [VIA_SFRAME] = "sframe",
	[VIA_INFERRED] = "inferred", [VIA_STITCHED] = "stitched",   [VIA_LBR] = "lbr",
	[VIA_TRACE] = "trace",
};

static const struct {
	const char *name, *text;
} stop_reasons[STOP_REASON_COUNT] = {
	[STOP_COMPLETE] = { "complete", "are complete" },
	[STOP_DUMP_EXHAUSTED] = { "dump-exhausted", "outgrew the stack dump" },
	[STOP_STACK_UNREADABLE] = { "stack-unreadable", "could not be copied by the kernel" },
	[STOP_MISSING_IMAGE] = { "missing-image", "lead into a binary that was not found" },
	[STOP_NO_UNWIND_INFO] = { "no-unwind-info", "end in code without unwind tables" },
	[STOP_BAD_UNWIND_INFO] = { "bad-unwind-info", "end at a faulty unwind rule" },
	[STOP_MISSING_REGISTER] = { "missing-register", "need a register that was not recorded" },
	[STOP_UNMAPPED_ADDRESS] = { "unmapped-address", "lead to an address without code" },
	[STOP_UNSUPPORTED_ARCH] = { "unsupported-architecture",
				    "are of an architecture that is not unwound" },
	[STOP_WINDOWS_SYSCALL] = { "wine-syscall", "end at a Windows system call" },
	[STOP_CHAIN_END] = { "chain-end", "end with their frame-pointer chain" },
	[STOP_CHAIN_LIMIT] = { "chain-limit", "were cut at the kernel's depth limit" },
	[STOP_MAX_STACK] = { "max-stack", "were cut by --max-stack" },
	[STOP_NOT_RECORDED] = { "not-recorded", "were not recorded" },
	[STOP_CHAIN_GARBAGE] = { "chain-garbage", "end where their chain turned to garbage" },
	[STOP_URETPROBE] = { "uretprobe", "end at the trampoline of a return probe" },
	[STOP_LBR_END] = { "lbr-end", "end with the calls that the CPU remembered" },
	[STOP_TRACE_START] = { "trace-start",
			       "lack the calls from before the trace, or a gap in it" },
};

const char *frame_origin_name(enum frame_origin origin)
{
	return origin_names[origin];
}

const char *stop_reason_name(enum stop_reason reason)
{
	return stop_reasons[reason].name;
}

const char *stop_reason_text(enum stop_reason reason)
{
	return stop_reasons[reason].text;
}

bool stop_reason_is_cut(enum stop_reason reason)
{
	return reason != STOP_COMPLETE && reason != STOP_CHAIN_END &&
	       reason != STOP_CHAIN_GARBAGE && reason != STOP_NOT_RECORDED &&
	       reason != STOP_LBR_END && reason != STOP_TRACE_START;
}
