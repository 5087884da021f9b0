/* The symbols that simpleperf puts into its captures. */
#include "image/listed.h"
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
static uint64_t bias_of(const struct symbol_list *list, const struct wanted *wanted)
{
	uint64_t offset = list->code_offset == UINT64_MAX ? 0 : list->code_offset;

	if (list->addressing != LISTED_BY_LINK_TIME_ADDRESS)
		return 0;
	if (wanted->kind == CODE_MODULE)
		return list->code_address - offset - wanted->start;
	if (wanted->kind == CODE_FILE && wanted->file_offset == wanted->start)
		return 0;
	return list->code_address -
	       (list->code_offset == UINT64_MAX ? wanted->file_offset : offset);
}

void search_embedded(struct search *search)
{
	const struct wanted *wanted = search->binary->wanted;
	const struct recording *recording = &search->binary->locator->recording;
	const struct symbol_list *list = wanted ? find_list(recording, wanted->path) : NULL;
	struct candidate candidate = { .path = "the symbols in the capture" };

	if (wanted && !list && wanted->kind == CODE_MODULE)
		list = find_list(recording, KERNEL_PATH);
	if (search_is_over(search) || !list)
		return;
	search_fail(search, listed_image(list, bias_of(list, wanted), &candidate.image));
	if (candidate.image)
		search_take(search, &candidate);
}
