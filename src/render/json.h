/* A streaming JSON writer that places the commas. Always valid UTF-8. */
#pragma once

#include "debuginfo/source_index.h"
#include "render/writer.h"

#define JSON_SCHEMA 1

struct json {
	struct writer *out;
	bool needs_comma;
	bool wants_new_line;
	bool is_in_html; /* then it has no spaces, and no "<" that could end its element */
};

/* `key` is NULL for an element of an array, or for the outermost value. */
void json_open(struct json *json, const char *key, char bracket);
void json_close(struct json *json, char bracket);

/* NULL gives null. */
void json_string(struct json *json, const char *key, const char *value);
void json_number(struct json *json, const char *key, uint64_t value);
void json_bool(struct json *json, const char *key, bool value);
void json_null(struct json *json, const char *key);
void json_address(struct json *json, const char *key, uint64_t value);

/* Valid JSON of perfsym's own making. */
void json_literal(struct json *json, const char *key, const char *value);

/* Null for 0. */
void json_known_number(struct json *json, const char *key, uint64_t value);

/* A pid, tid or CPU; null if negative. */
void json_id(struct json *json, const char *key, int32_t value);

void json_strings(struct json *json, const char *key, const char *const *values, size_t count);

/* Writes nothing for NULL. */
void json_candidates(struct json *json, const struct candidates *candidates);

/* Its members: symbol, file, line and inlined. */
void json_source_frame(struct json *json, const struct source_frame *frame);

/* Starts the next value on a line of its own. */
static inline void json_break(struct json *json)
{
	json->wants_new_line = true;
}

/* Closes the outermost object, and its line. */
void json_end(struct json *json);
