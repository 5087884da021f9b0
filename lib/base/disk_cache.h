/*
 * Results that are kept from one run to the next, in a folder that any number of processes share.
 * An entry serves only the user and the very executable that wrote it, and only while its checksum
 * holds. Nothing here can fail: trouble costs only the time that the entry would have saved.
 */
#pragma once

#include "base/cursor.h"

#define MAX_CACHE_SIZE (1024 * MIB)
#define MAX_CACHE_ENTRY (MAX_CACHE_SIZE / 4)

/* A zeroed one is absent. */
struct cache_entry {
	struct span contents;
	struct span file;
};

/* `key` is a hash of all that the contents depend on. */
struct cache_entry disk_cache_get(const char *folder, uint64_t key);
void cache_entry_deinit(struct cache_entry *entry);

/* Makes room by removing the entries that have gone unused for longest. */
void disk_cache_put(const char *folder, uint64_t key, struct span contents);
