#include "profile/warnings.h"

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
	if (!capture_info_lost(info))
		return NULL;
	return warnings_add(warnings,
			    "%s: samples lost while recording: %" PRIu64
			    " (a larger perf record -m, or a lower -F, loses fewer)",
			    info->path, capture_info_lost(info));
}

/* The one attempt to warn about, if any. A refusal matters only if no other file served. */
static const struct attempt *worst_attempt(const struct binary *binary)
{
	const struct attempt *lesser = NULL;

	vec_for_each(attempt, &binary->attempts) {
		bool was_served = attempt->role == ROLE_CODE
					  ? binary->code.image != NULL
					  : binary->debug.image || attempt->role == ROLE_COMPANION;

		if (attempt->verdict == VERDICT_DAMAGED ||
		    (attempt->verdict == VERDICT_REFUSED &&
		     !compare_strings(attempt->path, locator_options(binary->locator)->vmlinux)))
			return attempt;
		if (!lesser && (attempt->verdict == VERDICT_LACKING ||
				(attempt->verdict == VERDICT_REFUSED && !was_served)))
			lesser = attempt;
	}
	return lesser;
}

struct error *warn_about_binary(struct warnings *warnings, struct binary *binary)
{
	binary_sort_attempts(binary);

	const struct attempt *attempt = worst_attempt(binary);
	if (!attempt)
		return NULL;
	if (attempt->verdict == VERDICT_LACKING)
		return warnings_add(warnings, "%s needs %s: %s", binary->source_path, attempt->path,
				    attempt->reason);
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

static struct error *warn_about_dso(struct warnings *warnings, struct dso *dso)
{
	if (dso->lacks_times)
		return warnings_add(
			warnings,
			"%s: addresses that held several functions are unnamed, as its times do not fit the capture's (perf record -k mono)",
			dso->binary->code.path);
	return dso->sites.count || dso->wanted.kind == CODE_JITTED
		       ? warn_about_binary(warnings, dso->binary)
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
