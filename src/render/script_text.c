#include <inttypes.h>
#include <time.h>

#include "capture/record_text.h"
#include "capture/sample.h"
#include "render/script.h"
#include "trace/tracer.h"

#define ID_WIDTH 5

const char *field_name(enum field field)
{
	static const char *const names[FIELD_COUNT] = {
		[FIELD_COMM] = "comm",
		[FIELD_PID] = "pid",
		[FIELD_TID] = "tid",
		[FIELD_CPU] = "cpu",
		[FIELD_TIME] = "time",
		[FIELD_PERIOD] = "period",
		[FIELD_EVENT] = "event",
		[FIELD_TRACE] = "trace",
		[FIELD_ADDR] = "addr",
		[FIELD_DATA_SRC] = "data_src",
		[FIELD_WEIGHT] = "weight",
		[FIELD_IP] = "ip",
		[FIELD_SYM] = "sym",
		[FIELD_SYMOFF] = "symoff",
		[FIELD_DSO] = "dso",
		[FIELD_SRCLINE] = "srcline",
		[FIELD_PHYS_ADDR] = "phys_addr",
		[FIELD_DATA_PAGE_SIZE] = "data_page_size",
		[FIELD_CODE_PAGE_SIZE] = "code_page_size",
		[FIELD_BRSTACK] = "brstack",
		[FIELD_BRSTACKSYM] = "brstacksym",
		[FIELD_MISC] = "misc",
		[FIELD_TOD] = "tod",
		[FIELD_DSOFF] = "dsoff",
		[FIELD_INS_LAT] = "ins_lat",
		[FIELD_CGROUP] = "cgroup",
		[FIELD_IREGS] = "iregs",
		[FIELD_UREGS] = "uregs",
		[FIELD_INSNLEN] = "insnlen",
		[FIELD_INSN] = "insn",
	};

	return names[field];
}

static void put_task(struct writer *out, const struct script_options *options,
		     const struct event *event)
{
	if (shows(options, FIELD_PID) && shows(options, FIELD_TID)) {
		put_format(out, "%*" PRId32 "/%-*" PRId32 " ", ID_WIDTH, event->pid, ID_WIDTH,
			   event->tid);
	} else if (shows(options, FIELD_PID) || shows(options, FIELD_TID)) {
		put_signed(out, shows(options, FIELD_PID) ? event->pid : event->tid, ID_WIDTH);
		put_char(out, ' ');
	}
	if (shows(options, FIELD_CPU) && event->cpu != ID_UNKNOWN) {
		put_char(out, '[');
		put_unsigned(out, (uint32_t)event->cpu, 3, '0');
		put(out, "] ");
	} else if (shows(options, FIELD_CPU) && options->names_cpu) {
		put(out, "[-01] ");
	}
}

static void put_time(struct writer *out, const struct script_options *options, uint64_t time)
{
	put_unsigned(out, time / NS_PER_SECOND, 5, ' ');
	put_char(out, '.');
	if (options->shows_nanoseconds)
		put_unsigned(out, time % NS_PER_SECOND, 9, '0');
	else
		put_unsigned(out, time % NS_PER_SECOND / 1000, 6, '0');
	put(out, ": ");
}

static void put_time_of_day(struct writer *out, const struct script_options *options, uint64_t time)
{
	time_t seconds = (time_t)(time / NS_PER_SECOND);
	struct tm local;
	char date[64];

	if (!localtime_r(&seconds, &local) || !strftime(date, sizeof(date), "%F %T", &local))
		date[0] = '\0';
	put_format(out, "%s.%0*" PRIu64 " ", date, options->shows_nanoseconds ? 9 : 6,
		   time % NS_PER_SECOND / (options->shows_nanoseconds ? 1 : 1000));
}

void put_sample_origin(struct writer *out, const struct script_options *options,
		       const struct unwound *sample, size_t comm_width)
{
	char letters[MISC_LETTERS_SIZE];

	if (shows(options, FIELD_COMM)) {
		put_right_aligned(out, sample->setting.comm, comm_width);
		put_char(out, ' ');
	}
	put_task(out, options, &sample->event);
	if (unlikely(shows(options, FIELD_MISC)))
		put_format(out, "%-6s",
			   misc_letters(&sample->event, options->info->big_endian, letters));
	if (unlikely(shows(options, FIELD_TOD)))
		put_time_of_day(out, options, sample->event.time + options->info->clock_origin);
	if (shows(options, FIELD_TIME) && sample->event.sample.counter->has_time)
		put_time(out, options,
			 subtract_saturating(sample->event.time, options->time_origin));
}

static bool shows_stack(const struct script_options *options, const struct counter *counter)
{
	return counter->has_callchain && !options->hides_callchains && shows(options, FIELD_IP);
}

void write_record_text(struct writer *out, const struct script_options *options,
		       const struct unwound *origin, const char *text)
{
	char *copy = strdup(text), *rest = copy;

	put_sample_origin(out, options, origin,
			  shows_stack(options, origin->event.sample.counter) ? 0 : COMM_WIDTH);
	for (const char *line; (line = strsep(&rest, "\n"));) {
		put_repeated(out, '\t', strspn(line, "\t"));
		put_safe(out, line + strspn(line, "\t"));
		put_char(out, '\n');
	}
	if (!copy)
		writer_fail(out);
	free(copy);
}

/* perf's defaults for a tracepoint have neither a period nor an address. */
static bool is_plain_tracepoint(const struct script_options *options, const struct counter *counter)
{
	return counter->is_tracepoint && options->fields == DEFAULT_FIELDS;
}

static void put_heading(struct writer *out, const struct script_options *options,
			const struct unwound *sample, bool has_stack)
{
	const struct event *event = &sample->event;
	const struct counter *counter = event->sample.counter;

	put_sample_origin(out, options, sample, has_stack ? 0 : COMM_WIDTH);
	if (shows(options, FIELD_PERIOD) && !is_plain_tracepoint(options, counter)) {
		put_unsigned(out, event->sample.period, 10, ' ');
		put_char(out, ' ');
	}
	if (shows(options, FIELD_EVENT)) {
		put_right_aligned(out, counter->name, options->event_width);
		put(out, ": ");
	}
	if (unlikely(counter->is_tracepoint) && shows(options, FIELD_TRACE)) {
		const struct tracepoint_data *data =
			tracepoints_read(options->tracepoints, counter, sample_raw(event));

		if (!data)
			writer_fail(out);
		else if (data->text)
			put_safe(out, data->text);
	}
}

/* As in perf, an address in a mapped file is shown as the offset in that file. */
static uint64_t address_in_stack(const struct frame *frame)
{
	enum code_kind kind = frame->site->dso->identity.kind;

	return kind == CODE_FILE || kind == CODE_VDSO
		       ? frame->site->offset + frame->is_return_address
		       : frame->ip;
}

/* perf gives the image and the address where there is no line. */
static void put_source_line(struct writer *out, const struct script_options *options,
			    const struct frame *frame, const struct source_frame *source)
{
	const struct dso *dso = frame->site->dso;
	const struct description *description = site_description(frame->site);

	if (source->file) {
		put(out, "\n  ");
		put_safe(out, options->keeps_paths_whole ? source->file
							 : source_base_name(source->file));
		put_char(out, ':');
		put_unsigned(out, source->line, 0, ' ');
	} else if (dso->identity.kind != CODE_FILELESS) {
		bool is_linked = description->has_address && !is_kernel_code(dso->identity.kind);

		put(out, "\n  ");
		put_safe(out, dso->name);
		put_format(out, "[%" PRIx64 "]",
			   is_linked ? description->address + frame->is_return_address
				     : address_in_stack(frame));
	}
}

static void put_location(struct writer *out, const struct script_options *options,
			 const struct frame *frame, const struct source_frame *source,
			 bool is_in_stack)
{
	put_hex(out, is_in_stack ? address_in_stack(frame) : frame->ip, ADDRESS_WIDTH);
	if (shows(options, FIELD_SYM)) {
		const char *name = shown_name(source->function, source->candidates);

		put_char(out, ' ');
		put_interned(out, options->plain, name ? name : "[unknown]");
	}
	if (shows(options, FIELD_SYM) && shows(options, FIELD_SYMOFF) && source->function) {
		put(out, "+0x");
		put_hex(out,
			site_description(frame->site)->symbol_offset + frame->is_return_address, 0);
	}
	/* As in perf, a stack marks an inline frame in place of its image. */
	if (source->inlined && is_in_stack) {
		put(out, " (inlined)");
	} else if (shows(options, FIELD_DSO) || shows(options, FIELD_DSOFF)) {
		put(out, " (");
		put_interned(out, options->plain, frame->site->dso->identity.path);
		if (unlikely(shows(options, FIELD_DSOFF)) &&
		    frame->site->dso->identity.kind != CODE_FILELESS)
			put_format(out, "+0x%" PRIx64, address_in_stack(frame));
		put_char(out, ')');
	}
	if (shows(options, FIELD_SRCLINE))
		put_source_line(out, options, frame, source);
}

/* The one frame of a stack that has lost all others. */
static void put_hidden(struct writer *out, const struct script_options *options)
{
	put_hex(out, 0, ADDRESS_WIDTH);
	put(out, shows(options, FIELD_SYM) ? " " HIDDEN_NAME : "");
	put(out, shows(options, FIELD_DSO) ? " (" HIDDEN_NAME ")" : "");
}

static void put_stack(struct writer *out, const struct script_options *options,
		      const struct unwound *sample)
{
	struct frame_cursor cursor = { .options = options, .sample = sample };
	bool has_frame = false;

	put_char(out, '\n');
	for (; next_shown_frame(&cursor); has_frame = true) {
		put_char(out, '\t');
		put_location(out, options, cursor.frame, cursor.source, true);
		put_char(out, '\n');
	}
	if (has_frame)
		return;
	put_char(out, '\t');
	put_hidden(out, options);
	put_char(out, '\n');
}

/* One line has room for the symbol only, as in perf. */
static void put_lone_location(struct writer *out, const struct script_options *options,
			      const struct frame *frame)
{
	const struct description *description = site_description(frame->site);
	struct source_frame source = description->frames[0];

	source.function = description_outermost(description)->function;
	source.candidates = description_outermost(description)->candidates;
	put_char(out, ' ');
	put_location(out, options, frame, &source, false);
}

static void put_leaf(struct writer *out, const struct script_options *options,
		     const struct unwound *sample)
{
	struct frame_cursor cursor = { .options = options, .sample = sample };

	if (!options->kept) {
		put_lone_location(out, options, sample->frames);
		return;
	}
	put_char(out, ' ');
	if (next_shown_frame(&cursor))
		put_location(out, options, cursor.frame, cursor.source, false);
	else
		put_hidden(out, options);
}

void put_symbol_with_offset(struct writer *out, const struct frame *frame)
{
	const struct description *description = site_description(frame->site);
	const struct source_frame *outermost = description_outermost(description);
	const char *name = shown_name(outermost->function, outermost->candidates);

	put_safe(out, name ? name : "[unknown]");
	if (outermost->function) {
		put(out, "+0x");
		put_hex(out, description->symbol_offset, 0);
	}
}

static void put_branch_end(struct writer *out, const struct script_options *options,
			   const struct frame *end)
{
	if (shows(options, FIELD_BRSTACK)) {
		put(out, "0x");
		put_hex(out, end->ip, 0);
	} else {
		put_symbol_with_offset(out, end);
	}
	if (shows(options, FIELD_DSO)) {
		put_char(out, '(');
		put_safe(out, end->site->dso->identity.path);
		put_char(out, ')');
	}
	put_char(out, '/');
}

static void put_branches(struct writer *out, const struct script_options *options,
			 const struct unwound *sample)
{
	struct branch_reader reader = sample_branches(&sample->event);
	struct branch branch;

	for (size_t i = 0; i < sample->branch_count && branch_next(&reader, &branch); i++) {
		put(out,
		    shows(options, FIELD_BRSTACK) || (!i && shows(options, FIELD_IP)) ? " " : "");
		put_branch_end(out, options, branch_ends(sample, i));
		put_branch_end(out, options, branch_ends(sample, i) + 1);
		put_format(out, "%c/%c/%c/%" PRIu16 "/%s ",
			   "-MPP"[branch.is_mispredicted + 2 * branch.is_predicted],
			   "-X"[branch.in_transaction], "-A"[branch.is_abort], branch.cycles,
			   branch.type);
	}
}

/* In the form of perf's "instruction trace error". */
static void put_gap(struct writer *out, const struct event *event)
{
	put(out, " instruction trace error type 1");
	if (event->sample.counter->has_time)
		put_format(out, " time %" PRIu64 ".%09" PRIu64, event->time / NS_PER_SECOND,
			   event->time % NS_PER_SECOND);
	put_format(out, " cpu %" PRId32 " pid %" PRId32 " tid %" PRId32 " ip %#" PRIx64 ": %s\n",
		   event->cpu, event->pid, event->tid, event->sample.ip,
		   trace_gap_text(event->sample.trace.gap));
}

/* Where a traced branch led. */
static void put_target(struct writer *out, const struct script_options *options,
		       const struct unwound *sample)
{
	if (!sample->branch_count ||
	    !(shows(options, FIELD_ADDR) || options->fields == DEFAULT_FIELDS))
		return;
	put(out, " =>");
	put_lone_location(out, options, branch_ends(sample, 0) + 1);
}

void write_sample_text(struct writer *out, const struct script_options *options,
		       const struct unwound *sample)
{
	const struct counter *counter = sample->event.sample.counter;
	bool has_stack = shows_stack(options, counter);
	bool is_traced_branch = counter->is_traced && counter->has_branches;
	bool has_more = options->fields & ~DEFAULT_FIELDS;

	if (unlikely(counter->is_traced) && sample->event.sample.trace.step == STEP_GAP) {
		put_gap(out, &sample->event);
		return;
	}
	put_heading(out, options, sample, has_stack);
	if (has_more)
		put_memory_fields(out, options, sample);
	if (has_stack)
		put_stack(out, options, sample);
	else if (shows(options, FIELD_IP) && !is_plain_tracepoint(options, counter))
		put_leaf(out, options, sample);
	if (unlikely(is_traced_branch))
		put_target(out, options, sample);
	if (has_more)
		put_register_fields(out, options, sample);
	if (options->fields & BRANCH_FIELDS)
		put_branches(out, options, sample);
	if (has_more)
		put_closing_fields(out, options, sample);
	put_char(out, '\n');
}
