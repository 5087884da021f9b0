#include "base/arena.h"

#include <stdio.h>

#define ALIGNMENT ((size_t)8)
#define SMALLEST_BLOCK KIB
#define LARGEST_BLOCK MIB

struct arena_block {
	struct arena_block *next;
	uint64_t data[];
};

/* Blocks grow with the arena, so the many arenas that stay small cost little. */
static bool add_block(struct arena *arena, size_t needed)
{
	size_t size =
		(size_t)max_u64(needed, min_u64(arena->total + SMALLEST_BLOCK, LARGEST_BLOCK));
	struct arena_block *block = calloc(1, sizeof(*block) + size);

	if (!block)
		return false;
	block->next = arena->blocks;
	arena->blocks = block;
	arena->next = (uint8_t *)block->data;
	arena->left = size;
	arena->total += size;
	return true;
}

void *arena_alloc(struct arena *arena, size_t size)
{
	if (size > SIZE_MAX / 2)
		return NULL;
	size = (size + ALIGNMENT - 1) & ~(ALIGNMENT - 1);
	if ((size > arena->left || !arena->next) && !add_block(arena, size))
		return NULL;

	void *memory = arena->next;
	arena->next += size;
	arena->left -= size;
	return memory;
}

void *arena_copy(struct arena *arena, const void *data, size_t size)
{
	void *copy = arena_alloc(arena, size);

	return copy && size ? memcpy(copy, data, size) : copy;
}

char *arena_strndup(struct arena *arena, const char *string, size_t length)
{
	length = length ? strnlen(string, length) : 0;

	char *copy = arena_alloc(arena, length + 1);
	return copy && length ? memcpy(copy, string, length) : copy;
}

char *arena_strdup(struct arena *arena, const char *string)
{
	return arena_copy(arena, string, strlen(string) + 1);
}

char *arena_vprintf(struct arena *arena, const char *format, va_list args)
{
	va_list measured;

	va_copy(measured, args);
	int length = vsnprintf(NULL, 0, format, measured);
	va_end(measured);

	char *string = length < 0 ? NULL : arena_alloc(arena, (size_t)length + 1);
	if (string)
		vsnprintf(string, (size_t)length + 1, format, args);
	return string;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	char *string = arena_vprintf(arena, format, args);
	va_end(args);
	return string;
}

void arena_deinit(struct arena *arena)
{
	for (struct arena_block *block = arena->blocks, *next; block; block = next) {
		next = block->next;
		free(block);
	}
	*arena = (struct arena){ 0 };
}
