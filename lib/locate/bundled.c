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

struct bundled_file bundled_entry_for(const struct binary *binary, enum bundled_role role)
{
	const struct wanted *wanted = binary->wanted;
	bool has_inode = wanted->kind == CODE_FILE || wanted->kind == CODE_JITTED;

	return (struct bundled_file){
		.role = role,
		.build_id = wanted->build_id,
		.inode = has_inode ? wanted->file.inode : 0,
		.generation = has_inode ? wanted->file.generation : 0,
		.path = wanted->kind == CODE_JITTED ? wanted->jitdump_path : wanted->path,
	};
}

/* In a pipe, the id may come after the first search. What perf reads from /proc has no generation.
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

const struct bundled_file *next_bundled(const struct binary *binary, enum bundled_role role,
					const struct bundled_file *previous)
{
	const struct bundle *bundle = binary->locator->recording.bundle;

	if (!bundle || !binary->wanted)
		return NULL;

	struct bundled_file wanted = bundled_entry_for(binary, role);
	for (size_t i = previous ? (size_t)(previous - bundle->files.data) + 1 : 0;
	     i < bundle->files.len; i++) {
		const struct bundled_file *file = &bundle->files.data[i];

		if ((file->member || role == BUNDLED_LEFT_OUT) && serves(file, &wanted))
			return file;
	}
	return NULL;
}

void search_bundle(struct search *search, const char *suffix)
{
	const struct bundled_file *file = NULL;

	while (!search_is_over(search) &&
	       (file = next_bundled(search->binary, bundled_role_of(search->role), file))) {
		if (ends_with(file->member_name, suffix))
			search_member(search, search->binary->locator->recording.path,
				      file->member);
	}
}

struct error *read_bundled_source(const struct locator *locator, const char *path,
				  struct text *contents)
{
	if (!locator->recording.bundle)
		return NULL;
	vec_for_each(file, &locator->recording.bundle->files) {
		if (file->role == BUNDLED_SOURCE && file->member && equals(file->path, path))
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
