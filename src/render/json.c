#include "render/json.h"

#include <inttypes.h>

#include "render/utf8.h"

static void begin_value(struct json *json, const char *key)
{
	if (json->needs_comma)
		put_char(json->out, ',');
	if ((json->needs_comma && !json->is_in_html) || json->wants_new_line)
		put_char(json->out, json->wants_new_line ? '\n' : ' ');
	json->needs_comma = true;
	json->wants_new_line = false;
	if (key) {
		put_char(json->out, '"');
		put(json->out, key);
		put(json->out, "\": ");
	}
}

void json_open(struct json *json, const char *key, char bracket)
{
	begin_value(json, key);
	put_char(json->out, bracket);
	json->needs_comma = false;
}

void json_close(struct json *json, char bracket)
{
	put_char(json->out, bracket);
	json->needs_comma = true;
}

void json_end(struct json *json)
{
	put(json->out, "}\n");
	json->needs_comma = false;
}

/* Writes the character at the start of `string`, and returns its size. */
static size_t put_escaped(struct writer *out, const char *string, size_t length)
{
	uint32_t code;
	size_t size = utf8_decode(string, length, &code);

	if (!size)
		put(out, REPLACEMENT_CHARACTER);
	else if (code == '"' || code == '\\')
		put_bytes(out, (const char[]){ '\\', *string }, 2);
	else if (is_control_character(code) || code == '<')
		put_format(out, "\\u%04" PRIx32, code);
	else
		put_bytes(out, string, size);
	return size ? size : 1;
}

void json_string(struct json *json, const char *key, const char *value)
{
	if (!value) {
		json_null(json, key);
		return;
	}
	begin_value(json, key);
	put_char(json->out, '"');
	for (size_t left = strlen(value), size; left; value += size, left -= size) {
		size = plain_prefix(value, left, '"', '\\');
		if (unlikely(json->is_in_html))
			size = (size_t)min_u64(size, strcspn(value, "<"));
		if (likely(size))
			put_bytes(json->out, value, size);
		else
			size = put_escaped(json->out, value, left);
	}
	put_char(json->out, '"');
}

void json_number(struct json *json, const char *key, uint64_t value)
{
	begin_value(json, key);
	put_unsigned(json->out, value, 0, ' ');
}

void json_literal(struct json *json, const char *key, const char *value)
{
	begin_value(json, key);
	put(json->out, value);
}

void json_bool(struct json *json, const char *key, bool value)
{
	json_literal(json, key, value ? "true" : "false");
}

void json_null(struct json *json, const char *key)
{
	json_literal(json, key, "null");
}

void json_address(struct json *json, const char *key, uint64_t value)
{
	begin_value(json, key);
	put(json->out, "\"0x");
	put_hex(json->out, value, 0);
	put_char(json->out, '"');
}

void json_known_number(struct json *json, const char *key, uint64_t value)
{
	if (value)
		json_number(json, key, value);
	else
		json_null(json, key);
}

void json_id(struct json *json, const char *key, int32_t value)
{
	if (value >= 0)
		json_number(json, key, (uint64_t)value);
	else
		json_null(json, key);
}

void json_strings(struct json *json, const char *key, const char *const *values, size_t count)
{
	json_open(json, key, '[');
	for (size_t i = 0; i < count; i++)
		json_string(json, NULL, values[i]);
	json_close(json, ']');
}

void json_candidates(struct json *json, const struct candidates *candidates)
{
	if (candidates)
		json_strings(json, "candidates", candidates->names, candidates->listed);
}

void json_source_frame(struct json *json, const struct source_frame *frame)
{
	json_string(json, "symbol", frame->function);
	json_candidates(json, frame->candidates);
	json_string(json, "file", frame->file);
	json_known_number(json, "line", frame->line);
	json_bool(json, "inlined", frame->inlined);
}
