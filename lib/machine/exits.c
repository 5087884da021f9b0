#include "machine/exits.h"

#define LONGEST_JUMP 7

static bool is_function_start(const struct binary *binary, uint64_t address)
{
	const struct symbol *symbol = symtab_find(&binary->symtab, address);

	return symbol && symbol->start == address;
}

/*
 * Call sites name their callee, but only the instruction tells
 * which copy of it. False if it does not.
 */
static bool decode_jump(const struct binary *binary, struct tail_call call, uint64_t *end_ret,
			uint64_t *target_ret)
{
	const struct image *image = binary->code.image;
	struct image_section code = image_code(image, call.address - call.is_after_jump);

	for (uint64_t back = call.is_after_jump;
	     image->arch && image->arch->decode && back <= (call.is_after_jump ? LONGEST_JUMP : 0);
	     back++) {
		struct instruction jump =
			image->arch->decode(cursor_over(code.bytes, image->big_endian),
					    call.address - back - code.address);

		*end_ret = call.address - back + jump.size;
		*target_ret = code.address + jump.target;
		if ((jump.kind == INSTRUCTION_JUMP || jump.kind == INSTRUCTION_BRANCH) &&
		    (!back || back == jump.size) && is_function_start(binary, *target_ret))
			return true;
	}
	return false;
}

/* NULL if memory ran out. */
static struct function_exits *make_exits(struct dso *dso, uint64_t address,
					 const struct tail_calls *calls)
{
	const struct binary *binary = dso->lookup->binary;
	struct function_exits *exits =
		arena_alloc(&dso->lookup->descriptions,
			    sizeof(*exits) + calls->list.len * sizeof(exits->list[0]));
	uint64_t end, target;

	if (!exits || !calls->entry)
		return exits;
	*exits = (struct function_exits){ true, calls->is_complete,
					  (int64_t)(calls->entry - address), 0 };
	vec_for_each(call, &calls->list) {
		if (!decode_jump(binary, *call, &end, &target)) {
			exits->is_complete = false;
			continue;
		}

		const struct symbol *symbol = symtab_find(&binary->symtab, target);
		struct function_exit *exit = &exits->list[exits->count++];
		*exit = (struct function_exit){ (int64_t)(end - address),
						(int64_t)(target - address), NULL };
		if (symbol->is_plt &&
		    !(exit->import = intern(dso->context->naming.strings, symbol->name)))
			return NULL;
	}
	return exits;
}

static struct error *find_exits(struct dso *dso, uint64_t offset, const struct function_exits **ret)
{
	struct tail_calls calls = { 0 };
	struct error *err = NULL;
	uint64_t address = 0;

	*ret = table_get(&dso->exits, offset);
	if (*ret)
		return NULL;
	if (lookup_address_of(dso->lookup, offset, &address) &&
	    !(err = lookup_prepare_names(dso->lookup, &dso->context->naming)))
		err = binary_list_tail_calls(dso->lookup->binary, address, &calls);

	struct function_exits *exits = err ? NULL : make_exits(dso, address, &calls);
	vec_free(&calls.list);
	*ret = exits;
	return err ? err : error_unless_allocated(exits && table_put(&dso->exits, offset, exits));
}

struct error *dso_find_exits(struct dso *dso, uint64_t offset, const struct function_exits **ret)
{
	struct error *err = dso_lock_files(dso);

	return dso_unlock_files(dso, err ? err : find_exits(dso, offset, ret));
}
