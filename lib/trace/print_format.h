/*
 * A tracepoint's print format is a little program from the capture, and libtraceevent runs it on
 * trust. This says whether that is safe.
 */
#pragma once

#include "base/cursor.h"

#ifdef HAVE_TRACEEVENT_EVENT_PARSE_H
#include <traceevent/event-parse.h>

/* A format that passes reads no further than this from the start of a sample. */
#define PRINT_FORMAT_REACH (256 * KIB)

/* With this sample, its lengths, indices and widths are all modest, and no divisor is zero. */
bool print_format_can_be_run(const struct tep_event *event, struct cursor sample);

#endif
