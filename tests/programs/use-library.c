/* usage: use-library CAPTURE SYMFS. Checks the contracts of libperfsym, then prints the stacks. */
#undef NDEBUG
#include <assert.h>
#include <perfsym/perf.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void succeeds(struct perfsym_error *error)
{
	if (error)
		fprintf(stderr, "%s\n", perfsym_error_message(error));
	assert(!error);
}

static void fails(struct perfsym_error *error, const char *part)
{
	assert(error && strstr(perfsym_error_message(error), part));
	perfsym_error_free(error);
}

static void check_options(void)
{
	struct {
		struct perfsym_options known;
		uint64_t later;
	} options = { .known.size = sizeof(options) };
	struct perfsym_context *context = NULL;

	succeeds(perfsym_context_create(&options.known, &context));
	perfsym_context_destroy(context);
	options.later = 1;
	fails(perfsym_context_create(&options.known, &context), "a later libperfsym");
	options.known.size = 0;
	fails(perfsym_context_create(&options.known, &context), "is not set");
}

static void check_registers(void)
{
	struct perfsym_register room[PERFSYM_PERF_MAX_REGISTERS];
	struct perfsym_sample sample = { .size = sizeof(sample) };

	assert(perfsym_perf_register_mask(PERFSYM_ARCH_X86_64) == 0xff01ff);
	assert(perfsym_perf_register_mask(PERFSYM_ARCH_I386) == 0x1ff);
	assert(perfsym_perf_convert_registers(PERFSYM_ARCH_X86_64, 0x180, (uint64_t[]){ 1, 70, 80 },
					      room, &sample));
	assert(sample.arch == PERFSYM_ARCH_I386 && sample.pc == 80 && sample.register_count == 1);
	assert(room[0].number == 4 && room[0].value == 70);
	assert(perfsym_perf_convert_registers(PERFSYM_ARCH_PPC64, UINT64_C(0x11) << 32,
					      (uint64_t[]){ 2, 70, 80 }, room, &sample));
	assert(sample.pc == 70 && room[0].number == 65);
	assert(!perfsym_perf_convert_registers(PERFSYM_ARCH_X86_64, 0x180, (uint64_t[]){ 0, 0, 0 },
					       room, &sample));
}

static void check_spaces(void)
{
	struct perfsym_mapping code = { .size = sizeof(code), .start = 0x1000, .length = 0x1000 };
	struct perfsym_sample sample = { .size = sizeof(sample),
					 .arch = PERFSYM_ARCH_X86_64,
					 .pc = 0x1001,
					 .registers = (struct perfsym_register[]){ { 6, 0x9000 },
										   { 7, 0x9000 } },
					 .register_count = 2,
					 .stack = (uint64_t[]){ 0, 0x1002 },
					 .stack_size = 16 };
	struct perfsym_context *context;
	struct perfsym_space *space;
	struct perfsym_unwinder *unwinder;
	struct perfsym_stack *stack;

	succeeds(perfsym_context_create(NULL, &context));
	succeeds(perfsym_space_create(context, -1, &space));
	succeeds(perfsym_unwinder_create(context, &unwinder));
	fails(perfsym_space_map_process(space), "/proc/-1/maps");
	succeeds(perfsym_space_map(space, &code));
	succeeds(perfsym_unwind(unwinder, space, &sample, &stack));
	assert(perfsym_stack_frame(stack, 1)->ip == 0x1002 && !perfsym_stack_frame(stack, 2));
	succeeds(perfsym_space_unmap(space, 0x1000, 0x1000));
	succeeds(perfsym_unwind(unwinder, space, &sample, &stack));
	assert(strcmp(perfsym_stack_stop(stack), "unmapped-address") == 0);
	sample.arch = 0;
	fails(perfsym_unwind(unwinder, space, &sample, &stack), "architecture");
	perfsym_unwinder_destroy(unwinder);
	perfsym_space_destroy(space);
	perfsym_context_destroy(context);
}

static const char *name_at(struct perfsym_unwinder *unwinder, const struct perfsym_space *space,
			   uintptr_t pc)
{
	struct perfsym_sample sample = { .size = sizeof(sample),
					 .arch = PERFSYM_ARCH_X86_64,
					 .pc = pc };
	const struct perfsym_symbol *symbol;
	struct perfsym_stack *stack;

	succeeds(perfsym_unwind(unwinder, space, &sample, &stack));
	succeeds(perfsym_symbolize(stack, 0, 0, &symbol));
	return symbol->function;
}

static size_t count_own_mappings(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	size_t count = 0;

	assert(maps);
	for (char line[512]; fgets(line, sizeof(line), maps);)
		count += strstr(line, "/program\n") != NULL;
	fclose(maps);
	return count;
}

/* The library maps each file that it reads, so the kernel shows which it still holds. */
static void check_trimming(void)
{
	size_t before = count_own_mappings();
	struct perfsym_context *context;
	struct perfsym_unwinder *unwinder;

	succeeds(perfsym_context_create(NULL, &context));
	succeeds(perfsym_unwinder_create(context, &unwinder));
	for (int round = 0; round < 3; round++) {
		struct perfsym_space *space;

		succeeds(perfsym_space_create(context, getpid(), &space));
		succeeds(perfsym_space_map_process(space));

		const char *name = name_at(unwinder, space, (uintptr_t)check_trimming);
		succeeds(perfsym_context_trim(context));
		assert(count_own_mappings() > before);
		assert(name_at(unwinder, space, (uintptr_t)check_trimming) == name);
		perfsym_space_destroy(space);
		succeeds(perfsym_context_trim(context));
		assert(count_own_mappings() == before);
		assert(strcmp(name, "check_trimming") == 0);
	}
	perfsym_unwinder_destroy(unwinder);
	perfsym_context_destroy(context);
}

int main(int argc, char **argv)
{
	assert(argc == 3);
	check_options();
	check_registers();
	check_spaces();
	check_trimming();

	struct perfsym_options options = { .size = sizeof(options), .symfs = argv[2] };
	struct perfsym_capture *capture;
	const struct perfsym_captured *sample;
	const struct perfsym_symbol *symbol;
	succeeds(perfsym_capture_open(argv[1], &options, &capture));
	while (succeeds(perfsym_capture_next(capture, &sample)), sample) {
		printf("%s", sample->comm);
		for (size_t i = 0; i < perfsym_stack_depth(sample->stack); i++) {
			for (size_t level = 0;
			     succeeds(perfsym_symbolize(sample->stack, i, level, &symbol)), symbol;
			     level++)
				printf(" %s:%u", symbol->function, symbol->line);
		}
		putchar('\n');
	}
	assert(!perfsym_capture_damage(capture, 0));
	perfsym_capture_close(capture);
	return 0;
}
