#include "browse/browse.h"

#include "browse/screen.h"
#include "cmd/profiles.h"

struct error *run_browse(struct job *job)
{
	const struct options *options = &job->options;
	CLEANUP(profile_destroy_at_exit) struct profile *profile = NULL;
	struct error *err = screen_check();

	if (!err)
		err = job_load_profile(job,
				       (struct profile_request){ BROWSER_NEEDS, UNNAMED_BY_FUNCTION,
								 .takes_pprof = true,
								 .adds_waits = true },
				       &profile);
	if (err)
		return err;
	if (!profile->stacks.len)
		return error_new(ERROR_FORMAT, "there are no samples to browse");
	progress_stop(&job->progress);
	return browse(&(struct browse_request){
		profile, &options->given, &options->operands, &job->warnings, options->weight,
		options->is_absolute, options->report.children == CHILDREN_FIRST,
		options->annotate.is_intel, options->pipeline.stitches, options->pipeline.scans });
}
