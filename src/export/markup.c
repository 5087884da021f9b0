#include "export/markup.h"

#include "render/utf8.h"

void put_markup(struct writer *out, const char *text)
{
	struct text safe = { 0 };

	append_safe(&safe, text);
	if (safe.failed)
		writer_fail(out);
	for (size_t i = 0; i < safe.len; i++) {
		if (strchr("<>&\"'", safe.data[i]))
			put_format(out, "&#%d;", safe.data[i]);
		else
			put_char(out, safe.data[i]);
	}
	text_deinit(&safe);
}
