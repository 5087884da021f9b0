/* No system call reads perf's clock, but every record of the kernel is stamped with it. */
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "locate/host.h"

#define COMM_SIZE 16

/* Gives this thread the name that it has, which makes a record that ends in its time. */
static uint64_t stamp_record(const struct perf_event_mmap_page *page, size_t page_size)
{
	char name[COMM_SIZE] = { 0 };
	uint64_t time = 0;

	if (prctl(PR_GET_NAME, name) != 0 || prctl(PR_SET_NAME, name) != 0)
		return 0;

	uint64_t end = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);
	if (end >= sizeof(time) && end <= page_size)
		memcpy(&time, (const char *)page + page_size + end - sizeof(time), sizeof(time));
	return time;
}

uint64_t host_read_perf_clock(void)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.size = PERF_ATTR_SIZE_VER0,
					.config = PERF_COUNT_SW_DUMMY,
					.sample_type = PERF_SAMPLE_TIME,
					.exclude_kernel = 1,
					.exclude_hv = 1,
					.comm = 1,
					.sample_id_all = 1 };
	CLEANUP(file_close_at_exit)
	int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	size_t page_size = (size_t)sysconf(_SC_PAGESIZE);
	void *ring = fd < 0 ? MAP_FAILED : mmap(NULL, 2 * page_size, PROT_READ, MAP_SHARED, fd, 0);

	if (ring == MAP_FAILED)
		return 0;

	uint64_t time = stamp_record(ring, page_size);
	munmap(ring, 2 * page_size);
	return time;
}
