/* What a capture says about a piece of code, and about where and when it was recorded. */
#pragma once

#include "base/build_id.h"
#include "base/symbol_list.h"
#include "format/mapped_range.h"

#define KERNEL_PATH "[kernel.kallsyms]"
#define GUEST_PATH "[guest]"

/* How the kernel marks the path of a file in memory, and that of an unlinked one. */
#define MEMFD_PREFIX "/memfd:"
#define DELETED_SUFFIX " (deleted)"

enum code_kind {
	CODE_FILE,
	CODE_VDSO,
	CODE_KERNEL,
	CODE_MODULE,
	CODE_ANONYMOUS,
	CODE_JITTED,   /* anonymous, and described by a jitdump */
	CODE_FILELESS, /* nothing to look for */
};

static inline bool is_kernel_code(enum code_kind kind)
{
	return kind == CODE_KERNEL || kind == CODE_MODULE;
}

static inline bool is_anonymous_code(enum code_kind kind)
{
	return kind == CODE_ANONYMOUS || kind == CODE_JITTED;
}

/* The short name of a dso, inside its path. */
static inline const char *dso_name_of(const char *path)
{
	return path[0] == '[' ? path : path_base(path);
}

#define LINEAGE_LENGTH 4

struct lineage {
	int32_t pids[LINEAGE_LENGTH];
};

/* Times are those of the capture's clock, and 0 if unknown. */
struct code_identity {
	enum code_kind kind;
	const char *path; /* for anonymous code, that of its perf map */
	const struct code_identity
		*parent; /* the anonymous code of the process that it was forked from */
	const char *jitdump_path;
	bool is_given; /* the user named the file, on this machine */

	bool is_injected; /* perf inject made the file, and the mapping, after the recording */
	/*
	 * The first process that mapped it, and then its nearest
	 * ancestors; 0 past those that are known.
	 */
	struct lineage lineage;
	struct build_id build_id;
	bool id_is_certain; /* the kernel took it from the mapped file, not perf from the path */
	struct build_id later_id; /* of the file that replaced it during the recording */
	bool has_namesakes; /* other builds ran under its path, and nothing tells which is which */
	struct file_identity file;

	struct mapped_range range; /* its first mapping */
	bool predates_recording; /* perf found that in /proc, where it may have been split since */
	uint64_t mapped_at;	 /* at the latest */
	uint64_t ended_at; /* when the process that generated it exited, or ran another program */
};

/* Members are zero where the capture is silent; strings are borrowed. */
struct recording {
	bool is_live; /* it is going on here and now, so this machine's files are the right ones */
	const char *hostname;
	const char *arch_name;
	const char *path, *directory; /* of the capture; the latter is NULL for standard input */
	const struct bundle *bundle;
	const symbol_lists *symbol_lists;

	uint64_t size, created_at, written_at; /* of the capture's file */
	uint64_t first_sample_time, last_sample_time;
	uint64_t clock_origin; /* what turns its times into nanoseconds since 1970 */
	bool has_clock_origin;

	struct build_id kernel_id;
	const char *release;
	const char *reference_symbol; /* of the kernel, such as _text */
	uint64_t reference_address;
	uint64_t kernel_end; /* of its mapping */
};
