#include "doctor/doctor.h"
#include "doctor/interpreters.h"
#include "render/json.h"
#include "render/stop_text.h"

static void write_text(struct json *json, const char *key, const struct text *text)
{
	json_string(json, key, text->len ? text->data : NULL);
}

static void write_attempt(struct json *json, const struct attempt *attempt)
{
	static const char *const roles[] = {
		[ROLE_CODE] = "code", [ROLE_DEBUG] = "debug", [ROLE_COMPANION] = "companion"
	};
	static const char *const verdicts[] = {
		[VERDICT_USED] = "used",       [VERDICT_ABSENT] = "absent",
		[VERDICT_REFUSED] = "refused", [VERDICT_DAMAGED] = "damaged",
		[VERDICT_LACKING] = "lacking",
	};

	json_open(json, NULL, '{');
	json_string(json, "path", attempt->path);
	json_string(json, "role", roles[attempt->role]);
	json_string(json, "outcome", verdicts[attempt->verdict]);
	json_string(json, "reason", attempt->reason);
	json_close(json, '}');
}

static void write_image(struct json *json, const struct module_cost *cost,
			const struct advice *advice)
{
	const struct lookup *lookup = cost->module->lookup;
	const struct build_id *id = &cost->module->build_id;
	char hex[BUILD_ID_HEX_SIZE];

	json_break(json);
	json_open(json, NULL, '{');
	json_string(json, "dso", cost->module->identity.path);
	json_string(json, "build_id", id->size ? build_id_hex(id, hex) : NULL);
	json_string(json, "file", lookup->code.path);
	json_string(json, "debug_file", lookup->debug.path);
	json_number(json, "samples", cost->samples);
	json_number(json, "cost", cost->cost);
	json_number(json, "unnamed_samples", cost->unnamed);
	json_number(json, "unnamed_stacks", cost->unnamed_stacks);
	json_number(json, "cut_stacks", cost->cut);
	write_text(json, "problem", &advice->problem);
	write_text(json, "cure", &advice->cure);
	json_open(json, "attempts", '[');
	vec_for_each(attempt, &lookup->log.list)
		write_attempt(json, attempt);
	json_close(json, ']');
	json_close(json, '}');
}

static void write_stop(struct json *json, const struct stop_cost *stop, const struct advice *advice)
{
	json_break(json);
	json_open(json, NULL, '{');
	json_string(json, "stop", stop_reason_name(stop->reason));
	json_string(json, "meaning", stop_reason_text(stop->reason));
	json_number(json, "samples", stop->samples);
	json_string(json, "dso", stop->commonest->module->identity.path);
	write_text(json, "cure", &advice->cure);
	json_close(json, '}');
}

static void write_repairs(struct json *json, const struct diagnosis *diagnosis)
{
	json_break(json);
	json_open(json, "repairs", '{');
	for (enum repair repair = 0; repair < REPAIR_COUNT; repair++)
		json_number(json, repair_name(repair), diagnosis->quality.repairs[repair]);
	json_close(json, '}');
}

static void write_topic(struct json *json, const char *key, const struct advice *advice)
{
	json_open(json, key, '{');
	write_text(json, "problem", &advice->problem);
	write_text(json, "cure", &advice->cure);
	json_close(json, '}');
}

static bool write_recording(struct json *json, const struct doctor *doctor, struct advice *advice)
{
	if (!advise_on_registers(advice, doctor))
		return false;
	write_topic(json, "registers", advice);
	if (!advise_on_waits(advice, doctor))
		return false;
	write_topic(json, "waits", advice);
	return true;
}

static bool write_interpreters(struct json *json, const struct profile *profile)
{
	hidden_programs programs = { 0 };
	bool allocated = find_hidden_programs(profile, &programs);

	json_open(json, "interpreters", '[');
	vec_for_each(program, &programs) {
		json_open(json, NULL, '{');
		json_string(json, "language", program->interpreter->language);
		json_number(json, "samples", program->samples);
		json_string(json, "cure", program->interpreter->cure);
		json_close(json, '}');
	}
	json_close(json, ']');
	vec_free(&programs);
	return allocated;
}

struct error *json_doctor(struct json *json, const char *key, const struct doctor *doctor)
{
	const struct diagnosis *diagnosis = &doctor->diagnosis;
	struct advice advice = { 0 };
	bool allocated = true;
	bool has_evidence = !doctor->profile->has_imports; /* of the causes */

	json_open(json, key, '{');
	json_number(json, "schema", JSON_SCHEMA);
	json_number(json, "samples", diagnosis->quality.samples);
	json_number(json, "named_samples", diagnosis->quality.named);
	json_open(json, "images", '[');
	for (size_t i = 0; allocated && has_evidence && i < diagnosis->images.len; i++) {
		allocated = advise_on_image(&advice, &diagnosis->images.data[i], doctor);
		if (allocated)
			write_image(json, &diagnosis->images.data[i], &advice);
	}
	json_close(json, ']');
	json_open(json, "stops", '[');
	for (size_t i = 0; allocated && has_evidence && i < diagnosis->stop_count; i++) {
		allocated = advise_on_stop(&advice, &diagnosis->stops[i], doctor);
		if (allocated)
			write_stop(json, &diagnosis->stops[i], &advice);
	}
	json_close(json, ']');
	write_repairs(json, diagnosis);
	allocated = allocated && write_recording(json, doctor, &advice) &&
		    write_interpreters(json, doctor->profile);
	json_missing_files(json, &doctor->profile->missing);
	json_break(json);
	json_warnings(json, doctor->warnings);
	json_close(json, '}');
	advice_deinit(&advice);
	return error_unless_allocated(allocated);
}
