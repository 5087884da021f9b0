/* Runs the instructions of DWARF call frame information up to an address, and makes a rule. */
#include <dwarf.h>

#include "format/dwarf/cfi_table.h"
#include "unwind/rulebook.h"

#define MAX_REMEMBERED_STATES 64
#define PRIMARY_OPCODE 0xc0
#define CFA_NEGATE_RA_STATE_WITH_PC 0x2c

/* A row of the table that the instructions describe, with the columns that are tracked. */
struct row {
	struct value_rule cfa, return_address;
	uint64_t listed; /* a bit for each of the rest that has a rule */
	struct value_rule registers[ARCH_MAX_REGISTERS];
};

struct interpreter {
	struct rulebook *book;
	const struct arch *arch;
	const struct fde *fde;
	struct cursor program; /* anything wrong fails it */
	uint64_t room;	       /* for advances, up to the wanted address */
	bool has_passed;       /* that address */
	struct row row, initial;
	size_t depth;
	struct row remembered[MAX_REMEMBERED_STATES];
};

static int32_t checked_offset(struct interpreter *self, int64_t value, int64_t factor)
{
	int32_t offset;

	if (__builtin_mul_overflow(value, factor, &offset))
		cursor_fail(&self->program);
	return offset;
}

static int64_t read_number(struct interpreter *self, bool is_signed)
{
	return is_signed ? cursor_sleb128(&self->program) : (int64_t)cursor_uleb128(&self->program);
}

static int32_t read_factored(struct interpreter *self, bool is_signed)
{
	return checked_offset(self, read_number(self, is_signed), self->fde->cie.data_alignment);
}

static uint8_t read_register(struct interpreter *self)
{
	return arch_register(self->arch, cursor_uleb128(&self->program));
}

static struct value_rule read_expression(struct interpreter *self, enum value_kind kind,
					 bool starts_with_cfa)
{
	struct cursor bytes = cursor_slice(&self->program, cursor_uleb128(&self->program));
	struct value_rule rule = { compile_expression(self->book, bytes, starts_with_cfa),
				   .kind = (uint8_t)kind };
	if (!rule.expression)
		cursor_fail(&self->program);
	return rule;
}

static void set_column(struct interpreter *self, uint64_t column, struct value_rule rule)
{
	uint8_t number = arch_register(self->arch, column);

	if (column == self->fde->cie.return_column)
		self->row.return_address = rule;
	if (number != REGISTER_UNUSED) {
		self->row.registers[number] = rule;
		self->row.listed |= BIT(number);
	}
}

static struct value_rule same_value(const struct interpreter *self, uint64_t column)
{
	return value_of_register(arch_register(self->arch, column), 0);
}

static struct value_rule initial_rule(const struct interpreter *self, uint64_t column)
{
	uint8_t number = arch_register(self->arch, column);

	if (column == self->fde->cie.return_column)
		return self->initial.return_address;
	return number != REGISTER_UNUSED && (self->initial.listed & BIT(number))
		       ? self->initial.registers[number]
		       : same_value(self, column);
}

/* The rest of an instruction that starts with its column. */
static struct value_rule read_rule(struct interpreter *self, uint8_t opcode, uint64_t column)
{
	switch (opcode) {
	case DW_CFA_offset_extended:
	case DW_CFA_offset_extended_sf:
		return value_at_cfa(read_factored(self, opcode == DW_CFA_offset_extended_sf), 0);
	case DW_CFA_GNU_negative_offset_extended:
		return value_at_cfa(checked_offset(self, read_factored(self, false), -1), 0);
	case DW_CFA_val_offset:
	case DW_CFA_val_offset_sf:
		return (struct value_rule){ .kind = VALUE_CFA_PLUS,
					    .offset = read_factored(
						    self, opcode == DW_CFA_val_offset_sf) };
	case DW_CFA_restore_extended:
		return initial_rule(self, column);
	case DW_CFA_same_value:
		return same_value(self, column);
	case DW_CFA_register:
		return value_of_register(read_register(self), 0);
	case DW_CFA_expression:
		return read_expression(self, VALUE_AT_EXPRESSION, true);
	case DW_CFA_val_expression:
		return read_expression(self, VALUE_EXPRESSION, true);
	case DW_CFA_undefined:
		break;
	default:
		cursor_fail(&self->program);
	}
	return (struct value_rule){ .kind = VALUE_UNDEFINED };
}

/*
 * While an expression gives the CFA, its last register and
 * offset are kept: assembly relies on it.
 */
static bool execute_cfa(struct interpreter *self, uint8_t opcode)
{
	struct value_rule *cfa = &self->row.cfa;

	if (opcode == DW_CFA_def_cfa_expression) {
		cfa->expression = read_expression(self, VALUE_EXPRESSION, false).expression;
		return true;
	}

	bool sets_register = opcode == DW_CFA_def_cfa || opcode == DW_CFA_def_cfa_sf ||
			     opcode == DW_CFA_def_cfa_register;
	if (sets_register)
		*cfa = value_of_register(read_register(self), cfa->offset);
	if (opcode == DW_CFA_def_cfa || opcode == DW_CFA_def_cfa_offset)
		cfa->offset = checked_offset(self, read_number(self, false), 1);
	else if (opcode == DW_CFA_def_cfa_sf || opcode == DW_CFA_def_cfa_offset_sf)
		cfa->offset = read_factored(self, true);
	else
		return sets_register;
	return true;
}

static void advance(struct interpreter *self, uint64_t steps, uint64_t step_size)
{
	uint64_t distance;

	self->has_passed =
		__builtin_mul_overflow(steps, step_size, &distance) || distance > self->room;
	self->room -= distance;
}

static void remember_state(struct interpreter *self)
{
	if (self->depth == MAX_REMEMBERED_STATES)
		cursor_fail(&self->program);
	else
		self->remembered[self->depth++] = self->row;
}

static void restore_state(struct interpreter *self)
{
	if (self->depth)
		self->row = self->remembered[--self->depth];
	else
		cursor_fail(&self->program);
}

static void execute_extended(struct interpreter *self, uint8_t opcode, uint64_t address)
{
	struct cursor *program = &self->program;

	switch (opcode) {
	case DW_CFA_nop:
	case DW_CFA_AARCH64_negate_ra_state: /* The walker strips any signature that it meets. */
	case CFA_NEGATE_RA_STATE_WITH_PC:
		break;
	case DW_CFA_GNU_args_size:
		cursor_uleb128(program);
		break;
	case DW_CFA_set_loc:
		advance(self, cfi_read_address(self->fde, program) - (address - self->room), 1);
		break;
	case DW_CFA_advance_loc1 ... DW_CFA_advance_loc4:
		advance(self, cursor_uint(program, (size_t)BIT(opcode - DW_CFA_advance_loc1)),
			self->fde->cie.code_alignment);
		break;
	case DW_CFA_remember_state:
		remember_state(self);
		break;
	case DW_CFA_restore_state:
		restore_state(self);
		break;
	default:
		if (!execute_cfa(self, opcode)) {
			uint64_t column = cursor_uleb128(program);

			set_column(self, column, read_rule(self, opcode, column));
		}
	}
}

/* False if the instructions make no sense. */
static bool run(struct interpreter *self, struct cursor program, uint64_t address)
{
	self->program = program;
	while (self->program.left && !self->has_passed) {
		uint8_t opcode = cursor_u8(&self->program),
			operand = opcode & (uint8_t)~PRIMARY_OPCODE;

		if ((opcode & PRIMARY_OPCODE) == DW_CFA_advance_loc)
			advance(self, operand, self->fde->cie.code_alignment);
		else if ((opcode & PRIMARY_OPCODE) == DW_CFA_offset)
			set_column(self, operand, value_at_cfa(read_factored(self, false), 0));
		else if ((opcode & PRIMARY_OPCODE) == DW_CFA_restore)
			set_column(self, operand, initial_rule(self, operand));
		else
			execute_extended(self, opcode, address);
	}
	return cursor_ok(&self->program);
}

/* The interpreter is large, so only what will be read is set. */
static bool find_row(struct interpreter *self, uint64_t address)
{
	const struct cie *cie = &self->fde->cie;

	self->room = address - self->fde->start;
	self->has_passed = false;
	self->depth = 0;
	self->row = (struct row){ .cfa = value_of_register(self->arch->sp, self->arch->cfa_bias),
				  .return_address = same_value(self, cie->return_column) };
	self->initial.listed = 0;
	self->initial.return_address = self->row.return_address;
	if (!run(self, cie->instructions, address))
		return false;
	self->initial = self->row;
	return run(self, self->fde->instructions, address);
}

/* A register that is called undefined is one that no caller will ask for. */
static bool changes_register(const struct arch *arch, const struct value_rule *rule)
{
	if (rule->kind == VALUE_UNDEFINED || rule->offset)
		return rule->kind != VALUE_UNDEFINED;
	if (rule->kind == VALUE_REGISTER_PLUS)
		return rule->base != rule->target;
	return rule->kind != VALUE_CFA_PLUS || rule->target != arch->sp;
}

static void compile_saved(const struct arch *arch, const struct row *row, uint64_t registers,
			  struct unwind_rule *rule)
{
	bool only_slots = rule->return_address.kind == VALUE_AT_CFA, has_sp = false;

	for (; registers; registers &= registers - 1) {
		uint32_t number = (uint32_t)__builtin_ctzll(registers);
		struct value_rule saved = row->registers[number];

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

static void compile_row(const struct arch *arch, const struct row *row, bool is_signal_frame,
			struct unwind_rule *rule)
{
	uint64_t registers = arch->general_registers & row->listed;

	rule->via = VIA_CFI;
	rule->return_address = row->return_address;
	if (rule->return_address.kind == VALUE_UNDEFINED) {
		rule->flags = RULE_OUTERMOST;
		return;
	}
	rule->cfa = row->cfa.expression ? (struct value_rule){ .kind = VALUE_EXPRESSION,
							       .expression = row->cfa.expression }
					: row->cfa;
	if (is_signal_frame)
		rule->flags = RULE_SIGNAL_FRAME;
	else if (arch_has_link(arch))
		registers &= ~BIT(arch->link); /* The call has overwritten the caller's. */
	compile_saved(arch, row, registers, rule);
}

static bool try_section(const struct rule_query *query, struct image *image,
			enum cfi_section section, struct unwind_rule *rule)
{
	uint64_t address = query->address + query->image->debug_base;
	struct cfi_table *table;
	struct interpreter self;
	struct fde fde;

	if (!image || !image->ops->open_cfi ||
	    !rulebook_check(query->book,
			    image->ops->open_cfi(image, section, query->address, &table)) ||
	    !cfi_table_find(table, address, &fde))
		return false;
	self.book = query->book;
	self.arch = query->arch;
	self.fde = &fde;
	if (!find_row(&self, address)) {
		rule->stop_if_wrong = STOP_BAD_UNWIND_INFO;
		return false;
	}
	compile_row(query->arch, &self.row, fde.cie.is_signal_frame, rule);
	return true;
}

bool compile_cfi(const struct rule_query *query, struct unwind_rule *rule)
{
	return try_section(query, query->image, CFI_EH_FRAME, rule) ||
	       try_section(query, query->image, CFI_DEBUG_FRAME, rule) ||
	       try_section(query, query->debug_image, CFI_DEBUG_FRAME, rule);
}
