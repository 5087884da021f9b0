/* What the user should know before trusting a result, a sentence each. */
#pragma once

#include "profile/findings.h"
#include "render/json.h"

struct warning {
	const char *text;
	enum severity severity;
};

/* A zeroed one is empty. */
struct warnings {
	VEC(struct warning) list;
	struct arena arena;
};

void warnings_deinit(struct warnings *warnings);

/* Each does nothing for a sentence that is there already. */
struct error *warnings_add(struct warnings *warnings, const char *format, ...) PRINTF_LIKE(2, 3);
struct error *warnings_add_graded(struct warnings *warnings, enum severity severity,
				  const char *text);

/* The member "warnings". */
void json_warnings(struct json *json, const struct warnings *warnings);
