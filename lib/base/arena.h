/* Many small allocations that are freed together. A zeroed arena is empty. Not thread-safe. */
#pragma once

#include <stdarg.h>

#include "base/util.h"

struct arena {
	struct arena_block *blocks;
	uint8_t *next;
	size_t left;
	size_t total;
};

/* Each returns NULL if memory ran out. Memory is zeroed and aligned to 8 bytes. */
void *arena_alloc(struct arena *arena, size_t size);
void *arena_copy(struct arena *arena, const void *data, size_t size);
char *arena_strndup(struct arena *arena, const char *string, size_t length);
char *arena_strdup(struct arena *arena, const char *string);
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
char *arena_vprintf(struct arena *arena, const char *format, va_list args) PRINTF_LIKE(2, 0);

#define arena_new(arena, type) ((type *)arena_alloc(arena, sizeof(type)))

void arena_deinit(struct arena *arena);
