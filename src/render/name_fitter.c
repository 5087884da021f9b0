#include "render/name_fitter.h"

#include "base/pool.h"
#include "base/sorted.h"
#include "query/printed_name.h"
#include "render/kept_words.h"
#include "render/shorten.h"
#include "render/utf8.h"

#define NARROWEST_NAME 12

/* A search goes through all rivals. Rows come costliest first, and after so many a tag must do. */
#define MOST_SEARCHES 200
#define TAG_WIDTH strlen(" #0000")

struct expected_name {
	size_t room;
	const char *text; /* NULL until it is fitted */
	bool has_tag;
};

static void drop_scratch(struct name_fitter *fitter)
{
	text_deinit(&fitter->name);
	text_deinit(&fitter->plain);
	text_deinit(&fitter->shortened);
	text_deinit(&fitter->result);
}

void name_fitter_deinit(struct name_fitter *fitter)
{
	vec_free(&fitter->index);
	table_deinit(&fitter->expected);
	for (size_t i = 0; i < FITTING_PARTS; i++)
		arena_deinit(&fitter->part_arenas[i]);
	arena_deinit(&fitter->arena);
	drop_scratch(fitter);
}

/* Shortening keeps this part, so only functions that share it can come to read alike. */
static uint64_t hash_own_name(const char *name)
{
	const char *end = name + strlen(name), *start;

	for (size_t depth = 0; end > name && (depth || end[-1] == '>'); end--)
		depth += (size_t)(end[-1] == '>') - (end[-1] == '<');
	for (start = end; start > name && start[-1] != ':';)
		start--;
	return hash_bytes(start, (size_t)(end - start), 0);
}

static bool build_index(struct name_fitter *fitter)
{
	vec_for_each(function, &fitter->profile->functions) {
		const char *name = (*function)->declaration.name;

		if (name &&
		    !vec_push(&fitter->index, (struct named_function){ hash_own_name(name),
								       .function = *function }))
			return false;
	}
	return vec_sort_by_key(&fitter->index);
}

static bool spell_signature(struct name_fitter *fitter, struct named_function *entry)
{
	const struct declaration *declaration = &entry->function->declaration;
	struct text *plain = &fitter->plain;

	text_clear(plain);
	append_without_abi_namespace(plain, declaration->name, strlen(declaration->name));
	entry->name_length = (uint32_t)plain->len;
	if (declaration->parameters)
		append_without_abi_namespace(plain, declaration->parameters,
					     strlen(declaration->parameters));
	entry->length = (uint32_t)plain->len;
	if (text_string(plain))
		entry->signature =
			plain->len == strlen(declaration->name) && !declaration->parameters
				? declaration->name
				: arena_strdup(&fitter->arena, plain->data);
	return entry->signature;
}

/* Namesakes that differ only in their place are told apart by the remarks. */
static bool is_other_function(const struct function *other, const struct function *function)
{
	const struct declaration *own = &function->declaration;

	return other->declaration.name != own->name ||
	       (other->declaration.parameters != own->parameters &&
		function->name_length > strlen(own->name));
}

static bool find_rivals(struct name_fitter *fitter)
{
	uint64_t hash = hash_own_name(fitter->function->declaration.name);

	if (!fitter->index.len && !build_index(fitter))
		return false;
	fitter->first_rival = hash ? vec_rank(&fitter->index, hash - 1) : 0;
	fitter->rivals_end = vec_rank(&fitter->index, hash);
	if (fitter->rivals_end - fitter->first_rival == 1) /* That is the function itself. */
		fitter->first_rival++;
	for (size_t i = fitter->first_rival;
	     i < fitter->rivals_end && !fitter->index.data[fitter->rivals_end - 1].signature; i++) {
		if (!spell_signature(fitter, &fitter->index.data[i]))
			return false;
	}
	return true;
}

static size_t common_length(const char *a, const char *b, size_t most)
{
	size_t length = 0;

	while (length + sizeof(uint64_t) <= most &&
	       !memcmp(a + length, b + length, sizeof(uint64_t)))
		length += sizeof(uint64_t);
	while (length < most && a[length] == b[length])
		length++;
	return length;
}

static bool fits(const struct name_fitter *fitter, const struct named_function *rival,
		 const char *text, size_t length)
{
	return (fits_ellipses(rival->signature, rival->name_length, text, length) ||
		(rival->length > rival->name_length &&
		 fits_ellipses(rival->signature, rival->length, text, length))) &&
	       is_other_function(rival->function, fitter->function);
}

static bool fits_a_rival(const struct name_fitter *fitter, const char *text)
{
	size_t length = strlen(text);

	for (size_t i = fitter->first_rival; i < fitter->rivals_end; i++) {
		if (fits(fitter, &fitter->index.data[i], text, length))
			return true;
	}
	return false;
}

/* How much of `plain` the most similar of the rivals that `text` fits starts with too. */
static size_t longest_common_start(const struct name_fitter *fitter, const char *text)
{
	size_t length = strlen(text), longest = 0;

	for (size_t i = fitter->first_rival; i < fitter->rivals_end; i++) {
		const struct named_function *rival = &fitter->index.data[i];
		size_t common = common_length(rival->signature, fitter->plain.data,
					      (size_t)min_u64(rival->length, fitter->plain.len));

		if (common > longest && fits(fitter, rival, text, length))
			longest = common;
	}
	return longest;
}

/*
 * Leaves in `shortened` a text with the words in which the name
 * differs, and says if that still has rivals.
 */
static bool tell_apart(struct name_fitter *fitter, size_t width, size_t common)
{
	struct kept_words words = { 0 };
	struct text *text = &fitter->shortened;

	while (words.len < MOST_WORDS && !is_kept(&words, common)) {
		keep_word(&words, fitter->plain.data, (size_t)min_u64(common, fitter->plain.len));
		if (!compose_with_words(fitter->plain.data, &words, text) ||
		    display_width(text->data) > width)
			break;
		if (!fits_a_rival(fitter, text->data))
			return false;
		common = longest_common_start(fitter, text->data);
	}
	/* The tag needs room, and the scopes say more than another word. */
	while (words.len && !text->failed && display_width(text->data) > width - TAG_WIDTH) {
		words.len--;
		compose_with_words(fitter->plain.data, &words, text);
	}
	return true;
}

/* Sets the result to what is left of the label without its place. */
static bool fit_name(struct name_fitter *fitter, const struct function *function, size_t width)
{
	fitter->function = function;
	text_clear(&fitter->name);
	text_clear(&fitter->result);
	text_append(&fitter->name, function->label, function->name_length);
	if (!text_string(&fitter->name))
		return false;

	const struct declaration *declaration = &function->declaration;
	const char *name = fitter->name.data, *text = shorten(name, width, &fitter->shortened);
	bool is_shortened = text != name && declaration->name;

	if (is_shortened && !find_rivals(fitter))
		return false;
	if (!is_shortened || !fits_a_rival(fitter, text)) {
		text_puts(&fitter->result, text);
		return true;
	}

	bool needs_tag = true;
	if (fitter->searches++ < MOST_SEARCHES) {
		text_clear(&fitter->plain);
		append_without_abi_namespace(&fitter->plain, name, fitter->name.len);
		if (!text_string(&fitter->plain))
			return false;
		needs_tag = tell_apart(fitter, width, longest_common_start(fitter, text));
		if (fitter->shortened.failed)
			return false;
		text = cut_start(&fitter->shortened, needs_tag ? width - TAG_WIDTH : width);
	} else if (display_width(text) > width - TAG_WIDTH) {
		text = shorten(name, width - TAG_WIDTH, &fitter->shortened);
	}
	text_puts(&fitter->result, text);
	if (needs_tag)
		text_printf(&fitter->result, NAME_TAG_FORMAT,
			    name_tag(declaration->name, declaration->parameters));
	return true;
}

static size_t room_for_name(const struct function *function, const char *remark, size_t width)
{
	size_t taken =
		display_width(function->label + function->name_length) + display_width(remark);

	return (size_t)max_u64(subtract_saturating(width, taken), NARROWEST_NAME);
}

const char *fit_function(struct name_fitter *fitter, const struct function *function,
			 const char *remark, size_t width)
{
	size_t room = room_for_name(function, remark, width);
	const struct expected_name *expected = table_get(&fitter->expected, (uintptr_t)function);

	text_clear(&fitter->result);
	if (expected && expected->text && expected->room == room &&
	    (!expected->has_tag || fitter->searches >= MOST_SEARCHES))
		text_puts(&fitter->result, expected->text);
	else if (!fit_name(fitter, function, room))
		return NULL;
	text_puts(&fitter->result, function->label + function->name_length);
	text_puts(&fitter->result, remark);
	return text_string(&fitter->result);
}

bool name_fitter_expect(struct name_fitter *fitter, const struct function *function,
			const char *remark, size_t width)
{
	struct expected_name wanted = { .room = room_for_name(function, remark, width) };

	if (function->name_length <= wanted.room ||
	    table_get(&fitter->expected, (uintptr_t)function))
		return true;

	struct expected_name *copy = arena_copy(&fitter->arena, &wanted, sizeof(wanted));
	return copy && table_put(&fitter->expected, (uintptr_t)function, copy);
}

/* Rivals have one hash, and so are in one part: no two threads touch an entry of the index. */
static void fit_part(void *context, size_t part)
{
	struct name_fitter *shared = context;
	struct name_fitter own = { .profile = shared->profile,
				   .index = shared->index,
				   .arena = shared->part_arenas[part] };
	const uint64_t span = UINT64_MAX / FITTING_PARTS + 1;
	size_t end = vec_rank(&shared->index, (part + 1) * span - 1);

	for (size_t i = part ? vec_rank(&shared->index, part * span - 1) : 0; i < end; i++) {
		const struct function *function = shared->index.data[i].function;
		struct expected_name *expected = table_get(&shared->expected, (uintptr_t)function);

		own.searches = MOST_SEARCHES;
		if (expected && !expected->text && fit_name(&own, function, expected->room) &&
		    text_string(&own.result)) {
			expected->text = arena_strdup(&own.arena, own.result.data);
			expected->has_tag = own.searches > MOST_SEARCHES;
		}
	}
	shared->part_arenas[part] = own.arena;
	drop_scratch(&own);
}

bool name_fitter_work_ahead(struct name_fitter *fitter, struct pool *pool)
{
	if (fitter->expected.count && !fitter->index.len && !build_index(fitter))
		return false;
	pool_share(pool, fitter->index.len ? FITTING_PARTS : 0, fit_part, fitter);
	return true;
}
