/* The symbols that simpleperf puts into its captures. */
#include "format/symbol_list_image.h"
#include "locate/search.h"

static const struct symbol_list *find_list(const struct recording *recording, const char *path)
{
	for (size_t i = 0; recording->symbol_lists && i < recording->symbol_lists->len; i++) {
		if (equals(recording->symbol_lists->data[i].path, path))
			return &recording->symbol_lists->data[i];
	}
	return NULL;
}

/* The offsets of a module are run-time addresses; so are those of Android's JIT cache. */
static uint64_t bias_of(const struct symbol_list *list, const struct code_identity *identity)
{
	uint64_t offset = list->code_offset == UINT64_MAX ? 0 : list->code_offset;

	if (list->addressing != LISTED_BY_LINK_TIME_ADDRESS)
		return 0;
	if (identity->kind == CODE_MODULE)
		return list->code_address - offset - identity->range.start;
	if (identity->kind == CODE_FILE && identity->range.file_offset == identity->range.start)
		return 0;
	return list->code_address -
	       (list->code_offset == UINT64_MAX ? identity->range.file_offset : offset);
}

void search_embedded(struct search *search)
{
	const struct code_identity *identity = search->lookup->identity;
	const struct recording *recording = &search->lookup->locator->recording;
	const struct symbol_list *list = identity ? find_list(recording, identity->path) : NULL;
	struct candidate candidate = { .path = "the symbols in the capture" };

	if (identity && !list && identity->kind == CODE_MODULE)
		list = find_list(recording, KERNEL_PATH);
	if (search_is_over(search) || !list)
		return;
	search_fail(search, symbol_list_image(list, bias_of(list, identity), &candidate.image));
	if (candidate.image)
		search_take(search, &candidate);
}
