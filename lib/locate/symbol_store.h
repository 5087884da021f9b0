/*
 * Microsoft's symbol stores, in folders and on servers. A file lies there as NAME/KEY/NAME, or
 * compressed with an underscore for the last letter.
 */
#pragma once

#include "locate/search.h"

struct stored_file {
	const char *name;
	char key[48];
	/* Whether the image is that file, and whole. Only then does it go into a cache. */
	bool (*is_it)(const struct search *search, const struct image *image);
	const char *leaf; /* in place of the second NAME, with no other spelling; may be NULL */
};

/* In one folder. */
void search_store_folder(struct search *search, const char *folder, const struct stored_file *file);

/* In all that the options name. */
void search_symbol_stores(struct search *search, const struct stored_file *file);

/*
 * The key of a PE is its time stamp and its size, and a capture shows at most the size. So this
 * takes the file from the folders, if only one of that name there fits.
 */
void search_stores_by_size(struct search *search, const char *name, uint64_t size);
