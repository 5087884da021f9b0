/*
 * Adds up the counts of several captures, by name.
 *
 * A capture's sites end with it, so the sum has stand-ins: one site for each address in each
 * build of a path, as long as the captures agree on its frames.
 */
#pragma once

#include "replay/collect.h"

/* A zeroed one is empty. It owns the sites and counters of the sum. */
struct merger {
	struct table dsos, sites;
	struct arena arena;
};

/* `sum` starts zeroed. The strings of all parts are from one pool, which outlives it. */
struct error *merger_add(struct merger *merger, struct counts *sum, const struct counts *part);

void merger_deinit(struct merger *merger);
