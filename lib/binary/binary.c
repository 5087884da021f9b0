#include "binary/binary.h"

/* The path must outlast the search that found the file. */
static bool adopt_file(struct binary *binary, struct found_file *slot, struct found_file file)
{
	*slot = file;
	slot->path = file.path ? arena_strdup(&binary->log.arena, file.path) : NULL;
	return slot->path || !file.path;
}

struct binary *binary_create(struct found_file code, struct companions companions)
{
	struct binary *binary = malloc(sizeof(*binary));

	if (!binary) {
		image_destroy(code.image);
		return NULL;
	}
	*binary = (struct binary){ .lock = PTHREAD_MUTEX_INITIALIZER, .companions = companions };
	if (adopt_file(binary, &binary->code, code))
		return binary;
	binary_destroy(binary);
	return NULL;
}

bool binary_set_debug_file(struct binary *binary, struct found_file debug)
{
	if (debug.image && debug.image->ops->pair_with)
		debug.image->ops->pair_with(debug.image, binary->code.image);
	return adopt_file(binary, &binary->debug, debug);
}

void binary_cache_answers(struct binary *binary)
{
	for (size_t i = 0; i < binary->provider_count; i++) {
		struct source_index *index = binary->providers[i].index;

		if (index->cache_answers)
			index->cache_answers(index);
	}
}

void binary_destroy(struct binary *binary)
{
	for (size_t i = 0; i < binary->provider_count; i++)
		binary->providers[i].index->destroy(binary->providers[i].index);
	vec_for_each(file, &binary->companion_files)
		image_destroy(file->image);
	image_destroy(binary->code.image);
	image_destroy(binary->debug.image);
	symtab_deinit(&binary->symtab);
	symtab_deinit(&binary->variables);
	table_deinit(&binary->declarations);
	free(binary->symbol_names);
	vec_free(&binary->companion_files);
	vec_free(&binary->scratch);
	attempt_log_deinit(&binary->log);
	pthread_mutex_destroy(&binary->lock);
	free(binary);
}

struct checksum binary_source_checksum(const struct binary *binary, const char *path)
{
	struct checksum checksum = { 0 };

	for (size_t i = 0; !checksum.kind && i < binary->provider_count; i++) {
		struct source_index *index = binary->providers[i].index;

		if (index->checksum_of)
			checksum = index->checksum_of(index, path);
	}
	return checksum;
}

struct error *binary_list_tail_calls(struct binary *binary, uint64_t address,
				     struct tail_calls *calls)
{
	struct error *err = NULL;

	for (size_t i = 0; !err && !calls->entry && i < binary->provider_count; i++) {
		struct source_index *index = binary->providers[i].index;

		if (index->list_tail_calls)
			err = attempt_log_add_error(&binary->log, ROLE_DEBUG,
						    binary->providers[i].path,
						    index->list_tail_calls(index, address, calls));
	}
	return err;
}
