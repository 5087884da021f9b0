#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/lines.h"
#include "cmd/job.h"
#include "render/symbolize.h"

#define READ_STEP (64 * KIB)
#define MAX_COMPLAINTS 10
#define COMPLAINT_SIZE 96
#define LONGEST_ADDRESS 64

struct symbolizer {
	struct job *job;
	struct string_pool strings;
	struct naming naming;
	struct lookup lookup;
	struct source_cache sources;
	bool has_complained;
};

static struct error *read_sources(struct symbolizer *symbolizer,
				  const struct description *description)
{
	struct error *err = NULL;

	for (uint32_t i = 0; !err && i < description->count; i++) {
		const char *path = description->frames[i].file;
		const struct source_file *file;

		if (!path)
			continue;
		err = sources_find(&symbolizer->sources.sources, &symbolizer->lookup, path, &file);
		if (!err)
			err = review_source(file->lookup, path, &file->text,
					    &symbolizer->job->findings);
	}
	return err ? err : job_word_findings(symbolizer->job);
}

static struct error *show(struct symbolizer *symbolizer, uint64_t address)
{
	const struct options *options = &symbolizer->job->options;
	const struct description *description;
	struct error *err =
		lookup_describe(&symbolizer->lookup, address, NAME_ADDRESS, &description);

	if (!err && options->shows_source)
		err = read_sources(symbolizer, description);
	progress_stop(&symbolizer->job->progress);
	if (!err)
		(options->json ? write_description_json : write_description_text)(
			&symbolizer->job->destination.writer, description,
			options->shows_source ? &symbolizer->sources : NULL);
	return err;
}

static struct error *show_line(struct symbolizer *symbolizer, char *line)
{
	struct job *job = symbolizer->job;
	struct error *err = NULL;

	for (uint64_t address; !err && *line;) {
		if (take_hex(&line, &address)) {
			err = show(symbolizer, address);
			continue;
		}

		char complaint[COMPLAINT_SIZE];
		snprintf(complaint, sizeof(complaint),
			 "standard input: '%.40s' is no hexadecimal address", take_word(&line));
		if (job->warnings.list.len < MAX_COMPLAINTS || !symbolizer->has_complained)
			err = warnings_add_graded(&job->warnings, SEVERITY_DAMAGE, complaint);
		symbolizer->has_complained = true;
	}
	return err;
}

/* Shows the first `size` bytes of `pending`, which end between two words, and drops them. */
static struct error *show_lines(struct symbolizer *symbolizer, struct text *pending, size_t size)
{
	struct line_reader lines = lines_of(pending->data, size - 1);
	struct error *err = NULL;

	for (char *line; !err && (line = next_line(&lines));)
		err = show_line(symbolizer, line);
	pending->len -= size;
	memmove(pending->data, pending->data + size, pending->len);
	return err;
}

/* No address is as long as a whole step, so such a word may as well be cut. */
static size_t size_of_whole_words(const struct text *pending)
{
	size_t size = pending->len;

	while (size && !isspace((uint8_t)pending->data[size - 1]))
		size--;
	return size || pending->len < READ_STEP ? size : pending->len;
}

/* Answers before it waits for more, so that another program can converse with it. */
static struct error *show_input(struct symbolizer *symbolizer)
{
	struct writer *out = &symbolizer->job->destination.writer;
	struct text pending = { 0 };
	struct error *err = NULL;

	for (ssize_t got = 1; !err && got && !out->error;) {
		if (!vec_reserve(&pending, READ_STEP)) {
			err = error_no_memory();
			break;
		}
		writer_flush(out);
		got = read(STDIN_FILENO, pending.data + pending.len, READ_STEP);
		if (got < 0) {
			err = errno == EINTR ? NULL : error_os(errno, "standard input");
			continue;
		}
		pending.len += (size_t)got;
		if (!got)
			pending.data[pending.len++] = '\n';

		size_t size = size_of_whole_words(&pending);
		if (size)
			err = show_lines(symbolizer, &pending, size);
	}
	text_deinit(&pending);
	return err;
}

static bool parse_address(const char *text, uint64_t *ret)
{
	char copy[LONGEST_ADDRESS + 1], *word = copy;

	return snprintf(copy, sizeof(copy), "%s", text) <= LONGEST_ADDRESS &&
	       take_hex(&word, ret) && !*word;
}

static struct error *check_operands(struct options *options)
{
	uint64_t address;

	if (!options->operands.len)
		return error_new(ERROR_ARGUMENT, "expected an image");
	for (size_t i = 1; i < options->operands.len; i++) {
		if (!parse_address(options->operands.data[i], &address))
			return error_new(ERROR_ARGUMENT, "'%s' is no hexadecimal address",
					 options->operands.data[i]);
	}
	return NULL;
}

static struct error *show_all(struct symbolizer *symbolizer)
{
	struct options *options = &symbolizer->job->options;
	struct error *err = destination_open(&symbolizer->job->destination, NULL, false);
	uint64_t address;

	if (!err && options->operands.len == 1)
		return show_input(symbolizer);
	for (size_t i = 1; !err && i < options->operands.len &&
			   parse_address(options->operands.data[i], &address);
	     i++)
		err = show(symbolizer, address);
	return err;
}

struct error *run_symbolize(struct job *job)
{
	const struct pipeline_options *options = &job->options.pipeline;
	struct symbolizer symbolizer = { .job = job,
					 .naming = { &symbolizer.strings, options->demangle,
						     options->inlines, .lines = true,
						     .cache = options->locate.cache },
					 .sources.lookup = &symbolizer.lookup };
	struct locator *locator = NULL;
	struct error *err = check_operands(&job->options);

	string_pool_init(&symbolizer.strings);
	job_start(job);
	if (!err)
		err = locator_create(&options->locate, &locator);
	if (!err)
		err = locate_given(locator, job->options.operands.data[0], &symbolizer.lookup);
	if (!err)
		err = lookup_prepare_names(&symbolizer.lookup, &symbolizer.naming);
	if (!err)
		err = show_all(&symbolizer);
	if (!err)
		err = review_lookup(&symbolizer.lookup, &job->findings);
	if (!err)
		err = review_locator(locator, &job->findings);
	if (!err)
		err = job_word_findings(job);
	if (job->options.verbose)
		print_attempts(&symbolizer.lookup);
	sources_deinit(&symbolizer.sources.sources);
	lookup_deinit(&symbolizer.lookup);
	locator_destroy(locator);
	string_pool_deinit(&symbolizer.strings);
	return err;
}
