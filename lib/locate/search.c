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

void search_note_error(struct search *search, const char *path, struct error *err)
{
	search_fail(search, attempt_log_add_error(search_log(search), search->role, path, err));
}

bool search_reject(struct search *search, const char *path, enum verdict verdict,
		   const char *format, ...)
{
	CLEANUP(text_deinit) struct text reason = { 0 };
	va_list args;

	va_start(args, format);
	text_vprintf(&reason, format, args);
	va_end(args);
	search->has_refused |= verdict == VERDICT_REFUSED;
	search_fail(search, text_string(&reason)
				    ? attempt_log_add(search_log(search),
						      (struct attempt){ path, search->role, verdict,
									reason.data })
				    : error_no_memory());
	return false;
}

static void refuse(struct search *search, const struct candidate *candidate,
		   enum objection objection)
{
	const struct image *image = candidate->image;
	char found[BUILD_ID_HEX_SIZE], recorded[BUILD_ID_HEX_SIZE];

	if (objection == OBJECTION_OTHER_BUILD)
		search_reject(search, candidate->path, VERDICT_REFUSED,
			      "%s: its build id is %s, not %s", objection_text(objection),
			      image->build_id.size ? build_id_hex(&image->build_id, found)
						   : "missing",
			      build_id_hex(&search->build_id, recorded));
	else if (objection == OBJECTION_OTHER_ARCH && image->arch)
		search_reject(search, candidate->path, VERDICT_REFUSED, "it is for %s, not %s",
			      image->arch->name, search->lookup->locator->recording.arch_name);
	else
		search_reject(search, candidate->path, VERDICT_REFUSED, "%s",
			      objection_text(objection));
}

void search_take(struct search *search, const struct candidate *candidate)
{
	struct attempt_log *log = search_log(search);

	search->provenance = candidate->provenance;
	search->found = (struct found_file){ .image = candidate->image,
					     .path = arena_strdup(&log->arena, candidate->path),
					     .member = candidate->member,
					     .modified_at = file_modified_at(&candidate->status),
					     .device = candidate->status.st_dev,
					     .inode = candidate->status.st_ino };
	search_fail(search, error_unless_allocated(search->found.path));
	search_fail(search, attempt_log_add(log, (struct attempt){ candidate->path, search->role,
								   VERDICT_USED, NULL }));
}

void search_judge(struct search *search, const struct candidate *candidate)
{
	struct lookup *lookup = search->lookup;
	struct claim claim = { search->role == ROLE_CODE && lookup->identity &&
					       !lookup->identity->is_given &&
					       !search->is_vouched_for
				       ? lookup->identity
				       : NULL,
			       search->build_id, search->wrong_id, NULL };
	struct file_facts facts = { 0 };
	struct wall_clock clock;

	if (claim.code) {
		facts = facts_of(lookup->locator, candidate);
		clock = locator_clock_for(lookup->locator, claim.code, &facts);
		claim.clock = &clock;
	}

	struct judgement judgement =
		weigh_evidence(&claim, candidate->image, &facts, candidate->provenance);
	if (judgement.objection)
		refuse(search, candidate, judgement.objection);
	if (judgement.objection && candidate->provenance == FROM_RECORDED_PATH && claim.code)
		lookup->needs_users_word =
			!weigh_evidence(&claim, candidate->image, &facts, FROM_USER).objection;
	if (judgement.objection || (search->accepts && !search->accepts(search, candidate))) {
		image_destroy(candidate->image);
		return;
	}
	search->shift = judgement.shift;
	search->is_recorded_inode = claim.code && is_recorded_inode(claim.code, &facts);
	search_take(search, candidate);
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
	if (!err && !candidate->member)
		locator_note_input(search->lookup->locator, &candidate->status);
	if (!err)
		err = search->open ? search->open(candidate, &candidate->image)
				   : image_open_at(candidate->fd, search->mapped_offset,
						   &candidate->image);
	if (err)
		search_note_error(search, candidate->path, err);
	else if (!candidate->image)
		search_reject(search, candidate->path, VERDICT_ABSENT,
			      "it is a zip file, without a library where one was mapped");
	else
		search_judge(search, candidate);
	file_close(candidate->fd);
}

/* Frees `path`. */
static void try_path(struct search *search, struct text *path, enum provenance provenance)
{
	struct candidate candidate = { .path = text_string(path),
				       .fd = -1,
				       .provenance = provenance };

	try_file(search, &candidate,
		 candidate.path
			 ? file_open_regular(candidate.path, &candidate.fd, &candidate.status)
			 : error_no_memory());
	text_deinit(path);
}

/* libelf and libbfd want a file of their own. */
void search_member(struct search *search, const char *path, const struct member *member,
		   enum provenance provenance)
{
	if (search_is_over(search))
		return;

	struct candidate candidate = {
		.path = arena_printf(&search->lookup->log.arena, "%s/%s", path, member->name),
		.member = member,
		.provenance = provenance,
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
	try_path(search, &path, FROM_USER);
}

void search_beside_capture(struct search *search, const char *name)
{
	const char *directory = search->lookup->locator->recording.directory;
	struct text path = { 0 };

	if (search_is_over(search) || !directory)
		return;
	text_printf(&path, "%s/%s", directory, name);
	try_path(search, &path, FROM_BESIDE_CAPTURE);
}

/* Frees `inner`. */
static void try_under(struct search *search, const char *root, struct text *inner,
		      enum provenance provenance)
{
	struct text path = { .failed = !text_string(inner) };

	if (path.failed || append_path_under(&path, root, inner->data))
		try_path(search, &path, provenance);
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
	try_under(search, root, &inner, FROM_USER);
}

void search_in_place(struct search *search, const char *path)
{
	struct text copy = { 0 };

	if (search_is_over(search))
		return;
	text_puts(&copy, path);
	try_path(search, &copy, FROM_RECORDED_PATH);
}

static void search_container(struct search *search, const char *path)
{
	struct text inner = { 0 };

	if (search_is_over(search) || !search->lookup->container_root)
		return;
	text_puts(&inner, path);
	try_under(search, search->lookup->container_root, &inner, FROM_RECORDED_PATH);
}

void search_recorded(struct search *search, const char *format, ...)
{
	const struct locate_options *options = search->lookup->locator->options;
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
			try_path(search, &mapped, FROM_USER);
	}
	if (text_string(&recorded))
		search_container(search, recorded.data);
	if (!search_is_over(search) && options->symfs)
		try_under(search, options->symfs, &recorded, FROM_USER);
	else if (!search_is_over(search))
		try_path(search, &recorded, FROM_RECORDED_PATH);
	text_deinit(&recorded);
	text_deinit(&mapped);
}
