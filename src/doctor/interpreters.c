#include "doctor/interpreters.h"

#define LEAST_PERCENT 5
#define THEN_SHOW(pattern) " Then --show '" pattern "' charges native time to them."
#define ANY_MAP "^perf-.*map$"

/* clang-format off */
static const struct interpreter interpreters[] = {
	{ "Python", STRINGS("_PyEval_EvalFrameDefault"), "py::",
	  "Run Python 3.12 or later with -X perf. Where that lacks frame pointers, run 3.13 or later with "
	  "-X perf_jit, and record with -k mono --call-graph dwarf." THEN_SHOW("^py::") },
	{ "JavaScript", STRINGS("Builtins_InterpreterEntryTrampoline", "Builtin:InterpreterEntryTrampoline"), "JS:~",
	  "Run node with --perf-basic-prof --interpreted-frames-native-stack." THEN_SHOW("^JS:") },
	{ "Java", STRINGS("Interpreter"), NULL,
	  "Only compiled methods have frames of their own. Record for longer, or run java with -Xcomp."
	  THEN_SHOW(ANY_MAP) },
	{ "Ruby", STRINGS("rb_vm_exec", "vm_exec_core"), "[JIT] ",
	  "Run Ruby 3.3 or later with --yjit --yjit-perf." THEN_SHOW(ANY_MAP) },
	{ "PHP", STRINGS("execute_ex"), "JIT$",
	  "Run PHP 8 with -d opcache.enable_cli=1 -d opcache.jit=function -d opcache.jit_buffer_size=64M "
	  "-d opcache.jit_debug=16. Each stack then ends at its innermost PHP function." THEN_SHOW(ANY_MAP) },
	{ "Perl", STRINGS("Perl_runops_standard"), NULL, "None: Perl has no option that gives its functions frames." },
	{ "Lua", STRINGS("luaV_execute", "lua_pcallk"), NULL, "None: Lua has no option that gives its functions frames." },
};
/* clang-format on */

#define INTERPRETER_COUNT ARRAY_SIZE(interpreters)
#define IS_CURED(index) BIT(INTERPRETER_COUNT + (index))

/* The bit of the interpreter whose loop it is in, or that which says that its cure was applied. */
static uint64_t marks_of(const struct location *location)
{
	const char *name = location->description
				   ? description_outermost(location->description)->function
				   : NULL;

	for (size_t i = 0; name && i < INTERPRETER_COUNT; i++) {
		for (const char *const *loop = interpreters[i].loops; *loop; loop++) {
			if (equals(name, *loop))
				return BIT(i);
		}
		if (interpreters[i].cured_prefix && starts_with(name, interpreters[i].cured_prefix))
			return IS_CURED(i);
	}
	return 0;
}

static void count_hidden(const struct profile *profile, const uint64_t *marks, uint64_t *samples)
{
	vec_for_each(entry, profile_unwound_stacks(profile)) {
		const struct stack *stack = *entry;
		uint64_t seen = 0;

		for (uint32_t depth = 0; depth < stack->depth; depth++)
			seen |= marks[stack->locations[depth]];
		for (size_t i = 0; seen && i < INTERPRETER_COUNT; i++)
			samples[i] += seen & BIT(i) ? stack->cost.samples : 0;
	}
}

bool find_hidden_programs(const struct profile *profile, hidden_programs *programs)
{
	uint64_t *marks = calloc(profile->locations.len + 1, sizeof(*marks));
	uint64_t samples[INTERPRETER_COUNT] = { 0 }, total = profile_quality(profile).samples;
	uint64_t all_marks = 0;
	bool allocated = marks;

	for (size_t i = 0; allocated && i < profile->locations.len; i++)
		all_marks |= marks[i] = marks_of(&profile->locations.data[i]);
	if (allocated)
		count_hidden(profile, marks, samples);
	for (size_t i = 0; allocated && i < INTERPRETER_COUNT; i++) {
		if (samples[i] && samples[i] * 100 >= total * LEAST_PERCENT &&
		    !(all_marks & IS_CURED(i)))
			allocated = vec_push(
				programs, (struct hidden_program){ &interpreters[i], samples[i] });
	}
	free(marks);
	return allocated;
}
