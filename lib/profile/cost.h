/* What samples weigh. */
#pragma once

#include "base/util.h"

struct cost {
	uint64_t samples, period;
};

enum weight {
	WEIGHT_PERIOD,
	WEIGHT_SAMPLES
};

static inline void cost_add(struct cost *sum, struct cost more)
{
	sum->samples = add_saturating(sum->samples, more.samples);
	sum->period = add_saturating(sum->period, more.period);
}

static inline uint64_t cost_weight(struct cost cost, enum weight weight)
{
	return weight == WEIGHT_PERIOD ? cost.period : cost.samples;
}

static inline double percent_of(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0.0;
}
