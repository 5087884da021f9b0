/*
 * Where Wine passes between Windows and Unix code. Its tables there are written for debuggers that
 * can read both stacks, or lead to the Unix start of the thread, or are missing. The layouts are
 * private to Wine, but the same from version 8 on.
 */
#include <dwarf.h>

#include "format/pe/pe.h"
#include "unwind/rulebook.h"

#define SIGNATURE_REACH 32
#define SHORT_STUB 32

/* A dispatcher pops its return address into a record on the Unix stack, and moves there. */
static const struct dispatcher {
	const char *saves_pc;
	int32_t pc_slot, sp_slot;
	/* That of system calls points its frame pointer into the record. */
	struct span sets_fp, restores_fp;
	int32_t fp_slot;
	int32_t unix_call_offset; /* that of Unix calls has it so far above its stack pointer */
} wide = {
	"\x8f\x41\x70", 0x70, 0x88,
	{ (const uint8_t *)"\x48\x8d\xa9\x98\0\0\0", 7 }, { (const uint8_t *)"\x48\x8b\xa9\x98\0\0\0", 7 }, 0x98,
	0,
}, narrow = {
	"\x8f\x41\x08", 0x08, 0x0c,
	{ (const uint8_t *)"\x8d\x69\x34", 3 }, { (const uint8_t *)"\x8b\x6c\x24\x34", 4 }, 0x34,
	0x10,
};

/* The registers in a 32-bit CONTEXT, by their DWARF numbers. */
static const struct {
	uint8_t number, offset;
} context_slots[] = { { 3, 0xa4 }, { 4, 0xc4 }, { 5, 0xb4 },
		      { 6, 0xa0 }, { 7, 0x9c }, { REGISTER_PC, 0xb8 } };

static struct function_bounds bounds_at(const struct rule_query *query)
{
	struct function_bounds bounds = { 0 };

	if (query->image->ops->bound_function)
		rulebook_check(query->book, query->image->ops->bound_function(
						    query->image, query->address, &bounds));
	return bounds;
}

static struct span code_between(const struct image *image, uint64_t start, uint64_t end)
{
	struct image_section code = image_code(image, start);
	struct cursor from = cursor_at(code.bytes, start - code.address, false);

	return cursor_span(&from, min_u64(end - start, from.left));
}

/* Where the first such instruction ends; 0 if there is none. */
static uint64_t find_end_of(struct span code, struct span instruction)
{
	const uint8_t *found =
		code.size ? memmem(code.data, code.size, instruction.data, instruction.size) : NULL;

	return found ? (uint64_t)(found - code.data) + instruction.size : 0;
}

static void read_record(const struct arch *arch, const struct dispatcher *kind,
			struct value_rule record, struct unwind_rule *rule)
{
	/* The CFA only has to lie up the stack. */
	rule->cfa = value_of_register(record.base, record.offset + kind->sp_slot);
	rule->return_address = value_at_cfa(kind->pc_slot - kind->sp_slot, 0);
	rule->saved[rule->saved_count++] = value_at_cfa(0, arch->sp);
}

static bool compile_dispatcher(const struct rule_query *query, struct unwind_rule *rule)
{
	const struct arch *arch = query->arch;
	const struct dispatcher *kind = arch == &arch_x86_64 ? &wide : &narrow;
	struct function_bounds bounds = bounds_at(query);
	struct span code = code_between(query->image, bounds.start, bounds.end);
	uint64_t offset = query->address - bounds.start;
	uint64_t popped = find_end_of(
		code, (struct span){ (const uint8_t *)kind->saves_pc, strlen(kind->saves_pc) });
	uint64_t fp_is_set = find_end_of(code, kind->sets_fp);

	if (!popped || popped > SIGNATURE_REACH)
		return false;
	if (offset < popped) {
		rule_set_frameless(rule, arch, 0);
		return true;
	}
	if (fp_is_set && offset >= fp_is_set &&
	    !(query->is_exact && offset >= find_end_of(code, kind->restores_fp)))
		read_record(arch, kind, value_of_register(arch->fp, -kind->fp_slot), rule);
	else if (!fp_is_set && !query->is_exact)
		read_record(arch, kind, value_of_register(arch->sp, kind->unix_call_offset), rule);
	else
		rule_set_dead_end(rule, STOP_WINDOWS_SYSCALL);
	rule->via = VIA_CODE;
	rule->flags |= RULE_IN_DISPATCHER | (fp_is_set ? RULE_IN_SYSTEM_CALL : 0);
	return true;
}

static bool is_in_export(const struct rule_query *query, const char *name)
{
	uint64_t entry = pe_find_export(pe_layout_of(query->image), name);
	struct function_bounds bounds = entry ? bounds_at(query) : (struct function_bounds){ 0 };

	return entry && (bounds.end ? bounds.start == entry : query->address - entry < SHORT_STUB);
}

/* Since version 9, what Wine puts on the stack for a callback is laid out as Windows has it. */
static bool has_windows_layouts(const struct rule_query *query)
{
	uint64_t entry = pe_find_export(pe_layout_of(query->image), "KiUserApcDispatcher");
	struct span code = code_between(query->image, entry, entry + SHORT_STUB);

	return span_starts_with(code, query->arch == &arch_x86_64 ? "\x48\x8b\x0c\x24"
								  : "\x8d\x5c\x24\x14");
}

/* The 32-bit CONTEXT of the interrupted code lies at the CFA, or a pointer to it does. */
static void read_context(const struct rule_query *query, bool is_pointer, struct unwind_rule *rule)
{
	rule->saved_count = 0;
	for (size_t i = 0; i < ARRAY_SIZE(context_slots); i++) {
		const struct operation operations[] = {
			{ DW_OP_call_frame_cfa, 0, 0 },
			{ is_pointer ? DW_OP_deref : DW_OP_nop, 0, 0 },
			{ DW_OP_plus_uconst, context_slots[i].offset, 0 },
		};
		struct value_rule slot = {
			rulebook_expression(query->book, operations, ARRAY_SIZE(operations)),
			.kind = VALUE_AT_EXPRESSION, .target = context_slots[i].number
		};

		*(context_slots[i].number == REGISTER_PC ? &rule->return_address
							 : &rule->saved[rule->saved_count++]) =
			slot;
	}
	rule->flags = RULE_INTERRUPTS;
}

/* An APC or an exception. For x86-64 the tables lead to the interrupted code. */
static bool compile_interruption(const struct rule_query *query, bool is_apc,
				 struct unwind_rule *rule)
{
	if (query->arch == &arch_x86_64) {
		bool is_known = compile_pdata(query, rule);

		rule->flags |= RULE_INTERRUPTS;
		return is_known;
	}
	if (!is_apc || has_windows_layouts(query)) {
		rule->cfa = value_of_register(query->arch->sp, is_apc ? 0x10 : 0xc);
		read_context(query, !is_apc, rule);
		return true;
	}
	if (!compile_cfi(query, rule))
		return false;
	read_context(query, true, rule);
	return true;
}

/*
 * Before version 9, a callback is entered with a copy of its data just below the return address of
 * the system call's stub. Nothing tells which stub that was.
 */
static bool skip_callback_data(const struct rule_query *query, struct unwind_rule *rule)
{
	const struct expression *own = rule->cfa.expression;
	uint64_t word_size = query->arch->word_size;
	const struct operation after_data[] = {
		{ DW_OP_plus_uconst, word_size,
		  0 }, /* the data and its size are its second and third arguments */
		{ DW_OP_dup, 0, 0 },
		{ DW_OP_deref, 0, 0 },
		{ DW_OP_swap, 0, 0 },
		{ DW_OP_plus_uconst, word_size, 0 },
		{ DW_OP_deref_size, 4, 0 },
		{ DW_OP_plus, 0, 0 },
		{ DW_OP_plus_uconst, word_size, 0 },
	};
	struct operation operations[MAX_MADE_OPERATIONS] = {
		{ DW_OP_bregx, rule->cfa.base, (uint64_t)(int64_t)rule->cfa.offset }
	};
	size_t count = own ? (size_t)own->count : 1;

	if (count + ARRAY_SIZE(after_data) + 1 > MAX_MADE_OPERATIONS)
		return false;
	if (own)
		memcpy(operations, own->operations, count * sizeof(*operations));
	if (rule->cfa.kind == VALUE_AT_REGISTER)
		operations[count++].code = DW_OP_deref;
	memcpy(operations + count, after_data, sizeof(after_data));
	rule->cfa = (struct value_rule){ rulebook_expression(query->book, operations,
							     count + ARRAY_SIZE(after_data)),
					 .kind = VALUE_EXPRESSION };
	rule->flags = RULE_SEARCHES | RULE_SKIPS;
	rule->saved_count = 0;
	return true;
}

static bool compile_callback(const struct rule_query *query, struct unwind_rule *rule)
{
	if (!compile_pdata(query, rule) && !compile_cfi(query, rule))
		return false;
	if (!has_windows_layouts(query)) {
		if (!skip_callback_data(query, rule))
			return false;
	} else if (query->arch == &arch_i386) {
		rule->saved_count = 0;
		rule->saved[rule->saved_count++] = value_at_cfa(0x14, query->arch->sp);
		rule->flags = RULE_INTERRUPTS;
	}
	rule->saved[rule->saved_count++] = (struct value_rule){ .target = query->arch->fp };
	rule->flags = (rule->flags & ~(uint32_t)RULE_ONLY_SLOTS) | RULE_LOSES_FP;
	return true;
}

/* The functions of ntdll.dll that no call has entered. Their frames are whole only at a call. */
static bool compile_entry_point(const struct rule_query *query, struct unwind_rule *rule)
{
	bool is_apc = is_in_export(query, "KiUserApcDispatcher");
	bool is_callback = is_in_export(query, "KiUserCallbackDispatcher");

	if (is_in_export(query, "LdrInitializeThunk") ||
	    is_in_export(query, "RtlUserThreadStart")) {
		rule->flags = RULE_OUTERMOST;
	} else if (!is_apc && !is_callback && !is_in_export(query, "KiUserExceptionDispatcher")) {
		return false;
	} else if ((query->is_exact &&
		    (query->arch == &arch_i386 || !has_windows_layouts(query))) ||
		   !(is_callback ? compile_callback(query, rule)
				 : compile_interruption(query, is_apc, rule))) {
		rule_set_dead_end(rule, STOP_WINDOWS_SYSCALL);
	} else {
		rule->flags |= RULE_IS_DEDUCED;
		rule->stop_if_wrong = STOP_WINDOWS_SYSCALL;
	}
	rule->via = VIA_CODE;
	return true;
}

bool compile_wine(const struct rule_query *query, struct unwind_rule *rule)
{
	if (!query->wine_part || (query->arch != &arch_x86_64 && query->arch != &arch_i386))
		return false;
	if (query->wine_part == WINE_UNIX_SIDE)
		return compile_dispatcher(query, rule);
	if (!pe_layout_of(query->image))
		return false;
	if (query->wine_part == WINE_NTDLL)
		return compile_entry_point(query, rule);
	/* The 32-bit code that it runs has a stack of its own. */
	rule->via = VIA_CODE;
	rule_set_dead_end(rule, STOP_WINDOWS_SYSCALL);
	return true;
}
