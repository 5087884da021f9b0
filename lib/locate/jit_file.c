/* The search for what a JIT compiler wrote about anonymous code. */
#include "base/file.h"
#include "image/jit.h"
#include "locate/host.h"
#include "locate/search.h"

#define MAX_JIT_FILE_SIZE (2047 * MIB)

struct jit_search {
	struct search search;
	const struct wanted *wanted;
};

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

/* Both files are named by a pid, which means another process on another machine. */
static bool accepts_jit_file(struct search *search, const struct candidate *candidate)
{
	const struct wanted *wanted = container_of(search, struct jit_search, search)->wanted;

	if (!candidate->is_at_recorded_path)
		return true;
	if (wanted->kind == CODE_JITTED && wanted->file.inode)
		return is_recorded_inode(wanted, candidate) ||
		       search_reject(
			       search, candidate->path, VERDICT_REFUSED,
			       "it is not the file that the process wrote: its inode differs");
	return host_made(&search->binary->locator->recording) ||
	       search_reject(search, candidate->path, VERDICT_REFUSED,
			     "the capture was not made on this machine");
}

static void search_jit_file(struct search *search, const char *path)
{
	search_listing_by_name(search, path_base(path), true);
	search_recorded(search, "%s", path);
}

struct error *locate_jit(const struct wanted *wanted, struct binary *binary)
{
	bool is_jitdump = wanted->kind == CODE_JITTED;
	struct jit_search jit = { { .binary = binary,
				    .role = ROLE_CODE,
				    .open = is_jitdump ? open_jitdump : open_perf_map,
				    .accepts = accepts_jit_file },
				  wanted };
	const char *path = is_jitdump ? wanted->jitdump_path : wanted->path;
	const char *beside = binary->locator->recording.directory;

	search_bundle(&jit.search, "");
	search_jit_file(&jit.search, path);
	if (wanted->inherited_path)
		search_jit_file(&jit.search, wanted->inherited_path);
	/* A jitdump is written into the working directory, and tends to travel with the capture. */
	if (is_jitdump && beside && !jit.search.has_refused)
		search_at(&jit.search, "%s/%s", beside, path_base(path));
	return search_end(&jit.search, &binary->code);
}
