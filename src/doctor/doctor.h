/* What `perfsym doctor` shows. */
#pragma once

#include "doctor/fetch.h"
#include "query/diagnosis.h"
#include "replay/review.h"

struct doctor {
	struct diagnosis diagnosis;
	missing_files missing;
	const struct capture_info *info;
	const struct warnings *warnings;
	const struct arch *arch; /* may be NULL */
	bool is_verbose, stitches;
};

/* The pipeline is finished, and `notes_hidden_callers`. Call doctor_deinit() even after an error.
 */
struct error *doctor_examine(struct doctor *doctor, const struct pipeline *pipeline,
			     const struct counts *counts);
void doctor_deinit(struct doctor *doctor);

/* A zeroed one is empty. Both texts stay so if there is nothing to say. */
struct advice {
	struct text problem, cure;
};

/* Each replaces what `advice` held. False if memory ran out. */
MUST_CHECK bool advise_on_image(struct advice *advice, const struct image_finding *finding);
MUST_CHECK bool advise_on_stop(struct advice *advice, const struct stop_finding *finding,
			       const struct doctor *doctor);
MUST_CHECK bool advise_on_registers(struct advice *advice, const struct doctor *doctor);
void advice_deinit(struct advice *advice);

/* Its name in JSON, and the end of a sentence that starts "In these…". */
const char *repair_name(enum repair repair);
const char *repair_text(enum repair repair);

struct error *write_doctor_text(struct writer *out, const struct style *style,
				const struct doctor *doctor);
struct error *json_doctor(struct json *json, const char *key, const struct doctor *doctor);
