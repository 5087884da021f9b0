/* Compiles DWARF call frame information, as libdw presents it, to rules. */
#include <dwarf.h>

#include "format/dwarf/cfi_table.h"
#include "unwind/rulebook.h"

#define MAX_OPERATIONS 256
#define BRANCH_SIZE 3

struct compiler {
	struct rulebook *book;
	const struct arch *arch;
	bool faulty, out_of_memory;
};

static bool fits_offset(uint64_t value)
{
	return (int64_t)value >= INT32_MIN && (int64_t)value <= INT32_MAX;
}

/* libdw gives the distance in bytes. Past the last operation is a way to end. */
static uint64_t branch_target(const Dwarf_Op *ops, size_t count, const Dwarf_Op *branch)
{
	uint64_t target = branch->offset + BRANCH_SIZE + (uint64_t)(int64_t)(int16_t)branch->number;

	for (size_t i = 0; i < count; i++) {
		if (ops[i].offset == target)
			return i;
	}
	return count;
}

static struct value_rule compile_expression(struct compiler *compiler, const Dwarf_Op *ops,
					    size_t count, enum value_kind kind)
{
	union {
		struct expression expression;
		uint8_t room[sizeof(struct expression) + MAX_OPERATIONS * sizeof(struct operation)];
	} draft;

	if (count > MAX_OPERATIONS) {
		compiler->faulty = true;
		return (struct value_rule){ 0 };
	}
	draft.expression.count = count;
	for (size_t i = 0; i < count; i++) {
		bool is_branch = ops[i].atom == DW_OP_bra || ops[i].atom == DW_OP_skip;

		draft.expression.operations[i] = (struct operation){
			ops[i].atom,
			is_branch ? branch_target(ops, count, &ops[i]) : ops[i].number,
			ops[i].number2,
		};
	}

	struct value_rule rule = { .kind = (uint8_t)kind };
	rule.expression =
		rulebook_intern(compiler->book, &draft,
				sizeof(struct expression) + count * sizeof(struct operation));
	compiler->out_of_memory |= !rule.expression;
	return rule;
}

static struct value_rule register_plus(const struct compiler *compiler, uint64_t column,
				       uint64_t offset)
{
	return value_of_register(arch_register(compiler->arch, column), (int32_t)offset);
}

static struct value_rule compile_cfa(struct compiler *compiler, Dwarf_Frame *frame)
{
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_frame_cfa(frame, &ops, &count) != 0 || !count) {
		compiler->faulty = true;
		return (struct value_rule){ 0 };
	}
	if (count == 1 && ops[0].atom == DW_OP_bregx && fits_offset(ops[0].number2))
		return register_plus(compiler, ops[0].number, ops[0].number2);
	return compile_expression(compiler, ops, count, VALUE_EXPRESSION);
}

/* libdw states every rule as an expression; take the plain ones back out of that form. */
static struct value_rule compile_location(struct compiler *compiler, const Dwarf_Op *ops,
					  size_t count)
{
	bool is_value = ops[count - 1].atom == DW_OP_stack_value;

	count -= is_value;
	if (count == 1 && ops[0].atom == DW_OP_regx)
		return register_plus(compiler, ops[0].number, 0);
	if (count && ops[0].atom == DW_OP_call_frame_cfa &&
	    (count == 1 ||
	     (count == 2 && ops[1].atom == DW_OP_plus_uconst && fits_offset(ops[1].number))))
		return (struct value_rule){
			.kind = is_value ? VALUE_CFA_PLUS : VALUE_AT_CFA,
			.offset = count == 2 ? (int32_t)ops[1].number : 0,
		};
	return compile_expression(compiler, ops, count,
				  is_value ? VALUE_EXPRESSION : VALUE_AT_EXPRESSION);
}

static struct value_rule compile_register(struct compiler *compiler, Dwarf_Frame *frame,
					  uint32_t number)
{
	Dwarf_Op room[3], *ops;
	size_t count;

	if (dwarf_frame_register(frame, (int)number, room, &ops, &count) != 0) {
		compiler->faulty = true;
		return (struct value_rule){ 0 };
	}
	if (count)
		return compile_location(compiler, ops, count);
	return ops ? (struct value_rule){ .kind = VALUE_UNDEFINED }
		   : register_plus(compiler, number, 0);
}

static bool changes_register(const struct arch *arch, const struct value_rule *rule)
{
	/* libdw also calls a register undefined that the CFI merely leaves alone, such as rbx. */
	if (rule->kind == VALUE_UNDEFINED || rule->offset)
		return rule->kind != VALUE_UNDEFINED;
	if (rule->kind == VALUE_REGISTER_PLUS)
		return rule->base != rule->target;
	return rule->kind != VALUE_CFA_PLUS || rule->target != arch->sp;
}

static void compile_saved(struct compiler *compiler, Dwarf_Frame *frame, uint64_t registers,
			  struct unwind_rule *rule)
{
	const struct arch *arch = compiler->arch;
	bool only_slots = rule->return_address.kind == VALUE_AT_CFA, has_sp = false;

	for (; registers; registers &= registers - 1) {
		uint32_t number = (uint32_t)__builtin_ctzll(registers);
		struct value_rule saved = compile_register(
			compiler, frame, number == arch->link ? arch->link_column : number);

		saved.target = (uint16_t)number;
		if (!changes_register(arch, &saved))
			continue;
		rule->saved[rule->saved_count++] = saved;
		only_slots &= saved.kind == VALUE_AT_CFA;
		has_sp |= number == arch->sp;
	}
	if (only_slots && !has_sp)
		rule->flags |= RULE_ONLY_SLOTS;
	if (!has_sp)
		rule_undo_cfa_bias(rule, arch);
}

static void compile_frame(struct compiler *compiler, Dwarf_Frame *frame, struct unwind_rule *rule)
{
	const struct arch *arch = compiler->arch;
	uint64_t registers = arch->general_registers;
	bool is_signal_frame;
	int column = dwarf_frame_info(frame, NULL, NULL, &is_signal_frame);

	rule->via = VIA_CFI;
	rule->return_address = compile_register(compiler, frame, (uint32_t)column);
	if (rule->return_address.kind == VALUE_UNDEFINED) {
		rule->flags = RULE_OUTERMOST;
		return;
	}
	rule->cfa = compile_cfa(compiler, frame);
	if (is_signal_frame)
		rule->flags = RULE_SIGNAL_FRAME;
	else if (arch_has_link(arch))
		registers &= ~BIT(arch->link); /* The call has overwritten the caller's. */
	compile_saved(compiler, frame, registers, rule);
}

struct error *compile_cfi(struct rulebook *book, const struct rule_query *query,
			  struct cfi_table *cfi, struct unwind_rule *rule, bool *found_ret)
{
	struct compiler compiler = { .book = book, .arch = query->arch };
	bool refused;
	Dwarf_Frame *frame =
		cfi_table_find(cfi, query->address + query->image->debug_base, &refused);

	if (refused)
		rule->stop_if_wrong = STOP_BAD_UNWIND_INFO;
	*found_ret = frame;
	if (!frame)
		return NULL;
	compile_frame(&compiler, frame, rule);
	free(frame);
	if (compiler.faulty)
		rule_set_dead_end(rule, STOP_BAD_UNWIND_INFO);
	return error_unless_allocated(!compiler.out_of_memory);
}
