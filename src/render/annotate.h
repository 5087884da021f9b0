/* What `perfsym annotate` shows. */
#pragma once

#include "query/annotation.h"
#include "render/json.h"
#include "render/style.h"

struct annotate_options {
	const char *symbol; /* NULL for the hottest few */
	bool shows_assembly, is_intel, folds_nothing;
	bool hides_source, ranks_lines;
	bool is_global;			  /* shares are of all samples, and not of the function's */
	bool shows_counts, shows_periods; /* in place of shares */
};

struct annotate_view {
	struct writer *out;
	const struct style *style;
	const struct annotate_options *options;
	const struct counter *counter;
	struct cost total;
	enum weight weight;
};

void write_annotation_text(const struct annotate_view *view, const struct annotation *annotation);

/* One element of "functions". */
void write_annotation_json(struct json *json, const struct annotation *annotation,
			   bool with_instructions);
