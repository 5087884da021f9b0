#include "locate/search.h"

#include "base/file.h"
#include "base/spool.h"
#include "locate/paths.h"

void search_fail(struct search *search, struct error *err)
{
	if (search->error)
		error_free(err);
	else
		search->error = err;
}

bool search_reject(struct search *search, const char *path, enum verdict verdict,
		   const char *format, ...)
{
	va_list args;

	va_start(args, format);
	const char *reason = arena_vprintf(&search->binary->arena, format, args);
	va_end(args);
	search->has_refused |= verdict == VERDICT_REFUSED;
	search_fail(search,
		    reason ? binary_note(search->binary,
					 (struct attempt){ path, search->role, verdict, reason })
			   : error_no_memory());
	return false;
}

static bool has_right_id(struct search *search, const struct candidate *candidate)
{
	const struct build_id *id = &candidate->image->build_id;
	char found[BUILD_ID_HEX_SIZE], wanted[BUILD_ID_HEX_SIZE];

	if (search->wrong_id.size && build_id_matches(&search->wrong_id, id))
		return search_reject(search, candidate->path, VERDICT_REFUSED, TOOK_ITS_PLACE);
	if (!search->build_id.size || build_id_matches(&search->build_id, id))
		return true;
	return search_reject(search, candidate->path, VERDICT_REFUSED,
			     "it is another build: its build id is %s, not %s",
			     id->size ? build_id_hex(id, found) : "missing",
			     build_id_hex(&search->build_id, wanted));
}

static bool may_run_on(const struct image *image, const struct arch *recorded)
{
	const struct arch *found = image->arch;

	/* A narrower one that has no table here may be the machine's own, as x32 is. */
	if (!found)
		return !recorded || image->word_size != recorded->word_size;
	/* Either may be the 32-bit one: perf names the architecture as it sees it itself. */
	return recorded &&
	       (found == recorded || found == recorded->narrow || found->narrow == recorded);
}

static bool has_right_arch(struct search *search, const struct candidate *candidate)
{
	const char *name = search->binary->locator->recording.arch_name;
	const struct image *image = candidate->image;

	if (search->build_id.size || search->role != ROLE_CODE || !name ||
	    may_run_on(image, arch_from_uname(name)))
		return true;
	return search_reject(search, candidate->path, VERDICT_REFUSED, "it is for %s, not %s",
			     image->arch ? image->arch->name : "another architecture", name);
}

void search_take(struct search *search, const struct candidate *candidate)
{
	const struct image *image = candidate->image;

	search->found =
		(struct found_file){ candidate->image,
				     arena_strdup(&search->binary->arena, candidate->path),
				     candidate->member, file_modified_at(&candidate->status), 0 };
	search_fail(search, error_unless_allocated(search->found.path));
	search_fail(search,
		    binary_note(search->binary, (struct attempt){ candidate->path, search->role,
								  VERDICT_USED, NULL }));
	if (search->binary->locator->options->has_several_captures && search->role == ROLE_CODE &&
	    !image->build_id.size && image->ops->read_section && candidate->status.st_size)
		search_fail(search, hash_file_part(file_whole(candidate->fd, &candidate->status),
						   &search->found.hash));
}

void search_judge(struct search *search, const struct candidate *candidate)
{
	if (has_right_id(search, candidate) && has_right_arch(search, candidate) &&
	    (!search->accepts || search->accepts(search, candidate)))
		search_take(search, candidate);
	else
		image_destroy(candidate->image);
}

struct error *search_end(struct search *search, struct found_file *ret)
{
	*ret = search->found;
	if (ret->image && !ret->path)
		ret->path = "";
	return search->error;
}

/* `err` is the outcome of opening the candidate's file, which this closes. */
static void try_file(struct search *search, struct candidate *candidate, struct error *err)
{
	if (!err)
		err = search->open ? search->open(candidate, &candidate->image)
				   : image_open(candidate->fd, &candidate->image);
	if (err)
		search_fail(search,
			    binary_note_error(search->binary, search->role, candidate->path, err));
	else
		search_judge(search, candidate);
	file_close(candidate->fd);
}

/* Frees `path`. */
static void try_path(struct search *search, struct text *path, bool is_at_recorded_path)
{
	struct candidate candidate = { .path = text_string(path),
				       .fd = -1,
				       .is_at_recorded_path = is_at_recorded_path };

	try_file(search, &candidate,
		 candidate.path
			 ? file_open_regular(candidate.path, &candidate.fd, &candidate.status)
			 : error_no_memory());
	text_deinit(path);
}

/* libelf and libbfd want a file of their own. */
void search_member(struct search *search, const char *path, const struct member *member)
{
	if (search_is_over(search))
		return;

	struct candidate candidate = {
		.path = arena_printf(&search->binary->arena, "%s/%s", path, member->name),
		.member = member,
		.fd = -1,
		.status.st_size = (off_t)member->contents.size,
	};
	try_file(search, &candidate,
		 candidate.path ? spool_file_part(member->contents, &candidate.fd)
				: error_no_memory());
}

void search_at(struct search *search, const char *format, ...)
{
	struct text path = { 0 };
	va_list args;

	if (search_is_over(search))
		return;
	va_start(args, format);
	text_vprintf(&path, format, args);
	va_end(args);
	try_path(search, &path, false);
}

/* Frees `inner`. */
static void try_under(struct search *search, const char *root, struct text *inner)
{
	struct text path = { .failed = !text_string(inner) };

	if (path.failed || append_path_under(&path, root, inner->data))
		try_path(search, &path, false);
	else
		search_reject(search, path.data, VERDICT_REFUSED,
			      "it leads through too many symbolic links");
	text_deinit(&path);
	text_deinit(inner);
}

void search_under(struct search *search, const char *root, const char *format, ...)
{
	struct text inner = { 0 };
	va_list args;

	if (search_is_over(search) || !root)
		return;
	va_start(args, format);
	text_vprintf(&inner, format, args);
	va_end(args);
	try_under(search, root, &inner);
}

void search_recorded(struct search *search, const char *format, ...)
{
	const struct locate_options *options = search->binary->locator->options;
	struct text recorded = { 0 }, mapped = { 0 };
	va_list args;

	if (search_is_over(search))
		return;
	va_start(args, format);
	text_vprintf(&recorded, format, args);
	va_end(args);
	if (text_string(&recorded) && append_mapped_path(&mapped, options, recorded.data)) {
		if (text_string(&mapped))
			search_under(search, options->symfs, "%s", mapped.data);
		if (!search_is_over(search))
			try_path(search, &mapped, false);
	}
	if (!search_is_over(search) && options->symfs)
		try_under(search, options->symfs, &recorded);
	else if (!search_is_over(search))
		try_path(search, &recorded, !search->binary->locator->recording.is_live);
	text_deinit(&recorded);
	text_deinit(&mapped);
}
