#include "debuginfo/checksum.h"

#include <nettle/md5.h>
#include <nettle/nettle-meta.h>
#include <nettle/sha1.h>
#include <nettle/sha2.h>

static const struct nettle_hash *const algorithms[CHECKSUM_CONFLICT + 1] = {
	[CHECKSUM_MD5] = &nettle_md5,
	[CHECKSUM_SHA1] = &nettle_sha1,
	[CHECKSUM_SHA256] = &nettle_sha256,
};

static bool has_digest(const struct checksum *checksum, const uint8_t *digest)
{
	return memcmp(checksum->digest, digest, sizeof(checksum->digest)) == 0;
}

struct checksum checksum_from(enum checksum_kind kind, struct span digest)
{
	struct checksum none = { 0 }, checksum = { .kind = kind };

	if (!algorithms[kind] || digest.size != algorithms[kind]->digest_size)
		return none;
	memcpy(checksum.digest, digest.data, digest.size);
	return has_digest(&checksum, none.digest) ? none : checksum;
}

void checksum_join(struct checksum *known, struct checksum other)
{
	if (known->kind == other.kind && !has_digest(known, other.digest))
		known->kind = CHECKSUM_CONFLICT;
	else if (other.kind > known->kind)
		*known = other;
}

/* `line_end` takes the place of each in the text, unless it is NULL. */
static bool matches_with(const struct checksum *checksum, struct span text, const char *line_end)
{
	const struct nettle_hash *algorithm = algorithms[checksum->kind];
	uint8_t digest[sizeof(checksum->digest)] = { 0 };
	union {
		struct md5_ctx md5;
		struct sha1_ctx sha1;
		struct sha256_ctx sha256;
	} state;

	algorithm->init(&state);
	for (const uint8_t *end; line_end && (end = memchr(text.data, '\n', text.size));) {
		size_t length = (size_t)(end - text.data);

		algorithm->update(&state, length - (length && end[-1] == '\r'), text.data);
		algorithm->update(&state, strlen(line_end), (const uint8_t *)line_end);
		text = (struct span){ end + 1, text.size - length - 1 };
	}
	algorithm->update(&state, text.size, text.data);
	algorithm->digest(&state, algorithm->digest_size, digest);
	return has_digest(checksum, digest);
}

bool checksum_matches(const struct checksum *checksum, struct span text)
{
	return algorithms[checksum->kind] &&
	       (matches_with(checksum, text, NULL) || matches_with(checksum, text, "\n") ||
		matches_with(checksum, text, "\r\n"));
}
