/* The page of two sides. That of one profile is write_html(). */
#pragma once

#include "render/command_line.h"
#include "render/diff.h"

/* The profiles keep threads. */
struct error *write_diff_html(struct writer *out, const struct diff_view *view, const char *title,
			      const given_options *given);
