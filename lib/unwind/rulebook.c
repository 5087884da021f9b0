#include "unwind/rulebook.h"

#include "image/pe.h"

/* Entry code is a few instructions, and often has no unwind information. */
#define ENTRY_CODE_SIZE 128

/* Private to Wine, but the same in versions 8 and 10. */
#define WINE_SAVED_PC (-0x28)
#define WINE_SAVED_SP (-0x10)

struct interned {
	size_t size;
	uint64_t bytes[];
};

void rulebook_deinit(struct rulebook *book)
{
	table_deinit(&book->interned);
	arena_deinit(&book->arena);
}

static bool has_same_bytes(const void *item, const void *key)
{
	const struct interned *interned = item;
	const struct span *wanted = key;

	return interned->size == wanted->size &&
	       memcmp(interned->bytes, wanted->data, wanted->size) == 0;
}

const void *rulebook_intern(struct rulebook *book, const void *bytes, size_t size)
{
	uint64_t hash = hash_bytes(bytes, size, 0);
	struct interned *interned =
		table_find(&book->interned, hash, has_same_bytes, &(struct span){ bytes, size });

	if (interned)
		return interned->bytes;
	interned = arena_alloc(&book->arena, sizeof(*interned) + size);
	if (!interned || !table_insert(&book->interned, hash, interned))
		return NULL;
	interned->size = size;
	return memcpy(interned->bytes, bytes, size);
}

static struct error *try_cfi(struct rulebook *book, const struct rule_query *query,
			     struct image *image, enum cfi_section section,
			     struct unwind_rule *rule, bool *found_ret)
{
	Dwarf_CFI *cfi = NULL;
	struct error *err =
		image->ops->open_cfi ? image->ops->open_cfi(image, section, &cfi) : NULL;

	if (error_is_fatal(err))
		return err;
	error_free(err); /* The stacks that end here will say so. */
	return cfi ? compile_cfi(book, query, cfi, rule, found_ret) : NULL;
}

/* The return address lies just below the CFA, which is `distance` bytes above the register. */
static void describe_call_frame(const struct arch *arch, uint8_t base, uint32_t distance,
				struct unwind_rule *rule)
{
	rule->cfa = (struct value_rule){ .kind = VALUE_REGISTER_PLUS,
					 .base = base,
					 .offset = (int32_t)distance };
	rule->return_address =
		(struct value_rule){ .kind = VALUE_AT_CFA, .offset = -arch->word_size };
	rule->flags = RULE_ONLY_SLOTS;
}

/* lld writes no CFI for its PLT. */
static bool try_plt(const struct rule_query *query, struct unwind_rule *rule)
{
	const struct arch *arch = query->arch;
	const struct image *image = query->image;
	const struct image_section *plt =
		image->ops->find_plt ? image->ops->find_plt(image, query->address) : NULL;

	if (!plt || !arch->plt_stack_use)
		return false;
	describe_call_frame(arch, arch->sp,
			    arch->word_size +
				    arch->plt_stack_use(plt->bytes, query->address - plt->address),
			    rule);
	rule->via = VIA_CODE;
	return true;
}

static bool code_matches(const struct rule_query *query,
			 bool (*matches)(struct span code, uint64_t offset))
{
	const struct image *image = query->image;

	if (!image->ops->find_code || !matches)
		return false;

	struct image_section code = image->ops->find_code(image, query->address);
	return matches(code.bytes, query->address - code.address);
}

static bool try_clone(const struct rule_query *query, struct unwind_rule *rule)
{
	const struct arch *arch = query->arch;

	if (!code_matches(query, arch->is_in_clone))
		return false;
	describe_call_frame(arch, arch->sp, arch->word_size, rule);
	rule->via = VIA_CODE;
	rule->flags |= RULE_IN_CLONE;
	return true;
}

static void guess_frame_pointer(const struct rule_query *query, struct unwind_rule *rule)
{
	const struct arch *arch = query->arch;
	const struct image *image = query->image;

	describe_call_frame(arch, arch->fp, 2U * arch->word_size, rule);
	rule->saved[rule->saved_count++] = (struct value_rule){ .kind = VALUE_AT_CFA,
								.offset = -2 * arch->word_size,
								.target = arch->fp };
	rule->via = VIA_FRAME_POINTER;
	rule->stop_if_wrong = (image && !image->is_debug_only) || query->is_generated
				      ? STOP_NO_UNWIND_INFO
				      : STOP_MISSING_IMAGE;
	if (image && image->entry && query->address - image->entry < ENTRY_CODE_SIZE)
		rule->flags |= RULE_AT_ENTRY;
}

/* Wine's dispatcher keeps the registers of the Windows caller just below its frame pointer. */
static bool try_wine_dispatch(const struct rule_query *query, struct unwind_rule *rule)
{
	const struct arch *arch = query->arch;

	if (!query->is_wine || !code_matches(query, arch->is_wine_dispatch))
		return false;
	rule->cfa = (struct value_rule){ .kind = VALUE_REGISTER_PLUS, .base = arch->fp };
	rule->return_address = (struct value_rule){ .kind = VALUE_AT_CFA, .offset = WINE_SAVED_PC };
	rule->saved[rule->saved_count++] = (struct value_rule){ .kind = VALUE_AT_CFA,
								.offset = WINE_SAVED_SP,
								.target = arch->sp };
	rule->via = VIA_CODE;
	rule->flags = RULE_IN_DISPATCHER;
	return true;
}

static struct error *try_sources(struct rulebook *book, const struct rule_query *query,
				 struct unwind_rule *rule, bool *found_ret)
{
	struct error *err = NULL;

	*found_ret = compile_pdata(query, rule) || try_wine_dispatch(query, rule);
	if (!*found_ret)
		err = try_cfi(book, query, query->image, CFI_EH_FRAME, rule, found_ret);
	if (!err && !*found_ret)
		err = try_cfi(book, query, query->image, CFI_DEBUG_FRAME, rule, found_ret);
	if (!err && !*found_ret && query->debug_image)
		err = try_cfi(book, query, query->debug_image, CFI_DEBUG_FRAME, rule, found_ret);
	/* In that library, only the dispatcher's frames take more than the usual rules. */
	if (*found_ret && query->is_wine && !(rule->flags & (RULE_ONLY_SLOTS | RULE_OUTERMOST)))
		rule->flags |= RULE_IN_DISPATCHER;
	*found_ret = *found_ret || try_plt(query, rule) || try_clone(query, rule);
	return err;
}

static struct error *compile(struct rulebook *book, const struct rule_query *query,
			     const struct unwind_rule *for_caller, const struct unwind_rule **ret)
{
	union rule_draft draft;
	struct unwind_rule *rule = memset(&draft.rule, 0, sizeof(draft.rule));
	bool found = false;
	struct error *err = query->image ? try_sources(book, query, rule, &found) : NULL;

	if (err)
		return err;
	if (!found)
		guess_frame_pointer(query, rule);
	if (for_caller && (rule_size(for_caller) != rule_size(rule) ||
			   memcmp(for_caller, rule, rule_size(rule)) != 0))
		rule->for_caller = for_caller;
	*ret = rulebook_intern(book, rule, rule_size(rule));
	return error_unless_allocated(*ret);
}

struct error *rulebook_compile(struct rulebook *book, const struct rule_query *query,
			       const struct unwind_rule **ret)
{
	struct rule_query exact = *query;
	struct error *err = compile(book, query, NULL, ret);

	/* Only .pdata leaves something to the instructions, which differs for the innermost frame.
	 */
	exact.is_exact = true;
	return err || !pe_layout_of(query->image) ? err : compile(book, &exact, *ret, ret);
}
