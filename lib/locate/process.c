#include "locate/process.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define MAX_STATUS_SIZE MIB
#define START_TIME_FIELD 22

struct proc_path {
	char text[80];
};

static struct proc_path proc_path(int32_t pid, const char *name)
{
	struct proc_path path;

	snprintf(path.text, sizeof(path.text), "/proc/%" PRId32 "/%s", pid, name);
	return path;
}

/* NULL if it cannot be read. */
static const char *read_proc_file(int32_t pid, const char *name, struct text *contents)
{
	struct error *err = file_read_path(proc_path(pid, name).text, MAX_STATUS_SIZE, contents);

	error_free(err);
	return err ? NULL : text_string(contents);
}

/* In nanoseconds since boot; UINT64_MAX if unknown. The second field is a name in parentheses. */
static uint64_t start_time_of(int32_t pid)
{
	CLEANUP(text_deinit) struct text contents = { 0 };
	const char *field = read_proc_file(pid, "stat", &contents);

	field = field ? strrchr(field, ')') : NULL;
	for (uint32_t number = 2; field && number < START_TIME_FIELD; number++)
		field = strchr(field + 1, ' ');
	return field ? strtoull(field, NULL, 10) * (NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK))
		     : UINT64_MAX;
}

/* The line has its pid in each namespace, the innermost last. */
static int32_t inner_pid_of(int32_t pid)
{
	CLEANUP(text_deinit) struct text contents = { 0 };
	const char *status = read_proc_file(pid, "status", &contents);
	const char *line = status ? strstr(status, "\nNSpid:") : NULL;
	const char *last = line ? memrchr(line + 1, '\t', strcspn(line + 1, "\n")) : NULL;

	return last ? (int32_t)strtol(last, NULL, 10) : pid;
}

/* False if it is not ours to see. */
static bool compare_with_own(int32_t pid, const char *name, bool *differs_ret)
{
	struct stat theirs, ours;

	if (stat(proc_path(pid, name).text, &theirs) != 0 ||
	    stat(proc_path(getpid(), name).text, &ours) != 0)
		return false;
	*differs_ret |= !is_same_inode(&theirs, &ours);
	return true;
}

bool find_live_process(struct locator *locator, int32_t pid, uint64_t alive_at,
		       struct live_process *ret)
{
	*ret = (struct live_process){ .pid = pid };
	if (pid <= 0 || locator->recording.bundle || locator->options->symfs ||
	    !compare_with_own(pid, "ns/mnt", &ret->has_own_root) ||
	    !compare_with_own(pid, "root", &ret->has_own_root))
		return false;

	struct wall_clock clock = locator_clock(locator);
	if (!clock.host.made_recording || clock.host.has_rebooted)
		return false;
	ret->inner_pid = inner_pid_of(pid);
	/* One that started later has only got the same pid. */
	return add_saturating(clock.host.now - clock.host.since_boot, start_time_of(pid)) <=
	       add_saturating(wall_clock_at(&clock, alive_at).latest, NS_PER_SECOND);
}

bool find_container(struct lookup *lookup)
{
	const struct code_identity *code = lookup->identity;
	struct live_process process;

	/* Only the process itself tells under which pid it has written its perf map. */
	for (size_t i = 0; i < (code->kind == CODE_ANONYMOUS ? 1 : LINEAGE_LENGTH); i++) {
		if (!find_live_process(lookup->locator, code->lineage.pids[i], code->mapped_at,
				       &process))
			continue;
		if (process.has_own_root)
			lookup->container_root = arena_strdup(&lookup->log.arena,
							      proc_path(process.pid, "root").text);
		return lookup->container_root || !process.has_own_root;
	}
	return true;
}

static void search_if_mapped(struct search *search, struct proc_path path)
{
	struct stat status;

	if (stat(path.text, &status) == 0 && status.st_ino == search->lookup->identity->file.inode)
		search_in_place(search, path.text);
}

/* Only root may follow the links of map_files. */
void search_mapped_file(struct search *search)
{
	const struct code_identity *code = search->lookup->identity;
	struct live_process process;
	char name[64];

	if (search_is_over(search) ||
	    !find_live_process(search->lookup->locator, code->lineage.pids[0], code->mapped_at,
			       &process))
		return;
	snprintf(name, sizeof(name), "map_files/%" PRIx64 "-%" PRIx64, code->range.start,
		 code->range.end);
	search_if_mapped(search, proc_path(process.pid, "exe"));
	search_if_mapped(search, proc_path(process.pid, name));
}
