/* A counter's perf_event_attr as text. */
#pragma once

#include "base/text.h"
#include "capture/event.h"

/* Appends each field that is not zero as NAME, `sign` and VALUE, with commas between them. */
void append_attr(struct text *out, const struct counter *counter, const char *sign);
