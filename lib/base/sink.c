#include "base/sink.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#define COPY_STEP (64 * KIB)

struct error *sink_copy(struct sink *sink, struct file_part part)
{
	uint8_t buffer[COPY_STEP];
	struct error *err = NULL;

	for (uint64_t done = 0; !err && done < part.size; done += sizeof(buffer)) {
		size_t size = (size_t)min_u64(part.size - done, sizeof(buffer));

		err = file_read_at(part.fd, buffer, size, part.offset + done);
		if (!err)
			err = sink_write(sink, buffer, size);
	}
	return err;
}

struct hasher {
	XXH3_state_t state;
	struct sink sink;
};

static struct error *hash_more(struct sink *sink, struct span bytes)
{
	XXH3_64bits_update(&container_of(sink, struct hasher, sink)->state, bytes.data, bytes.size);
	return NULL;
}

struct error *hash_file_part(struct file_part part, uint64_t *ret)
{
	struct hasher hasher = { .sink.write = hash_more };

	XXH3_64bits_reset(&hasher.state);
	struct error *err = sink_copy(&hasher.sink, part);
	*ret = XXH3_64bits_digest(&hasher.state);
	return err;
}
