#include "trace/itrace.h"

#include <ctype.h>

static uint64_t take_number(const char **text)
{
	uint64_t number = 0;

	for (; isdigit((uint8_t) * *text); ++*text)
		number = min_u64(number * 10 + (uint64_t)(**text - '0'), BIT(40));
	return number;
}

static void take_period(const char **text, struct itrace *itrace)
{
	static const struct {
		const char *suffix;
		uint8_t unit;
		uint32_t scale;
	} units[] = { { "i", PERIOD_INSTRUCTIONS, 1 },	     { "t", PERIOD_TICKS, 1 },
		      { "ms", PERIOD_NANOSECONDS, 1000000 }, { "us", PERIOD_NANOSECONDS, 1000 },
		      { "ns", PERIOD_NANOSECONDS, 1 },	     { "", PERIOD_NANOSECONDS, 1 } };
	size_t i = 0;

	if (!isdigit((uint8_t) * *text))
		return;
	itrace->period = take_number(text);
	while (!starts_with(*text, units[i].suffix))
		i++;
	*text += strlen(units[i].suffix);
	itrace->unit = itrace->period ? units[i].unit : PERIOD_INSTRUCTIONS;
	itrace->period = max_u64(itrace->period * units[i].scale, 1);
}

/* False if it is none of perfsym's. */
static bool take_letter(const char **text, struct itrace *itrace)
{
	/* clang-format off */
	switch (*(*text)++) {
	case 'i': itrace->instructions = true; take_period(text, itrace); break;
	case 'b': itrace->branches = true; break;
	case 'c': itrace->calls = true; break;
	case 'r': itrace->returns = true; break;
	case 'e': itrace->gaps = true; break;
	case 'g': itrace->stacks = true; itrace->max_stack = (uint32_t)min_u64(take_number(text), UINT32_MAX); break;
	case 'q': itrace->is_quick = true; break;
	case ',': break;
	default: return false;
	}
	/* clang-format on */
	return true;
}

struct error *itrace_parse(const char *letters, struct itrace *ret)
{
	*ret = letters ? (struct itrace){ 0 } : ITRACE_DEFAULT;
	ret->use = ITRACE_IF_ANY;
	for (const char *next = letters; next && *next;) {
		if (!take_letter(&next, ret))
			return error_new(
				ERROR_ARGUMENT,
				"expected the letters i, b, c, r, e, g and q, such as i100usg, not '%s'",
				letters);
	}
	ret->instructions |= !(ret->branches || ret->calls || ret->returns || ret->gaps);
	return NULL;
}
