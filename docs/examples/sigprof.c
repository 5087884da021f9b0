/*
 * Samples itself once, through SIGPROF, and prints the stack. For x86-64.
 *
 *     cc -O2 sigprof.c $(pkg-config --cflags --libs perfsym)
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* NOLINT: the C library reserves it for this */
#endif

#include <perfsym/perfsym.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <unistd.h>

static struct perfsym_register registers[16];
static char stack_copy[16384];
static struct perfsym_sample sample = { .size = sizeof(sample),
					.arch = PERFSYM_ARCH_X86_64,
					.registers = registers,
					.register_count = 16,
					.stack = stack_copy };
static volatile sig_atomic_t has_sample;

static void on_timer(int number, siginfo_t *info, void *interrupted)
{
	static const int by_dwarf_number[16] = { REG_RAX, REG_RDX, REG_RCX, REG_RBX,
						 REG_RSI, REG_RDI, REG_RBP, REG_RSP,
						 REG_R8,  REG_R9,  REG_R10, REG_R11,
						 REG_R12, REG_R13, REG_R14, REG_R15 };
	const greg_t *values = ((ucontext_t *)interrupted)->uc_mcontext.gregs;
	struct iovec to = { stack_copy, sizeof(stack_copy) },
		     from = { (void *)values[REG_RSP], sizeof(stack_copy) };

	(void)number, (void)info;
	for (uint32_t i = 0; i < 16; i++)
		registers[i] = (struct perfsym_register){ i, (uint64_t)values[by_dwarf_number[i]] };
	sample.pc = (uint64_t)values[REG_RIP];

	/* Unlike memcpy(), this stops where the stack ends. */
	ssize_t copied = process_vm_readv(getpid(), &to, 1, &from, 1, 0);
	sample.stack_size = copied > 0 ? (size_t)copied : 0;
	has_sample = 1;
}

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
	while (!has_sample)
		continue;
}

static __attribute__((noinline)) void outer(void)
{
	inner();
	__asm__ volatile(""); /* keeps the call from becoming a jump */
}

int main(void)
{
	struct perfsym_context *context;
	struct perfsym_space *space;
	struct perfsym_unwinder *unwinder;
	struct perfsym_stack *stack;

	sigaction(SIGPROF, &(struct sigaction){ .sa_sigaction = on_timer, .sa_flags = SA_SIGINFO },
		  NULL);
	setitimer(ITIMER_PROF, &(struct itimerval){ .it_value.tv_usec = 20000 }, NULL);
	outer();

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
