#include "cmd/choice.h"

#include <ctype.h>

#include "base/text.h"
#include "render/quantity.h"
#include "render/shorten.h"

#define MOST_SUGGESTIONS 8
#define LONGEST_COMPARED 64
#define SUGGESTION_WIDTH 100

struct error *choose_counter(const struct counts *counts, const char *doing,
			     struct warnings *warnings, const struct counter **ret)
{
	size_t candidates = 0;

	*ret = counts->counters.data[0];
	vec_for_each(counter, &counts->counters) {
		if (counts->totals.data[(*counter)->index].samples && !candidates++)
			*ret = *counter;
	}
	if (candidates == 1)
		return NULL;
	if (!candidates)
		return warnings_add(warnings, "there are no samples");
	return warnings_add(warnings,
			    "%s %s, the first of %zu events with samples; --event chooses another",
			    doing, (*ret)->name, candidates);
}

/* How well a name fits; the higher the better. */
enum match {
	MATCH_NONE,
	MATCH_PART,
	MATCH_UNQUALIFIED,
	MATCH_WHOLE,
};

/* Whether `wanted` is what is left of `name` where its dots stand for anything, as in a report. */
static bool is_shortened_to(const char *name, const char *wanted)
{
	const char *dots = strstr(wanted, ELLIPSIS);

	if (!dots || strncmp(name, wanted, (size_t)(dots - wanted)) != 0)
		return false;
	name += dots - wanted;
	for (wanted = dots + strlen(ELLIPSIS); name && (dots = strstr(wanted, ELLIPSIS));
	     wanted = dots + strlen(ELLIPSIS)) {
		name = memmem(name, strlen(name), wanted, (size_t)(dots - wanted));
		name = name ? name + (dots - wanted) : NULL;
	}
	return name && ends_with(name, wanted);
}

static enum match match_of(const char *name, const char *wanted)
{
	if (equals(name, wanted))
		return MATCH_WHOLE;
	if (is_shortened_to(name, wanted) ||
	    (ends_with(name, wanted) && name[strlen(name) - strlen(wanted) - 1] == ':'))
		return MATCH_UNQUALIFIED;
	return strstr(name, wanted) ? MATCH_PART : MATCH_NONE;
}

/* The fewest edits that make `wanted` a part of `name`, letter case aside. */
static size_t distance_to(const char *name, const char *wanted)
{
	size_t length = strnlen(wanted, LONGEST_COMPARED), edits[LONGEST_COMPARED + 1],
	       best = length;

	for (size_t i = 0; i <= length; i++)
		edits[i] = i;
	for (; *name; name++) {
		for (size_t i = 1, diagonal = 0; i <= length; i++) {
			size_t replaced = diagonal + (tolower((uint8_t)*name) !=
						      tolower((uint8_t)wanted[i - 1]));

			diagonal = edits[i];
			edits[i] = (size_t)min_u64(replaced, min_u64(edits[i], edits[i - 1]) + 1);
		}
		best = (size_t)min_u64(best, edits[length]);
	}
	return best;
}

/* Appends the nearest names, and among equally near ones the costliest. */
static void suggest(struct text *message, const function_list *functions, const char *wanted,
		    size_t most_edits)
{
	const char *shown[MOST_SUGGESTIONS];
	struct text shortened = { 0 };
	size_t count = 0;

	for (size_t edits = 0; edits <= most_edits; edits++) {
		vec_for_each(function, functions) {
			bool is_new = count <= MOST_SUGGESTIONS;

			for (size_t i = 0; is_new && i < count; i++)
				is_new = shown[i] != function->name;
			if (!is_new || (match_of(function->name, wanted)
						? 0
						: distance_to(function->name, wanted)) != edits)
				continue;
			text_puts(message, count ? ", " : most_edits ? "; near it are " : ": ");
			text_puts(message,
				  count < MOST_SUGGESTIONS
					  ? shorten(function->name, SUGGESTION_WIDTH, &shortened)
					  : "and more");
			if (count++ < MOST_SUGGESTIONS)
				shown[count - 1] = function->name;
		}
	}
	text_deinit(&shortened);
}

static struct error *complain(const function_list *functions, const char *wanted, bool is_ambiguous)
{
	struct text message = { 0 };

	text_printf(&message,
		    is_ambiguous ? "several functions match '%s'"
				 : "no function in any stack matches '%s'",
		    wanted);
	suggest(&message, functions, wanted, is_ambiguous ? 0 : 1 + strlen(wanted) / 4);

	struct error *err = text_string(&message) ? error_new(ERROR_FORMAT, "%s", message.data)
						  : error_no_memory();
	text_deinit(&message);
	return err;
}

struct error *choose_by_name(function_list *functions, const char *name)
{
	enum match best = MATCH_NONE;
	const char *found = NULL;
	bool is_ambiguous = false;
	size_t kept = 0;

	vec_for_each(function, functions) {
		enum match fit = match_of(function->name, name);

		if (fit > best) {
			best = fit;
			found = function->name;
			is_ambiguous = false;
		}
		is_ambiguous |= fit && fit == best && function->name != found;
	}
	if (!found || is_ambiguous)
		return complain(functions, name, is_ambiguous);
	vec_for_each(function, functions) {
		if (function->name == found)
			functions->data[kept++] = *function;
	}
	functions->len = kept;
	return NULL;
}

double unnamed_percent(const struct counts *counts)
{
	struct quality quality = counts_quality(counts);

	return percent_of(quality.samples - quality.named, quality.samples);
}

struct error *warn_about_unnamed(const struct counts *counts, const char *path,
				 struct warnings *warnings)
{
	double percent = unnamed_percent(counts);

	return percent > MUCH_UNNAMED
		       ? warnings_add(
				 warnings,
				 "%s: %.0f%% of its samples have no name; perfsym doctor says why",
				 path, percent)
		       : NULL;
}
