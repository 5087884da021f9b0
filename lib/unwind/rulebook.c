#include "unwind/rulebook.h"

#include "format/pe/pe.h"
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
	table_deinit(&book->instruction_sizes);
	reaches_deinit(&book->reaches);
	arena_deinit(&book->arena);
}

static bool has_same_bytes(const void *item, const void *key)
{
	const struct interned *interned = item;
	const struct span *wanted = key;

	return interned->size == wanted->size &&
	       memcmp(interned->bytes, wanted->data, wanted->size) == 0;
}

bool rulebook_check(struct rulebook *book, struct error *err)
{
	if (!book->error && error_is_fatal(err))
		book->error = err;
	else
		error_free(err); /* The stacks that end for it will say so. */
	return !err;
}

const void *rulebook_intern(struct rulebook *book, const void *bytes, size_t size)
{
	uint64_t hash = hash_bytes(bytes, size, 0);
	struct interned *interned =
		table_find(&book->interned, hash, has_same_bytes, &(struct span){ bytes, size });

	if (interned)
		return interned->bytes;
	interned = arena_alloc(&book->arena, sizeof(*interned) + size);
	if (!interned || !table_insert(&book->interned, hash, interned)) {
		rulebook_check(book, error_no_memory());
		return NULL;
	}
	interned->size = size;
	return memcpy(interned->bytes, bytes, size);
}

const struct expression *rulebook_expression(struct rulebook *book,
					     const struct operation *operations, size_t count)
{
	struct {
		uint64_t count;
		struct operation operations[MAX_MADE_OPERATIONS];
	} expression = { .count = count };

	memcpy(expression.operations, operations, count * sizeof(*operations));
	return rulebook_intern(book, &expression, sizeof(expression));
}

struct decoder decoder_of(const struct image *image, uint64_t address, struct table *sizes)
{
	struct image_section code = image_code(image, address);

	return (struct decoder){ image->arch, cursor_over(code.bytes, image->big_endian),
				 code.address, sizes, NULL };
}

struct reach_search {
	struct reaches *reaches;
	uint64_t address;
	const struct reach *found;
	bool has_run;
};

static void search_reach(struct decoder *decoder, void *context)
{
	struct reach_search *search = context;

	search->found = reach_of(search->reaches, decoder, search->address - decoder->address);
	search->has_run = true;
}

struct error *rulebook_find_reach(struct rulebook *book, const struct image *image,
				  uint64_t address, const struct reach **ret)
{
	struct reach_search search = { &book->reaches, address, NULL, false };

	with_decoder(decoder_of(image, address, &book->instruction_sizes), search_reach, &search);
	*ret = search.found;
	return error_unless_allocated(search.found || !search.has_run);
}

bool query_is_at_entry(const struct rule_query *query)
{
	uint64_t entry = query->image ? query->image->entry : 0;

	return entry &&
	       (query->address - entry < ENTRY_CODE_SIZE || query->function.start == entry);
}

static void guess_frame_pointer(const struct rule_query *query, struct unwind_rule *rule)
{
	const struct arch *arch = query->arch;
	const struct image *image = query->image;
	const struct pe_layout *layout = pe_layout_of(image);
	bool is_at_entry = query_is_at_entry(query) || (rule->flags & RULE_AT_ENTRY);

	rule->via = VIA_FRAME_POINTER;
	if (rule->stop_if_wrong != STOP_BAD_UNWIND_INFO)
		rule->stop_if_wrong = (image && !image->is_debug_only) || query->is_generated
					      ? STOP_NO_UNWIND_INFO
					      : STOP_MISSING_IMAGE;
	rule->flags = RULE_ONLY_SLOTS | (is_at_entry ? RULE_AT_ENTRY : 0) |
		      (query->is_generated ? RULE_IS_GENERATED : 0);
	if (layout && !pe_find_export(layout, "RtlUserThreadStart"))
		rule->flags |= RULE_HAS_CALLER;
	if (arch->frame_chain == CHAIN_NONE) {
		rule->flags = is_at_entry ? RULE_OUTERMOST : RULE_DEAD_END;
	} else if (arch->frame_chain == CHAIN_BACK_POINTER) {
		rule->cfa = (struct value_rule){ .kind = VALUE_AT_REGISTER, .base = arch->sp };
		rule->return_address = value_at_cfa(2 * arch->word_size, 0);
	} else {
		rule_set_frame_record(rule, arch);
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
		return query->is_exact &&
		       (rule->return_address.kind == VALUE_REGISTER_PLUS ||
			is_frameless(look_ahead(query_decoder(query), query->address)));
	if (cfa->kind == VALUE_EXPRESSION)
		return query->image->ops->find_plt &&
		       query->image->ops->find_plt(query->image, query->address);
	if (cfa->base == query->arch->sp || cfa->base == query->arch->fp)
		return cfa->base == query->arch->sp;
	return cfa->base == query->arch->realigning &&
	       is_frameless(look_ahead(query_decoder(query), query->address));
}

/* docs/stacks.md gives the reasons for this order. */
static rule_source_fn *const sources[] = {
	compile_wine,	      compile_go,      compile_pdata, compile_trampoline,
	compile_cfi,	      compile_sframe,  compile_plt,   compile_clone,
	compile_frame_data,   compile_deduced, compile_exidx, compile_frameless,
	compile_windows_leaf,
};

/* NULL after an error. */
static const struct unwind_rule *compile(const struct rule_query *query,
					 const struct unwind_rule *for_caller)
{
	union rule_draft draft;
	struct unwind_rule *rule = memset(&draft.rule, 0, sizeof(draft.rule));
	bool found = false;

	for (size_t i = 0; query->image && !found && i < ARRAY_SIZE(sources); i++)
		found = sources[i](query, rule);
	if (query->is_uretprobe)
		rule_set_dead_end(rule, STOP_URETPROBE);
	else if (!found)
		guess_frame_pointer(query, rule);
	else if (query->image && rule_is_from_table(rule) && lacks_frame(query, rule))
		rule->flags |= RULE_NO_FRAME;
	if (for_caller && (rule_size(for_caller) != rule_size(rule) ||
			   memcmp(for_caller, rule, rule_size(rule)) != 0))
		rule->for_caller = for_caller;
	return rulebook_intern(query->book, rule, rule_size(rule));
}

struct error *rulebook_compile(struct rulebook *book, const struct rule_query *query,
			       const struct unwind_rule **ret)
{
	struct rule_query own = *query;

	own.book = book;
	*ret = compile(&own, NULL);
	/* Only the instructions may tell where in a function its frame is whole. */
	own.is_exact = true;
	if (*ret && query->image &&
	    (!rule_is_from_table(*ret) || arch_has_link(query->arch) || query->wine_part))
		*ret = compile(&own, *ret);

	struct error *err = book->error;
	book->error = NULL;
	return err;
}
