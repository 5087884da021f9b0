/* The search for what a JIT compiler wrote about anonymous code. */
#include "base/file.h"
#include "format/jit/jit.h"

#include "locate/search.h"

#define MAX_JIT_FILE_SIZE (2047 * MIB)

static struct error *open_with(struct error *(*parse)(struct text *, struct image **),
			       const struct candidate *candidate, struct image **ret)
{
	struct text contents = { 0 };
	struct error *err = file_read_text(candidate->fd, MAX_JIT_FILE_SIZE, &contents);

	if (!err)
		err = parse(&contents, ret);
	text_deinit(&contents);
	return err;
}

static struct error *open_perf_map(const struct candidate *candidate, struct image **ret)
{
	return open_with(perf_map_image, candidate, ret);
}

static struct error *open_jitdump(const struct candidate *candidate, struct image **ret)
{
	return open_with(jitdump_image, candidate, ret);
}

static void search_jit_file(struct search *search, const char *path)
{
	search_listing_by_name(search, path_base(path), true);
	search_recorded(search, "%s", path);
}

/* The times of that map are those of the parent. */
static void search_inherited(struct search *search, const struct code_identity *parent)
{
	const struct code_identity *child = search->lookup->identity;
	struct code_identity writer = { .kind = CODE_ANONYMOUS,
					.predates_recording = parent->predates_recording,
					.mapped_at = parent->mapped_at };

	search->lookup->identity = &writer;
	search_jit_file(search, parent->path);
	search->lookup->identity = child;
}

struct error *locate_jit(struct lookup *lookup)
{
	const struct code_identity *identity = lookup->identity;
	bool is_jitdump = identity->kind == CODE_JITTED;
	struct search search = { .lookup = lookup,
				 .role = ROLE_CODE,
				 .open = is_jitdump ? open_jitdump : open_perf_map };
	const char *path = is_jitdump ? identity->jitdump_path : identity->path;

	search_bundle(&search, "");
	search_jit_file(&search, path);
	if (identity->parent)
		search_inherited(&search, identity->parent);
	/* A jitdump is written into the working directory, and tends to travel with the capture. */
	if (is_jitdump && !search.has_refused)
		search_beside_capture(&search, path_base(path));
	return search_end(&search, &lookup->code);
}
