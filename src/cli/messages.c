#include "cli/messages.h"

#include <unistd.h>

#include "locate/lookup.h"
#include "render/writer.h"

void print_message(const char *kind, const char *message)
{
	struct writer out;

	writer_init(&out, STDERR_FILENO);
	put(&out, "perfsym: ");
	put(&out, kind);
	put_safe(&out, message);
	put_char(&out, '\n');
	error_free(writer_finish(&out));
}

void print_attempts(const struct lookup *lookup)
{
	struct text line = { 0 };

	vec_for_each(attempt, &lookup->log.list) {
		text_clear(&line);
		text_printf(&line, "%s: %s: %s", dso_name_of(lookup->recorded_path), attempt->path,
			    attempt_outcome(attempt));
		if (text_string(&line))
			print_message("", line.data);
	}
	text_deinit(&line);
}
