/* The formats of `perfsym export`. To add one, write its function and list it in cmd_export.c. */
#pragma once

#include "query/tree.h"
#include "render/writer.h"
#include "replay/pipeline.h"
#include "replay/review.h"

struct export_input {
	const struct counts *counts;
	const struct places *places;
	const struct counter *counter; /* events are never added together */
	enum weight weight;
	const char *title;
	const struct pipeline *pipeline; /* NULL if the counts are of several captures */
	struct warnings *warnings;
	bool stitches;
	bool with_sources; /* their text, and not only their costs by line */
};

#define FOLDED_KEYS (BIT(KEY_COMM) | BIT(KEY_LABEL))
#define FUNCTION_KEYS (BIT(KEY_DSO) | BIT(KEY_SYMBOL))

struct error *write_folded(struct writer *out, const struct export_input *input);
struct error *write_svg(struct writer *out, const struct export_input *input);
struct error *write_html(struct writer *out, const struct export_input *input);
struct error *write_pprof(struct writer *out, const struct export_input *input);
struct error *write_firefox(struct writer *out, const struct export_input *input);
struct error *write_speedscope(struct writer *out, const struct export_input *input);
