#include "profile/survey.h"

static bool count_sample(struct survey *survey, const struct event *event)
{
	uint32_t index = event->sample.counter->index;

	if (!vec_extend_zeroed(&survey->totals, (size_t)index + 1))
		return false;
	cost_add(&survey->totals.data[index], (struct cost){ 1, event->sample.period });
	if (!survey->first_time || (event->time && event->time < survey->first_time))
		survey->first_time = event->time;
	survey->last_time = max_u64(survey->last_time, event->time);
	return true;
}

static struct error *read_samples(struct survey *survey, struct pipeline *pipeline)
{
	struct unwound_list samples;
	struct error *err;

	while (!(err = pipeline_next(pipeline, &samples)) && samples.len) {
		vec_for_each(sample, &samples) {
			if (!count_sample(survey, &sample->event))
				return error_no_memory();
		}
	}
	return err;
}

static bool gather_build_ids(struct survey *survey, const struct registry *registry)
{
	struct recorded_build_id kernel = { KERNEL_PATH, registry->recording.kernel_id, true };

	vec_for_each(recorded, &survey->info->build_ids) {
		if (build_id_matches(&recorded->id, &kernel.id))
			kernel.id.size = 0;
		if (!vec_push(&survey->build_ids, *recorded))
			return false;
	}
	if (kernel.id.size && !vec_push(&survey->build_ids, kernel))
		return false;
	vec_for_each(dso, &registry->dsos) {
		const struct code_identity *code = &(*dso)->identity;

		if ((*dso)->identity.id_is_certain &&
		    !vec_push(&survey->build_ids,
			      (struct recorded_build_id){ code->path, code->build_id,
							  code->kind == CODE_MODULE }))
			return false;
	}
	return true;
}

struct error *survey_take(struct survey *survey, struct pipeline *pipeline)
{
	const struct machine *machine = pipeline_machine(pipeline);

	*survey = (struct survey){ .info = pipeline_info(pipeline) };

	struct error *err = read_samples(survey, pipeline);
	if (!err)
		err = list_missing_files(pipeline, &survey->missing);
	if (err)
		return err;
	survey->arch_name = survey->info->arch_name;
	if (!survey->arch_name && machine->arch)
		survey->arch_name = machine->arch->name;
	return error_unless_allocated(
		vec_extend_zeroed(&survey->totals, survey->info->counters.len) &&
		gather_build_ids(survey, &machine->registry));
}

void survey_deinit(struct survey *survey)
{
	vec_free(&survey->totals);
	vec_free(&survey->build_ids);
	vec_free(&survey->missing);
}
