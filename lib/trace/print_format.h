/*
 * A tracepoint's print format is a little program from the capture, and libtraceevent runs it on
 * trust. These say whether that is safe.
 */
#pragma once

#include "base/cursor.h"

#ifdef HAVE_TRACEEVENT_EVENT_PARSE_H
#include <traceevent/event-parse.h>

/* A format that passes reads no further than this from the start of a sample. */
#define PRINT_FORMAT_REACH (256 * KIB)

/* It divides by nothing but numbers, none of them zero. */
bool print_format_can_be_parsed(const char *text);

/* With this sample, its lengths, indices and widths are all modest. */
bool print_format_can_be_run(const struct tep_event *event, struct cursor sample);

#endif
