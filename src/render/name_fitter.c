#include "render/name_fitter.h"

#include <ctype.h>

#include "base/sorted.h"
#include "query/printed_name.h"
#include "render/shorten.h"
#include "render/utf8.h"

#define NARROWEST_NAME 12
#define LONGEST_WORD 24
#define MOST_WORDS 3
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

/* The parts of a name that stay although they are in brackets. */
struct kept_words {
	struct {
		size_t start, end;
	} data[MOST_WORDS];
	size_t len;
};

static bool is_kept(const struct kept_words *words, size_t position)
{
	for (size_t i = 0; i < words->len; i++) {
		if (position >= words->data[i].start && position < words->data[i].end)
			return true;
	}
	return false;
}

/* Adds the word at `position`, or else the one before it with the signs up to there. */
static void keep_word(struct kept_words *words, const char *name, size_t position)
{
	size_t start = position, end = position;

	while (start && !is_in_word(name[start]) && !strchr("<>(", name[start - 1]))
		start--;
	while (start && is_in_word(name[start - 1]))
		start--;
	while (is_in_word(name[end]) && (end - position < LONGEST_WORD || (name[end] & 0x80)))
		end++;
	words->data[words->len].start = start;
	words->data[words->len++].end = end + strspn(name + end, "&*");
}

/* Sets `out` to the name with all in brackets left out, but for the words. */
static bool compose_with_words(const char *name, const struct kept_words *words, struct text *out)
{
	size_t depth = 0;

	text_clear(out);
	for (size_t i = 0, length; name[i]; i += length) {
		size_t sign = strchr("<>", name[i]) ? operator_length(name, name + i) : 0;
		bool is_noise = starts_with(name + i, ABI_NAMESPACE) && !is_kept(words, i);

		length = is_noise ? strlen(ABI_NAMESPACE) : sign ? sign : 1;
		depth -= depth && !sign && strchr(")>", name[i]);
		if (!depth || is_kept(words, i))
			text_append(out, name + i, is_noise ? 0 : length);
		else if (out->len < strlen(ELLIPSIS) ||
			 memcmp(out->data + out->len - strlen(ELLIPSIS), ELLIPSIS,
				strlen(ELLIPSIS)) != 0)
			text_puts(out, ELLIPSIS);
		depth += !sign && strchr("(<", name[i]);
	}
	return text_string(out);
}

/* Leaves in `shortened` a text with the words in which the name differs, and says if that still has
 * rivals. */
static bool tell_apart(struct name_fitter *fitter, const struct function *function, size_t width,
		       size_t common)
{
	struct kept_words words = { 0 };
	struct text *text = &fitter->shortened;

	while (words.len < MOST_WORDS && !is_kept(&words, common)) {
		keep_word(&words, fitter->name.data, (size_t)min_u64(common, fitter->name.len));
		if (!compose_with_words(fitter->name.data, &words, text) ||
		    display_width(text->data) > width)
			break;
		if (!has_rivals(fitter, function, text->data, &common))
			return false;
	}
	/* The tag needs room, and the scopes say more than another word. */
	while (words.len && !text->failed && display_width(text->data) > width - TAG_WIDTH) {
		words.len--;
		compose_with_words(fitter->name.data, &words, text);
	}
	return true;
}

/* `fitter->name` is the label without its remarks. Appends what is left of that to the result. */
static bool fit_name(struct name_fitter *fitter, const struct function *function, size_t width)
{
	const struct declaration *declaration = &function->declaration;
	const char *name = fitter->name.data, *text = shorten(name, width, &fitter->shortened);
	bool is_shortened = text != name && declaration->name;
	size_t common = 0;

	if (is_shortened && !fitter->index.len && !build_index(fitter))
		return false;
	if (!is_shortened || !has_rivals(fitter, function, text, &common)) {
		text_puts(&fitter->result, text);
		return true;
	}

	bool needs_tag = tell_apart(fitter, function, width, common);
	if (fitter->shortened.failed)
		return false;
	text_puts(&fitter->result,
		  cut_start(&fitter->shortened, needs_tag ? width - TAG_WIDTH : width));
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
