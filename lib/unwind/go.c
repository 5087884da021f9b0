/* Rules from the table in which Go's runtime keeps the size of each frame. */
#include "format/go/go_table.h"
#include "unwind/lookahead.h"
#include "unwind/rulebook.h"

static bool is_one_of(const struct go_function *function, const char *const *names)
{
	if (!starts_with(function->name, "runtime."))
		return false;
	for (; *names; names++) {
		if (equals(function->name + strlen("runtime."), *names))
			return true;
	}
	return false;
}

/* Go 1.16 has no flag for these. A signal handler has a stack of its own. */
static bool switches_stacks(const struct go_function *function)
{
	return function->writes_sp ||
	       is_one_of(function,
			 STRINGS("morestack", "mcall", "systemstack", "asmcgocall", "cgocallback",
				 "gogo", "nanotime1", "walltime1", "sigtramp"));
}

/* The runtime makes these look as if the interrupted instruction had called them. */
static bool is_injected(const struct go_function *function)
{
	return is_one_of(function, STRINGS("asyncPreempt", "sigpanic", "sigpanic0"));
}

/* A frame starts with the caller's frame pointer on x86-64, and ends with the link register. */
static void describe_frame(const struct rule_query *query, int32_t size, struct unwind_rule *rule)
{
	const struct arch *arch = query->arch;
	int32_t word_size = arch->word_size;

	rule->flags = RULE_FORGETS | RULE_ONLY_SLOTS;
	rule->cfa = value_of_register(arch->sp, arch_has_link(arch) ? size : size + word_size);
	rule->return_address = value_at_cfa(arch_has_link(arch) ? -size : -word_size, 0);
	if (arch_has_link(arch) && !size) {
		rule->return_address = value_of_register(arch->link, 0);
		rule->flags = RULE_FORGETS;
	}
	if (!size ||
	    (query->is_exact && is_frameless(look_ahead(query_decoder(query), query->address))))
		rule->flags |= RULE_NO_FRAME;
	else if (arch == &arch_x86_64)
		rule->saved[rule->saved_count++] = value_at_cfa(-2 * word_size, arch->fp);
}

/* A recorded chain may go on from here, so whether there is a frame still matters. */
static void end_at_switch(struct unwind_rule *rule)
{
	uint32_t lacks_frame = rule->flags & RULE_NO_FRAME;

	rule_set_dead_end(rule, STOP_STACK_SWITCH);
	rule->flags |= lacks_frame;
}

bool compile_go(const struct rule_query *query, struct unwind_rule *rule)
{
	const struct go_table *table;
	struct go_function function;

	if (!rulebook_check(query->book, go_table_of(query->image, &table)) || !table ||
	    !go_find_function(table, query->address, &function))
		return false;

	int32_t size = go_value_at(&function, function.sp_values, query->address);
	if (size < 0 || size > INT32_MAX / 2)
		return false;
	rule->via = VIA_GO;
	describe_frame(query, size, rule);
	if (is_one_of(&function, STRINGS("goexit", "mstart", "rt0_go")))
		rule->flags = RULE_OUTERMOST;
	/* With a link register, what is injected has a frame that the table leaves out. */
	else if (switches_stacks(&function) ||
		 (is_injected(&function) && arch_has_link(query->arch)))
		end_at_switch(rule);
	else if (is_injected(&function))
		rule->flags |= RULE_INTERRUPTS;
	return true;
}
