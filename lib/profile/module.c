#include "profile/module.h"

static int by_path_then_position(const void *left, const void *right)
{
	const struct missing_file *a = *(const struct missing_file *const *)left,
				  *b = *(const struct missing_file *const *)right;
	int order = strcmp(a->path, b->path);

	return order ? order : compare_u64((uintptr_t)a, (uintptr_t)b);
}

static bool is_same_file(const struct missing_file *a, const struct missing_file *b)
{
	return a->path == b->path &&
	       (a->kind != CODE_FILE || !memcmp(&a->build_id, &b->build_id, sizeof(a->build_id)));
}

bool missing_files_sort(missing_files *files)
{
	VEC(const struct missing_file *) order = { 0 };
	missing_files sorted = { 0 };

	if (!vec_reserve(&order, files->len) || !vec_reserve(&sorted, files->len)) {
		vec_free(&order);
		return false;
	}
	vec_for_each(file, files)
		order.data[order.len++] = file;
	vec_sort(&order, by_path_then_position);
	vec_for_each(file, &order) {
		if (!sorted.len || !is_same_file(vec_last(&sorted), *file))
			sorted.data[sorted.len++] = **file;
	}
	vec_free(&order);
	vec_free(files);
	*files = sorted;
	return true;
}
