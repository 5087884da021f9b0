/*
 * What the user should know before trusting a result. The
 * command words it, and chooses the cure.
 */
#pragma once

#include "locate/locate.h"

/* The comments say what the members of a finding hold. By default its subject is the capture. */
enum finding_kind {
	FINDING_DAMAGE, /* evidence: a sentence */
	FINDING_LIMIT,	/* likewise */
	FINDING_CUT_RECORD,
	FINDING_LOST_SAMPLES, /* count */
	FINDING_LOST_THREAD,  /* count: how many exits are remembered */
	FINDING_NOT_UNWOUND,  /* evidence: the architecture, if it is known */

	FINDING_DAMAGED_FILE,	/* subject: the file; evidence: the cause */
	FINDING_REFUSED_FILE,	/* likewise */
	FINDING_LACKING_FILE,	/* likewise; other: the file that needs it */
	FINDING_REUSED_ADDRESS, /* subject: the perf map */
	FINDING_UNTIMED_JIT,	/* subject: the jitdump */
	FINDING_UNUSED_MAP,	/* subject: the perf map; count: the pid that it was given for */
	FINDING_SERVER,	 /* subject: it, if it is at fault; evidence: how; other: its protocol */
	FINDING_TARBALL, /* evidence: a sentence */
	FINDING_DOUBTED_SOURCE, /* subject: its path; count: an enum source_doubt */
	FINDING_NEWER_SOURCE,	/* subject: its path; other: the binary */

	FINDING_WAITS_WITHOUT_STACK, /* count, of a total */
	/* Count: of threads; total: for how long, or 0; evidence: NULL if a clock rules out that
	 * they ran. */
	FINDING_SILENT_THREADS,
	FINDING_NO_TRACE,
	FINDING_FOREIGN_TRACE, /* evidence: its kind */
	FINDING_UNDECODED_TRACE,
	/* Evidence: their cause; count; other: the first missing file, if any. */
	FINDING_TRACE_GAPS,
	FINDING_UNTIMED_PERIOD,
	FINDING_UNTIMED_THREADS,
};

enum severity {
	SEVERITY_WARNING,
	SEVERITY_DAMAGE, /* part of the input could not be read */
};

struct finding {
	enum finding_kind kind;
	enum severity severity;
	const char *subject, *evidence, *other;
	uint64_t count, total;
};

/* A zeroed one is empty. */
struct findings {
	VEC(struct finding) list;
	struct arena arena;
};

void findings_deinit(struct findings *findings);

/* Its strings are copied. */
struct error *findings_add(struct findings *findings, struct finding finding);

/* A file that is there but was refused or is damaged. It also completes the log. */
struct error *review_lookup(struct lookup *lookup, struct findings *findings);

struct error *review_locator(const struct locator *locator, struct findings *findings);

struct error *review_source(const struct lookup *lookup, const char *path,
			    const struct source_text *source, struct findings *findings);
