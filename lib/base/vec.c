#include "base/vec.h"

#include "base/pages.h"

#define FIRST_CAPACITY 8

bool vec_grow(void *data_pointer, size_t *cap, size_t len, size_t extra, size_t item_size)
{
	size_t wanted = (size_t)max_u64(max_u64(FIRST_CAPACITY, 2 * (uint64_t)*cap), len + extra);
	void *data;

	if (extra > SIZE_MAX - len)
		return false;
	memcpy(&data, data_pointer, sizeof(data));
	data = reallocarray(data, wanted, item_size);
	if (!data)
		return false;
	prefer_huge_pages(data, wanted * item_size);
	memcpy(data_pointer, &data, sizeof(data));
	*cap = wanted;
	return true;
}
