/* Large allocations, whose page faults would cost more than their use. */
#pragma once

#include "base/util.h"

#define HUGE_PAGE_SIZE ((size_t)(2 * MIB))

/* Memory of that size and alignment, for munmap(). NULL if there is none. */
void *map_huge_page(void);

/* Asks for huge pages for as much of this memory as fills any. */
void prefer_huge_pages(void *memory, size_t size);

/* calloc() for a hash table, all of which will soon be touched. NULL if memory ran out. */
void *allocate_slots(size_t count, size_t size);
