/* From the captures that the user named to one profile. */
#pragma once

#include "cmd/job.h"
#include "profile/profile.h"

/* All that a command needs of a profile. */
struct profile_request {
	uint32_t kept;		   /* enum kept */
	enum unnamed_code unnamed; /* unless the user chooses */
	bool takes_pprof;
	bool adds_waits; /* as one more event, if the capture has any */
};

/* Of all the operands, filtered. The caller destroys it before the job ends. */
struct error *job_load_profile(struct job *job, struct profile_request request,
			       struct profile **ret);

/*
 * For a command with several profiles: the same of one
 * capture, without the review of the filters.
 */
struct error *job_load_capture(struct job *job, const char *path, struct profile_request request,
			       struct profile **ret);

/* The check of --event against the counters of any capture. */
struct error *job_check_events(const struct job *job, const struct profile *profile);
