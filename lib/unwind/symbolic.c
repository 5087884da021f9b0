#include "unwind/symbolic.h"

#define MAX_OPEN_PATHS 256
#define LAST_SCRATCH_REGISTER 2 /* of i386, which code pops into to drop a word */

static const struct symbolic unknown = { TERM_UNKNOWN, 0 };

void explorer_deinit(struct explorer *explorer)
{
	vec_free(&explorer->sure);
	vec_free(&explorer->doubtful);
	vec_free(&explorer->terms);
	table_deinit(&explorer->seen);
}

struct code_path path_from(uint64_t offset)
{
	struct code_path path = { .offset = offset, .sp_at_call = unknown };

	for (uint32_t number = 0; number < ARCH_MAX_REGISTERS; number++)
		path.registers[number].term = number;
	return path;
}

void explorer_add(struct explorer *explorer, const struct code_path *path)
{
	code_paths *paths = path->is_doubtful ? &explorer->doubtful : &explorer->sure;

	if (!table_get(&explorer->seen, path->offset) &&
	    (paths->len == MAX_OPEN_PATHS || !vec_push(paths, *path)))
		explorer->is_incomplete = true;
}

static struct symbolic new_term(struct explorer *explorer, struct symbolic source)
{
	return vec_push(&explorer->terms, source)
		       ? (struct symbolic){ TERM_UNKNOWN + (uint32_t)explorer->terms.len, 0 }
		       : unknown;
}

struct symbolic explorer_source(const struct explorer *explorer, struct symbolic value)
{
	return value.term > TERM_UNKNOWN ? explorer->terms.data[value.term - TERM_UNKNOWN - 1]
					 : unknown;
}

bool explorer_is_next_link(const struct explorer *explorer, struct symbolic value)
{
	const struct arch *arch = explorer->decoder->arch;
	struct symbolic source = explorer_source(explorer, value);

	return arch->frame_chain == CHAIN_RECORD_ON_TOP && source.term == arch->fp &&
	       !source.offset && !value.offset;
}

static uint32_t find_store(const struct code_path *path, struct symbolic address)
{
	uint32_t index = 0;

	while (index < path->store_count && (path->stores[index].address.term != address.term ||
					     path->stores[index].address.offset != address.offset))
		index++;
	return index;
}

struct symbolic explorer_load(struct explorer *explorer, const struct code_path *path,
			      struct symbolic address)
{
	uint32_t index = find_store(path, address);

	if (address.term == TERM_UNKNOWN)
		return unknown;
	return index < path->store_count ? path->stores[index].value : new_term(explorer, address);
}

/* Registers are saved first, so it is later stores that find no room. */
static void store(struct code_path *path, const struct arch *arch, struct store store)
{
	uint32_t index = find_store(path, store.address), term = store.address.term;
	bool is_on_stack =
		term == path->registers[arch->sp].term || term == arch->sp || term == arch->fp;

	if (index == path->store_count &&
	    (!is_on_stack || store.value.term == TERM_UNKNOWN || index == MAX_STORES))
		return;
	path->stores[index] = store;
	path->store_count += index == path->store_count;
}

static struct symbolic value_of(const struct code_path *path, uint8_t number)
{
	return number < ARCH_MAX_REGISTERS ? path->registers[number] : unknown;
}

static void apply(struct explorer *explorer, struct code_path *path, const struct effect *effect)
{
	const struct arch *arch = explorer->decoder->arch;
	struct symbolic value = symbolic_plus(value_of(path, effect->base), effect->offset);

	if (effect->kind == EFFECT_STORE) {
		store(path, arch, (struct store){ value, value_of(path, effect->reg) });
		return;
	}
	if (effect->kind != EFFECT_SET)
		value = effect->kind == EFFECT_LOAD ? explorer_load(explorer, path, value)
						    : unknown;
	if (effect->reg == arch->sp) {
		struct symbolic old = path->registers[arch->sp];

		/* Wherever the stack is now, what is pushed there can be found again. */
		value = value.term == TERM_UNKNOWN ? new_term(explorer, unknown) : value;
		path->has_just_popped = value.term != old.term || value.offset > old.offset;
	}
	if (effect->reg == arch->fp && path->registers[arch->sp].term == arch->fp)
		path->has_left_frame |= explorer_is_next_link(explorer, value);
	if (effect->reg < ARCH_MAX_REGISTERS)
		path->registers[effect->reg] = value;
}

void explorer_call(struct explorer *explorer, struct code_path *path, uint64_t target)
{
	const struct arch *arch = explorer->decoder->arch;

	path->is_after_call = true;
	path->sp_at_call = path->registers[arch->sp];
	if (arch_has_link(arch))
		path->registers[arch->link] = unknown;
	if (!explorer->callees)
		return;

	const struct reach *callee =
		target ? reach_of(explorer->callees, explorer->decoder, target) : NULL;
	path->guesses_pop = !callee || !callee->returns;
	path->to_pop = path->guesses_pop ? path->pushed : callee->popped;
	path->pushed = 0;
	path->is_doubtful |= path->guesses_pop;
}

/* What a function pushes of the registers that it was entered with, it saves. */
static void count_argument(const struct explorer *explorer, struct code_path *path,
			   const struct effect *effect)
{
	const struct arch *arch = explorer->decoder->arch;

	if (effect->kind == EFFECT_STORE && effect->base == arch->sp &&
	    effect->offset == -arch->word_size &&
	    !(explorer->has_goal && value_of(path, effect->reg).term == effect->reg))
		path->pushed += arch->word_size;
}

/* Where nothing shows what the callee does, it pops its arguments unless the caller goes on to. */
static void pop_arguments(const struct arch *arch, struct code_path *path,
			  const struct instruction *next)
{
	const struct effect *effect = &next->effects[0];
	bool caller_pops =
		effect->kind == EFFECT_SET && effect->reg == arch->sp && effect->offset > 0 &&
		(!next->effects[1].kind || next->effects[1].reg <= LAST_SCRATCH_REGISTER);

	if (!path->guesses_pop || !caller_pops)
		path->registers[arch->sp] = symbolic_plus(path->registers[arch->sp], path->to_pop);
	path->to_pop = 0;
}

static void execute(struct explorer *explorer, struct code_path *path,
		    const struct instruction *instruction)
{
	count_argument(explorer, path, &instruction->effects[0]);
	for (size_t i = 0; i < MAX_EFFECTS && instruction->effects[i].kind; i++)
		apply(explorer, path, &instruction->effects[i]);
	path->is_after_call = false;
	path->realigns |= instruction->hint == HINT_REALIGNS;
	path->has_just_popped &= instruction->kind == INSTRUCTION_PLAIN;
	if (instruction->kind == INSTRUCTION_CALL)
		explorer_call(explorer, path, instruction->target);
	if (instruction->kind == INSTRUCTION_BRANCH &&
	    instruction->target < explorer->decoder->code.left) {
		path->offset += instruction->size;

		struct code_path taken = *path;
		taken.offset = instruction->target;
		explorer_add(explorer, &taken);
	} else {
		path->offset = instruction->kind == INSTRUCTION_JUMP
				       ? instruction->target
				       : path->offset + instruction->size;
	}
}

static bool is_new(struct explorer *explorer, uint64_t offset)
{
	if (table_get(&explorer->seen, offset))
		return false;
	if (explorer->seen.count < MAX_FOLLOWED && table_put(&explorer->seen, offset, explorer))
		return true;
	explorer->is_incomplete = true;
	return false;
}

/* False if the path ends nowhere. */
static bool follow(struct explorer *explorer, struct code_path *path, struct instruction *next)
{
	while (!explorer->has_goal || path->offset != explorer->goal) {
		*next = decode_instruction(explorer->decoder, path->offset);
		pop_arguments(explorer->decoder->arch, path, next);
		/* Padding after a call tends to mean that the call does not return. */
		if (path->is_after_call && next->kind == INSTRUCTION_PADDING &&
		    !path->is_doubtful && !explorer->end) {
			path->is_doubtful = true;
			explorer_add(explorer, path);
			return false;
		}
		if (next->kind == INSTRUCTION_DEAD_END || !is_new(explorer, path->offset))
			return false;
		if (next->kind == INSTRUCTION_JUMP && next->target >= explorer->decoder->code.left)
			*next = (struct instruction){ .kind = INSTRUCTION_COMPUTED_JUMP,
						      .through = REGISTER_UNUSED };
		if (next->kind == INSTRUCTION_RETURN || next->kind == INSTRUCTION_COMPUTED_JUMP ||
		    (next->kind == INSTRUCTION_CALL && path->has_left_frame))
			return true;
		execute(explorer, path, next);
		if (path->offset == explorer->end && path->is_after_call &&
		    !(explorer->has_goal && path->offset == explorer->goal))
			return false;
	}
	*next = (struct instruction){ .kind = INSTRUCTION_PLAIN };
	return true;
}

bool explorer_next(struct explorer *explorer, struct code_path *path_ret,
		   struct instruction *instruction_ret)
{
	while (explorer->sure.len || explorer->doubtful.len) {
		code_paths *paths = explorer->sure.len ? &explorer->sure : &explorer->doubtful;

		*path_ret = paths->data[--paths->len];
		if (follow(explorer, path_ret, instruction_ret))
			return true;
	}
	return false;
}
