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
	table_deinit(&pool->objects);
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

struct interned_object {
	uint64_t size;
	uint8_t bytes[];
};

static bool is_same_object(const void *item, const void *key)
{
	const struct interned_object *object = item;
	const struct string_key *wanted = key;

	return object->size == wanted->length &&
	       memcmp(object->bytes, wanted->string, wanted->length) == 0;
}

const void *intern_object(struct string_pool *pool, const void *object, size_t size)
{
	struct string_key key = { object, size };
	uint64_t hash = hash_bytes(object, size, 0);

	pthread_mutex_lock(&pool->lock);
	struct interned_object *interned = table_find(&pool->objects, hash, is_same_object, &key);
	if (!interned && (interned = arena_alloc(&pool->arena, sizeof(*interned) + size))) {
		interned->size = size;
		memcpy(interned->bytes, object, size);
		if (!table_insert(&pool->objects, hash, interned))
			interned = NULL;
	}
	pthread_mutex_unlock(&pool->lock);
	return interned ? interned->bytes : NULL;
}
