#include "locate/search.h"

/* 0 for what is not to be shared. A header is opened only to see whether it is that of a PE. */
static uint64_t key_of(const struct lookup *lookup)
{
	const struct code_identity *identity = lookup->identity;
	const struct image *image = lookup->code.image;

	if (!image->file.size ||
	    (identity && identity->kind == CODE_FILE && !identity->range.is_executable))
		return 0;
	return hash_bytes(&image->build_id, sizeof(image->build_id), image->file.size);
}

static struct binary *next_alike(struct binary_cache *cache, const struct binary *previous,
				 uint64_t key)
{
	pthread_mutex_lock(&cache->lock);
	struct binary *next = previous ? previous->next_alike : table_get(&cache->first_alike, key);
	pthread_mutex_unlock(&cache->lock);
	return next;
}

/* A binary that cannot be listed is only not shared. */
static void insert(struct binary_cache *cache, struct binary *binary)
{
	pthread_mutex_lock(&cache->lock);
	struct binary *first = table_get(&cache->first_alike, binary->key);
	if (first) {
		binary->next_alike = first->next_alike;
		first->next_alike = binary;
	} else if (!table_put(&cache->first_alike, binary->key, binary)) {
		binary->key = 0;
	}
	pthread_mutex_unlock(&cache->lock);
}

static void withdraw(struct binary_cache *cache, struct binary *binary)
{
	uint64_t key = binary->key;
	struct binary *before = table_get(&cache->first_alike, key);

	if (before == binary) {
		table_replace(&cache->first_alike, hash_u64(key), binary, binary->next_alike);
		return;
	}
	while (before && before->next_alike != binary)
		before = before->next_alike;
	if (before)
		before->next_alike = binary->next_alike;
}

/* A build id does not tell: GNU ld gives one to programs that differ only in their symbols. */
static bool is_equal_file(const struct found_file *a, const struct found_file *b)
{
	if (!a->image || !b->image)
		return a->image == b->image;

	struct span first = a->image->file, second = b->image->file;
	if (!first.size || first.size != second.size)
		return false;
	return (a->inode && a->inode == b->inode && a->device == b->device &&
		a->modified_at == b->modified_at &&
		a->image->offset_in_file == b->image->offset_in_file) ||
	       memcmp(first.data, second.data, first.size) == 0;
}

/* Joins `binary` if it has the debug file that the lookup has found, too. */
static struct error *try_to_join(struct lookup *lookup, struct binary *binary)
{
	pthread_mutex_lock(&binary->lock);
	struct error *err =
		binary->debug_seeker ? lookup_find_debug_file(binary->debug_seeker) : NULL;
	if (!err && is_equal_file(&binary->debug, &lookup->debug)) {
		image_destroy(lookup->code.image);
		image_destroy(lookup->debug.image);
		lookup->code.image = binary->code.image;
		lookup->debug.image = binary->debug.image;
		lookup->binary = binary;
		binary->references++;
	}
	pthread_mutex_unlock(&binary->lock);
	return err;
}

static struct error *join_equal(struct binary_cache *cache, struct lookup *lookup)
{
	uint64_t key = key_of(lookup);
	struct error *err = NULL;

	for (struct binary *binary = NULL;
	     !err && !lookup->binary && (binary = next_alike(cache, binary, key));) {
		if (!is_equal_file(&binary->code, &lookup->code))
			continue;
		/*
		 * The debug file is part of the contents, so here it
		 * cannot wait until it is needed.
		 */
		if (!lookup->has_sought_debug)
			err = locate_debug_file(lookup);
		lookup->has_sought_debug = true;
		if (!err)
			err = try_to_join(lookup, binary);
	}
	return err;
}

static bool attach_new(struct binary_cache *cache, struct lookup *lookup)
{
	struct binary *binary =
		binary_create(lookup->code, (struct companions){ find_companion, miss_companion });

	if (!binary) {
		image_destroy(lookup->debug.image);
		lookup->code.image = lookup->debug.image = NULL;
		return false;
	}
	lookup->binary = binary;
	binary->serial = ++cache->last_serial;
	binary->key = key_of(lookup);
	binary->references = 1;
	binary->debug_seeker = lookup->has_sought_debug ? NULL : lookup;
	if (!binary_set_debug_file(binary, lookup->debug))
		return false;
	if (binary->key)
		insert(cache, binary);
	return true;
}

struct error *binary_cache_attach(struct binary_cache *cache, struct lookup *lookup)
{
	struct error *err = join_equal(cache, lookup);

	if (!lookup->binary && !attach_new(cache, lookup) && !err)
		return error_no_memory();
	return err;
}

/* Another capture may bring the companion that this one lacked. */
static bool is_worth_keeping(const struct binary *binary)
{
	vec_for_each(attempt, &binary->log.list) {
		if (attempt->verdict == VERDICT_LACKING)
			return false;
	}
	return binary->symbol_names && binary->key &&
	       (!binary->debug.image || binary->debug.image->file.size);
}

void binary_cache_release(struct binary_cache *cache, struct lookup *lookup)
{
	struct binary *binary = lookup->binary;

	if (--binary->references || (cache->keeps_unused && is_worth_keeping(binary)))
		return;
	withdraw(cache, binary);
	binary_destroy(binary);
}

void binary_cache_deinit(struct binary_cache *cache)
{
	table_for_each(slot, &cache->first_alike) {
		for (struct binary *binary = slot->item, *next; binary; binary = next) {
			next = binary->next_alike;
			binary_destroy(binary);
		}
	}
	table_deinit(&cache->first_alike);
	pthread_mutex_destroy(&cache->lock);
}
