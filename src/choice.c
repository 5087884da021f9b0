#include "choice.h"

#include <ctype.h>

#include "base/text.h"

#define MOST_SUGGESTIONS 8
#define LONGEST_COMPARED 64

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

void choose_hottest(function_list *functions, size_t most, struct cost total, enum weight weight)
{
	size_t count = 0;

	while (count < min_u64(most, functions->len) && functions->data[count].self.samples &&
	       (!count || cost_weight(functions->data[count].self, weight) >=
				  cost_weight(total, weight) / 100))
		count++;
	functions->len = count;
}

/* How well a name fits; the higher the better. */
enum fit {
	FIT_NONE,
	FIT_PART,
	FIT_UNQUALIFIED,
	FIT_WHOLE,
};

/* Names are shown without their parameters, but may be asked for with them. */
static enum fit fit_of(const char *name, const char *wanted)
{
	size_t length = strlen(name), wanted_length = strlen(wanted);

	if (starts_with(wanted, name) && (!wanted[length] || wanted[length] == '('))
		return FIT_WHOLE;
	if (ends_with(name, wanted) && name[length - wanted_length - 1] == ':')
		return FIT_UNQUALIFIED;
	return strstr(name, wanted) ? FIT_PART : FIT_NONE;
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
	size_t count = 0;

	for (size_t edits = 0; edits <= most_edits; edits++) {
		vec_for_each(function, functions) {
			bool is_new = count < MOST_SUGGESTIONS;

			for (size_t i = 0; i < count; i++)
				is_new &= shown[i] != function->name;
			if (is_new && distance_to(function->name, wanted) == edits) {
				text_printf(message, "%s%s",
					    count	 ? ", "
					    : most_edits ? "; near it are "
							 : ": ",
					    function->name);
				shown[count++] = function->name;
			}
		}
	}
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
	enum fit best = FIT_NONE;
	const char *found = NULL;
	bool is_ambiguous = false;
	size_t kept = 0;

	vec_for_each(function, functions) {
		enum fit fit = fit_of(function->name, name);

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
