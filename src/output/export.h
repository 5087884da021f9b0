/* The formats of `perfsym export`. To add one, write its function and list it in cmd_export.c. */
#pragma once

#include "output/writer.h"
#include "profile/tree.h"

struct export_input {
	const struct counts *counts;
	const struct places *places;
	const struct counter *counter; /* events are never added together */
	enum weight weight;
};

#define FOLDED_KEYS (BIT(KEY_COMM) | BIT(KEY_LABEL))

struct error *write_folded(struct writer *out, const struct export_input *input);
