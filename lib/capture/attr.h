/* perf_event_attr: the layout of each counter's records, and which counter a record belongs to. */
#pragma once

#include "base/table.h"
#include "capture/format.h"
#include "capture/info.h"

#define ATTR_MIN_SIZE 64
#define ATTR_SHOWN_SIZE 136 /* as far as its fields have names here */

/* Where a counter's name came from. A better source replaces a worse one. */
enum name_source {
	NAME_DERIVED,
	NAME_BY_CONFIG,
	NAME_STORED,
	NAME_IN_USE, /* samples have gone out under it, so it stays */
};

struct attr {
	struct counter counter;
	enum name_source name_source;
	struct span stored; /* empty for a counter that perfsym has added */
	uint64_t sample_type, read_format, interrupt_register_mask;
	bool big_endian, inherit, has_trailers, excludes_user;
	bool branches_have_index, branches_have_counters;

	/* Worked out once, because every record needs them. */
	size_t time_offset; /* from the start of a sample */
	size_t registers_size, trailer_size;
};

struct attr_table {
	struct capture_info *info;
	VEC(struct attr *) attrs;
	struct table by_id;

	/*
	 * The first attr decides where ids are: from a sample's
	 * start, from a trailer's end. 0: nowhere.
	 */
	size_t sample_id_offset, trailer_id_offset;
};

/* The flags are C bit-fields, which a big-endian compiler allocates from the top. */
static inline uint64_t attr_flag_bit(uint32_t flag, bool big_endian)
{
	return BIT(big_endian ? 63 - flag : flag);
}

static inline const struct attr *attr_of(const struct counter *counter)
{
	return container_of(counter, const struct attr, counter);
}

static inline void attr_keep_name(const struct counter *counter)
{
	((struct attr *)(uintptr_t)attr_of(counter))->name_source = NAME_IN_USE;
}

void attr_table_deinit(struct attr_table *table);

/* Adds the attr that fills `bytes`, of any size, with the ids that fill `ids`. */
struct error *attr_table_add(struct attr_table *table, struct cursor bytes, struct cursor ids);

struct error *attr_table_add_id(struct attr_table *table, struct attr *attr, uint64_t id);

static inline struct attr *attr_table_find(const struct attr_table *table, uint64_t id)
{
	return table_get(&table->by_id, id);
}

/* The attr of a record that the kernel wrote, or NULL. */
struct attr *attr_of_record(const struct attr_table *table, uint32_t type, struct span record);

/* When a record that the kernel wrote happened; 0 if it cannot be ordered. */
uint64_t time_of_record(const struct attr_table *table, uint32_t type, struct span record);

struct error *attr_set_name(struct attr_table *table, struct attr *attr, struct span name,
			    enum name_source source);

/* A name from the type and config alone. NULL if memory ran out. */
const char *attr_derive_name(const struct attr *attr, struct arena *arena);
