/* Numbers as people like to read them. Each function returns its buffer. */
#pragma once

#include "capture/event.h"
#include "profile/cost.h"

#define QUANTITY_SIZE 96

/* 1,234,567 */
const char *format_count(uint64_t count, char buffer[static QUANTITY_SIZE]);

/* 1.23 s, 45.6 ms */
const char *format_duration(uint64_t nanoseconds, char buffer[static QUANTITY_SIZE]);

/* 12.3 MiB */
const char *format_size(uint64_t bytes, char buffer[static QUANTITY_SIZE]);

/* 98.6%; 100% and 0% only if that is exact. */
const char *format_share(uint64_t part, uint64_t whole, char buffer[static QUANTITY_SIZE]);

/* "947 samples, 474 ms" or "947 samples, 1,203,114 events" */
const char *format_cost(const struct counter *counter, struct cost cost,
			char buffer[static QUANTITY_SIZE]);

/* A weight in its unit: 45.6 ms, or 1,234. The second always has a sign. */
const char *format_weight(const struct counter *counter, enum weight weight, double amount,
			  char buffer[static QUANTITY_SIZE]);
const char *format_change(const struct counter *counter, enum weight weight, double amount,
			  char buffer[static QUANTITY_SIZE]);
