#include "capture/chunk.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "base/file.h"
#include "base/pages.h"
#include "capture/event.h"

#define BUFFER_SIZE (512 * KIB)

/* Evicting a buffer takes a write, and so is put off for longer. */
#define MAPPING_BUDGET (16 * MIB)
#define BUFFER_BUDGET (40 * MIB)

void chunk_store_init(struct chunk_store *store)
{
	*store = (struct chunk_store){ .spill_fd = -1 };
}

static void unmap(struct chunk *chunk)
{
	munmap(chunk->data, chunk->size);
	free(chunk);
}

void chunk_store_deinit(struct chunk_store *store)
{
	for (struct chunk *chunk = store->spares, *next; chunk; chunk = next) {
		next = chunk->next_spare;
		unmap(chunk);
	}
	file_close(store->spill_fd);
}

/* A buffer if `fd` is -1. */
static struct error *create(struct chunk_store *store, int fd, uint64_t offset, size_t size,
			    struct chunk **ret)
{
	bool is_buffer = fd < 0;
	void *data = mmap(NULL, size, is_buffer ? PROT_READ | PROT_WRITE : PROT_READ,
			  MAP_PRIVATE | MAP_POPULATE | (is_buffer ? MAP_ANONYMOUS : 0), fd,
			  (off_t)offset);

	if (data == MAP_FAILED)
		return error_os(errno, NULL);
	*ret = malloc(sizeof(**ret));
	if (!*ret) {
		munmap(data, size);
		return error_no_memory();
	}
	**ret = (struct chunk){
		.references = 1, .is_buffer = is_buffer, .data = data, .size = size, .store = store
	};
	store->resident += size;
	return NULL;
}

struct error *chunk_map(struct chunk_store *store, int fd, uint64_t offset, size_t size,
			struct chunk **ret)
{
	return create(store, fd, offset, size, ret);
}

/* Buffers are cut from one huge page, which is far quicker to get than its many small ones. */
static void add_spares(struct chunk_store *store)
{
	uint8_t *page = map_huge_page();

	for (size_t offset = 0; page && offset < HUGE_PAGE_SIZE; offset += BUFFER_SIZE) {
		struct chunk *chunk = malloc(sizeof(*chunk));

		if (!chunk) {
			munmap(page + offset, BUFFER_SIZE);
			continue;
		}
		*chunk = (struct chunk){ .is_buffer = true,
					 .data = page + offset,
					 .size = BUFFER_SIZE,
					 .store = store,
					 .next_spare = store->spares };
		store->spares = chunk;
	}
}

struct error *chunk_allocate(struct chunk_store *store, size_t min_size, struct chunk **ret)
{
	if (min_size <= BUFFER_SIZE && !store->spares)
		add_spares(store);
	if (min_size > BUFFER_SIZE || !store->spares)
		return create(store, -1, 0,
			      (min_size + BUFFER_SIZE - 1) / BUFFER_SIZE * BUFFER_SIZE, ret);
	*ret = chunk_get(store->spares);
	store->spares = store->spares->next_spare;
	store->resident += BUFFER_SIZE;
	return NULL;
}

/* Other threads may be reading the chunk: they see the same bytes before and after. */
static bool spill(struct chunk *chunk)
{
	struct chunk_store *store = chunk->store;
	struct error *err = store->spill_fd < 0 ? file_create_temporary(&store->spill_fd) : NULL;

	if (!err)
		err = file_write(store->spill_fd, chunk->data, chunk->size);
	if (err || mmap(chunk->data, chunk->size, PROT_READ, MAP_PRIVATE | MAP_FIXED,
			store->spill_fd, (off_t)store->spill_size) == MAP_FAILED) {
		/* The result is the same without, at the price of memory. */
		error_free(err);
		store->cannot_spill = true;
		return false;
	}
	chunk->spill_offset = store->spill_size;
	store->spill_size += chunk->size;
	return true;
}

static void evict(struct chunk *chunk)
{
	if (chunk->is_buffer)
		chunk->evicted = !chunk->store->cannot_spill && spill(chunk);
	else
		chunk->evicted = madvise(chunk->data, chunk->size, MADV_DONTNEED) == 0;
	if (chunk->evicted)
		chunk->store->resident -= chunk->size;
}

void chunk_leave(struct chunk *chunk)
{
	if (chunk && chunk->references > 1 &&
	    chunk->store->resident > (chunk->is_buffer ? BUFFER_BUDGET : MAPPING_BUDGET))
		evict(chunk);
	chunk_put(chunk);
}

void chunk_release(struct chunk *chunk)
{
	struct chunk_store *store = chunk->store;

	if (!chunk->evicted)
		store->resident -= chunk->size;
	else if (chunk->is_buffer)
		fallocate(store->spill_fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
			  (off_t)chunk->spill_offset, (off_t)chunk->size);

	if (chunk->is_buffer && !chunk->evicted && chunk->size == BUFFER_SIZE) {
		chunk->next_spare = store->spares;
		store->spares = chunk;
	} else {
		unmap(chunk);
	}
}

void chunk_pin(struct chunk *chunk)
{
	chunk_get(chunk);
}

void chunk_unpin(struct chunk *chunk)
{
	chunk_put(chunk);
}
