/*
 * Interned strings: equal strings share one address, which
 * lasts as long as the pool. Thread-safe.
 */
#pragma once

#include <pthread.h>

#include "base/arena.h"
#include "base/table.h"

struct string_pool {
	pthread_mutex_t lock;
	struct table table, objects;
	struct arena arena;
};

void string_pool_init(struct string_pool *pool);
void string_pool_deinit(struct string_pool *pool);

/* Each returns NULL if memory ran out. The `length` bytes hold no NUL. */
const char *intern(struct string_pool *pool, const char *string);
const char *intern_bytes(struct string_pool *pool, const char *string, size_t length);

/* The same for any bytes, which must have no padding. The copy is aligned to 8 bytes. */
const void *intern_object(struct string_pool *pool, const void *object, size_t size);
