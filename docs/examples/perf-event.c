/*
 * Samples itself once, through perf_event_open(), and prints the stack. For x86-64.
 *
 *     cc -O2 perf-event.c $(pkg-config --cflags --libs perfsym)
 */
#include <linux/perf_event.h>
#include <perfsym/perf.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define ARCH PERFSYM_ARCH_X86_64
#define RING_PAGES 8

static volatile struct perf_event_mmap_page *ring;

static void check(struct perfsym_error *error)
{
	if (error) {
		fprintf(stderr, "%s\n", perfsym_error_message(error));
		exit(1);
	}
}

static void print_stack(struct perfsym_stack *stack)
{
	const struct perfsym_symbol *symbol;

	for (size_t frame = 0; frame < perfsym_stack_depth(stack); frame++) {
		for (size_t level = 0;
		     check(perfsym_symbolize(stack, frame, level, &symbol)), symbol; level++)
			printf("%s < ", symbol->function ? symbol->function : "?");
	}
	puts(perfsym_stack_stop(stack));
}

static __attribute__((noinline)) void inner(void)
{
	while (!ring->data_head)
		continue;
}

static __attribute__((noinline)) void outer(void)
{
	inner();
	__asm__ volatile(""); /* keeps the call from becoming a jump */
}

static void start_sampling(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_TASK_CLOCK,
		.sample_period = 20000000,
		.sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
		.sample_regs_user = perfsym_perf_register_mask(ARCH),
		.sample_stack_user = 16384,
		.exclude_kernel = 1,
	};
	int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);

	ring = mmap(NULL, (1 + RING_PAGES) * (size_t)getpagesize(), PROT_READ | PROT_WRITE,
		    MAP_SHARED, fd, 0);
	if (fd < 0 || ring == MAP_FAILED) {
		fputs("this process may not sample itself\n", stderr);
		exit(2);
	}
}

/*
 * The record has its header, the ABI word, the registers, the
 * room for the stack, and what it took.
 */
static void read_first_sample(struct perfsym_sample *sample, struct perfsym_register *room)
{
	uint64_t mask = perfsym_perf_register_mask(ARCH);
	const uint64_t *abi = (const uint64_t *)((uintptr_t)ring + ring->data_offset) + 1;
	const uint64_t *stack_room = abi + 1 + __builtin_popcountll(mask);

	if (!perfsym_perf_convert_registers(ARCH, mask, abi, room, sample))
		exit(1);
	sample->stack = stack_room + 1;
	sample->stack_size = stack_room[1 + *stack_room / sizeof(uint64_t)];
}

int main(void)
{
	struct perfsym_register registers[PERFSYM_PERF_MAX_REGISTERS];
	struct perfsym_sample sample = { .size = sizeof(sample) };
	struct perfsym_context *context;
	struct perfsym_space *space;
	struct perfsym_unwinder *unwinder;
	struct perfsym_stack *stack;

	start_sampling();
	outer();
	read_first_sample(&sample, registers);

	check(perfsym_context_create(NULL, &context));
	check(perfsym_space_create(context, getpid(), &space));
	check(perfsym_space_map_process(space));
	check(perfsym_unwinder_create(context, &unwinder));
	check(perfsym_unwind(unwinder, space, &sample, &stack));
	print_stack(stack);

	perfsym_unwinder_destroy(unwinder);
	perfsym_space_destroy(space);
	perfsym_context_destroy(context);
	return 0;
}
