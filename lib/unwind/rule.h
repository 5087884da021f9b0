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
	VALUE_AT_REGISTER,   /* stored there */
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
	/* The "caller" was interrupted, so its address is exact, as is that of this frame. */
	RULE_SIGNAL_FRAME = 1 << 0,
	RULE_OUTERMOST = 1 << 1,
	/* Outermost if the frame pointer is still zero. */
	RULE_AT_ENTRY = 1 << 2,
	/* Outermost if the result register is zero. */
	RULE_IN_CLONE = 1 << 3,
	/* It leads nowhere, for the reason in `stop_if_wrong`. */
	RULE_DEAD_END = 1 << 4,
	/* All values are VALUE_AT_CFA, so none depends on another. */
	RULE_ONLY_SLOTS = 1 << 5,
	/* The CFA is only a lower bound, above which the return address is to be sought. */
	RULE_SEARCHES = 1 << 6,
	/* One of Wine's: the caller is on the Windows stack, and so the last frame. */
	RULE_IN_DISPATCHER = 1 << 7,
	/* The CFA is only a lower bound of the caller's stack pointer. */
	RULE_LOSES_SP = 1 << 8,
	/* A chain that starts here lacks the caller. */
	RULE_NO_FRAME = 1 << 9,
	/* It stands where following the frame pointer would skip the caller. */
	RULE_IS_REPAIR = 1 << 10,
	/* Of the registers that it does not list, only the frame pointer stays. */
	RULE_FORGETS = 1 << 11,
	/* It comes from instructions, so the caller that it leads to is checked. */
	RULE_IS_DEDUCED = 1 << 12,
	/* A guess in the code of a JIT compiler, where no thread starts. */
	RULE_IS_GENERATED = 1 << 13,
	/* No call entered the function, so the caller's address is exact. */
	RULE_INTERRUPTS = 1 << 14,
	/* The return address may be a copy, which lies below the true CFA. */
	RULE_MAY_REALIGN = 1 << 15,
	/* It leads to the caller's caller. */
	RULE_SKIPS = 1 << 16,
	/* The dispatcher is that of system calls, and not that of Unix calls. */
	RULE_IN_SYSTEM_CALL = 1 << 17,
	/* The caller's frame pointer has stayed on Wine's Unix stack. */
	RULE_LOSES_FP = 1 << 18,
	/* No thread starts in its code, so a frame pointer of zero is not the end. */
	RULE_HAS_CALLER = 1 << 19,
};

struct unwind_rule {
	struct value_rule cfa; /* the caller's stack pointer, unless `saved` has a rule for that */
	struct value_rule return_address;
	const struct unwind_rule *for_caller; /* if another holds where a call is under way */
	uint32_t flags;
	uint8_t via;	       /* enum frame_origin */
	uint8_t stop_if_wrong; /* the enum stop_reason if a guess does not hold */
	uint16_t saved_count;  /* registers that are not listed keep their value */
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

static inline bool rule_needs_check(const struct unwind_rule *rule)
{
	return rule_is_guess(rule) || (rule->flags & RULE_IS_DEDUCED);
}

static inline bool rule_is_from_table(const struct unwind_rule *rule)
{
	return rule->via == VIA_CFI || rule->via == VIA_SFRAME;
}

/* Accepts NULL. */
static inline bool rule_ends_with(const struct unwind_rule *rule, enum stop_reason reason)
{
	return rule && (rule->flags & RULE_DEAD_END) && rule->stop_if_wrong == reason;
}

static inline bool is_signal_frame(const struct unwind_rule *rule)
{
	return rule && (rule->flags & RULE_SIGNAL_FRAME);
}

static inline bool is_uretprobe_trampoline(const struct unwind_rule *rule)
{
	return rule_ends_with(rule, STOP_URETPROBE);
}

static inline struct value_rule value_at_cfa(int32_t offset, uint32_t target)
{
	return (struct value_rule){ .kind = VALUE_AT_CFA,
				    .offset = offset,
				    .target = (uint16_t)target };
}

static inline struct value_rule value_of_register(uint8_t base, int32_t offset)
{
	return (struct value_rule){ .kind = VALUE_REGISTER_PLUS, .base = base, .offset = offset };
}

static inline struct value_rule value_at_register(uint8_t base, int32_t offset)
{
	return (struct value_rule){ .kind = VALUE_AT_REGISTER, .base = base, .offset = offset };
}

/* The frame pointer leads to that of the caller, and the return address lies above that. */
static inline void rule_set_frame_record(struct unwind_rule *rule, const struct arch *arch)
{
	rule->cfa = value_of_register(
		arch->fp, arch->frame_chain == CHAIN_RECORD_BELOW ? 0 : 2 * arch->word_size);
	rule->return_address = value_at_cfa(-arch->word_size, 0);
	rule->saved[rule->saved_count++] = value_at_cfa(-2 * arch->word_size, arch->fp);
}

static inline void rule_set_dead_end(struct unwind_rule *rule, enum stop_reason reason)
{
	rule->flags = RULE_DEAD_END;
	rule->stop_if_wrong = (uint8_t)reason;
}

/* Gives a rule its own way to the caller's stack pointer, where that is not the CFA. */
static inline void rule_undo_cfa_bias(struct unwind_rule *rule, const struct arch *arch)
{
	if (!arch->cfa_bias)
		return;
	rule->saved[rule->saved_count++] = (struct value_rule){ .kind = VALUE_CFA_PLUS,
								.offset = -arch->cfa_bias,
								.target = arch->sp };
	rule->flags &= ~(uint32_t)RULE_ONLY_SLOTS;
}

/* The function has no frame, but for `used` bytes of the stack. */
static inline void rule_set_frameless(struct unwind_rule *rule, const struct arch *arch,
				      int32_t used)
{
	rule->via = VIA_CODE;
	rule->flags = RULE_NO_FRAME;
	if (arch_has_link(arch)) {
		rule->cfa = value_of_register(arch->sp, used + arch->cfa_bias);
		rule->return_address = value_of_register(arch->link, 0);
		rule_undo_cfa_bias(rule, arch);
	} else {
		rule->cfa = value_of_register(arch->sp, used + arch->word_size);
		rule->return_address = value_at_cfa(-arch->word_size, 0);
		rule->flags |= RULE_ONLY_SLOTS;
	}
}
