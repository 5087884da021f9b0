/* What `perfsym doctor` shows. */
#pragma once

#include "doctor/fetch.h"
#include "doctor/package.h"
#include "query/diagnosis.h"
#include "render/warnings.h"

struct doctor {
	const struct profile *profile; /* which keeps functions and missing files */
	const struct warnings *warnings;
	struct package_index *packages; /* may be NULL */
	bool is_verbose, stitches, scans;
	struct diagnosis diagnosis; /* of that profile */
};

/* A zeroed one is empty. Both texts stay so if there is nothing to say. */
struct advice {
	struct text problem, cure;
	struct package_index *shared_packages,
		packages; /* the second serves if the first is NULL */
};

/* Each replaces what `advice` held. False if memory ran out. */
MUST_CHECK bool advise_on_image(struct advice *advice, const struct module_cost *cost,
				const struct doctor *doctor);
MUST_CHECK bool advise_on_stop(struct advice *advice, const struct stop_cost *cost,
			       const struct doctor *doctor);
MUST_CHECK bool advise_on_registers(struct advice *advice, const struct doctor *doctor);
MUST_CHECK bool advise_on_waits(struct advice *advice, const struct doctor *doctor);
void advice_deinit(struct advice *advice);

/* For the files that give advice. */

#define GUEST_CURE "Record inside the guest."
#define NO_TABLE_CURE                                                                              \
	"Build it with -fasynchronous-unwind-tables, and give its assembly .cfi directives."

static inline void advice_set(struct advice *advice, const char *problem, const char *cure)
{
	text_puts(&advice->problem, problem);
	text_puts(&advice->cure, cure);
}

void advice_clear(struct advice *advice);

/* False if memory has run out. */
bool advice_is_whole(struct advice *advice);

/* Its name in JSON, and the end of a sentence that starts "In these…". */
const char *repair_name(enum repair repair);
const char *repair_text(enum repair repair);

struct error *write_doctor_text(struct writer *out, const struct style *style,
				const struct doctor *doctor);
struct error *json_doctor(struct json *json, const char *key, const struct doctor *doctor);

/* The largest that any counter has; 0 if none has dumps. */
uint64_t dump_size_of(const struct profile *profile);

/* For unwinding that leads to an address outside all mappings. */
const char *cure_for_unmapped(const struct profile *profile);
