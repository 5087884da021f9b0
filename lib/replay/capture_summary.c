#include "replay/capture_summary.h"

static bool count_sample(struct capture_summary *summary, const struct event *event)
{
	uint32_t index = event->sample.counter->index;

	if (!vec_extend_zeroed(&summary->totals, (size_t)index + 1))
		return false;
	cost_add(&summary->totals.data[index], (struct cost){ 1, event->sample.period });
	if (!summary->first_time || (event->time && event->time < summary->first_time))
		summary->first_time = event->time;
	summary->last_time = max_u64(summary->last_time, event->time);
	return true;
}

static struct error *read_samples(struct capture_summary *summary, struct pipeline *pipeline)
{
	struct unwound_list samples;
	struct error *err;

	while (!(err = pipeline_next(pipeline, &samples)) && samples.len) {
		vec_for_each(sample, &samples) {
			if (!count_sample(summary, &sample->event))
				return error_no_memory();
		}
	}
	return err;
}

static bool gather_build_ids(struct capture_summary *summary, const struct registry *registry)
{
	struct recorded_build_id kernel = { KERNEL_PATH, registry->recording.kernel_id, true };

	vec_for_each(recorded, &summary->info->build_ids) {
		if (build_id_matches(&recorded->id, &kernel.id))
			kernel.id.size = 0;
		if (!vec_push(&summary->build_ids, *recorded))
			return false;
	}
	if (kernel.id.size && !vec_push(&summary->build_ids, kernel))
		return false;
	vec_for_each(dso, &registry->dsos) {
		const struct code_identity *code = &(*dso)->identity;

		if ((*dso)->identity.id_is_certain &&
		    !vec_push(&summary->build_ids,
			      (struct recorded_build_id){ code->path, code->build_id,
							  code->kind == CODE_MODULE }))
			return false;
	}
	return true;
}

struct error *capture_summary_collect(struct capture_summary *summary, struct pipeline *pipeline)
{
	const struct machine *machine = pipeline_machine(pipeline);

	*summary = (struct capture_summary){ .info = pipeline_info(pipeline) };

	struct error *err = read_samples(summary, pipeline);
	if (!err)
		err = list_missing_files(pipeline, &summary->missing);
	if (err)
		return err;
	summary->arch_name = summary->info->arch_name;
	if (!summary->arch_name && machine->arch)
		summary->arch_name = machine->arch->name;
	return error_unless_allocated(
		vec_extend_zeroed(&summary->totals, summary->info->counters.len) &&
		gather_build_ids(summary, &machine->registry));
}

void capture_summary_deinit(struct capture_summary *summary)
{
	vec_free(&summary->totals);
	vec_free(&summary->build_ids);
	vec_free(&summary->missing);
}
