/* Large allocations, whose page faults would cost more than their use. */
#pragma once

#include "base/util.h"

/* Asks for huge pages for as much of this memory as fills any. */
void prefer_huge_pages(void *memory, size_t size);

/* calloc() for a hash table, all of which will soon be touched. NULL if memory ran out. */
void *allocate_slots(size_t count, size_t size);
