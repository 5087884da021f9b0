#include "replay/bundling.h"

static bool list_sources(const struct dso *dso, name_list *paths)
{
	CLEANUP(table_deinit) struct table seen = { 0 };

	table_for_each(slot, &dso->sites) {
		const struct description *description = site_description(slot->item);

		for (uint32_t i = 0; i < description->count; i++) {
			const char *path = description->frames[i].file;

			if (path && !table_get(&seen, (uintptr_t)path) &&
			    !(table_put(&seen, (uintptr_t)path, paths) && vec_push(paths, path)))
				return false;
		}
	}
	vec_sort(paths, compare_string_pointers);
	return true;
}

static struct error *add_source_to_bundle(struct dso *dso, const char *path,
					  struct findings *findings, struct bundle_writer *writer)
{
	struct source_text source = { 0 };
	struct error *err = locate_source(dso->lookup, path, &source);

	if (!err)
		err = review_source(dso->lookup, path, &source, findings);
	if (!err && source.contents.len)
		err = lookup_bundle_source(dso->lookup, path, &source.contents, writer);
	text_deinit(&source.contents);
	return err;
}

struct error *add_sources_to_bundle(const struct pipeline *pipeline, struct findings *findings,
				    struct bundle_writer *writer)
{
	name_list paths = { 0 };
	struct error *err = NULL;

	vec_for_each(dso, &pipeline_machine(pipeline)->registry.dsos) {
		paths.len = 0;
		if (!err && !list_sources(*dso, &paths))
			err = error_no_memory();
		for (size_t i = 0; !err && i < paths.len; i++)
			err = add_source_to_bundle(*dso, paths.data[i], findings, writer);
	}
	vec_free(&paths);
	return err;
}

/* Without a jitdump, or the image that the user has placed, the address spaces would differ. */
static struct error *add_dso_to_bundle(const struct dso *dso, struct bundle_writer *writer)
{
	bool is_needed =
		dso->sites.count || dso->identity.kind == CODE_JITTED || dso->identity.is_given;

	return is_needed || dso->windows_layout || dso->lookup->is_left_out
		       ? lookup_bundle_files(dso->lookup, is_needed, writer)
		       : NULL;
}

struct error *add_capture_to_bundle(const struct pipeline *pipeline,
				    const struct file_part *rewritten, struct bundle_writer *writer)
{
	uint64_t modified_at = pipeline_recording_end(pipeline);
	struct error *err =
		rewritten ? bundle_writer_add_capture(writer, NULL, *rewritten, modified_at) : NULL;

	vec_for_each(file, capture_stored_files(pipeline_capture(pipeline))) {
		if (err)
			return err;
		err = rewritten ? bundle_writer_add_original(writer, file->contents)
				: bundle_writer_add_capture(writer, file->name, file->contents,
							    modified_at);
	}
	return err;
}

struct error *add_files_to_bundle(const struct pipeline *pipeline, struct bundle_writer *writer)
{
	const struct machine *machine = pipeline_machine(pipeline);
	struct error *err = NULL;

	for (size_t i = 0; !err && i < machine->given_images.len; i++)
		err = bundle_writer_add_note(
			writer, (struct bundled_file){
					.role = BUNDLED_PLACEMENT,
					.base = machine->given_images.data[i].base,
					.path = machine->given_images.data[i].dso->identity.path });
	for (size_t i = 0; !err && i < machine->registry.dsos.len; i++)
		err = add_dso_to_bundle(machine->registry.dsos.data[i], writer);
	return err;
}
