#include "base/pages.h"

#include <sys/mman.h>
#include <unistd.h>

/*
 * Whole small pages are marked, so that the mapping stays in
 * one piece and realloc() can move it.
 */
void prefer_huge_pages(void *memory, size_t size)
{
	size_t lead = size < HUGE_PAGE_SIZE ? 0 : (uintptr_t)memory % (size_t)sysconf(_SC_PAGESIZE);

	if (size >= HUGE_PAGE_SIZE)
		madvise((void *)((uintptr_t)memory - lead), lead + size, MADV_HUGEPAGE);
}

void *allocate_slots(size_t count, size_t size)
{
	void *slots = NULL;

	if (__builtin_mul_overflow(count, size, &size) ||
	    posix_memalign(&slots, size < HUGE_PAGE_SIZE ? 2 * sizeof(void *) : HUGE_PAGE_SIZE,
			   size) != 0)
		return NULL;
	prefer_huge_pages(slots, size);
	/* calloc()'s pages would fault twice: when a slot is read, and again when it is written. */
	explicit_bzero(slots, size);
	return slots;
}

void *map_huge_page(void)
{
	uint8_t *area = mmap(NULL, 2 * HUGE_PAGE_SIZE, PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	size_t lead = -(uintptr_t)area % HUGE_PAGE_SIZE;

	if (area == MAP_FAILED)
		return NULL;
	if (lead)
		munmap(area, lead);
	munmap(area + lead + HUGE_PAGE_SIZE, HUGE_PAGE_SIZE - lead);
	prefer_huge_pages(area + lead, HUGE_PAGE_SIZE);
	return area + lead;
}
