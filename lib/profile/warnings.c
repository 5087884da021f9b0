#include "profile/warnings.h"

#include <inttypes.h>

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

/* One warning for a dso is enough. A refusal matters only if no other file served. */
static struct error *warn_about_dso(struct warnings *warnings, const struct dso *dso)
{
	vec_for_each(attempt, &dso->binary.attempts) {
		if (attempt->verdict == VERDICT_DAMAGED)
			return warnings_add(warnings, "%s: %s", attempt->path, attempt->reason);
		if (attempt->verdict == VERDICT_REFUSED && !dso->binary.image)
			return warnings_add(warnings, "%s was not used: %s", attempt->path,
					    attempt->reason);
	}
	return NULL;
}

static struct error *warn_about_arch(struct warnings *warnings, const struct machine *machine)
{
	const struct capture_info *info = machine->info;
	const char *name = machine->arch ? machine->arch->name : info->arch_name;
	bool has_dumps = false;

	vec_for_each(counter, &info->counters)
		has_dumps |= (*counter)->dump_size != 0;
	if (!has_dumps || !machine->has_seen_sample || arch_can_unwind(machine->arch))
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

	vec_for_each(dso, &machine->registry.dsos) {
		if (!err && (*dso)->sites.count)
			err = warn_about_dso(warnings, *dso);
	}
	return err;
}
