/*
 * The answers of a source index, in a form that is searched in place. Numbers are little-endian.
 *
 *   u32 count
 *   count times, by query:  u64 address, u8 names_outermost, u32 offset of its answer
 *   a heap of these, which go by their offset from the start, with 0 for none:
 *     answer       u32 count, and for each frame: u32 function, file, declaration, line; u8 inlined
 *     declaration  u32 name, parameters, file, line, start_line
 *     string       its bytes and a NUL
 */
#pragma once

#include "base/text.h"
#include "debuginfo/source_index.h"

struct answer {
	struct source_query query;
	uint32_t count;
	struct source_frame frames[];
};

/* Takes the tables of `struct answer` for either `names_outermost`. False if that fails. */
MUST_CHECK bool encode_answers(const struct table answers[2], struct text *ret);

struct stored_answers {
	size_t count;
	struct span bytes, queries;
	const struct naming *naming;
	struct table strings, declarations; /* interned, by offset */
	bool is_out_of_memory;
};

/* The arguments are borrowed. Bytes that make no sense give no answers, or empty ones. */
struct stored_answers stored_answers_over(struct span bytes, const struct naming *naming);
void stored_answers_deinit(struct stored_answers *stored);

bool stored_answers_find(const struct stored_answers *stored, struct source_query query,
			 size_t *number_ret);
struct source_query stored_answers_query(const struct stored_answers *stored, size_t number);

/* Appends the frames of an answer. False if memory ran out. */
MUST_CHECK bool stored_answers_read(struct stored_answers *stored, size_t number,
				    source_stack *frames);
