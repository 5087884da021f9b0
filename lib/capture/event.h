/* What a capture yields: events that say nothing about how the sampler stored them. */
#pragma once

#include "arch/arch.h"
#include "base/build_id.h"

/* For a pid, tid or CPU that the capture does not give. */
#define ID_UNKNOWN (-1)

/* Under Wine, the stub of each 64-bit system call calls through this address. */
#define WINE_DISPATCHER_POINTER 0x7ffe1000

/* What was counted: cpu-clock, cycles, a tracepoint. perf and the user call this an event. */
struct counter {
	uint32_t index; /* in file order */
	const char *name;
	const char *unit; /* of its periods, as plain letters; NULL if they are events or time */
	uint32_t type;
	uint32_t followers; /* of the leader of a group: how many of the next ones belong to that */
	uint64_t config;
	uint64_t frequency;    /* in Hz; 0 if the period is fixed */
	uint64_t fixed_period; /* 0 if the frequency is */
	bool counts_time;      /* its periods are nanoseconds */
	bool is_precise;       /* its samples say where it happened, not where the interrupt came */
	bool counts_faults;    /* of pages */
	bool is_tracepoint, excludes_kernel;
	bool is_dummy;	     /* it has no samples, and only brings other records */
	bool is_synthetic;   /* perfsym makes its samples, from other records */
	bool is_joined;	     /* in a profile: it stands for one event on several kinds of core */
	bool is_traced;	     /* from a hardware trace, that is */
	bool marks_switches; /* it samples a thread as that leaves its CPU */
	bool marks_wakings;  /* it samples a thread as that wakes another */
	bool is_off_cpu; /* of perf record --off-cpu: a period is the time that a stack waited */
	bool is_wine_watchpoint; /* it samples each entry into a Windows system call */
	bool has_branches;
	bool has_call_branches; /* its branches are the calls that have not returned */
	bool is_monotonic;	/* its times are those of CLOCK_MONOTONIC */
	bool has_time, has_cpu, has_callchain;
	bool has_data_address, has_data_source, has_weight, has_cgroup, has_switch_records;
	uint64_t register_mask;
	uint32_t dump_size;
	uint32_t max_chain; /* the kernel cuts callchains at this depth */
};

enum cpu_mode {
	MODE_USER,
	MODE_KERNEL,
	MODE_OTHER, /* such as a hypervisor, whose code the capture does not describe */
	MODE_GUEST, /* likewise: in a virtual machine */
};

/* What its thread did during the time that a sample stands for. */
enum thread_state {
	STATE_NONE,   /* the sample is as it was recorded */
	STATE_WAKING, /* it stands for no time: it ends the wait of the tid in `data_address` */
	STATE_RUNNING,
	STATE_RUNNABLE, /* from here on they are waits: this one for a CPU */
	STATE_SLEEPING,
	STATE_DISK,
	STATE_BLOCKED, /* the capture does not tell which of the last two */
	STATE_COUNT,
};

static inline bool is_wait(enum thread_state state)
{
	return state >= STATE_RUNNABLE;
}

/* A handle to stored bytes. They last until the next event, or as long as the chunk is pinned. */
struct record {
	struct span bytes;
	struct chunk *chunk;
};

/* What a sample from a hardware trace stands for. */
enum trace_step {
	STEP_INSTRUCTION,
	STEP_JUMP,
	STEP_CONDITIONAL_JUMP,
	STEP_CALL,
	STEP_RETURN,
	STEP_SYSTEM_CALL,
	STEP_SYSTEM_RETURN,
	STEP_INTERRUPT,
	STEP_BEGIN, /* of a traced stretch */
	STEP_END,
	STEP_GAP,
};

enum trace_gap {
	GAP_MISSING_CODE,
	GAP_MISMATCH,
	GAP_OVERFLOW,
	GAP_LOST_DATA,
	GAP_CORRUPT,
	GAP_NEWER_PACKET,
	GAP_KIND_COUNT,
};

struct trace_note {
	uint8_t step;	/* enum trace_step; a branch leads to the sample's `data_address` */
	uint8_t gap;	/* enum trace_gap */
	uint16_t depth; /* how many traced calls have not returned */
};

struct sample {
	const struct counter *counter; /* that it counts for */
	const struct counter
		*sampler; /* that took it, and so says what it holds: a group's leader */
	uint64_t ip, period, data_address;
	struct span stack;	    /* the user stack, from its stack pointer up */
	uint8_t mode;		    /* enum cpu_mode */
	bool stack_is_cut : 1;	    /* the stack goes on beyond the dump */
	bool has_unknown_field : 1; /* after its registers, so that its dump was not found */
	bool has_waker : 1;	  /* of a wait: the last STATE_WAKING for its thread has ended it */
	bool is_in_interrupt : 1; /* of STATE_WAKING: its thread had no part in that */
	uint8_t state;		  /* enum thread_state */
	bool was_unwound;	  /* its chain is not the kernel's, but was made from a dump */
	uint8_t stored_stop;	  /* if perfsym made that chain: why it ends, plus one; else 0 */
	uint8_t user_word_size;	  /* of the user registers; 0 if there are none */

	/* In stored form: read them through the functions of sample.h. */
	uint16_t chain_end_offset, user_state_offset, extras_offset;
	union {
		struct trace_note trace; /* if its counter `is_traced` */
		uint32_t serial;	 /* for the rewriter: which record it is, */
	};
	uint64_t kept_before; /* and how much of the other records came before */
	struct span chain;
	struct record deferred_chain;
	const uint8_t *registers;
};

struct map_event {
	uint64_t start, size, file_offset;
	const char *path;
	struct build_id build_id;
	bool kernel, executable;
	bool is_shared, is_private; /* neither, if the record does not say */
	struct file_identity file;
};

struct comm_event {
	const char *name;
	bool exec;
};

struct fork_event {
	int32_t parent_pid, parent_tid;
	bool inherits_maps; /* false where the maps of a running process follow instead */
};

/* The event's thread comes to its CPU, or leaves it. */
struct switch_event {
	bool is_out, is_preempted;
	int32_t next_pid, next_tid; /* who runs from now on; may be unknown */
};

/* Code that the kernel made at run time, such as a BPF program. */
struct kernel_symbol_event {
	uint64_t start, size;
	const char *name;
	bool is_bpf, removed;
	bool has_guessed_size; /* it may reach over other code */
};

struct cgroup_event {
	uint64_t id;
	const char *path;
};

struct recorded_build_id {
	const char *path;
	struct build_id id;
	bool kernel;
};

enum event_kind {
	EVENT_END,
	EVENT_SAMPLE,
	EVENT_MAP,
	EVENT_COMM,
	EVENT_FORK,
	EVENT_EXIT,
	EVENT_KERNEL_SYMBOL,
	EVENT_BUILD_ID,
	EVENT_SWITCH,
	EVENT_CGROUP,
	EVENT_LOSS,	   /* the kernel has dropped records of any kind before this one */
	EVENT_REMARK,	   /* it changes nothing, and can only be shown: see record_text.h */
	EVENT_TRACE_START, /* a hardware trace of its thread starts on its CPU */
	EVENT_TRACE_SETUP, /* the capture has said that it holds a hardware trace */
};

struct event {
	enum event_kind kind;
	int32_t pid, tid, cpu;
	uint64_t time; /* in nanoseconds; 0 if unknown */
	struct record record;
	union {
		struct sample sample;
		struct map_event map;
		struct comm_event comm;
		struct fork_event fork;
		struct switch_event context_switch;
		struct kernel_symbol_event kernel_symbol;
		struct recorded_build_id build_id;
		struct cgroup_event cgroup;
	};
};

/* Keep the records in a chunk. For the thread that reads the capture only. */
void chunk_pin(struct chunk *chunk);
void chunk_unpin(struct chunk *chunk);
