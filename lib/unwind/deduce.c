/*
 * Rules for code without a table, from what its instructions do. The way from an address to a
 * return shows where the caller's registers will come from. Where none can be found, as before a
 * computed jump, the way from the start of the function shows where they were put.
 */
#include <dwarf.h>

#include "format/pe/pe.h"
#include "unwind/lookahead.h"
#include "unwind/rulebook.h"
#include "unwind/symbolic.h"

#define CALL_ALIGNMENT 16 /* of the stack, on x86-64 */

/* From the weakest to the strongest. */
enum certainty {
	CERTAINTY_NONE,
	CERTAINTY_GUESSED,   /* by a return that the address may not lead to */
	CERTAINTY_AT_A_JUMP, /* by a computed jump, which probably leads to it */
	CERTAINTY_SURE,
};

/* The CFA is a register plus `offset`; if `is_loaded`, the word at that register plus `slot` is. */
struct finding {
	enum certainty certainty;
	bool is_by_prologue, has_crossed_call, realigns;
	bool is_loaded;
	int32_t slot;
	union rule_draft draft;
};

struct deduction {
	const struct rule_query *query;
	uint64_t pc;
	bool may_return;
	struct finding best;
};

static void add_saved(struct unwind_rule *rule, struct value_rule saved, uint32_t target)
{
	saved.target = (uint16_t)target;
	rule->saved[rule->saved_count++] = saved;
}

static bool set_cfa(struct finding *finding, const struct explorer *explorer, struct symbolic cfa)
{
	struct symbolic source = explorer_source(explorer, cfa);

	finding->is_loaded = !is_start_register(cfa);
	finding->slot = source.offset;
	finding->draft.rule.cfa =
		value_of_register((uint8_t)(finding->is_loaded ? source : cfa).term, cfa.offset);
	return is_start_register(cfa) || is_start_register(source);
}

/* How to get `value` from the registers at the start of its path; undefined if nothing tells. */
static struct value_rule rule_for(const struct explorer *explorer, struct symbolic value,
				  struct symbolic cfa)
{
	struct symbolic source = explorer_source(explorer, value);
	struct symbolic from_cfa = symbolic_plus(source, -(int64_t)cfa.offset);

	if (is_start_register(value))
		return value_of_register((uint8_t)value.term, value.offset);
	if (!value.offset && from_cfa.term == cfa.term)
		return value_at_cfa(from_cfa.offset, 0);
	if (!value.offset && is_start_register(source))
		return value_at_register((uint8_t)source.term, source.offset);
	return (struct value_rule){ .kind = VALUE_UNDEFINED };
}

/* Of the registers that do not come from the frame, only the frame pointer is worth a rule. */
static void add_restored(const struct explorer *explorer, const struct code_path *path,
			 struct symbolic cfa, struct unwind_rule *rule)
{
	const struct arch *arch = explorer->decoder->arch;

	for (uint32_t number = 0; arch->general_registers >> number; number++) {
		struct symbolic value = path->registers[number];
		struct value_rule saved = rule_for(explorer, value, cfa);

		if (number == arch->sp || number == arch->link ||
		    (value.term == number && !value.offset))
			continue;
		if ((saved.kind == VALUE_AT_CFA && saved.offset < 0) ||
		    (saved.kind == VALUE_AT_REGISTER && saved.base == arch->fp &&
		     saved.offset < 0) ||
		    number == arch->fp)
			add_saved(rule, saved, number);
	}
}

/* A function that calls another has a frame, which keeps the stack aligned. */
static bool fits_last_call(const struct arch *arch, const struct code_path *path,
			   struct symbolic cfa)
{
	int64_t size = (int64_t)cfa.offset - path->sp_at_call.offset;

	if (path->sp_at_call.term != cfa.term || arch_has_link(arch))
		return true;
	return size > arch->word_size && (arch->word_size == 4 || size % CALL_ALIGNMENT == 0);
}

/* Where a call pushes the return address, its place tells the CFA, whatever else is popped. */
static struct finding find_by_return(struct explorer *explorer, const struct code_path *path,
				     struct symbolic return_address)
{
	const struct arch *arch = explorer->decoder->arch;
	struct symbolic cfa =
		arch_has_link(arch)
			? path->registers[arch->sp]
			: symbolic_plus(explorer_source(explorer, return_address), arch->word_size);
	struct finding finding = { .has_crossed_call = path->sp_at_call.term != TERM_UNKNOWN,
				   .realigns = path->realigns };
	struct unwind_rule *rule = &finding.draft.rule;

	rule->return_address = rule_for(explorer, return_address, cfa);
	if (rule->return_address.kind == VALUE_UNDEFINED || !set_cfa(&finding, explorer, cfa) ||
	    (cfa.term == arch->sp && cfa.offset < (arch_has_link(arch) ? 0 : arch->word_size)))
		return finding;
	add_restored(explorer, path, cfa, rule);
	finding.certainty = path->is_doubtful || !fits_last_call(arch, path, cfa)
				    ? CERTAINTY_GUESSED
				    : CERTAINTY_SURE;
	return finding;
}

static struct symbolic return_address_of(struct explorer *explorer, const struct code_path *path)
{
	const struct arch *arch = explorer->decoder->arch;

	return arch_has_link(arch) ? path->registers[arch->link]
				   : explorer_load(explorer, path, path->registers[arch->sp]);
}

/* Whether a computed jump goes to the word that was popped last, which is a way to return. */
static bool is_return(const struct explorer *explorer, const struct code_path *path,
		      uint8_t through)
{
	const struct arch *arch = explorer->decoder->arch;

	if (through >= ARCH_MAX_REGISTERS || arch_has_link(arch))
		return through == arch->link && arch_has_link(arch);

	struct symbolic source = explorer_source(explorer, path->registers[through]),
			sp = path->registers[arch->sp];
	return source.term == sp.term && (int64_t)source.offset + arch->word_size == sp.offset;
}

/*
 * Once the code has left a frame by its pointer, what it does
 * next cannot move the return address.
 */
static struct finding find_by_frame_record(const struct arch *arch, const struct code_path *path)
{
	struct finding finding = { .certainty =
					   path->is_doubtful ? CERTAINTY_GUESSED : CERTAINTY_SURE };

	rule_set_frame_record(&finding.draft.rule, arch);
	finding.draft.rule.flags = RULE_MAY_REALIGN;
	return finding;
}

/*
 * A function that realigns the stack pushes its CFA, and reloads it by way of the frame pointer.
 * The path does not show that the two places are one, and that the slot is still empty.
 */
static bool is_yet_to_save_cfa(const struct arch *arch, const struct code_path *path)
{
	for (size_t i = 0; path->realigns && path->has_left_frame && i < path->store_count; i++) {
		if (path->stores[i].value.term == arch->realigning)
			return true;
	}
	return false;
}

/* After an epilogue a computed jump is a tail call. Any other may well lead to what follows it. */
static struct finding leave_by(struct explorer *explorer, struct code_path *path,
			       const struct instruction *exit)
{
	const struct arch *arch = explorer->decoder->arch;

	if (exit->kind == INSTRUCTION_RETURN && !is_yet_to_save_cfa(arch, path))
		return find_by_return(explorer, path, return_address_of(explorer, path));
	if (exit->kind == INSTRUCTION_COMPUTED_JUMP && is_return(explorer, path, exit->through))
		return find_by_return(explorer, path, path->registers[exit->through]);
	if (path->has_left_frame || explorer_is_next_link(explorer, path->registers[arch->fp]))
		return find_by_frame_record(arch, path);
	path->is_doubtful = true;
	if (path->has_just_popped || !exit->size)
		return find_by_return(explorer, path, return_address_of(explorer, path));
	path->offset += exit->size;
	if (path->offset != explorer->end)
		explorer_add(explorer, path);
	return (struct finding){ 0 };
}

static struct reaches *popping_callees(const struct rule_query *query)
{
	return query->arch == &arch_i386 && pe_layout_of(query->image) ? &query->book->reaches
								       : NULL;
}

static void explore_ahead(struct decoder *decoder, void *context)
{
	struct deduction *self = context;
	const struct function_bounds *function = &self->query->function;
	CLEANUP(explorer_deinit)
	struct explorer explorer = { .decoder = decoder,
				     .callees = popping_callees(self->query),
				     .end = function->end ? function->end - decoder->address : 0 };
	struct code_path path = path_from(self->pc - decoder->address);
	struct instruction exit;

	if (!self->query->is_exact) {
		struct call call = decoder->arch->call_before(
			(struct span){ decoder->code.position, decoder->code.left }, path.offset);

		explorer_call(&explorer, &path,
			      call.kind == CALL_DIRECT
				      ? path.offset + (uint64_t)(int64_t)call.distance
				      : 0);
	}
	if (self->pc != function->end)
		explorer_add(&explorer, &path);
	while (self->best.certainty < CERTAINTY_SURE && explorer_next(&explorer, &path, &exit)) {
		self->may_return |= !path.is_doubtful;
		struct finding finding = leave_by(&explorer, &path, &exit);
		if (finding.certainty > self->best.certainty)
			self->best = finding;
		if (path.is_doubtful && self->best.certainty && !explorer.sure.len)
			break;
	}
	self->may_return |= explorer.is_incomplete;
}

/* From the registers at the end of a path to the stack pointer at its start, plus `bias`. */
static bool find_start_sp(const struct arch *arch, const struct code_path *path, int32_t bias,
			  struct finding *finding)
{
	struct symbolic sp = path->registers[arch->sp];
	const uint8_t bases[] = { arch->sp, arch->fp };

	for (size_t i = 0; i < ARRAY_SIZE(bases); i++) {
		struct symbolic value = path->registers[bases[i]];

		finding->draft.rule.cfa =
			value_of_register(bases[i], (int32_t)((int64_t)bias - value.offset));
		if (value.term == arch->sp)
			return value.offset <= bias;
	}
	for (const struct store *store = path->stores; store < path->stores + path->store_count;
	     store++) {
		if (store->value.term != arch->sp || store->address.term != sp.term)
			continue;
		finding->is_loaded = true;
		finding->slot = (int32_t)((int64_t)store->address.offset - sp.offset);
		finding->draft.rule.cfa =
			value_of_register(arch->sp, (int32_t)((int64_t)bias - store->value.offset));
		return true;
	}
	return false;
}

/* Where the end of a path has what a register held at its start; undefined if it is gone. */
static struct value_rule find_kept(const struct arch *arch, const struct code_path *path,
				   uint32_t number, int32_t bias)
{
	for (const struct store *store = path->stores; store < path->stores + path->store_count;
	     store++) {
		struct symbolic fp = path->registers[arch->fp];

		if (store->value.term != number || store->value.offset)
			continue;
		if (store->address.term == arch->sp && store->address.offset < 0)
			return value_at_cfa(symbolic_plus(store->address, -bias).offset, 0);
		if (store->address.term == fp.term && fp.term > TERM_UNKNOWN)
			return value_at_register(
				arch->fp,
				symbolic_plus(store->address, -(int64_t)fp.offset).offset);
	}
	return path->registers[number].term == number && !path->registers[number].offset
		       ? value_of_register((uint8_t)number, 0)
		       : (struct value_rule){ .kind = VALUE_UNDEFINED };
}

/* Where a call has pushed it, it stays, unless the code has popped it into a register. */
static struct value_rule find_return_address(const struct explorer *explorer,
					     const struct code_path *path)
{
	const struct arch *arch = explorer->decoder->arch;
	struct symbolic sp = path->registers[arch->sp];

	if (arch_has_link(arch))
		return find_kept(arch, path, arch->link, 0);
	if (sp.term != arch->sp || sp.offset <= 0)
		return value_at_cfa(-arch->word_size, 0);
	for (uint8_t number = 0; arch->general_registers >> number; number++) {
		struct symbolic source = explorer_source(explorer, path->registers[number]);

		if (source.term == arch->sp && !source.offset && !path->registers[number].offset)
			return value_of_register(number, 0);
	}
	return (struct value_rule){ .kind = VALUE_UNDEFINED };
}

static struct finding find_by_prologue(const struct explorer *explorer,
				       const struct code_path *path, enum certainty certainty)
{
	const struct arch *arch = explorer->decoder->arch;
	int32_t pushed = arch_has_link(arch) ? 0 : arch->word_size;
	struct finding finding = { .is_by_prologue = true,
				   .has_crossed_call = path->sp_at_call.term != TERM_UNKNOWN };
	struct unwind_rule *rule = &finding.draft.rule;

	rule->return_address = find_return_address(explorer, path);
	if (rule->return_address.kind == VALUE_UNDEFINED ||
	    !find_start_sp(arch, path, pushed, &finding))
		return finding;
	for (uint32_t number = 0; arch->general_registers >> number; number++) {
		struct value_rule saved = find_kept(arch, path, number, pushed);

		if (number != arch->sp && number != arch->link &&
		    saved.kind != VALUE_REGISTER_PLUS &&
		    (saved.kind != VALUE_UNDEFINED || number == arch->fp))
			add_saved(rule, saved, number);
	}
	finding.certainty = certainty;
	return finding;
}

/*
 * Of several computed jumps, those with less on the stack are
 * tail calls or come before the frame.
 */
static void explore_behind(struct decoder *decoder, void *context)
{
	struct deduction *self = context;
	const struct function_bounds *function = &self->query->function;
	CLEANUP(explorer_deinit)
	struct explorer explorer = { .decoder = decoder,
				     .callees = popping_callees(self->query),
				     .end = function->end - decoder->address,
				     .goal = self->pc - decoder->address,
				     .has_goal = true };
	struct code_path path = path_from(function->start - decoder->address);
	struct instruction exit;
	int64_t deepest = -1;

	explorer_add(&explorer, &path);
	while (self->best.certainty < CERTAINTY_SURE && explorer_next(&explorer, &path, &exit)) {
		struct symbolic sp = path.registers[decoder->arch->sp];
		int64_t depth = sp.term == decoder->arch->sp ? -(int64_t)sp.offset : INT64_MAX;
		bool is_at_goal = path.offset == explorer.goal;

		if (!is_at_goal &&
		    (exit.kind != INSTRUCTION_COMPUTED_JUMP || !exit.size || depth <= deepest ||
		     path.offset + decoder->address - function->start >=
			     function->end - function->start))
			continue;

		struct finding finding =
			find_by_prologue(&explorer, &path,
					 is_at_goal && !(explorer.callees && path.is_doubtful)
						 ? CERTAINTY_SURE
						 : CERTAINTY_AT_A_JUMP);
		deepest = depth;
		if (finding.certainty)
			self->best = finding;
	}
}

static bool has_frame_record(const struct arch *arch, const struct finding *finding)
{
	const struct unwind_rule *rule = &finding->draft.rule;

	for (const struct value_rule *saved = rule->saved; saved < rule->saved + rule->saved_count;
	     saved++) {
		if (saved->target != arch->fp)
			continue;
		/* It lies below a copy of the return address, at any distance from the CFA. */
		if (finding->realigns)
			return true;
		return saved->kind == VALUE_AT_CFA
			       ? saved->offset == -2 * arch->word_size
			       : saved->kind == VALUE_AT_REGISTER && saved->base == arch->fp;
	}
	return false;
}

static void express_loaded_cfa(struct rulebook *book, int32_t slot, struct value_rule *cfa)
{
	const struct operation operations[] = { { DW_OP_bregx, cfa->base, (uint64_t)(int64_t)slot },
						{ DW_OP_deref, 0, 0 },
						{ DW_OP_plus_uconst, (uint64_t)(int64_t)cfa->offset,
						  0 } };

	*cfa = (struct value_rule){ .kind = VALUE_EXPRESSION,
				    .expression = rulebook_expression(book, operations,
								      ARRAY_SIZE(operations)) };
}

static uint32_t flags_of(const struct rule_query *query, const struct finding *finding)
{
	const struct unwind_rule *rule = &finding->draft.rule;
	const struct arch *arch = query->arch;
	bool only_slots = rule->return_address.kind == VALUE_AT_CFA;
	bool has_record = arch_has_link(arch) ? only_slots : has_frame_record(arch, finding);
	bool lacks_frame =
		!has_record ||
		(query->is_exact && is_frameless(look_ahead(query_decoder(query), query->address)));

	for (size_t i = 0; i < rule->saved_count; i++)
		only_slots &= rule->saved[i].kind == VALUE_AT_CFA;
	return rule->flags | RULE_IS_DEDUCED | (only_slots ? RULE_ONLY_SLOTS : 0) |
	       (lacks_frame ? RULE_NO_FRAME : 0) |
	       (lacks_frame && !arch_has_link(arch) ? RULE_IS_REPAIR : 0);
}

static bool starts_thread(const struct rule_query *query, const struct deduction *deduction)
{
	struct image_section code = image_code(query->image, query->address);

	if (query_is_at_entry(query))
		return deduction->best.certainty < CERTAINTY_SURE;
	return !deduction->may_return && query->arch->follows_clearing &&
	       query->arch->follows_clearing(code.bytes, query->address - code.address);
}

static bool is_deducible(const struct rule_query *query)
{
	const struct arch *arch = query->arch;
	struct image_section code = image_code(query->image, query->address);

	return query->follows_code && arch->has_effects && arch == query->image->arch &&
	       code.bytes.size && (query->repairs || arch_has_link(arch)) &&
	       (query->is_exact ||
		arch->call_before(code.bytes, query->address + 1 - code.address).kind != CALL_NONE);
}

/*
 * A callee may pop its arguments on i386. In generated code
 * it may even build its caller's frame.
 */
static bool prefers_frame_pointer(const struct rule_query *query, const struct finding *finding)
{
	if (query->is_generated)
		return finding->certainty < CERTAINTY_SURE ||
		       (finding->is_by_prologue && finding->has_crossed_call);
	return query->arch->word_size == 4 && finding->has_crossed_call &&
	       has_frame_record(query->arch, finding);
}

static void adopt(const struct rule_query *query, const struct finding *finding,
		  struct unwind_rule *rule)
{
	uint32_t flags = flags_of(query, finding);
	uint8_t stop = rule->stop_if_wrong;

	memcpy(rule, &finding->draft, rule_size(&finding->draft.rule));
	rule->via = VIA_CODE;
	rule->flags = flags;
	rule->stop_if_wrong = stop ? stop : STOP_NO_UNWIND_INFO;
	if (finding->is_loaded)
		express_loaded_cfa(query->book, finding->slot, &rule->cfa);
}

bool compile_exit(const struct rule_query *query, struct unwind_rule *rule)
{
	struct deduction self = { .query = query, .pc = query->address };

	if (!query->is_exact || !is_deducible(query))
		return false;
	with_decoder(query_decoder(query), explore_ahead, &self);
	if (self.best.certainty < CERTAINTY_SURE || self.best.has_crossed_call)
		return false;
	adopt(query, &self.best, rule);
	return true;
}

bool compile_deduced(const struct rule_query *query, struct unwind_rule *rule)
{
	struct deduction self = { .query = query, .pc = query->address + !query->is_exact };
	const struct finding *best = &self.best;

	if (!is_deducible(query))
		return false;
	with_decoder(query_decoder(query), explore_ahead, &self);
	if (starts_thread(query, &self)) {
		rule->flags = RULE_AT_ENTRY;
		return false;
	}
	if (best->certainty < CERTAINTY_SURE && query->function.end)
		with_decoder(query_decoder(query), explore_behind, &self);
	if (!best->certainty || prefers_frame_pointer(query, best))
		return false;
	adopt(query, best, rule);
	return true;
}
