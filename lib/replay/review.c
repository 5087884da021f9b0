#include "replay/review.h"

#include <inttypes.h>

#define MAX_FILE_WARNINGS 8

struct error *warnings_add(struct warnings *warnings, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	const char *warning = arena_vprintf(&warnings->arena, format, args);
	va_end(args);
	if (!warning)
		return error_no_memory();
	vec_for_each(earlier, &warnings->list) {
		if (equals(*earlier, warning))
			return NULL;
	}
	return error_unless_allocated(vec_push(&warnings->list, warning));
}

void warnings_deinit(struct warnings *warnings)
{
	vec_free(&warnings->list);
	arena_deinit(&warnings->arena);
}

struct error *warn_about_damage(struct warnings *warnings, const struct capture_info *info)
{
	struct error *err = NULL;

	vec_for_each(damage, &info->damage)
		err = err ? err : warnings_add(warnings, "%s: %s", info->path, *damage);
	return err;
}

struct error *warn_about_losses(struct warnings *warnings, const struct capture_info *info)
{
	for (enum capture_limit limit = 0; limit < CAPTURE_LIMIT_COUNT; limit++) {
		struct error *err = info->passed_limits & BIT(limit)
					    ? warnings_add(warnings, "%s: %s", info->path,
							   capture_limit_text(limit))
					    : NULL;

		if (err)
			return err;
	}
	if (!capture_info_lost(info))
		return NULL;
	return warnings_add(warnings,
			    "%s: samples lost while recording: %" PRIu64
			    " (a larger perf record -m, or a lower -F, loses fewer)",
			    info->path, capture_info_lost(info));
}

struct error *warn_about_source(struct warnings *warnings, const struct lookup *lookup,
				const char *path, const struct source_text *source)
{
	static const char *const reasons[] = {
		[SOURCE_UNTIED] =
			"nothing shows that the file here is the one that was compiled; --source-dir DIR vouches for it",
		[SOURCE_NEWER] = "it is newer than the binary; --source-dir DIR vouches for it",
		[SOURCE_OTHER_CHECKSUM] =
			"it is not the text that was compiled: its checksum differs",
	};

	if (source->is_newer)
		return warnings_add(
			warnings,
			"%s is newer than %s, and is shown because --source-dir vouches for it",
			path, dso_name_of(lookup->recorded_path));
	return source->doubt
		       ? warnings_add(warnings, "%s is left out: %s", path, reasons[source->doubt])
		       : NULL;
}

static bool is_given_kernel(const struct lookup *lookup, const char *path)
{
	const struct locate_options *options = locator_options(lookup->locator);

	return !compare_strings(path, options->vmlinux) ||
	       (lookup->identity && lookup->identity->kind == CODE_KERNEL &&
		!compare_strings(path, options->kallsyms));
}

/* The one attempt to warn about, if any. A refusal matters only if no other file served. */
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

struct error *warn_about_lookup(struct warnings *warnings, struct lookup *lookup)
{
	struct error *err = lookup_complete_log(lookup);
	const struct attempt *attempt = worst_attempt(lookup);

	if (err || !attempt)
		return err;
	if (attempt->verdict == VERDICT_LACKING)
		return warnings_add(warnings, "%s needs %s: %s", lookup_referrer(lookup),
				    attempt->path, attempt->reason);
	return warnings_add(warnings,
			    attempt->verdict == VERDICT_DAMAGED ? "%s: %s" : "%s was not used: %s",
			    attempt->path, attempt->reason);
}

struct error *warn_about_locator(struct warnings *warnings, const struct locator *locator)
{
	const char *trouble = locator_server_trouble(locator);
	struct error *err = trouble ? warnings_add(warnings, "debuginfod: %s", trouble) : NULL;

	vec_for_each(sentence, locator_archive_troubles(locator))
		err = err ? err : warnings_add(warnings, "%s", *sentence);
	return err;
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

static struct error *warn_about_dso(struct warnings *warnings, struct dso *dso)
{
	if (dso->identity.kind == CODE_ANONYMOUS && has_reused_address(dso))
		return warnings_add(
			warnings,
			"%s: addresses that it lists for several functions are unnamed; a jitdump tells them apart, with perf record -k mono",
			dso->lookup.code.path);
	if (dso->lacks_times)
		return warnings_add(
			warnings,
			"%s: addresses that held several functions are unnamed, as its times do not fit the capture's (perf record -k mono)",
			dso->lookup.code.path);
	return dso->sites.count || dso->identity.kind == CODE_JITTED
		       ? warn_about_lookup(warnings, &dso->lookup)
		       : NULL;
}

static struct error *warn_about_arch(struct warnings *warnings, const struct machine *machine)
{
	const struct capture_info *info = machine->info;
	const char *name = info->arch_name;
	bool has_dumps = false;

	vec_for_each(counter, &info->counters)
		has_dumps |= (*counter)->dump_size != 0;
	if (!has_dumps || !machine->has_seen_sample || machine->arch)
		return NULL;
	if (!name)
		return warnings_add(warnings,
				    "%s: stack dumps were not unwound: its architecture is unknown",
				    info->path);
	return warnings_add(warnings, "%s: stack dumps were not unwound: perfsym cannot unwind %s",
			    info->path, name);
}

struct error *warn_about_machine(struct warnings *warnings, const struct machine *machine)
{
	struct error *err = warn_about_arch(warnings, machine);

	if (!err && machine->threads.has_lost_thread)
		err = warnings_add(
			warnings,
			"%s: some samples lack their thread's name and mappings: they came over %d exits after its own",
			machine->info->path, REMEMBERED_EXITS);

	size_t first = warnings->list.len;
	vec_for_each(dso, &machine->registry.dsos)
		err = err ? err : warn_about_dso(warnings, *dso);

	size_t count = warnings->list.len - first;
	if (!err && count > MAX_FILE_WARNINGS + 1) {
		warnings->list.len = first + MAX_FILE_WARNINGS;
		err = warnings_add(warnings,
				   "%zu more files were not used; perfsym doctor lists them",
				   count - MAX_FILE_WARNINGS);
	}
	return err ? err : warn_about_locator(warnings, machine->registry.context.locator);
}
