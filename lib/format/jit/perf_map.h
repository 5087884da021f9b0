/* perf-PID.map. Its offsets are run-time addresses. It has no times, so entries may overlap. */
#pragma once

#include "base/text.h"
#include "format/image.h"

/* Takes over `contents`. */
struct error *perf_map_image(struct text *contents, struct image **ret);
