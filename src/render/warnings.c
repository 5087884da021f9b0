#include "render/warnings.h"

void warnings_deinit(struct warnings *warnings)
{
	vec_free(&warnings->list);
	arena_deinit(&warnings->arena);
}

struct error *warnings_add_graded(struct warnings *warnings, enum severity severity,
				  const char *text)
{
	vec_for_each(earlier, &warnings->list) {
		if (equals(earlier->text, text))
			return NULL;
	}

	struct warning warning = { arena_strdup(&warnings->arena, text), severity };
	return error_unless_allocated(warning.text && vec_push(&warnings->list, warning));
}

struct error *warnings_add(struct warnings *warnings, const char *format, ...)
{
	CLEANUP(text_deinit) struct text text = { 0 };
	va_list args;

	va_start(args, format);
	text_vprintf(&text, format, args);
	va_end(args);
	return text_string(&text) ? warnings_add_graded(warnings, SEVERITY_WARNING, text.data)
				  : error_no_memory();
}

void json_warnings(struct json *json, const struct warnings *warnings)
{
	json_open(json, "warnings", '[');
	vec_for_each(warning, &warnings->list)
		json_string(json, NULL, warning->text);
	json_close(json, ']');
}
