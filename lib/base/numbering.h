/* Numbers pairs of integers or pointers from 0 up, in the order in which they first come. */
#pragma once

#include "base/table.h"
#include "base/vec.h"

#define NO_NUMBER UINT32_MAX

struct numbered {
	uintptr_t first, second;
};

/* A zeroed one is empty. Running out of memory is remembered, so the user checks `failed` once. */
struct numbering {
	VEC(struct numbered) pairs; /* by number */
	struct table table;
	bool failed;
};

/* 0 after a failure. */
uint32_t number_pair(struct numbering *numbering, uintptr_t first, uintptr_t second);

/* NO_NUMBER unless the pair has come already. */
uint32_t known_pair(const struct numbering *numbering, uintptr_t first, uintptr_t second);

static inline uint32_t number_pointer(struct numbering *numbering, const void *pointer)
{
	return number_pair(numbering, (uintptr_t)pointer, 0);
}

static inline const void *numbered_pointer(const struct numbering *numbering, size_t number)
{
	return (const void *)numbering->pairs.data[number].first;
}

/* Returns whether it had not failed, and leaves it empty. */
bool numbering_deinit(struct numbering *numbering);
