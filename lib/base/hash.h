/* Hash functions for struct table. */
#pragma once

#include "base/util.h"

/* A bijection: equal hashes mean equal integers. */
static inline uint64_t hash_u64(uint64_t value)
{
	value *= UINT64_C(0x9e3779b97f4a7c15);
	return value ^ (value >> 32);
}

/* Folds one more integer or pointer into `hash`. */
static inline uint64_t hash_mix(uint64_t hash, uint64_t value)
{
	return hash_u64(hash_u64(hash) ^ value);
}

/* XXH3. */
uint64_t hash_bytes(const void *data, size_t size, uint64_t seed);
