/* What a capture says of itself, as comments in the form of perf's --header. */
#pragma once

#include "capture/info.h"
#include "render/writer.h"

void write_header(struct writer *out, const struct capture_info *info);

/* Its attr on the current line. `sign` stands between each name and its value. */
void put_attr(struct writer *out, const struct counter *counter, const char *sign);

/* A group as "{a,b}", and any other counter by its name. */
void put_group(struct writer *out, const counter_list *counters, const struct counter *leader);
