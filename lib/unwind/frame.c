#include "unwind/frame.h"

/* clang-format off */
static const char *const origin_names[] = {
	[VIA_SAMPLE] = "sample",
	[VIA_CALLCHAIN] = "callchain",
	[VIA_CFI] = "cfi",
	[VIA_SFRAME] = "sframe",
	[VIA_PDATA] = "pdata",
	[VIA_FRAME_DATA] = "fpo",
	[VIA_EXIDX] = "exidx",
	[VIA_GO] = "go",
	[VIA_CODE] = "code",
	[VIA_FRAME_POINTER] = "fp",
	[VIA_LINK_REGISTER] = "lr",
	[VIA_INFERRED] = "inferred",
	[VIA_STITCHED] = "stitched",
	[VIA_LBR] = "lbr",
	[VIA_TRACE] = "trace",
	[VIA_TAIL_CALL] = "tail-call",
	[VIA_SCAN] = "scan",
	[VIA_WATCHPOINT] = "watchpoint",
};
/* clang-format on */

const char *frame_origin_name(enum frame_origin origin)
{
	return origin_names[origin];
}
