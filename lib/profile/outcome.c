#include "profile/outcome.h"

const char *thread_state_name(enum thread_state state)
{
	static const char *const names[STATE_COUNT] = {
		[STATE_RUNNING] = "running",   [STATE_RUNNABLE] = "runnable",
		[STATE_SLEEPING] = "sleeping", [STATE_DISK] = "disk",
		[STATE_BLOCKED] = "blocked",
	};

	return names[state];
}

const char *stop_reason_name(enum stop_reason reason)
{
	static const char *const names[STOP_REASON_COUNT] = {
		[STOP_COMPLETE] = "complete",
		[STOP_DUMP_EXHAUSTED] = "dump-exhausted",
		[STOP_STACK_UNREADABLE] = "stack-unreadable",
		[STOP_MISSING_IMAGE] = "missing-image",
		[STOP_NO_UNWIND_INFO] = "no-unwind-info",
		[STOP_BAD_UNWIND_INFO] = "bad-unwind-info",
		[STOP_MISSING_REGISTER] = "missing-register",
		[STOP_UNMAPPED_ADDRESS] = "unmapped-address",
		[STOP_UNSUPPORTED_ARCH] = "unsupported-architecture",
		[STOP_WINDOWS_SYSCALL] = "wine-syscall",
		[STOP_CHAIN_END] = "chain-end",
		[STOP_CHAIN_LIMIT] = "chain-limit",
		[STOP_MAX_STACK] = "max-stack",
		[STOP_NOT_RECORDED] = "not-recorded",
		[STOP_CHAIN_GARBAGE] = "chain-garbage",
		[STOP_URETPROBE] = "uretprobe",
		[STOP_LBR_END] = "lbr-end",
		[STOP_TRACE_START] = "trace-start",
		[STOP_FRAMES_SKIPPED] = "frames-skipped",
		[STOP_STACK_SWITCH] = "stack-switch",
		[STOP_GUEST] = "guest",
		[STOP_UNKNOWN_FIELDS] = "unknown-fields",
		[STOP_NOT_STATED] = "not-stated",
	};

	return names[reason];
}

bool stop_reason_is_cut(enum stop_reason reason)
{
	return reason != STOP_COMPLETE && reason != STOP_CHAIN_END &&
	       reason != STOP_CHAIN_GARBAGE && reason != STOP_NOT_RECORDED &&
	       reason != STOP_LBR_END && reason != STOP_TRACE_START &&
	       reason != STOP_FRAMES_SKIPPED && reason != STOP_GUEST && reason != STOP_NOT_STATED;
}
