#include "render/stop_text.h"

const char *stop_reason_text(enum stop_reason reason)
{
	static const char *const texts[STOP_REASON_COUNT] = {
		[STOP_COMPLETE] = "are complete",
		[STOP_DUMP_EXHAUSTED] = "outgrew the stack dump",
		[STOP_STACK_UNREADABLE] = "could not be copied by the kernel",
		[STOP_MISSING_IMAGE] = "lead into a binary that was not found",
		[STOP_NO_UNWIND_INFO] = "end in code without unwind tables",
		[STOP_BAD_UNWIND_INFO] = "end at a faulty unwind rule",
		[STOP_MISSING_REGISTER] = "need a register that was not recorded",
		[STOP_UNMAPPED_ADDRESS] = "lead to an address without code",
		[STOP_UNSUPPORTED_ARCH] = "are of an architecture that is not unwound",
		[STOP_WINDOWS_SYSCALL] = "end at a Windows system call",
		[STOP_CHAIN_END] = "end with their frame-pointer chain",
		[STOP_CHAIN_LIMIT] = "were cut at the kernel's depth limit",
		[STOP_MAX_STACK] = "were cut by --max-stack",
		[STOP_NOT_RECORDED] = "were not recorded",
		[STOP_CHAIN_GARBAGE] = "end where their chain turned to garbage",
		[STOP_URETPROBE] = "end at the trampoline of a return probe",
		[STOP_LBR_END] = "end with the calls that the CPU remembered",
		[STOP_TRACE_START] = "lack the calls from before the trace, or a gap in it",
		[STOP_FRAMES_SKIPPED] = "reach their start, but lack frames on the way",
		[STOP_STACK_SWITCH] = "end where a runtime switched stacks",
		[STOP_GUEST] = "are of a virtual machine's guest",
		[STOP_UNKNOWN_FIELDS] = "follow a field of the sample that perfsym does not know",
		[STOP_NOT_STATED] = "come from a profile that does not say whether they are whole",
	};

	return texts[reason];
}
