/* One sequence of records, in stored order: framed, decompressed and counted. */
#pragma once

#include "capture/info.h"
#include "capture/resync.h"
#include "capture/stream.h"

struct record_reader {
	struct stream plain;	/* set up by the owner */
	struct stream unpacked; /* the contents of its compressed records */
	struct capture_info *info;
	const char *name;   /* of a file within a directory; else NULL */
	bool may_end_early; /* the damage was noted already */
	bool is_unpacking, cannot_unpack;
	uint64_t payload_size; /* to skip before the next record */
	uint8_t kept_record[MAX_TRACING_DATA_RECORD_SIZE];
	struct record_count
		last_seen; /* a row of records of one type that `info` has yet to count */
};

struct stored_record {
	uint32_t type;
	struct record record; /* empty at the end */
};

void record_reader_init(struct record_reader *reader, struct capture_info *info,
			struct chunk_store *store, const char *name);
void record_reader_deinit(struct record_reader *reader);

/* The next record, valid until the next call. Damage is noted in `info` and is no error. */
struct error *record_reader_next(struct record_reader *reader, struct stored_record *ret);

/* Passes on the bytes that follow the last record without counting towards its size. */
struct error *record_reader_take_payload(struct record_reader *reader, struct sink *sink);

/* Lends them out instead, after a record of tracing data. They are still to be taken. */
struct error *record_reader_peek_payload(struct record_reader *reader, struct cursor *ret);
