#include "profile/survey.h"

#define EVENTS_PER_PROGRESS 4096

static struct error *count_sample(struct survey *survey, const struct event *event,
				  const struct filter *filter)
{
	struct id_range duration = { survey->info->first_sample_time,
				     survey->info->last_sample_time };
	uint32_t index = event->sample.counter->index;
	struct sample_setting setting;
	struct error *err = machine_place_sample(&survey->machine, event, &setting);

	if (err || !filter_accepts_event(filter, event, setting.comm, duration))
		return err;
	if (!vec_extend_zeroed(&survey->totals, (size_t)index + 1))
		return error_no_memory();
	cost_add(&survey->totals.data[index], (struct cost){ 1, event->sample.period });
	if (!survey->first_time || (event->time && event->time < survey->first_time))
		survey->first_time = event->time;
	survey->last_time = max_u64(survey->last_time, event->time);
	return NULL;
}

static struct error *read_events(struct survey *survey, const struct pipeline_options *options)
{
	struct event event;

	for (uint64_t count = 0;; count++) {
		struct error *err = capture_next(survey->capture, &event);

		if (err || event.kind == EVENT_END)
			return err;
		err = event.kind == EVENT_SAMPLE ? count_sample(survey, &event, &options->filter)
						 : machine_apply(&survey->machine, &event);
		if (err)
			return err;
		if (options->progress && count % EVENTS_PER_PROGRESS == 0)
			options->progress(options->progress_context,
					  capture_position(survey->capture), survey->info->size);
	}
}

static bool gather_build_ids(struct survey *survey)
{
	const struct registry *registry = &survey->machine.registry;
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
		const struct wanted *code = &(*dso)->wanted;

		if ((*dso)->wanted.id_is_certain &&
		    !vec_push(&survey->build_ids,
			      (struct recorded_build_id){ code->path, code->build_id,
							  code->kind == CODE_MODULE }))
			return false;
	}
	return true;
}

struct error *survey_take(struct survey *survey, const char *path,
			  const struct pipeline_options *options)
{
	*survey = (struct survey){ 0 };
	string_pool_init(&survey->strings);

	struct error *err = capture_open(path, &survey->capture);
	if (err)
		return err;
	survey->info = capture_info(survey->capture);
	err = locator_create(&options->locate, &survey->locator);
	if (!err)
		err = machine_init(&survey->machine, survey->info, survey->locator,
				   (struct naming){ .strings = &survey->strings });
	if (!err)
		err = read_events(survey, options);
	if (err)
		return err;
	survey->arch_name = survey->info->arch_name;
	if (!survey->arch_name && survey->machine.arch)
		survey->arch_name = survey->machine.arch->name;
	return error_unless_allocated(
		vec_extend_zeroed(&survey->totals, survey->info->counters.len) &&
		gather_build_ids(survey));
}

void survey_deinit(struct survey *survey)
{
	vec_free(&survey->totals);
	vec_free(&survey->build_ids);
	machine_deinit(&survey->machine);
	locator_destroy(survey->locator);
	capture_close(survey->capture);
	string_pool_deinit(&survey->strings);
}
