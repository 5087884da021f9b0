#include <inttypes.h>

#include "render/annotate.h"
#include "render/quantity.h"
#include "render/shorten.h"
#include "render/utf8.h"

#define SHARE_WIDTH 7
#define MARGIN (SHARE_WIDTH + 2 + SHARE_WIDTH + 2)
#define NUMBER_WIDTH 6
#define TAB_WIDTH 4
#define COLD_PERCENT 0.1
#define NO_LINE "(no line)"

/* Cold rows stay if they are this near to one that is not. */
#define CONTEXT 3

struct sheet {
	const struct annotate_view *view;
	const struct annotation *annotation;
	struct writer *out;
	struct text scratch, shortened;
};

static double share_of(const struct sheet *sheet, struct cost cost, struct cost whole)
{
	return percent_of(cost_weight(cost, sheet->view->weight),
			  cost_weight(whole, sheet->view->weight));
}

static double shown_share(const struct sheet *sheet, struct cost cost)
{
	return share_of(sheet, cost,
			sheet->view->options->is_global ? sheet->view->total
							: sheet->annotation->tally.total);
}

static void put_cost(const struct sheet *sheet, bool is_shown, struct cost cost)
{
	const struct annotate_options *options = sheet->view->options;
	double percent = shown_share(sheet, cost);

	if (!is_shown) {
		put_repeated(sheet->out, ' ', SHARE_WIDTH + 2);
		return;
	}
	begin_color(sheet->out, sheet->view->style, heat_of(percent));
	if (options->shows_counts || options->shows_periods)
		put_format(sheet->out, "%*" PRIu64 "  ", SHARE_WIDTH,
			   options->shows_periods ? cost.period : cost.samples);
	else
		put_format(sheet->out, "%*.2f%%  ", SHARE_WIDTH - 1, percent);
	end_color(sheet->out, sheet->view->style, heat_of(percent));
}

/* Returns the colour for the rest of the row. */
static enum color put_tally(const struct sheet *sheet, const struct tally *tally)
{
	put_cost(sheet, tally->self.samples, tally->self);
	put_cost(sheet, tally->total.samples > tally->self.samples, tally->total);
	return tally->total.samples ? heat_of(shown_share(sheet, tally->self)) : COLOR_DIM;
}

static void put_colored(const struct sheet *sheet, enum color color, const char *text)
{
	if (!text)
		writer_fail(sheet->out);
	begin_color(sheet->out, sheet->view->style, color);
	put_safe(sheet->out, text ? text : "");
	end_color(sheet->out, sheet->view->style, color);
}

static void put_source(struct sheet *sheet, enum color color, const struct annotated_line *line)
{
	struct text *row = &sheet->scratch;

	text_clear(row);
	text_printf(row, "%*" PRIu32 "  ", NUMBER_WIDTH, line->line);
	for (const char *next = line->text; next && *next; next++) {
		do {
			text_putc(row, (char)(*next == '\t' ? ' ' : *next));
		} while (*next == '\t' && row->len % TAB_WIDTH && !row->failed);
	}
	while (!row->failed && row->data[row->len - 1] == ' ')
		row->len--;
	put_colored(sheet, color, text_string(row));
	put_char(sheet->out, '\n');
}

static void put_file(const struct sheet *sheet, const struct annotated_line *line)
{
	put_repeated(sheet->out, ' ', MARGIN);
	put_colored(sheet, COLOR_KERNEL, line->file);
	put_colored(sheet, COLOR_DIM, line->text ? "" : "  (not found; see --source-dir)");
	put_char(sheet->out, '\n');
}

/* The tallies are `size` bytes apart. */
static bool is_near_cost(const struct sheet *sheet, const struct tally *first, size_t size,
			 size_t count, size_t index)
{
	for (size_t i = index - min_u64(index, CONTEXT); i < min_u64(index + CONTEXT + 1, count);
	     i++) {
		const struct tally *tally = (const struct tally *)((uintptr_t)first + i * size);

		if (share_of(sheet, tally->self, sheet->annotation->tally.self) >= COLD_PERCENT ||
		    share_of(sheet, tally->total, sheet->annotation->tally.total) >= COLD_PERCENT)
			return true;
	}
	return sheet->view->options->folds_nothing || !sheet->annotation->tally.total.samples;
}

/* A fold of a single row would save nothing. */
static bool is_unfolded(const struct sheet *sheet, const struct tally *first, size_t size,
			size_t count, size_t index)
{
	return is_near_cost(sheet, first, size, count, index) ||
	       ((index == 0 || is_near_cost(sheet, first, size, count, index - 1)) &&
		(index + 1 == count || is_near_cost(sheet, first, size, count, index + 1)));
}

#define is_shown(sheet, vec, index)                                                                \
	is_unfolded(sheet, &(vec)->data->tally, sizeof(*(vec)->data), (vec)->len, index)

/* Ends a fold, if there is one. */
static void put_fold(const struct sheet *sheet, size_t *count, const char *what)
{
	if (!*count)
		return;
	begin_color(sheet->out, sheet->view->style, COLOR_DIM);
	put_format(sheet->out, "%*s  %zu cold %ss", MARGIN + NUMBER_WIDTH, "...", *count, what);
	end_color(sheet->out, sheet->view->style, COLOR_DIM);
	put_char(sheet->out, '\n');
	*count = 0;
}

static void put_lines(struct sheet *sheet)
{
	const struct annotation *annotation = sheet->annotation;
	const char *file = NULL;
	size_t folded = 0;

	for (size_t i = 0; i < annotation->lines.len; i++) {
		const struct annotated_line *line = &annotation->lines.data[i];

		if (line->file != file) {
			put_fold(sheet, &folded, "line");
			put_file(sheet, line);
			file = line->file;
		}
		if (!is_shown(sheet, &annotation->lines, i)) {
			folded++;
			continue;
		}
		put_fold(sheet, &folded, "line");
		put_source(sheet, put_tally(sheet, &line->tally), line);
	}
	put_fold(sheet, &folded, "line");
	if (annotation->without_line.total.samples) {
		put_colored(sheet, put_tally(sheet, &annotation->without_line), NO_LINE);
		put_char(sheet->out, '\n');
	}
}

static bool has_same_chain(const struct description *a, const struct description *b)
{
	bool is_same = a->count == b->count;

	for (uint32_t i = 0; is_same && i < a->count; i++)
		is_same = a->frames[i].function == b->frames[i].function &&
			  a->frames[i].line == b->frames[i].line;
	return is_same;
}

/* From the symbol inwards, without the annotated function if that is the symbol. */
static void put_chain(struct sheet *sheet, const struct annotated_instruction *instruction)
{
	const struct description *description = instruction->description;
	const struct source_frame *innermost = description->frames;
	struct text *row = &sheet->scratch;

	if (description->count == 1)
		return;
	text_clear(row);
	for (uint32_t i = description->count - !instruction->frame->inlined; i--;) {
		const char *name = description->frames[i].function;

		text_printf(row, "%s%s", row->len ? " > " : "in ",
			    name ? shorten(name, 40, &sheet->shortened) : "[unknown]");
	}
	if (innermost->file)
		text_printf(row, " at %s:%" PRIu32, source_base_name(innermost->file),
			    innermost->line);
	put_repeated(sheet->out, ' ', MARGIN + NUMBER_WIDTH + 4);
	put_colored(sheet, COLOR_KERNEL, text_string(row));
	put_char(sheet->out, '\n');
}

static const char *lack_of_code(const struct sheet *sheet)
{
	return sheet->annotation->function.module->lookup->is_kernel ? "(no code; see --vmlinux)"
								     : "(no code)";
}

static void put_instruction(struct sheet *sheet, const struct annotated_instruction *instruction)
{
	static const char *const arrows[][2] = { { "v", "^" }, { "↓", "↑" } };
	enum color color = put_tally(sheet, &instruction->tally);
	struct text *row = &sheet->scratch;

	text_clear(row);
	text_printf(row, "%*s%c %" PRIx64 ": %s %s", NUMBER_WIDTH + 2, "",
		    instruction->is_target ? '>' : ' ', instruction->address,
		    instruction->target ? arrows[sheet->view->style->has_unicode]
						[instruction->target <= instruction->address]
					: " ",
		    instruction->text ? instruction->text : lack_of_code(sheet));
	put_colored(sheet, color, text_string(row));
	put_char(sheet->out, '\n');
}

static void put_instructions(struct sheet *sheet)
{
	const struct annotation *annotation = sheet->annotation;
	const struct annotated_instruction *last = NULL;
	const char *file = NULL;
	size_t folded = 0;

	for (size_t i = 0; i < annotation->instructions.len; i++) {
		const struct annotated_instruction *instruction = &annotation->instructions.data[i];
		const struct annotated_line *line =
			sheet->view->options->hides_source ? NULL : instruction->line;

		if (!is_shown(sheet, &annotation->instructions, i)) {
			folded++;
			last = NULL;
			continue;
		}
		put_fold(sheet, &folded, "instruction");
		if (line && line->file != file) {
			put_file(sheet, line);
			file = line->file;
		}
		if (line && (!last || last->line != line)) {
			put_repeated(sheet->out, ' ', MARGIN);
			put_source(sheet, COLOR_BOLD, line);
		} else if (!instruction->line && last && last->line &&
			   !sheet->view->options->hides_source) {
			put_repeated(sheet->out, ' ', MARGIN);
			put_colored(sheet, COLOR_BOLD, NO_LINE);
			put_char(sheet->out, '\n');
		}
		if (!last || !has_same_chain(last->description, instruction->description))
			put_chain(sheet, instruction);
		put_instruction(sheet, instruction);
		last = instruction;
	}
	put_fold(sheet, &folded, "instruction");
}

static void put_heading(const struct sheet *sheet)
{
	const struct annotation *annotation = sheet->annotation;
	const struct annotate_view *view = sheet->view;
	char cost[QUANTITY_SIZE];

	put_colored(sheet, COLOR_BOLD, annotation->function.function->label);
	put(sheet->out, annotation->is_inlined ? " (inlined) in " : " in ");
	put_safe(sheet->out, annotation->function.module->identity.path);
	put_char(sheet->out, '\n');
	put_safe(sheet->out, view->counter->name);
	put_format(sheet->out, ": %s; %.2f%% of all",
		   format_cost(view->counter, annotation->tally.self, cost),
		   share_of(sheet, annotation->tally.self, view->total));
	if (annotation->tally.total.samples > annotation->tally.self.samples)
		put_format(sheet->out, ", and %.2f%% with what it calls",
			   share_of(sheet, annotation->tally.total, view->total));
	put(sheet->out, annotation->tally.total.samples > annotation->tally.self.samples &&
					!view->options->is_global && !view->options->shows_counts &&
					!view->options->shows_periods
				? "\nBoth columns are shares of this function's total.\n\n"
				: "\n\n");
	put_title(sheet->out, view->style, "   Self    Total");
}

static int by_self_cost(const void *left, const void *right, void *context)
{
	const struct annotated_line *a = *(const struct annotated_line *const *)left,
				    *b = *(const struct annotated_line *const *)right;
	enum weight weight = ((const struct sheet *)context)->view->weight;
	int order =
		compare_u64(cost_weight(b->tally.self, weight), cost_weight(a->tally.self, weight));

	return order ? order : compare_u64((uintptr_t)a, (uintptr_t)b);
}

static void put_hottest_lines(struct sheet *sheet)
{
	VEC(const struct annotated_line *) lines = { 0 };

	vec_for_each(line, &sheet->annotation->lines) {
		if (share_of(sheet, line->tally.self, sheet->annotation->tally.self) >=
			    TERMINAL_PERCENT_LIMIT &&
		    !vec_push(&lines, line))
			writer_fail(sheet->out);
	}
	vec_sort_with(&lines, by_self_cost, sheet);
	vec_for_each(line, &lines) {
		put_tally(sheet, &(*line)->tally);
		put_safe(sheet->out, (*line)->file);
		put_format(sheet->out, ":%" PRIu32 "\n", (*line)->line);
	}
	put(sheet->out, lines.len ? "\n" : "");
	vec_free(&lines);
}

void write_annotation_text(const struct annotate_view *view, const struct annotation *annotation)
{
	struct sheet sheet = { .view = view, .annotation = annotation, .out = view->out };

	put_heading(&sheet);
	if (view->options->ranks_lines)
		put_hottest_lines(&sheet);
	if (view->options->shows_assembly || view->options->hides_source || !annotation->lines.len)
		put_instructions(&sheet);
	else
		put_lines(&sheet);
	text_deinit(&sheet.scratch);
	text_deinit(&sheet.shortened);
}
