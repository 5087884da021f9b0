#include "locate/search.h"

#include "base/file.h"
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

	if (!search->build_id.size || build_id_matches(&search->build_id, id))
		return true;
	return search_reject(search, candidate->path, VERDICT_REFUSED,
			     "it is another build: its build id is %s, not %s",
			     id->size ? build_id_hex(id, found) : "missing",
			     build_id_hex(&search->build_id, wanted));
}

void search_take(struct search *search, const struct candidate *candidate)
{
	search->found = (struct found_file){ candidate->image, arena_strdup(&search->binary->arena,
									    candidate->path) };
	search_fail(search, error_unless_allocated(search->found.path));
	search_fail(search,
		    binary_note(search->binary, (struct attempt){ candidate->path, search->role,
								  VERDICT_USED, NULL }));
}

void search_judge(struct search *search, const struct candidate *candidate)
{
	if (has_right_id(search, candidate) &&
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

/* Frees `path`. */
static void try_path(struct search *search, struct text *path, bool is_at_recorded_path)
{
	struct candidate candidate = { .path = text_string(path),
				       .fd = -1,
				       .is_at_recorded_path = is_at_recorded_path };
	struct error *err =
		candidate.path ? file_open_regular(candidate.path, &candidate.fd, &candidate.status)
			       : error_no_memory();

	if (!err)
		err = search->open ? search->open(&candidate, &candidate.image)
				   : image_open(candidate.fd, &candidate.image);
	if (err)
		search_fail(search,
			    binary_note_error(search->binary, search->role, candidate.path, err));
	else
		search_judge(search, &candidate);
	file_close(candidate.fd);
	text_deinit(path);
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

	if (!path.failed)
		append_path_under(&path, root, inner->data);
	try_path(search, &path, false);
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
		try_path(search, &recorded, true);
	text_deinit(&recorded);
	text_deinit(&mapped);
}
