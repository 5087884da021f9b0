/* Small macros and string helpers that every layer uses. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define STRINGS(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define BIT(n) (UINT64_C(1) << (n))
#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define NS_PER_SECOND UINT64_C(1000000000)

#define MUST_CHECK __attribute__((warn_unused_result))
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define RETURNS_NONNULL __attribute__((returns_nonnull))
#define PRINTF_LIKE(string, first) __attribute__((format(printf, string, first)))

/* Calls `release` with the variable's address when that goes out of scope. */
#define CLEANUP(release) __attribute__((cleanup(release), unused))

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

#define container_of(pointer, type, member) ((type *)((uintptr_t)(pointer)-offsetof(type, member)))

#define CACHE_LINE ((size_t)64)

/* Starts to load memory that will be needed soon. Any address is allowed. */
static ALWAYS_INLINE void prefetch(const void *base, size_t offset, size_t size)
{
	for (size_t done = 0; done < size; done += CACHE_LINE)
		__builtin_prefetch((const void *)((uintptr_t)base + offset + done));
}

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}

/* Three-way comparison, for qsort(). */
static inline int compare_u64(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

/* Like strcmp(), with NULL after every string. */
static inline int compare_strings(const char *a, const char *b)
{
	if (a == b)
		return 0;
	return a && b ? strcmp(a, b) : !a - !b;
}

/* The same for qsort() on an array of strings. */
static inline int compare_string_pointers(const void *a, const void *b)
{
	return compare_strings(*(const char *const *)a, *(const char *const *)b);
}

static inline uint64_t add_saturating(uint64_t a, uint64_t b)
{
	return a + b < a ? UINT64_MAX : a + b;
}

static inline uint64_t subtract_saturating(uint64_t a, uint64_t b)
{
	return a > b ? a - b : 0;
}

static inline bool equals(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

static inline bool starts_with(const char *string, const char *prefix)
{
	return strncmp(string, prefix, strlen(prefix)) == 0;
}

static inline bool ends_with(const char *string, const char *suffix)
{
	size_t length = strlen(string), suffix_length = strlen(suffix);

	return length >= suffix_length && equals(string + length - suffix_length, suffix);
}

/*
 * The first `part` from `text` up to `end`, or NULL. It looks for the byte `rare` of it, which in
 * short texts is several times faster than memmem().
 */
static inline const char *find_by_rare_byte(const char *text, const char *end, const char *part,
					    char rare)
{
	const size_t size = strlen(part), before = (size_t)(strchr(part, rare) - part);

	for (const char *at = text; (at = memchr(at, rare, (size_t)(end - at))); at++) {
		if ((size_t)(at - text) >= before && (size_t)(end - at) >= size - before &&
		    !memcmp(at - before, part, size))
			return at - before;
	}
	return NULL;
}

/* The last component of `path`, inside `path`. */
static inline const char *path_base(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}
