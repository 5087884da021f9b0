#include "profile/findings.h"

void findings_deinit(struct findings *findings)
{
	vec_free(&findings->list);
	arena_deinit(&findings->arena);
}

struct error *findings_add(struct findings *findings, struct finding finding)
{
	const char **strings[] = { &finding.subject, &finding.evidence, &finding.other };

	for (size_t i = 0; i < ARRAY_SIZE(strings); i++) {
		if (*strings[i] && !(*strings[i] = arena_strdup(&findings->arena, *strings[i])))
			return error_no_memory();
	}
	return error_unless_allocated(vec_push(&findings->list, finding));
}

static bool is_given_kernel(const struct lookup *lookup, const char *path)
{
	const struct locate_options *options = locator_options(lookup->locator);

	return !compare_strings(path, options->vmlinux) ||
	       (lookup->identity && lookup->identity->kind == CODE_KERNEL &&
		!compare_strings(path, options->kallsyms));
}

/* The one attempt to report, if any. A refusal matters only if no other file served. */
static const struct attempt *worst_attempt(const struct lookup *lookup)
{
	const struct attempt *lesser = NULL;

	vec_for_each(attempt, &lookup->log.list) {
		bool was_served = attempt->role == ROLE_CODE
					  ? lookup->code.image != NULL
					  : lookup->debug.image || attempt->role == ROLE_COMPANION;

		if (attempt->verdict == VERDICT_DAMAGED ||
		    (attempt->verdict == VERDICT_REFUSED && is_given_kernel(lookup, attempt->path)))
			return attempt;
		if (!lesser && (attempt->verdict == VERDICT_LACKING ||
				(attempt->verdict == VERDICT_REFUSED && !was_served)))
			lesser = attempt;
	}
	return lesser;
}

struct error *review_lookup(struct lookup *lookup, struct findings *findings)
{
	struct error *err = lookup_complete_log(lookup);
	const struct attempt *attempt = worst_attempt(lookup);

	if (err || !attempt)
		return err;

	struct finding finding = { attempt->verdict == VERDICT_DAMAGED ? FINDING_DAMAGED_FILE
								       : FINDING_REFUSED_FILE,
				   .subject = attempt->path, .evidence = attempt->reason };
	if (attempt->verdict == VERDICT_LACKING) {
		finding.kind = FINDING_LACKING_FILE;
		finding.other = lookup_referrer(lookup);
	}
	return findings_add(findings, finding);
}

struct error *review_locator(const struct locator *locator, struct findings *findings)
{
	struct server_trouble trouble;

	vec_for_each(sentence, locator_archive_troubles(locator)) {
		struct error *err = findings_add(
			findings, (struct finding){ FINDING_TARBALL, .evidence = *sentence });

		if (err)
			return err;
	}
	for (size_t i = 0; locator_server_trouble(locator, i, &trouble); i++) {
		struct error *err =
			trouble.what ? findings_add(findings,
						    (struct finding){ FINDING_SERVER,
								      .subject = trouble.server,
								      .evidence = trouble.what,
								      .other = trouble.protocol })
				     : NULL;

		if (err)
			return err;
	}
	return NULL;
}

struct error *review_source(const struct lookup *lookup, const char *path,
			    const struct source_text *source, struct findings *findings)
{
	if (!source->is_newer && !source->doubt)
		return NULL;
	return findings_add(
		findings,
		(struct finding){ source->is_newer ? FINDING_NEWER_SOURCE : FINDING_DOUBTED_SOURCE,
				  .subject = path, .other = dso_name_of(lookup->recorded_path),
				  .count = source->doubt });
}
