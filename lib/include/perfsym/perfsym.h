/*
 * libperfsym: unwinds and names the stack samples of any sampler.
 *
 * Errors. A function that can fail returns NULL on success, or else an error that the caller frees.
 * Results come through the last parameter. A stack that is cut short, or a frame without a name, is
 * no error.
 *
 * Growth. A structure with a `size` may get more members in later releases. Zero it, and set `size`
 * to its sizeof. Any other is only ever made by the library.
 *
 * Threads. A context may be used by any number of threads at once, and so may a space while none
 * changes it. Every other object belongs to one thread at a time. Nothing here may be called from a
 * signal handler: copy the registers and the stack there, and unwind later.
 */
#ifndef PERFSYM_PERFSYM_H
#define PERFSYM_PERFSYM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct perfsym_error;

const char *perfsym_error_message(const struct perfsym_error *error);

/* Like all that destroy something, it accepts NULL. */
void perfsym_error_free(struct perfsym_error *error);

enum perfsym_arch {
	PERFSYM_ARCH_X86_64 = 1,
	PERFSYM_ARCH_I386,
	PERFSYM_ARCH_AARCH64,
	PERFSYM_ARCH_ARM,
	PERFSYM_ARCH_PPC64,
	PERFSYM_ARCH_S390X,
	PERFSYM_ARCH_RISCV64,
};

/* The strings are copied. NULL in place of options means the defaults. */
struct perfsym_options {
	size_t size;
	const char *symfs; /* the root of the sampled machine; NULL if that is this one */
	const char *const
		*debug_dirs; /* more places for binaries and debug files; ends with NULL */
	uint64_t flags;
};

enum perfsym_flag {
	PERFSYM_NO_INLINE = 1 << 0,
	PERFSYM_NO_LINES = 1 << 1,
	PERFSYM_NO_DEMANGLE = 1 << 2,
	PERFSYM_NO_REPAIR = 1 << 3,
	PERFSYM_NO_DEBUGINFOD = 1 << 4,
};

/*
 * Stacks and their names
 */

/* A stack belongs to whatever yielded it, and lasts until that yields the next. */
struct perfsym_stack;

/* Its strings last as long as the context, or the capture. */
struct perfsym_frame {
	uint64_t ip;	  /* for a caller, the exact return address */
	uint64_t sp;	  /* 0 if unknown */
	const char *via;  /* how it was found: "sample", "cfi", "sframe", "fp", ... */
	const char *path; /* of its code, as that was mapped */
	bool in_kernel;
};

/* Likewise. Each is NULL, or 0, if unknown. */
struct perfsym_symbol {
	const char *function, *file;
	uint32_t line;
	bool is_inlined;
};

/* At least 1. */
size_t perfsym_stack_depth(const struct perfsym_stack *stack);

/* Why it ends: "complete", "dump-exhausted", "missing-image", ... */
const char *perfsym_stack_stop(const struct perfsym_stack *stack);

/* The sampled frame has index 0. NULL past the last. Valid until the next call for this stack. */
const struct perfsym_frame *perfsym_stack_frame(struct perfsym_stack *stack, size_t index);

/*
 * Names a frame. Level 0 is its innermost inlined function, and the last level the function that
 * holds them all. Every frame has one level at least; past the last, the result is NULL. It is
 * valid until the next call for this stack.
 */
struct perfsym_error *perfsym_symbolize(struct perfsym_stack *stack, size_t index, size_t level,
					const struct perfsym_symbol **ret);

/*
 * Samples of your own
 */

/*
 * Holds the images, unwind rules and names, for all
 * processes. Its spaces and unwinders go first.
 */
struct perfsym_context;

struct perfsym_error *perfsym_context_create(const struct perfsym_options *options,
					     struct perfsym_context **ret);
void perfsym_context_destroy(struct perfsym_context *context);

/*
 * Lets go of the files, symbols and unwind rules of all code that no space maps any more. A program
 * that sees processes come and go calls this now and then. No other thread may use the context
 * meanwhile, and all its stacks end. Strings that it has handed out stay valid.
 */
struct perfsym_error *perfsym_context_trim(struct perfsym_context *context);

/*
 * The executable mappings of a process. Its /tmp/perf-PID.map is read once for each space, so make
 * a new one to see code that was generated since.
 */
struct perfsym_space;

struct perfsym_mapping {
	size_t size;
	uint64_t start, length, file_offset;
	const char *path;	 /* or "[vdso]"; NULL for generated code */
	const uint8_t *build_id; /* that the file must have. Without one, the path is trusted */
	size_t build_id_size;
};

struct perfsym_error *perfsym_space_create(struct perfsym_context *context, int32_t pid,
					   struct perfsym_space **ret);
void perfsym_space_destroy(struct perfsym_space *space);

/* It takes the place of whatever it overlaps. */
struct perfsym_error *perfsym_space_map(struct perfsym_space *space,
					const struct perfsym_mapping *mapping);
struct perfsym_error *perfsym_space_unmap(struct perfsym_space *space, uint64_t start,
					  uint64_t length);

/*
 * Maps all that /proc says its process has now. The files of a container are found under
 * /proc/PID/root. One that was replaced or removed gives no names, and has its path in brackets.
 */
struct perfsym_error *perfsym_space_map_process(struct perfsym_space *space);

struct perfsym_register {
	uint32_t number; /* in DWARF */
	uint64_t value;
};

/* All that it points to is only borrowed for the call. */
struct perfsym_sample {
	size_t size;
	enum perfsym_arch arch;
	bool big_endian;
	bool stack_is_whole; /* nothing lies beyond the copy */
	uint64_t pc;
	const struct perfsym_register *registers; /* the stack pointer, and any others */
	size_t register_count;
	const void *stack; /* a copy, from the stack pointer up */
	size_t stack_size;
};

/* It has a cache of a megabyte, so keep one for each thread that unwinds. */
struct perfsym_unwinder;

struct perfsym_error *perfsym_unwinder_create(struct perfsym_context *context,
					      struct perfsym_unwinder **ret);
void perfsym_unwinder_destroy(struct perfsym_unwinder *unwinder);

/* The space is of the unwinder's context. It may change, or go, while the stack is in use. */
struct perfsym_error *perfsym_unwind(struct perfsym_unwinder *unwinder,
				     const struct perfsym_space *space,
				     const struct perfsym_sample *sample,
				     struct perfsym_stack **ret);

/*
 * The samples of a capture
 */

struct perfsym_capture;

struct perfsym_captured {
	const char *event, *comm;
	int32_t pid, tid, cpu; /* -1 if unknown */
	uint64_t time;	       /* in nanoseconds; 0 if unknown */
	uint64_t period;
	struct perfsym_stack *stack;
};

/* Anything that the perfsym command reads. It starts threads of its own. */
struct perfsym_error *perfsym_capture_open(const char *path, const struct perfsym_options *options,
					   struct perfsym_capture **ret);
void perfsym_capture_close(struct perfsym_capture *capture);

/* The next in time order, valid until the next call; NULL at the end. Stop after an error. */
struct perfsym_error *perfsym_capture_next(struct perfsym_capture *capture,
					   const struct perfsym_captured **ret);

/* After the last sample: what could not be read, a sentence each. NULL past the last. */
const char *perfsym_capture_damage(const struct perfsym_capture *capture, size_t index);

#ifdef __cplusplus
}
#endif

#endif
