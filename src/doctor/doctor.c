#include "doctor/doctor.h"

struct error *doctor_examine(struct doctor *doctor, const struct pipeline *pipeline,
			     const struct counts *counts)
{
	doctor->info = pipeline_info(pipeline);
	doctor->arch = pipeline_machine(pipeline)->arch;

	struct error *err = diagnose(&doctor->diagnosis, counts, pipeline_machine(pipeline));
	return err ? err : list_missing_files(pipeline, &doctor->missing);
}

void doctor_deinit(struct doctor *doctor)
{
	diagnosis_deinit(&doctor->diagnosis);
	vec_free(&doctor->missing);
}
