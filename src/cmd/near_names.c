#include "cmd/near_names.h"

#include <ctype.h>

#include "base/sorted.h"
#include "render/shorten.h"

#define MOST_SUGGESTIONS 8
#define LONGEST_COMPARED 64
#define SUGGESTION_WIDTH 100

/* The fewest edits that make `text` a part of `name`, letter case aside. */
static size_t distance_to(const char *name, const char *text)
{
	size_t length = strnlen(text, LONGEST_COMPARED), edits[LONGEST_COMPARED + 1], best = length;

	for (size_t i = 0; i <= length; i++)
		edits[i] = i;
	for (; *name; name++) {
		for (size_t i = 1, diagonal = 0; i <= length; i++) {
			size_t replaced = diagonal + (tolower((uint8_t)*name) !=
						      tolower((uint8_t)text[i - 1]));

			diagonal = edits[i];
			edits[i] = (size_t)min_u64(replaced, min_u64(edits[i], edits[i - 1]) + 1);
		}
		best = (size_t)min_u64(best, edits[length]);
	}
	return best;
}

void append_some_names(struct text *message, const name_list *names)
{
	CLEANUP(text_deinit) struct text shortened = { 0 };

	for (size_t i = 0; i < min_u64(names->len, MOST_SUGGESTIONS); i++)
		text_printf(message, "%s%s", i ? ", " : "",
			    shorten(names->data[i], SUGGESTION_WIDTH, &shortened));
	if (names->len > MOST_SUGGESTIONS)
		text_puts(message, ", and more");
}

struct near_name {
	uint64_t edits;
	const char *name;
};

void append_near_names(struct text *message, const name_list *names, const char *text)
{
	VEC(struct near_name) near = { 0 };
	name_list sorted = { 0 };
	bool allocated = true;

	vec_for_each(name, names) {
		struct near_name found = { distance_to(*name, text), *name };

		if (found.edits <= 1 + strnlen(text, LONGEST_COMPARED) / 4 &&
		    found.edits < strlen(text))
			allocated = allocated && vec_push(&near, found);
	}
	allocated = allocated && vec_sort_by_key(&near);
	vec_for_each(found, &near)
		allocated = allocated && vec_push(&sorted, found->name);
	message->failed |= !allocated;
	text_puts(message, sorted.len ? "; near it are " : "");
	append_some_names(message, &sorted);
	vec_free(&near);
	vec_free(&sorted);
}
