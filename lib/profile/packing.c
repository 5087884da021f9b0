#include "profile/packing.h"

#include "locate/host.h"

struct source {
	const char *path;
	struct dso *dso;
};

typedef VEC(struct source) source_list;

static bool add_sources_of(struct dso *dso, struct table *seen, source_list *sources)
{
	table_for_each(slot, &dso->sites) {
		const struct description *description = site_description(slot->item);

		for (uint32_t i = 0; i < description->count; i++) {
			const char *path = description->frames[i].file;

			if (path && !table_get(seen, (uintptr_t)path) &&
			    !(table_put(seen, (uintptr_t)path, dso) &&
			      vec_push(sources, (struct source){ path, dso })))
				return false;
		}
	}
	return true;
}

static int compare_sources(const void *a, const void *b)
{
	return strcmp(((const struct source *)a)->path, ((const struct source *)b)->path);
}

static struct error *pack_sources(const struct registry *registry, struct packer *packer)
{
	struct table seen = { 0 };
	source_list sources = { 0 };
	struct error *err = NULL;

	vec_for_each(dso, &registry->dsos)
		err = err ? err : error_unless_allocated(add_sources_of(*dso, &seen, &sources));
	vec_sort(&sources, compare_sources);
	vec_for_each(source, &sources)
		err = err ? err : binary_pack_source(source->dso->binary, source->path, packer);
	vec_free(&sources);
	table_deinit(&seen);
	return err;
}

/* Without a jitdump, or the image that the user has placed, the address spaces would differ. */
static struct error *pack_dso(const struct dso *dso, struct packer *packer)
{
	bool is_needed =
		dso->sites.count || dso->wanted.kind == CODE_JITTED || dso->wanted.is_given;

	return is_needed || dso->windows_layout || dso->binary->is_left_out
		       ? binary_pack(dso->binary, is_needed, packer)
		       : NULL;
}

struct error *pack_pipeline(const struct pipeline *pipeline, bool with_sources,
			    struct packer *packer)
{
	const struct machine *machine = pipeline_machine(pipeline);
	struct error *err = NULL;

	vec_for_each(file, capture_stored_files(pipeline_capture(pipeline)))
		err = err ? err
			  : packer_add_capture(packer, file->name, file->contents,
					       machine->info->written_at);
	vec_for_each(given, &machine->given_images)
		err = err ? err
			  : packer_add_note(packer, (struct bundled_file){
							    .role = BUNDLED_PLACEMENT,
							    .base = given->base,
							    .path = given->dso->wanted.path });
	vec_for_each(dso, &machine->registry.dsos)
		err = err ? err : pack_dso(*dso, packer);
	return err || !with_sources ? err : pack_sources(&machine->registry, packer);
}

/* NULL if there is nothing to fetch. */
static const char *path_to_fetch(const struct dso *dso, const struct image *image)
{
	switch (dso->wanted.kind) {
	case CODE_FILE:
		return !image || (image->is_debug_only && dso->may_hold_callers)
			       ? dso->binary->recorded_path
			       : NULL;
	case CODE_VDSO:
		return image ? NULL : dso->wanted.path;
	case CODE_KERNEL:
	case CODE_MODULE:
		return image ? NULL : HOST_KALLSYMS;
	case CODE_ANONYMOUS:
		return image || dso->is_windows || !dso->sites.count ? NULL : dso->wanted.path;
	case CODE_JITTED:
		return image ? NULL : dso->wanted.jitdump_path;
	case CODE_FILELESS:
		break;
	}
	return NULL;
}

static int compare_missing(const void *left, const void *right)
{
	const struct missing_file *a = left, *b = right;
	int order = strcmp(a->path, b->path);

	return order ? order : compare_u64(a->dso->index, b->dso->index);
}

static bool is_repeat(const struct missing_file *a, const struct missing_file *b)
{
	return equals(a->path, b->path) &&
	       (a->dso->wanted.kind != CODE_FILE ||
		memcmp(&a->dso->wanted.build_id, &b->dso->wanted.build_id,
		       sizeof(struct build_id)) == 0);
}

struct error *list_missing_files(const struct pipeline *pipeline, missing_files *files)
{
	size_t kept = 0;

	vec_for_each(entry, &pipeline_machine(pipeline)->registry.dsos) {
		struct dso *dso = *entry;
		const struct image *image;

		if (!dso->sites.count && dso->wanted.kind != CODE_JITTED &&
		    !(dso->may_hold_callers && dso->wanted.kind == CODE_FILE))
			continue;

		struct error *err = dso_image(dso, &image);
		if (err)
			return err;

		struct missing_file file = { dso, path_to_fetch(dso, image) };
		if (file.path && !vec_push(files, file))
			return error_no_memory();
	}
	vec_sort(files, compare_missing);
	vec_for_each(file, files) {
		if (!kept || !is_repeat(&files->data[kept - 1], file))
			files->data[kept++] = *file;
	}
	files->len = kept;
	return NULL;
}
