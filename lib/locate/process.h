/* The processes of a capture that still run on this machine, which show their files in /proc. */
#pragma once

#include "locate/search.h"

struct live_process {
	int32_t pid;
	int32_t inner_pid; /* as it knows itself */
	bool has_own_root; /* it sees other files than perfsym does */
};

/* False unless that very process runs here, and shows itself to this user. */
bool find_live_process(struct locator *locator, int32_t pid, uint64_t alive_at,
		       struct live_process *ret);

/*
 * Sets `container_root`, if the code's process or one of its
 * nearest ancestors is in a container.
 */
MUST_CHECK bool find_container(struct lookup *lookup);

/* An unlinked file, or one in memory, is there for as long as a process has it mapped. */
void search_mapped_file(struct search *search);
