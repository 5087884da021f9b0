/* The files of binaries, out of a bundle. Each is listed under the code that it serves. */
#include "locate/search.h"

enum bundled_role bundled_role_of(enum role role)
{
	static const enum bundled_role roles[] = {
		[ROLE_CODE] = BUNDLED_CODE,
		[ROLE_DEBUG] = BUNDLED_DEBUG,
		[ROLE_COMPANION] = BUNDLED_COMPANION,
	};

	return roles[role];
}

struct bundled_file bundled_entry_for(const struct lookup *lookup, enum bundled_role role)
{
	const struct code_identity *code = lookup->identity;
	bool has_inode = code->kind == CODE_FILE || code->kind == CODE_JITTED;

	return (struct bundled_file){
		.role = role,
		.build_id = code->build_id,
		.inode = has_inode ? code->file.inode : 0,
		.generation = has_inode ? code->file.generation : 0,
		.path = code->kind == CODE_JITTED ? code->jitdump_path : code->path,
	};
}

/*
 * In a pipe, the id may come after the first search. What perf
 * reads from /proc has no generation.
 */
static bool serves(const struct bundled_file *file, const struct bundled_file *wanted)
{
	return file->role == wanted->role && file->inode == wanted->inode &&
	       (file->generation == wanted->generation || !file->generation ||
		!wanted->generation) &&
	       (!file->build_id.size || !wanted->build_id.size ||
		build_id_matches(&file->build_id, &wanted->build_id)) &&
	       equals(file->path, wanted->path);
}

const struct bundled_file *next_bundled(const struct lookup *lookup, enum bundled_role role,
					const struct bundled_file *previous)
{
	const struct bundle *bundle = lookup->locator->recording.bundle;

	if (!bundle || !lookup->identity)
		return NULL;

	struct bundled_file wanted = bundled_entry_for(lookup, role);
	for (size_t i = previous ? (size_t)(previous - bundle->files.data) + 1 : 0;
	     i < bundle->files.len; i++) {
		const struct bundled_file *file = &bundle->files.data[i];

		if ((file->member || role == BUNDLED_LEFT_OUT || role == BUNDLED_WRONG_ID) &&
		    serves(file, &wanted))
			return file;
	}
	return NULL;
}

void search_bundle(struct search *search, const char *suffix)
{
	const struct bundled_file *file = NULL;

	while (!search_is_over(search) &&
	       (file = next_bundled(search->lookup, bundled_role_of(search->role), file))) {
		if (ends_with(file->member_name, suffix))
			search_member(search, search->lookup->locator->recording.path, file->member,
				      FROM_BUNDLE);
	}
}

static bool is_source_of(const struct bundled_file *file, const struct lookup *lookup)
{
	return file->role == BUNDLED_SOURCE && file->member &&
	       (!file->build_id.size ||
		build_id_matches(&file->build_id, &lookup->code.image->build_id));
}

struct error *keep_bundled_sources(struct lookup *lookup)
{
	const struct bundle *bundle = lookup->locator->recording.bundle;

	if (!bundle)
		return NULL;
	vec_for_each(file, &bundle->files) {
		if (!is_source_of(file, lookup))
			continue;

		struct kept_source kept = { .path = arena_strdup(&lookup->log.arena, file->path) };
		if (!kept.path || !vec_push(&lookup->kept_sources, kept))
			return error_no_memory();

		struct error *err = file_read_part(file->member->contents,
						   &vec_last(&lookup->kept_sources)->contents);
		if (err)
			return err;
	}
	return NULL;
}

struct error *read_bundled_source(const struct lookup *lookup, const char *path,
				  struct text *contents)
{
	const struct bundle *bundle = lookup->locator->recording.bundle;

	vec_for_each(kept, &lookup->kept_sources) {
		if (equals(kept->path, path)) {
			text_append(contents, kept->contents.data, kept->contents.len);
			return error_unless_allocated(text_string(contents));
		}
	}
	if (!bundle || lookup->has_left_capture)
		return NULL;
	vec_for_each(file, &bundle->files) {
		if (is_source_of(file, lookup) && equals(file->path, path))
			return file_read_part(file->member->contents, contents);
	}
	return NULL;
}

bool locator_list_given_images(const struct locator *locator, given_images *images)
{
	const struct bundle *bundle = locator->recording.bundle;
	bool allocated = true;

	vec_for_each(given, &locator->options->pe_images)
		allocated = allocated && vec_push(images, *given);
	for (size_t i = 0; allocated && bundle && i < bundle->files.len; i++) {
		const struct bundled_file *file = &bundle->files.data[i];

		if (file->role == BUNDLED_PLACEMENT)
			allocated =
				vec_push(images, (struct given_image){ file->path, file->base });
	}
	return allocated;
}
