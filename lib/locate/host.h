/* The kernel that perfsym itself runs on. It may serve a capture only if that was made on it. */
#pragma once

#include "locate/search.h"

#define HOST_KALLSYMS "/proc/kallsyms"
#define HOST_VDSO "this machine's vdso"

enum kinship {
	KERNEL_IS_OTHER,
	KERNEL_IS_UNPROVEN, /* the capture says too little, or this machine shows too little */
	KERNEL_IS_SAME,
};

/* By build id; without one, by release and the address of the reference symbol. */
enum kinship host_kinship(const struct recording *recording);

/* Accepts NULL. */
bool host_has_name(const char *hostname);

struct host_clocks host_clocks(const struct recording *recording);

/* Brings the times up to date. */
void host_read_clocks(struct host_clocks *clocks);

/* 0 if this user may not record. It can take some milliseconds. */
uint64_t host_read_perf_clock(void);

/* Records why the file at `path`, which is of this machine's kernel, does not serve. */
void refuse_host(struct search *search, const char *path, enum kinship kinship);

/* The vdso that this machine gives to processes of that word size; NULL if there is none. */
struct error *host_vdso(uint8_t word_size, struct image **ret);
