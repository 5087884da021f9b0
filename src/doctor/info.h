/* What `perfsym info` shows. */
#pragma once

#include "doctor/fetch.h"
#include "render/warnings.h"
#include "replay/capture_summary.h"

static inline const char *layout_name(const struct capture_info *info)
{
	if (info->layout == LAYOUT_DIRECTORY)
		return "directory";
	return info->layout == LAYOUT_PIPE ? "pipe" : "file";
}

void write_info_text(struct writer *out, const struct style *style,
		     const struct capture_summary *summary);
void write_info_json(struct writer *out, const struct capture_summary *summary,
		     const struct warnings *warnings);
