/* The numbers of the perf.data format. The host's kernel headers may be older than the capture. */
#pragma once

#include "base/cursor.h"

enum record_type {
	RECORD_MMAP = 1,
	RECORD_LOST = 2,
	RECORD_COMM = 3,
	RECORD_EXIT = 4,
	RECORD_FORK = 7,
	RECORD_SAMPLE = 9,
	RECORD_MMAP2 = 10,
	RECORD_AUX = 11,
	RECORD_ITRACE_START = 12,
	RECORD_LOST_SAMPLES = 13,
	RECORD_SWITCH = 14,
	RECORD_SWITCH_CPU_WIDE = 15,
	RECORD_NAMESPACES = 16,
	RECORD_KSYMBOL = 17,
	RECORD_BPF_EVENT = 18,
	RECORD_CGROUP = 19,
	RECORD_TEXT_POKE = 20,
	RECORD_CALLCHAIN_DEFERRED = 22,
	RECORD_LAST_KERNEL_TYPE = 22,

	/* From here on the recorder wrote them, not the kernel, and they have no time. */
	RECORD_FIRST_USER_TYPE = 64,
	RECORD_HEADER_ATTR = 64,
	RECORD_HEADER_EVENT_TYPE = 65,
	RECORD_HEADER_TRACING_DATA = 66,
	RECORD_HEADER_BUILD_ID = 67,
	RECORD_FINISHED_ROUND = 68,
	RECORD_AUXTRACE_INFO = 70,
	RECORD_AUXTRACE = 71,
	RECORD_THREAD_MAP = 73,
	RECORD_EVENT_UPDATE = 78,
	RECORD_TIME_CONV = 79,
	RECORD_HEADER_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED2 = 83,
	RECORD_LAST_USER_TYPE = 86,

	RECORD_FIRST_SIMPLEPERF_TYPE = 32769,
	RECORD_SIMPLEPERF_EVENT_ID = 32774,
	RECORD_SIMPLEPERF_TRACING_DATA = 32777,
	RECORD_LAST_SIMPLEPERF_TYPE = 33023,
};

/* The `misc` word of a record. The meaning of the high bits depends on the type. */
enum {
	MISC_MODE_MASK = 7,
	MISC_KERNEL = 1,
	MISC_USER = 2,
	MISC_HYPERVISOR = 3,
	MISC_GUEST_KERNEL = 4,
	MISC_GUEST_USER = 5,
	MISC_STOP_SHIFT = 4, /* perfsym's own, in bits that the kernel leaves clear */
	MISC_STOP_MASK = 31,
	MISC_REWRITTEN = 1 << 9, /* likewise */
	MISC_MMAP_DATA = 1 << 13,
	MISC_COMM_EXEC = 1 << 13,
	MISC_FORK_EXEC = 1 << 13,
	MISC_SWITCH_OUT = 1 << 13,
	MISC_SWITCH_PREEMPTED = 1 << 14,
	MISC_MMAP_BUILD_ID = 1 << 14,
	MISC_BUILD_ID_SIZE = 1 << 15,
	MISC_LOST_SAMPLES_FILTERED = 1 << 15,
};

enum sample_field {
	SAMPLE_IP = 1 << 0,
	SAMPLE_TID = 1 << 1,
	SAMPLE_TIME = 1 << 2,
	SAMPLE_ADDR = 1 << 3,
	SAMPLE_READ = 1 << 4,
	SAMPLE_CALLCHAIN = 1 << 5,
	SAMPLE_ID = 1 << 6,
	SAMPLE_CPU = 1 << 7,
	SAMPLE_PERIOD = 1 << 8,
	SAMPLE_STREAM_ID = 1 << 9,
	SAMPLE_RAW = 1 << 10,
	SAMPLE_BRANCH_STACK = 1 << 11,
	SAMPLE_REGS_USER = 1 << 12,
	SAMPLE_STACK_USER = 1 << 13,
	SAMPLE_WEIGHT = 1 << 14,
	SAMPLE_DATA_SRC = 1 << 15,
	SAMPLE_IDENTIFIER = 1 << 16,
	SAMPLE_TRANSACTION = 1 << 17,
	SAMPLE_REGS_INTR = 1 << 18,
	SAMPLE_PHYS_ADDR = 1 << 19,
	SAMPLE_CGROUP = 1 << 21,
	SAMPLE_DATA_PAGE_SIZE = 1 << 22,
	SAMPLE_CODE_PAGE_SIZE = 1 << 23,
	SAMPLE_WEIGHT_STRUCT = 1 << 24,
};

enum read_field {
	READ_TIME_ENABLED = 1 << 0,
	READ_TIME_RUNNING = 1 << 1,
	READ_ID = 1 << 2,
	READ_GROUP = 1 << 3,
	READ_LOST = 1 << 4,
};

enum {
	BRANCH_CALL_STACK = 1 << 11,
	BRANCH_HW_INDEX = 1 << 17,
	BRANCH_COUNTERS = 1 << 19,
};

enum counter_type {
	TYPE_HARDWARE,
	TYPE_SOFTWARE,
	TYPE_TRACEPOINT,
	TYPE_HW_CACHE,
	TYPE_RAW,
	TYPE_BREAKPOINT,
};

enum feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OSRELEASE = 4,
	FEATURE_VERSION = 5,
	FEATURE_ARCH = 6,
	FEATURE_NRCPUS = 7,
	FEATURE_CPUDESC = 8,
	FEATURE_CPUID = 9,
	FEATURE_TOTAL_MEM = 10,
	FEATURE_CMDLINE = 11,
	FEATURE_EVENT_DESC = 12,
	FEATURE_GROUP_DESC = 17,
	FEATURE_AUXTRACE = 18,
	FEATURE_SAMPLE_TIME = 21,
	FEATURE_DIR_FORMAT = 24,
	FEATURE_BPF_PROG_INFO = 25,
	FEATURE_BPF_BTF = 26,
	FEATURE_COMPRESSED = 27,
	FEATURE_CLOCK_DATA = 29,
	FEATURE_LAST_OF_MACHINE = 34, /* the last one that is known to describe only that */
	FEATURE_SIMPLEPERF_FILE = 128,
	FEATURE_SIMPLEPERF_META = 129,
	FEATURE_SIMPLEPERF_FILE2 = 132,
	FEATURE_SIMPLEPERF_INIT_MAP = 134,
	FEATURE_LIMIT = 256,
};

/* The word before a sample's registers. It is 0 without any. */
#define REGISTER_ABI_32 1
#define REGISTER_ABI_64 2

/* In the protection of a mapping: Android's runtime generated the code. */
#define PROTECTION_SIMPLEPERF_JIT 0x4000

/* In a callchain, these say whose addresses follow. */
#define CONTEXT_KERNEL ((uint64_t)-128)
#define CONTEXT_USER ((uint64_t)-512)
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)

#define RECORD_HEADER_SIZE ((size_t)8)
#define WORD_SIZE ((size_t)8)
#define BRANCH_ENTRY_SIZE (3 * WORD_SIZE)

struct record_header {
	uint32_t type;
	uint32_t size; /* with the header */
	uint16_t misc;
};

static ALWAYS_INLINE struct record_header read_record_header(struct cursor *cursor)
{
	struct record_header header;

	header.type = cursor_u32(cursor);
	header.misc = cursor_u16(cursor);
	header.size = cursor_u16(cursor);
	/* simpleperf's own records keep the high half of their size in `misc`. */
	if (unlikely(header.type >= RECORD_FIRST_SIMPLEPERF_TYPE) &&
	    header.type <= RECORD_LAST_SIMPLEPERF_TYPE)
		header.size |= (uint32_t)header.misc << 16;
	return header;
}

static inline bool is_guest_record(struct record_header header)
{
	uint32_t mode = header.misc & MISC_MODE_MASK;

	return mode == MISC_GUEST_KERNEL || mode == MISC_GUEST_USER;
}

/* The size of those fixed-width fields in `fields` that `layout` selects. */
static inline size_t size_of_fields(uint64_t layout, uint64_t fields)
{
	return WORD_SIZE * (size_t)__builtin_popcountll(layout & fields);
}
