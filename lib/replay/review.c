#include "replay/review.h"

struct error *review_capture(const struct capture_info *info, struct findings *findings)
{
	struct error *err = NULL;

	for (size_t i = 0; !err && i < info->damage.len; i++)
		err = findings_add(findings,
				   (struct finding){ FINDING_DAMAGE, SEVERITY_DAMAGE, info->path,
						     .evidence = info->damage.data[i] });
	for (enum capture_limit limit = 0; !err && limit < CAPTURE_LIMIT_COUNT; limit++) {
		if (info->passed_limits & BIT(limit))
			err = findings_add(
				findings,
				(struct finding){ FINDING_LIMIT, .subject = info->path,
						  .evidence = capture_limit_text(limit) });
	}
	if (!err && info->lacks_last_record)
		err = findings_add(findings,
				   (struct finding){ FINDING_CUT_RECORD, .subject = info->path });
	if (err || !capture_info_lost(info))
		return err;
	return findings_add(findings, (struct finding){ FINDING_LOST_SAMPLES, .subject = info->path,
							.count = capture_info_lost(info) });
}

static bool has_reused_address(const struct dso *dso)
{
	table_for_each(slot, &dso->sites) {
		const struct description *description = site_description(slot->item);

		if (description && description->frames[0].candidates)
			return true;
	}
	return false;
}

static struct error *review_dso(struct dso *dso, struct findings *findings)
{
	const char *path = dso->lookup->code.path;

	if (dso->identity.kind == CODE_ANONYMOUS && has_reused_address(dso))
		return findings_add(findings,
				    (struct finding){ FINDING_REUSED_ADDRESS, .subject = path });
	if (dso->lacks_times)
		return findings_add(findings,
				    (struct finding){ FINDING_UNTIMED_JIT, .subject = path });
	return dso->sites.count || dso->identity.kind == CODE_JITTED
		       ? review_lookup(dso->lookup, findings)
		       : NULL;
}

static struct error *review_arch(const struct machine *machine, struct findings *findings)
{
	const struct capture_info *info = machine->info;
	bool has_dumps = false;

	vec_for_each(counter, &info->counters)
		has_dumps |= (*counter)->dump_size != 0;
	if (!has_dumps || !machine->has_seen_sample || machine->arch)
		return NULL;
	return findings_add(findings, (struct finding){ FINDING_NOT_UNWOUND, .subject = info->path,
							.evidence = info->arch_name });
}

static struct error *review_given_map(const struct registry *registry,
				      const struct given_map *given, struct findings *findings)
{
	vec_for_each(dso, &registry->dsos) {
		if (is_anonymous_code((*dso)->identity.kind) &&
		    (*dso)->identity.lineage.pids[0] == given->pid)
			return NULL;
	}
	return findings_add(findings, (struct finding){ FINDING_UNUSED_MAP, .subject = given->path,
							.count = (uint64_t)given->pid });
}

struct error *review_machine(const struct machine *machine, struct findings *findings)
{
	const struct registry *registry = &machine->registry;
	const struct locate_options *options = locator_options(registry->context.locator);
	struct error *err = review_arch(machine, findings);

	for (size_t i = 0; !err && !options->has_several_captures && i < options->perf_maps.len;
	     i++)
		err = review_given_map(registry, &options->perf_maps.data[i], findings);
	if (!err && machine->threads.has_lost_thread)
		err = findings_add(findings, (struct finding){ FINDING_LOST_THREAD,
							       .subject = machine->info->path,
							       .count = REMEMBERED_EXITS });
	for (size_t i = 0; !err && i < registry->dsos.len; i++)
		err = review_dso(registry->dsos.data[i], findings);
	return err ? err : review_locator(registry->context.locator, findings);
}
