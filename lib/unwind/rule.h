/*
 * The one form to which every source of unwind information is compiled: how to get from the
 * registers at one address to the registers of its caller.
 *
 * Rules are compared and hashed as bytes, so these structures have no padding.
 */
#pragma once

#include "arch/arch.h"
#include "unwind/frame.h"

/* One operation of a DWARF expression. The operand of a branch is the index of its target. */
struct operation {
	uint64_t code, operand, second_operand;
};

struct expression {
	uint64_t count;
	struct operation operations[];
};

enum value_kind {
	VALUE_UNDEFINED,
	VALUE_AT_CFA,	     /* stored at CFA + offset */
	VALUE_CFA_PLUS,	     /* CFA + offset */
	VALUE_REGISTER_PLUS, /* register `base` + offset */
	VALUE_AT_EXPRESSION, /* stored where the expression says */
	VALUE_EXPRESSION,
};

struct value_rule {
	const struct expression *expression;
	int32_t offset;
	uint8_t kind; /* enum value_kind */
	uint8_t base;
	uint16_t target; /* the register that it restores */
};

enum rule_flag {
	RULE_SIGNAL_FRAME = 1 << 0, /* the "caller" was interrupted, so its address is exact */
	RULE_OUTERMOST = 1 << 1,
	RULE_AT_ENTRY = 1 << 2, /* outermost if the frame pointer is still zero */
	RULE_IN_CLONE = 1 << 3, /* outermost if the result register is zero */
	RULE_FAULTY = 1 << 4,
	RULE_ONLY_SLOTS = 1 << 5, /* all values are VALUE_AT_CFA, so none depends on another */
	RULE_IS_WINDOWS = 1 << 6,
	RULE_IN_DISPATCHER = 1 << 7, /* Wine switches between the Windows and the Unix stack here */
};

struct unwind_rule {
	struct value_rule cfa; /* the caller's stack pointer, unless `saved` has a rule for that */
	struct value_rule return_address;
	const struct unwind_rule *for_caller; /* if another holds where a call is under way */
	uint16_t via;			      /* enum frame_origin */
	uint16_t flags;
	uint16_t stop_if_wrong; /* for a rule that is a guess: the enum stop_reason if it does not
				   hold */
	uint16_t saved_count;	/* registers that are not listed keep their value */
	struct value_rule saved[];
};

/* Room for any rule, while it is compiled. */
union rule_draft {
	struct unwind_rule rule;
	uint8_t room[sizeof(struct unwind_rule) + ARCH_MAX_REGISTERS * sizeof(struct value_rule)];
};

static inline size_t rule_size(const struct unwind_rule *rule)
{
	return sizeof(*rule) + rule->saved_count * sizeof(rule->saved[0]);
}

static inline bool rule_is_guess(const struct unwind_rule *rule)
{
	return rule->via == VIA_FRAME_POINTER;
}
