/* Fields with a separator between them, as perf's -t has them. */
#pragma once

#include "profile/function.h"
#include "query/keys.h"
#include "render/writer.h"

/* Safe text, with a dot for each `separator` in it. */
void put_separated_field(struct writer *out, const char *text, const char *separator);

/* Such as "[.] main", or an address where there is no name. */
void put_separated_symbol(struct writer *out, const struct function *function, bool in_kernel,
			  const char *separator);

/* What perf calls its column. */
const char *separated_title(const struct key *key);
