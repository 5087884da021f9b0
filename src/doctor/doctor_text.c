#include "doctor/doctor.h"
#include "doctor/interpreters.h"
#include "doctor/wording.h"
#include "render/quantity.h"
#include "render/stop_text.h"

#define SHARE_WIDTH 7
#define INDENT (SHARE_WIDTH + 2)

/* Without -v. */
#define MOST_IMAGES_IN_FULL 10
#define MOST_COMPANIONS 6

struct sheet {
	struct writer *out;
	const struct style *style;
	const struct doctor *doctor;
	struct advice advice;
	struct text line;
};

static const char *share_of(const struct sheet *sheet, uint64_t samples,
			    char buffer[static QUANTITY_SIZE])
{
	return format_share(samples, sheet->doctor->diagnosis.quality.samples, buffer);
}

/* Writes and empties `line`. A command at its end stays in one piece, to be copied. */
static void put_indented(struct sheet *sheet, const char *label, struct text *line)
{
	char *command = text_string(line) ? strstr(line->data, "\nperf record ") : NULL;

	if (command)
		*command++ = '\0';
	if (line->failed) {
		writer_fail(sheet->out);
	} else if (line->len) {
		put_repeated(sheet->out, ' ', INDENT);
		put(sheet->out, label);
		put_paragraph(sheet->out, sheet->style, INDENT + strlen(label), line->data);
	}
	if (command) {
		put_repeated(sheet->out, ' ', INDENT + strlen(label));
		put_safe(sheet->out, command);
		put_char(sheet->out, '\n');
	}
	text_clear(line);
}

static void put_headline(struct sheet *sheet, uint64_t samples, const char *subject)
{
	char share[QUANTITY_SIZE];

	put_format(sheet->out, "%*s  ", SHARE_WIDTH, share_of(sheet, samples, share));
	begin_color(sheet->out, sheet->style, COLOR_BOLD);
	put_safe(sheet->out, subject);
	end_color(sheet->out, sheet->style, COLOR_BOLD);
}

/* Paths stay in one piece, to be copied. */
static void put_attempt(struct sheet *sheet, const struct attempt *attempt)
{
	enum color color = attempt->verdict == VERDICT_ABSENT ? COLOR_DIM : COLOR_WARM;

	put_repeated(sheet->out, ' ', INDENT + 2);
	begin_color(sheet->out, sheet->style,
		    attempt->verdict == VERDICT_USED ? COLOR_NONE : color);
	put_safe(sheet->out, attempt->path);
	put(sheet->out, ": ");
	put_safe(sheet->out, attempt_outcome(attempt));
	put(sheet->out, cure_for_refusal(attempt->reason));
	end_color(sheet->out, sheet->style, color);
	put_char(sheet->out, '\n');
}

static void put_attempts(struct sheet *sheet, const struct lookup *lookup, bool only_used)
{
	size_t companions = 0;

	vec_for_each(attempt, &lookup->log.list) {
		if (!sheet->doctor->is_verbose && only_used &&
		    (attempt->verdict == VERDICT_ABSENT || attempt->role == ROLE_COMPANION))
			continue;
		if (attempt->role != ROLE_COMPANION || sheet->doctor->is_verbose ||
		    companions++ < MOST_COMPANIONS)
			put_attempt(sheet, attempt);
	}
	if (companions > MOST_COMPANIONS)
		put_format(sheet->out, "%*sand %zu more; -v lists them\n", INDENT + 2, "",
			   companions - MOST_COMPANIONS);
}

static void describe_damage(struct sheet *sheet, const struct module_cost *cost)
{
	char share[QUANTITY_SIZE], hex[BUILD_ID_HEX_SIZE];
	struct text *line = &sheet->line;

	text_puts(line, sheet->advice.problem.data);
	if (cost->unnamed)
		text_printf(line, " %s of the samples have no name here.",
			    share_of(sheet, cost->unnamed, share));
	if (cost->unnamed_stacks > cost->unnamed)
		text_printf(line, " %s of the stacks have an unnamed frame here.",
			    share_of(sheet, cost->unnamed_stacks, share));
	if (cost->cut)
		text_printf(line, " %s of the stacks end here.", share_of(sheet, cost->cut, share));
	if (cost->module->build_id.size)
		text_printf(line, " Its build id is %s.",
			    build_id_hex(&cost->module->build_id, hex));
}

static void put_problem(struct sheet *sheet, const struct module_cost *cost, bool in_full)
{
	put_headline(sheet, cost->cost, cost->module->identity.path);
	put_char(sheet->out, '\n');
	if (!in_full) {
		put_indented(sheet, "", &sheet->advice.problem);
		return;
	}
	describe_damage(sheet, cost);
	put_indented(sheet, "", &sheet->line);
	put_attempts(sheet, cost->module->lookup, false);
	put_indented(sheet, "Cure: ", &sheet->advice.cure);
	put_char(sheet->out, '\n');
}

/* Writes the images with a problem. Sets `is_sound` for the others. */
static bool put_problems(struct sheet *sheet, bool *is_sound)
{
	const struct diagnosis *diagnosis = &sheet->doctor->diagnosis;
	size_t problems = 0;

	for (size_t i = 0; i < diagnosis->images.len; i++) {
		if (!advise_on_image(&sheet->advice, &diagnosis->images.data[i], sheet->doctor))
			return false;
		is_sound[i] = !sheet->advice.problem.len;
		if (is_sound[i])
			continue;
		if (!problems++)
			put_title(sheet->out, sheet->style,
				  "Images, by the samples that they leave unnamed or cut");
		put_problem(sheet, &diagnosis->images.data[i],
			    sheet->doctor->is_verbose || problems <= MOST_IMAGES_IN_FULL);
	}
	if (!sheet->doctor->is_verbose && problems > MOST_IMAGES_IN_FULL)
		put_format(sheet->out, "%*s-v shows all of these in full.\n\n", INDENT, "");
	return true;
}

static void put_sound_images(struct sheet *sheet, const bool *is_sound)
{
	const struct diagnosis *diagnosis = &sheet->doctor->diagnosis;
	size_t count = 0;

	for (size_t i = 0; i < diagnosis->images.len; i++) {
		const struct module_cost *cost = &diagnosis->images.data[i];

		if (!is_sound[i])
			continue;
		if (!count++)
			put_title(sheet->out, sheet->style,
				  "Images that are in order, by their samples");
		put_headline(sheet, cost->samples, cost->module->identity.path);
		put_char(sheet->out, '\n');
		put_attempts(sheet, cost->module->lookup, true);
	}
	if (count)
		put_char(sheet->out, '\n');
}

static bool put_stops(struct sheet *sheet)
{
	const struct diagnosis *diagnosis = &sheet->doctor->diagnosis;

	put_title(sheet->out, sheet->style, "Stacks, by why they end");
	for (const struct stop_cost *stop = diagnosis->stops;
	     stop < diagnosis->stops + diagnosis->stop_count; stop++) {
		if (!advise_on_stop(&sheet->advice, stop, sheet->doctor))
			return false;
		put_headline(sheet, stop->samples, stop_reason_name(stop->reason));
		put_char(sheet->out, '\n');
		if (stop->reason == STOP_COMPLETE)
			continue;
		text_printf(&sheet->line, "These %s", stop_reason_text(stop->reason));
		if (stop->reason != STOP_NOT_RECORDED && stop->reason != STOP_GUEST)
			text_printf(&sheet->line,
				    stop->reason == STOP_FRAMES_SKIPPED
					    ? "; most pass through %s"
					    : "; the last frame is most often in %s",
				    stop->commonest->module->name);
		text_putc(&sheet->line, '.');
		put_indented(sheet, "", &sheet->line);
		put_indented(sheet, "Cure: ", &sheet->advice.cure);
	}
	return true;
}

static void put_repairs(struct sheet *sheet)
{
	const uint64_t *samples = sheet->doctor->diagnosis.quality.repairs;
	size_t count = 0;

	for (enum repair repair = 0; repair < REPAIR_COUNT; repair++) {
		if (!samples[repair])
			continue;
		if (!count++)
			put_title(sheet->out, sheet->style, "\nStacks, by how they were repaired");
		put_headline(sheet, samples[repair], repair_name(repair));
		put_char(sheet->out, '\n');
		text_printf(&sheet->line, "In these %s.", repair_text(repair));
		put_indented(sheet, "", &sheet->line);
	}
}

/* Puts the sheet's advice, if it has any. */
static void put_topic(struct sheet *sheet, const char *title)
{
	if (sheet->advice.problem.len)
		put_title(sheet->out, sheet->style, title);
	put_indented(sheet, "", &sheet->advice.problem);
	put_indented(sheet, "Cure: ", &sheet->advice.cure);
}

static bool put_recording(struct sheet *sheet)
{
	if (!advise_on_registers(&sheet->advice, sheet->doctor))
		return false;
	put_topic(sheet, "\nRegisters");
	if (!advise_on_waits(&sheet->advice, sheet->doctor))
		return false;
	put_topic(sheet, "\nWaits");
	return true;
}

static bool put_interpreters(struct sheet *sheet)
{
	hidden_programs programs = { 0 };
	bool allocated = find_hidden_programs(sheet->doctor->profile, &programs);

	if (programs.len)
		put_title(sheet->out, sheet->style, "\nInterpreters");
	vec_for_each(program, &programs) {
		put_headline(sheet, program->samples, program->interpreter->language);
		put_char(sheet->out, '\n');
		text_printf(
			&sheet->line,
			"These stacks show the interpreter, and not the %s functions that it runs.",
			program->interpreter->language);
		put_indented(sheet, "", &sheet->line);
		text_puts(&sheet->line, program->interpreter->cure);
		put_indented(sheet, "Cure: ", &sheet->line);
	}
	vec_free(&programs);
	return allocated;
}

static void put_summary(struct sheet *sheet)
{
	const struct quality *quality = &sheet->doctor->diagnosis.quality;
	char count[QUANTITY_SIZE], named[QUANTITY_SIZE], complete[QUANTITY_SIZE];

	put_format(sheet->out, "Samples: %s. With a name: %s. With a complete stack: %s.\n\n",
		   format_count(quality->samples, count), share_of(sheet, quality->named, named),
		   share_of(sheet, quality->stops[STOP_COMPLETE], complete));
}

struct error *write_doctor_text(struct writer *out, const struct style *style,
				const struct doctor *doctor)
{
	struct sheet sheet = { .out = out,
			       .style = style,
			       .doctor = doctor,
			       .advice.shared_packages = doctor->packages };

	if (!doctor->diagnosis.quality.samples) {
		put(out, "There are no samples.\n");
		return NULL;
	}
	put_summary(&sheet);

	bool *is_sound = calloc(doctor->diagnosis.images.len, sizeof(*is_sound));
	bool allocated = is_sound && put_problems(&sheet, is_sound);
	if (allocated)
		put_sound_images(&sheet, is_sound);
	allocated =
		allocated && put_stops(&sheet) && put_recording(&sheet) && put_interpreters(&sheet);
	put_repairs(&sheet);
	put_missing_files(out, style, &doctor->profile->missing);
	free(is_sound);
	advice_deinit(&sheet.advice);
	text_deinit(&sheet.line);
	return error_unless_allocated(allocated);
}
