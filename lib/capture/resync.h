/*
 * Tells records from garbage. They have no checksums, so a record is believed by its neighbours: a
 * row of familiar headers, each where the one before says it is, does not come about by chance.
 */
#pragma once

#include "capture/format.h"

/* Give the functions below this many bytes, unless the input ends earlier. */
#define RESYNC_WINDOW (512 * KIB)

#define AUXTRACE_RECORD_SIZE 48
#define MAX_TRACING_DATA_RECORD_SIZE 16

static inline bool is_familiar_header(struct record_header header)
{
	if (header.type - 1 < RECORD_LAST_KERNEL_TYPE)
		return header.size >= RECORD_HEADER_SIZE && header.size % WORD_SIZE == 0;
	return header.size >= RECORD_HEADER_SIZE &&
	       (header.type - RECORD_FIRST_USER_TYPE <=
			RECORD_LAST_USER_TYPE - RECORD_FIRST_USER_TYPE ||
		header.type - RECORD_FIRST_SIMPLEPERF_TYPE <=
			RECORD_LAST_SIMPLEPERF_TYPE - RECORD_FIRST_SIMPLEPERF_TYPE);
}

/* Two types are followed by bytes that their size leaves out. Vendors have reused both numbers. */
static inline bool has_payload(struct record_header header)
{
	return (header.type == RECORD_AUXTRACE && header.size == AUXTRACE_RECORD_SIZE) ||
	       (header.type == RECORD_HEADER_TRACING_DATA &&
		header.size <= MAX_TRACING_DATA_RECORD_SIZE);
}

/* Whether the record at the start of `window` is to be believed. */
bool resync_believes(struct span window, bool big_endian);

/* The offset after 0 at which records start again; 0 if they do not in the first half. */
size_t resync_find(struct span window, bool big_endian);
