#include "base/intern.h"

struct string_key {
	const char *string;
	size_t length;
};

void string_pool_init(struct string_pool *pool)
{
	*pool = (struct string_pool){ .lock = PTHREAD_MUTEX_INITIALIZER };
}

void string_pool_deinit(struct string_pool *pool)
{
	table_deinit(&pool->table);
	arena_deinit(&pool->arena);
	pthread_mutex_destroy(&pool->lock);
}

static bool is_same_string(const void *item, const void *key)
{
	const struct string_key *wanted = key;
	const char *string = item;

	return strncmp(string, wanted->string, wanted->length) == 0 && !string[wanted->length];
}

const char *intern_bytes(struct string_pool *pool, const char *string, size_t length)
{
	struct string_key key = { string, length };
	uint64_t hash = hash_bytes(string, length, 0);

	pthread_mutex_lock(&pool->lock);
	char *interned = table_find(&pool->table, hash, is_same_string, &key);
	if (!interned) {
		interned = arena_strndup(&pool->arena, string, length);
		if (interned && !table_insert(&pool->table, hash, interned))
			interned = NULL;
	}
	pthread_mutex_unlock(&pool->lock);
	return interned;
}

const char *intern(struct string_pool *pool, const char *string)
{
	return intern_bytes(pool, string, strlen(string));
}
