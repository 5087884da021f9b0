#include "base/hash.h"

/*
 * Most inputs are a few words, for which a call into the
 * shared library costs as much as hashing.
 */
#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t hash_bytes(const void *data, size_t size, uint64_t seed)
{
	return XXH3_64bits_withSeed(data, size, seed);
}
