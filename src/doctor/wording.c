#include "doctor/wording.h"

#include <inttypes.h>

#include "render/quantity.h"

#include "locate/evidence.h"

#define MOST_FILE_WARNINGS 8

const char *cure_for_refusal(const char *reason)
{
	return reason && starts_with(reason, objection_text(OBJECTION_UNTIED))
		       ? "; --archive vouches for it"
		       : "";
}

static const char *doubt_text(enum source_doubt doubt)
{
	if (doubt == SOURCE_OTHER_CHECKSUM)
		return "it is not the text that was compiled: its checksum differs";
	return doubt == SOURCE_NEWER
		       ? "it is newer than the binary; --source-dir DIR vouches for it"
		       : "nothing shows that the file here is the one that was compiled; --source-dir DIR vouches for it";
}

/* What follows the subject, for the findings that need no more than that. */
static const char *plain_text(enum finding_kind kind)
{
	static const char *const texts[] = {
		[FINDING_REUSED_ADDRESS] =
			"addresses that it lists for several functions are unnamed; a jitdump tells them apart, with perf record -k mono",
		[FINDING_UNTIMED_JIT] =
			"addresses that held several functions are unnamed, as its times do not fit the capture's (perf record -k mono)",
		[FINDING_CUT_RECORD] =
			"its last record is missing: perf has ended the compressed data inside it",
		[FINDING_NO_TRACE] = "it holds no trace for --itrace",
		[FINDING_UNDECODED_TRACE] =
			"its Intel PT trace was not decoded; --itrace does that",
		[FINDING_UNTIMED_PERIOD] =
			"its trace has no times, so the period is one of instructions",
		[FINDING_UNTIMED_THREADS] =
			"without times, the traces of its CPUs cannot be told apart by thread",
	};

	return (size_t)kind < ARRAY_SIZE(texts) ? texts[kind] : NULL;
}

static void word_silence(struct text *out, const struct finding *finding)
{
	char time[QUANTITY_SIZE];

	text_printf(out,
		    "%" PRIu64
		    " thread%s blocked for the whole recording, which %s%s; gdb -p shows where",
		    finding->count, finding->count == 1 ? " was" : "s were",
		    finding->total ? "took " : "does not say how long it took",
		    finding->total ? format_duration(finding->total, time) : "");
	if (finding->evidence)
		text_printf(out, " (without %s, a thread that never left its CPU looks the same)",
			    finding->evidence);
}

/* For the findings whose sentence starts "SUBJECT: ". */
static void word_predicate(struct text *out, const struct finding *finding)
{
	switch (finding->kind) {
	case FINDING_LOST_SAMPLES:
		text_printf(out,
			    "samples lost while recording: %" PRIu64
			    " (a larger perf record -m, or a lower -F, loses fewer)",
			    finding->count);
		break;
	case FINDING_LOST_THREAD:
		text_printf(
			out,
			"some samples lack their thread's name and mappings: they came over %" PRIu64
			" exits after its own",
			finding->count);
		break;
	case FINDING_NOT_UNWOUND:
		text_printf(out, "stack dumps were not unwound: %s%s",
			    finding->evidence ? "perfsym cannot unwind "
					      : "its architecture is unknown",
			    finding->evidence ? finding->evidence : "");
		break;
	case FINDING_WAITS_WITHOUT_STACK:
		text_printf(
			out,
			"%" PRIu64 " of %" PRIu64
			" waits have no stack; -e context-switches/period=1/ records each, if the kernel may be sampled",
			finding->count, finding->total);
		break;
	case FINDING_SILENT_THREADS:
		word_silence(out, finding);
		break;
	case FINDING_UNUSED_MAP:
		text_printf(out,
			    "the capture has no generated code of pid %" PRIu64
			    "; --perf-map takes the pid outside the container",
			    finding->count);
		break;
	case FINDING_FOREIGN_TRACE:
		text_printf(out, "its %s data is not decoded", finding->evidence);
		break;
	case FINDING_TRACE_GAPS:
		text_printf(out, "gaps in the trace where %s: %" PRIu64, finding->evidence,
			    finding->count);
		if (finding->other)
			text_printf(out, ", the first in %s (--itrace=qi1i needs no code)",
				    finding->other);
		break;
	default:
		text_puts(out, plain_text(finding->kind) ? plain_text(finding->kind)
							 : finding->evidence);
	}
}

static void word_finding(struct text *out, const struct finding *finding)
{
	const char *subject = finding->subject, *evidence = finding->evidence;

	switch (finding->kind) {
	case FINDING_REFUSED_FILE:
		text_printf(out, "%s was not used: %s%s", subject, evidence,
			    cure_for_refusal(evidence));
		break;
	case FINDING_LACKING_FILE:
		text_printf(out, "%s needs %s: %s", finding->other, subject, evidence);
		break;
	case FINDING_SERVER:
		text_printf(out, "%s: %s%s%s", finding->other, subject ? subject : "",
			    subject ? ": " : "", evidence);
		break;
	case FINDING_TARBALL:
		text_puts(out, evidence);
		break;
	case FINDING_DOUBTED_SOURCE:
		text_printf(out, "%s is left out: %s", subject,
			    doubt_text((enum source_doubt)finding->count));
		break;
	case FINDING_NEWER_SOURCE:
		text_printf(out,
			    "%s is newer than %s, and is shown because --source-dir vouches for it",
			    subject, finding->other);
		break;
	default:
		text_printf(out, "%s: ", subject);
		word_predicate(out, finding);
	}
}

static bool is_about_binary(enum finding_kind kind)
{
	return kind == FINDING_DAMAGED_FILE || kind == FINDING_REFUSED_FILE ||
	       kind == FINDING_LACKING_FILE || kind == FINDING_REUSED_ADDRESS ||
	       kind == FINDING_UNTIMED_JIT;
}

static struct error *add_some(struct warnings *warnings, const struct warnings *about_files)
{
	size_t count = about_files->list.len,
	       shown = count > MOST_FILE_WARNINGS + 1 ? MOST_FILE_WARNINGS : count;
	struct error *err = NULL;

	for (size_t i = 0; !err && i < shown; i++)
		err = warnings_add_graded(warnings, SEVERITY_WARNING,
					  about_files->list.data[i].text);
	return err || shown == count
		       ? err
		       : warnings_add(warnings,
				      "%zu more files were not used; perfsym doctor lists them",
				      count - shown);
}

struct error *word_findings(struct findings *findings, struct warnings *warnings)
{
	CLEANUP(warnings_deinit) struct warnings about_files = { 0 };
	CLEANUP(text_deinit) struct text sentence = { 0 };
	struct error *err = NULL;

	for (size_t i = 0; !err && i < findings->list.len; i++) {
		const struct finding *finding = &findings->list.data[i];

		text_clear(&sentence);
		word_finding(&sentence, finding);
		err = text_string(&sentence)
			      ? warnings_add_graded(is_about_binary(finding->kind) ? &about_files
										   : warnings,
						    finding->severity, sentence.data)
			      : error_no_memory();
	}
	findings->list.len = 0;
	return err ? err : add_some(warnings, &about_files);
}
