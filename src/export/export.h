/* The formats of `perfsym export`. To add one, write its function and list it in cmd/export.c. */
#pragma once

#include "query/tree.h"
#include "render/command_line.h"
#include "render/warnings.h"
#include "render/writer.h"

struct export_input {
	const struct profile *profile;
	const struct places *places;
	const struct counter *counter; /* events are never added together */
	enum weight weight;
	const char *title;
	bool is_absolute; /* percentages are of all samples, chosen or not */
	struct warnings *warnings;
	const given_options *given;
	bool stitches, scans;
	bool with_sources; /* their text, and not only their costs by line */
};

struct error *write_folded(struct writer *out, const struct export_input *input);
struct error *write_svg(struct writer *out, const struct export_input *input);
struct error *write_html(struct writer *out, const struct export_input *input);
struct error *write_pprof(struct writer *out, const struct export_input *input);
struct error *write_firefox(struct writer *out, const struct export_input *input);
struct error *write_speedscope(struct writer *out, const struct export_input *input);
