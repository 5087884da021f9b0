#include "locate/binary.h"

#include <errno.h>

/* Equal attempts come close together; comparing with all would take quadratic time. */
#define RECENT_ATTEMPTS 64

void binary_deinit(struct binary *binary)
{
	for (size_t i = 0; i < ARRAY_SIZE(binary->sources); i++) {
		if (binary->sources[i])
			binary->sources[i]->destroy(binary->sources[i]);
	}
	vec_for_each(file, &binary->companion_files)
		image_destroy(file->image);
	image_destroy(binary->code.image);
	image_destroy(binary->debug.image);
	symtab_deinit(&binary->symtab);
	free(binary->symbol_names);
	vec_free(&binary->companion_files);
	vec_free(&binary->scratch);
	vec_free(&binary->attempts);
	arena_deinit(&binary->arena);
	arena_deinit(&binary->descriptions);
	*binary = (struct binary){ 0 };
}

static int compare_attempts(const void *left, const void *right)
{
	const struct attempt *a = left, *b = right;
	int order = compare_strings(a->path, b->path);

	if (!order)
		order = compare_u64(a->verdict, b->verdict);
	return order ? order : compare_strings(a->reason, b->reason);
}

struct error *binary_note(struct binary *binary, struct attempt attempt)
{
	for (size_t i = binary->attempts.len; i && binary->attempts.len - i < RECENT_ATTEMPTS;
	     i--) {
		if (binary->attempts.data[i - 1].role == attempt.role &&
		    !compare_attempts(&binary->attempts.data[i - 1], &attempt))
			return NULL;
	}

	struct attempt kept = attempt;
	kept.path = arena_strdup(&binary->arena, attempt.path);
	kept.reason = attempt.reason ? arena_strdup(&binary->arena, attempt.reason) : NULL;
	return error_unless_allocated(kept.path && (kept.reason || !attempt.reason) &&
				      vec_push(&binary->attempts, kept));
}

struct error *binary_note_error(struct binary *binary, enum role role, const char *path,
				struct error *err)
{
	if (!err || error_is_fatal(err))
		return err;

	bool is_absent =
		err->errnum == ENOENT || err->errnum == ENOTDIR || err->errnum == ENAMETOOLONG;
	struct error *result = binary_note(
		binary, (struct attempt){ path, role, is_absent ? VERDICT_ABSENT : VERDICT_DAMAGED,
					  is_absent ? NULL : err->message });
	error_free(err);
	return result;
}

/* The searches for the code and its debug file have an order of their own, which stays. */
void binary_sort_attempts(struct binary *binary)
{
	struct attempt *attempts = binary->attempts.data;
	size_t ordered = 0;

	for (size_t i = 0; i < binary->attempts.len; i++) {
		struct attempt attempt = attempts[i];

		if (attempt.role == ROLE_COMPANION || attempt.verdict == VERDICT_DAMAGED)
			continue;
		attempts[i] = attempts[ordered];
		attempts[ordered++] = attempt;
	}
	if (ordered < binary->attempts.len)
		qsort(attempts + ordered, binary->attempts.len - ordered, sizeof(*attempts),
		      compare_attempts);
}

bool binary_address_of(const struct binary *binary, uint64_t offset, uint64_t *address_ret)
{
	const struct image *image = binary->code.image;

	*address_ret = offset - binary->slide;
	return image && (binary->is_kernel || image->ops->address_of(image, offset, address_ret));
}
