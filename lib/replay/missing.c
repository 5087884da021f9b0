#include "replay/missing.h"

#include "locate/host.h"

/* NULL if there is nothing to fetch. */
static const char *path_to_fetch(const struct dso *dso, const struct image *image)
{
	switch (dso->identity.kind) {
	case CODE_FILE:
		return !image || (image->is_debug_only && dso->may_hold_callers)
			       ? dso->lookup->recorded_path
			       : NULL;
	case CODE_VDSO:
		return image ? NULL : dso->identity.path;
	case CODE_KERNEL:
	case CODE_MODULE:
		return image ? NULL : HOST_KALLSYMS;
	case CODE_ANONYMOUS:
		return image || dso->is_windows || !dso->sites.count ? NULL : dso->identity.path;
	case CODE_JITTED:
		return image ? NULL : dso->identity.jitdump_path;
	case CODE_FILELESS:
		break;
	}
	return NULL;
}

static struct error *add_if_missing(struct dso *dso, missing_files *files)
{
	const struct code_identity *code = &dso->identity;
	const struct image *image;
	struct error *err = dso_image(dso, &image);
	const char *path = err ? NULL : path_to_fetch(dso, image);

	if (!path)
		return err;

	struct missing_file file = { intern(dso->context->naming.strings, path), code->path,
				     code->kind, code->build_id, dso->may_hold_callers };
	return error_unless_allocated(file.path && vec_push(files, file));
}

struct error *list_missing_files(const struct pipeline *pipeline, missing_files *files)
{
	vec_for_each(entry, &pipeline_machine(pipeline)->registry.dsos) {
		struct dso *dso = *entry;
		bool is_needed = dso->sites.count || dso->identity.kind == CODE_JITTED ||
				 (dso->may_hold_callers && dso->identity.kind == CODE_FILE);
		struct error *err = is_needed ? add_if_missing(dso, files) : NULL;

		if (err)
			return err;
	}
	return error_unless_allocated(missing_files_sort(files));
}
