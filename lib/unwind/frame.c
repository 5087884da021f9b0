#include "unwind/frame.h"

static const char *const origin_names[] = {
	[VIA_SAMPLE] = "sample",     [VIA_CALLCHAIN] = "callchain", [VIA_CFI] = "cfi",
	[VIA_PDATA] = "pdata",	     [VIA_EXIDX] = "exidx",	    [VIA_CODE] = "code",
	[VIA_FRAME_POINTER] = "fp",  [VIA_LINK_REGISTER] = "lr",    [VIA_SFRAME] = "sframe",
	[VIA_INFERRED] = "inferred", [VIA_STITCHED] = "stitched",   [VIA_LBR] = "lbr",
	[VIA_TRACE] = "trace",
};

const char *frame_origin_name(enum frame_origin origin)
{
	return origin_names[origin];
}
