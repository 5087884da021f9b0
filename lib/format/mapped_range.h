/* A mapping of a file, and how well the layout of some file explains it. */
#pragma once

#include "base/util.h"

/* The pages of the recorded machine may have any size between these. */
#define SMALLEST_PAGE UINT64_C(4096)
#define LARGEST_PAGE UINT64_C(65536)

struct mapped_range {
	uint64_t start, end, file_offset;
	bool is_executable;

	/* The memory that was set aside from `start` on, as Wine does for a whole image; or 0. */
	uint64_t reserved_size;
	bool reserved_is_exact; /* else the kernel may have merged it with a neighbour */
};

/* From the worst to the best. */
enum fit_grade {
	FIT_NONE,  /* the file is too short for it */
	FIT_LOOSE, /* no loader would map the file so */
	FIT_PART,  /* it is part of a segment */
	FIT_EXACT,
};

struct fit {
	enum fit_grade grade;
	uint64_t shift; /* the mapped file had the same code so many bytes further on */
};

static inline uint64_t page_start(uint64_t address, uint64_t page_size)
{
	return address & ~(page_size - 1);
}

static inline uint64_t page_end(uint64_t address, uint64_t page_size)
{
	return page_start(add_saturating(address, page_size - 1), page_size);
}
