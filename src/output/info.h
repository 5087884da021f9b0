/* What `perfsym info` shows. */
#pragma once

#include "output/fetch.h"
#include "profile/survey.h"
#include "profile/warnings.h"

static inline const char *layout_name(const struct capture_info *info)
{
	if (info->layout == LAYOUT_DIRECTORY)
		return "directory";
	return info->layout == LAYOUT_PIPE ? "pipe" : "file";
}

void write_info_text(struct writer *out, const struct style *style, const struct survey *survey);
void write_info_json(struct writer *out, const struct survey *survey,
		     const struct warnings *warnings);
