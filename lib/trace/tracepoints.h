/* The fields of tracepoint and probe samples, through libtraceevent. One thread at a time. */
#pragma once

#include "capture/info.h"

struct tracepoint_field {
	const char *name; /* a C identifier */
	enum {
		VALUE_UNSIGNED,
		VALUE_SIGNED,
		VALUE_ADDRESS,
		VALUE_STRING,
		VALUE_BYTES, /* as hexadecimal digits, in `string` */
	} kind;
	uint64_t number;
	const char *string;
};

/* It lasts until the next sample is read. */
struct tracepoint_data {
	const char *text; /* as the kernel would print it; NULL if the sample cannot be read */
	VEC(struct tracepoint_field) fields;
};

struct tracepoints;

/* `tracing` is borrowed. NULL if memory ran out. */
struct tracepoints *tracepoints_create(const struct tracing_data *tracing);

/* Accepts NULL. */
void tracepoints_destroy(struct tracepoints *self);

/* NULL if memory ran out, or if there is an error to take. */
const struct tracepoint_data *tracepoints_read(struct tracepoints *self,
					       const struct counter *counter, struct span raw);

typedef VEC(const char *) field_names;

/* Appends those of a tracepoint; they last as long as `self`. False where the above is NULL. */
MUST_CHECK bool tracepoints_list_fields(struct tracepoints *self, const struct counter *counter,
					field_names *names);

/* Why some sample had no text, as the end of a sentence; NULL if all had. */
const char *tracepoints_trouble(const struct tracepoints *self);

struct error *tracepoints_take_error(struct tracepoints *self);
