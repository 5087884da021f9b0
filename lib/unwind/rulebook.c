#include "unwind/rulebook.h"

#include "unwind/lookahead.h"

/* Entry code is a few instructions, and often has no unwind information. */
#define ENTRY_CODE_SIZE 128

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
	struct cfi_table *cfi = NULL;
	struct error *err =
		image->ops->open_cfi ? image->ops->open_cfi(image, section, &cfi) : NULL;

	if (error_is_fatal(err))
		return err;
	error_free(err); /* The stacks that end here will say so. */
	return cfi ? compile_cfi(book, query, cfi, rule, found_ret) : NULL;
}

static void guess_frame_pointer(const struct rule_query *query, struct unwind_rule *rule)
{
	const struct arch *arch = query->arch;
	const struct image *image = query->image;
	int32_t record_size = 2 * arch->word_size;
	bool is_at_entry = image && image->entry && query->address - image->entry < ENTRY_CODE_SIZE;

	rule->via = VIA_FRAME_POINTER;
	if (rule->stop_if_wrong != STOP_BAD_UNWIND_INFO)
		rule->stop_if_wrong = (image && !image->is_debug_only) || query->is_generated
					      ? STOP_NO_UNWIND_INFO
					      : STOP_MISSING_IMAGE;
	rule->flags = RULE_ONLY_SLOTS | (is_at_entry ? RULE_AT_ENTRY : 0);
	if (arch->frame_chain == CHAIN_NONE) {
		rule->flags = is_at_entry ? RULE_OUTERMOST : RULE_DEAD_END;
	} else if (arch->frame_chain == CHAIN_BACK_POINTER) {
		rule->cfa = (struct value_rule){ .kind = VALUE_AT_REGISTER, .base = arch->sp };
		rule->return_address = value_at_cfa(record_size, 0);
	} else {
		rule->cfa = value_of_register(arch->fp, record_size);
		rule->return_address = value_at_cfa(-arch->word_size, 0);
		rule->saved[rule->saved_count++] = value_at_cfa(-record_size, arch->fp);
		rule->flags |= arch->frame_chain == CHAIN_RECORD_INSIDE ? RULE_LOSES_SP : 0;
	}
}

static bool lacks_frame(const struct rule_query *query, const struct unwind_rule *rule)
{
	const struct value_rule *cfa = &rule->cfa;

	if (rule->flags & (RULE_OUTERMOST | RULE_SIGNAL_FRAME | RULE_DEAD_END))
		return false;
	/* CFI does not tell a link register that was saved from one that was overwritten since. */
	if (arch_has_link(query->arch))
		return query->is_exact && (rule->return_address.kind == VALUE_REGISTER_PLUS ||
					   is_frameless(look_ahead(query->image, query->address)));
	if (cfa->kind == VALUE_EXPRESSION)
		return query->image->ops->find_plt &&
		       query->image->ops->find_plt(query->image, query->address);
	if (cfa->base == query->arch->sp || cfa->base == query->arch->fp)
		return cfa->base == query->arch->sp;
	return cfa->base == query->arch->realigning &&
	       is_frameless(look_ahead(query->image, query->address));
}

static struct error *try_tables(struct rulebook *book, const struct rule_query *query,
				struct unwind_rule *rule, bool *found_ret)
{
	struct error *err = try_cfi(book, query, query->image, CFI_EH_FRAME, rule, found_ret);

	if (!err && !*found_ret)
		err = try_cfi(book, query, query->image, CFI_DEBUG_FRAME, rule, found_ret);
	if (!err && !*found_ret && query->debug_image)
		err = try_cfi(book, query, query->debug_image, CFI_DEBUG_FRAME, rule, found_ret);
	*found_ret = *found_ret || compile_sframe(query, rule);
	if (*found_ret && lacks_frame(query, rule))
		rule->flags |= RULE_NO_FRAME;
	/* In that library, only the dispatcher's frames take more than the usual rules. */
	if (*found_ret && query->is_wine && !(rule->flags & (RULE_ONLY_SLOTS | RULE_OUTERMOST)))
		rule->flags |= RULE_IN_DISPATCHER;
	return err;
}

static struct error *try_sources(struct rulebook *book, const struct rule_query *query,
				 struct unwind_rule *rule, bool *found_ret)
{
	*found_ret = compile_pdata(query, rule) || compile_wine_dispatch(query, rule) ||
		     compile_trampoline(query, rule);

	struct error *err = *found_ret ? NULL : try_tables(book, query, rule, found_ret);
	*found_ret = *found_ret || compile_plt(query, rule) || compile_clone(query, rule) ||
		     (query->is_exact && compile_frameless(query, rule)) ||
		     compile_exidx(query, rule);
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
	if (query->is_uretprobe)
		rule_set_dead_end(rule, STOP_URETPROBE);
	else if (!found)
		guess_frame_pointer(query, rule);
	if (for_caller && (rule_size(for_caller) != rule_size(rule) ||
			   memcmp(for_caller, rule, rule_size(rule)) != 0))
		rule->for_caller = for_caller;
	*ret = rulebook_intern(book, rule, rule_size(rule));
	return *ret ? NULL : error_no_memory();
}

struct error *rulebook_compile(struct rulebook *book, const struct rule_query *query,
			       const struct unwind_rule **ret)
{
	struct rule_query exact = *query;
	const struct unwind_rule *general = NULL;
	struct error *err = compile(book, query, NULL, &general);

	*ret = general;
	if (!general || !query->image ||
	    (rule_is_from_table(general) && !arch_has_link(query->arch)))
		return err;
	/* Only the instructions may tell where in a function its frame is whole. */
	exact.is_exact = true;
	return compile(book, &exact, general, ret);
}
