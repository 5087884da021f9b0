#include "render/name_fitter.h"

#include <ctype.h>

#include "base/sorted.h"
#include "query/printed_name.h"
#include "render/shorten.h"
#include "render/utf8.h"

#define NARROWEST_NAME 12
#define LONGEST_WORD 24
#define TAG_WIDTH strlen(" #0000")

void name_fitter_deinit(struct name_fitter *fitter)
{
	vec_free(&fitter->index);
	text_deinit(&fitter->name);
	text_deinit(&fitter->shortened);
	text_deinit(&fitter->result);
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

		if (name && !vec_push(&fitter->index,
				      (struct named_function){ hash_own_name(name), *function }))
			return false;
	}
	return vec_sort_by_key(&fitter->index);
}

/* Whether `text` names another function too. Its remarks do not count. */
static bool is_rival(const struct function *other, const struct function *function,
		     const char *text, size_t length)
{
	const struct declaration *own = &function->declaration;

	return (other->declaration.name != own->name ||
		other->declaration.parameters != own->parameters) &&
	       (other->declaration.name == own->name
			? own->parameters && !strstr(text, own->parameters) &&
				  function->name_length > strlen(own->name)
			: is_shortened_to(other->declaration.name, text, length));
}

static size_t common_length(const char *a, const char *b)
{
	size_t length = 0;

	while (a[length] && a[length] == b[length])
		length++;
	return length;
}

/*
 * Whether `text` fits another function. If so, `*common_ret` is how much of the label the most
 * similar of those starts with too.
 */
static bool has_rivals(const struct name_fitter *fitter, const struct function *function,
		       const char *text, size_t *common_ret)
{
	uint64_t hash = hash_own_name(function->declaration.name);
	size_t length = strlen(text);
	bool has_any = false;

	*common_ret = 0;
	for (size_t i = vec_rank(&fitter->index, hash);
	     i-- && fitter->index.data[i].hash == hash;) {
		const struct function *other = fitter->index.data[i].function;

		if (!is_rival(other, function, text, length))
			continue;
		has_any = true;
		*common_ret =
			(size_t)max_u64(*common_ret, common_length(other->label, function->label));
	}
	return has_any;
}

static bool is_in_word(char c)
{
	return isalnum((uint8_t)c) || c == '_' || c == '#' || (c & 0x80);
}

/* Sets `out` to the name with all in brackets left out, but for the word at `position`. */
static void keep_word(const char *name, size_t position, struct text *out)
{
	size_t start = position, end = position + (name[position] != '\0'), depth = 0;

	while (start && is_in_word(name[start - 1]))
		start--;
	while (is_in_word(name[end]) && (end - start < LONGEST_WORD || (name[end] & 0x80)))
		end++;
	text_clear(out);
	for (size_t i = 0; name[i]; i++) {
		bool is_arrow = i && name[i - 1] == '-';

		depth -= depth && (name[i] == ')' || (name[i] == '>' && !is_arrow));
		if (!depth || (i >= start && i < end))
			text_putc(out, name[i]);
		else if (!text_string(out) || !ends_with(out->data, ELLIPSIS))
			text_puts(out, ELLIPSIS);
		depth += name[i] == '(' || name[i] == '<';
	}
}

/* `fitter->name` is the label without its remarks. Appends what is left of that to the result. */
static bool fit_name(struct name_fitter *fitter, const struct function *function, size_t width)
{
	const struct declaration *declaration = &function->declaration;
	const char *name = fitter->name.data, *text = shorten(name, width, &fitter->shortened);
	size_t common, unused;

	if (text == name || !declaration->name) {
		text_puts(&fitter->result, text);
		return true;
	}
	if (!fitter->index.len && !build_index(fitter))
		return false;

	bool needs_tag = has_rivals(fitter, function, text, &common);
	if (needs_tag) {
		keep_word(name, (size_t)min_u64(common, fitter->name.len), &fitter->shortened);
		if (!text_string(&fitter->shortened))
			return false;
		text = fitter->shortened.data;
		needs_tag =
			display_width(text) > width || has_rivals(fitter, function, text, &unused);
		text = cut_start(&fitter->shortened, needs_tag ? width - TAG_WIDTH : width);
	}
	text_puts(&fitter->result, text);
	if (needs_tag)
		text_printf(&fitter->result, NAME_TAG_FORMAT,
			    name_tag(declaration->name, declaration->parameters));
	return true;
}

const char *fit_function(struct name_fitter *fitter, const struct function *function,
			 const char *remark, size_t width)
{
	const char *place = function->label + function->name_length;
	uint64_t room = subtract_saturating(width, display_width(place) + display_width(remark));

	text_clear(&fitter->name);
	text_clear(&fitter->result);
	text_append(&fitter->name, function->label, function->name_length);
	if (!text_string(&fitter->name) ||
	    !fit_name(fitter, function, (size_t)max_u64(room, NARROWEST_NAME)))
		return NULL;
	text_puts(&fitter->result, place);
	text_puts(&fitter->result, remark);
	return text_string(&fitter->result);
}
