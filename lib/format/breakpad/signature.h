/* Symbol files have whole signatures, where perfsym goes by qualified names. */
#pragma once

#include "format/image.h"

/* Sets `function` and `parameters`. Both are empty for what stands in place of an unknown name. */
struct image_frame split_signature(struct span signature);
