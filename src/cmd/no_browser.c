/* Stands in for browse.c where there is no ncurses. */
#include "cmd/job.h"

struct error *run_browse(struct job *job)
{
	(void)job;
	return error_new(
		ERROR_FORMAT,
		"perfsym was built without libncurses; perfsym export -o out.html makes a page to explore");
}
