#include "render/quantity.h"

#include <inttypes.h>
#include <stdio.h>

const char *format_count(uint64_t count, char buffer[static QUANTITY_SIZE])
{
	char digits[24], *next = buffer;
	int length = snprintf(digits, sizeof(digits), "%" PRIu64, count);

	for (int i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			*next++ = ',';
		*next++ = digits[i];
	}
	*next = '\0';
	return buffer;
}

/* Three digits, in the largest of the NULL-terminated `units` that leaves a whole one. */
static const char *format_scaled(uint64_t amount, double step, const char *const *units,
				 char buffer[static QUANTITY_SIZE])
{
	const char *const *unit = units;
	double value = (double)amount;

	for (; unit[1] && value >= step; unit++)
		value /= step;
	snprintf(buffer, QUANTITY_SIZE, "%.*f %s", unit == units ? 0 : (value < 100) + (value < 10),
		 value, *unit);
	return buffer;
}

const char *format_duration(uint64_t nanoseconds, char buffer[static QUANTITY_SIZE])
{
	return format_scaled(nanoseconds, 1000,
			     (const char *const[]){ "ns", "us", "ms", "s", NULL }, buffer);
}

const char *format_size(uint64_t bytes, char buffer[static QUANTITY_SIZE])
{
	return format_scaled(bytes, 1024,
			     (const char *const[]){ "bytes", "KiB", "MiB", "GiB", "TiB", NULL },
			     buffer);
}

const char *format_share(uint64_t part, uint64_t whole, char buffer[static QUANTITY_SIZE])
{
	double percent = percent_of(part, whole);

	if (!part || part == whole)
		snprintf(buffer, QUANTITY_SIZE, "%.0f%%", percent);
	else if (percent < 0.05)
		snprintf(buffer, QUANTITY_SIZE, "<0.1%%");
	else
		snprintf(buffer, QUANTITY_SIZE, "%.1f%%", percent > 99.9 ? 99.9 : percent);
	return buffer;
}

const char *format_cost(const struct counter *counter, struct cost cost,
			char buffer[static QUANTITY_SIZE])
{
	char samples[QUANTITY_SIZE], period[QUANTITY_SIZE];

	snprintf(buffer, QUANTITY_SIZE, "%.26s sample%s, %.26s%s%.30s",
		 format_count(cost.samples, samples), cost.samples == 1 ? "" : "s",
		 (counter->counts_time ? format_duration : format_count)(cost.period, period),
		 counter->counts_time ? "" : " ",
		 counter->counts_time ? ""
		 : counter->unit      ? counter->unit
		 : cost.period == 1   ? "event"
				      : "events");
	return buffer;
}

const char *format_weight(const struct counter *counter, enum weight weight, double amount,
			  char buffer[static QUANTITY_SIZE])
{
	uint64_t rounded = amount < 0x1p63 ? (uint64_t)(amount + 0.5) : UINT64_MAX;

	return (counter->counts_time && weight == WEIGHT_PERIOD && rounded
			? format_duration
			: format_count)(rounded, buffer);
}

const char *format_change(const struct counter *counter, enum weight weight, double amount,
			  char buffer[static QUANTITY_SIZE])
{
	char size[QUANTITY_SIZE];

	snprintf(buffer, QUANTITY_SIZE, "%c%.40s", amount < 0 ? '-' : '+',
		 format_weight(counter, weight, amount < 0 ? -amount : amount, size));
	return buffer;
}
