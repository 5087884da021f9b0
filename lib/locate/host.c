#include "locate/host.h"

#include <fcntl.h>
#include <sys/utsname.h>
#include <time.h>

#include "base/file.h"
#include "format/elf/elf.h"
#include "locate/search.h"

#define KERNEL_NOTES "/sys/kernel/notes"
#define MAX_NOTES_SIZE (64 * KIB)

/* The list is sorted and slow to read, and only per-CPU variables come before _text. */
#define KALLSYMS_START_SIZE (64 * KIB)

static struct build_id host_build_id(void)
{
	struct build_id id = { 0 };
	struct text notes = { 0 };
	struct error *err = file_read_path(KERNEL_NOTES, MAX_NOTES_SIZE, &notes);
	if (!err)
		id = build_id_from_notes(cursor_over(
			(struct span){ (uint8_t *)notes.data, notes.len }, HOST_IS_BIG_ENDIAN));
	error_free(err);
	text_deinit(&notes);
	return id;
}

static uint64_t host_address_of(const char *symbol)
{
	struct kallsyms *start = NULL;
	struct text text = { 0 };
	int fd = open(HOST_KALLSYMS, O_RDONLY | O_CLOEXEC);

	if (fd >= 0 && vec_reserve(&text, KALLSYMS_START_SIZE)) {
		error_free(file_read(fd, text.data, KALLSYMS_START_SIZE, &text.len));
		error_free(kallsyms_parse(&text, &start));
	}
	text_deinit(&text);
	file_close(fd);

	uint64_t address = start ? kallsyms_address_of(start, symbol) : 0;
	kallsyms_destroy(start);
	return address;
}

enum kinship host_kinship(const struct recording *recording)
{
	struct build_id id = host_build_id();
	struct utsname host;

	if (recording->is_live)
		return KERNEL_IS_SAME;
	if (id.size && recording->kernel_id.size)
		return build_id_matches(&id, &recording->kernel_id) ? KERNEL_IS_SAME
								    : KERNEL_IS_OTHER;
	if (recording->release && uname(&host) == 0 && !equals(recording->release, host.release))
		return KERNEL_IS_OTHER;

	uint64_t address =
		recording->reference_address ? host_address_of(recording->reference_symbol) : 0;
	if (!address)
		return KERNEL_IS_UNPROVEN;
	return address == recording->reference_address ? KERNEL_IS_SAME : KERNEL_IS_OTHER;
}

bool host_has_name(const char *hostname)
{
	struct utsname host;

	return hostname && uname(&host) == 0 && equals(host.nodename, hostname);
}

static bool host_made(const struct recording *recording)
{
	if (!recording->hostname)
		return host_kinship(recording) == KERNEL_IS_SAME;
	/* Many machines are called "localhost". */
	return host_has_name(recording->hostname) && host_kinship(recording) != KERNEL_IS_OTHER;
}

/* Most kernels are loaded at a new address in each boot. */
static bool has_rebooted(const struct recording *recording)
{
	uint64_t address =
		recording->reference_address ? host_address_of(recording->reference_symbol) : 0;

	return address && address != recording->reference_address;
}

static uint64_t read_clock(clockid_t clock)
{
	struct timespec time = { 0 };

	clock_gettime(clock, &time);
	return nanoseconds_of(time);
}

struct host_clocks host_clocks(const struct recording *recording)
{
	struct host_clocks clocks = { .made_recording = host_made(recording) };

	clocks.has_rebooted = clocks.made_recording && has_rebooted(recording);
	host_read_clocks(&clocks);
	return clocks;
}

void host_read_clocks(struct host_clocks *clocks)
{
	uint64_t steered = read_clock(CLOCK_MONOTONIC);
	uint64_t asleep = subtract_saturating(read_clock(CLOCK_BOOTTIME), steered);

	/* NTP steers the other clocks, but not perf's. */
	clocks->awake = read_clock(CLOCK_MONOTONIC_RAW);
	clocks->since_boot = clocks->awake + asleep;
	clocks->now = read_clock(CLOCK_REALTIME);
}

void refuse_host(struct search *search, const char *path, enum kinship kinship)
{
	search_reject(search, path, VERDICT_REFUSED, "%s",
		      kinship == KERNEL_IS_OTHER
			      ? "this machine runs another kernel than the recorded one"
			      : "nothing shows that this machine runs the recorded kernel");
}
