/*
 * What rows can be told apart by. The help, the columns, the fields of JSON and what a profile must
 * keep all follow from the one table in keys.c.
 */
#pragma once

#include "capture/event.h"
#include "profile/profile.h"

#define MAX_KEYS 16

/* Which members of a value are in use, and so how it is shown. */
enum key_type {
	KEY_TYPE_TEXT,
	KEY_TYPE_ID,	   /* number; ID_UNKNOWN if it is that */
	KEY_TYPE_PATH,	   /* text */
	KEY_TYPE_LINE,	   /* text, the path of a file; and number */
	KEY_TYPE_FUNCTION, /* function */
	KEY_TYPE_DETAIL,   /* detail */
};

/* What the keys of that type look at. replay/details.c works each out. */
enum detail_kind {
	DETAIL_NONE,
	DETAIL_TIME,
	DETAIL_CGROUP,
	DETAIL_PARALLELISM,
	DETAIL_EXECS, /* how many programs its process has started so far */
	DETAIL_TASK,
	DETAIL_COMM_WITHOUT_DIGITS,
	DETAIL_ADDRESS,
	DETAIL_TRACE,
	DETAIL_FIELD, /* of a tracepoint, by the name of the key */
	DETAIL_WEIGHT,
	DETAIL_INSTRUCTION_LATENCY,
	DETAIL_PIPELINE_CYCLES,
	DETAIL_PHYSICAL_ADDRESS,
	DETAIL_DATA_PAGE_SIZE,
	DETAIL_CODE_PAGE_SIZE,
	DETAIL_VARIABLE,
	DETAIL_DATA_SYMBOL,
	DETAIL_DATA_IMAGE,
	DETAIL_DATA_PATH,
	DETAIL_CACHE_LINE,
	DETAIL_OPERATION, /* these in the order of enum data_source_part */
	DETAIL_LEVEL,
	DETAIL_SNOOP,
	DETAIL_TLB,
	DETAIL_LOCK,
	DETAIL_BLOCK,
};

struct key_value {
	const char *text; /* interned; NULL if unknown */
	union {
		const struct function *function;
		const struct detail *detail;
	};
	int64_t number;
};

/* One of the frames at a location. */
struct key_frame {
	const struct module *module;
	const struct source_frame *source;
	const struct function *function;
	bool tells_functions; /* another key does so */
};

struct key {
	const char *name;  /* in options and in JSON */
	const char *title; /* of its column; NULL for a key that users cannot choose */
	enum key_type type;
	uint32_t importance; /* when room is short, widths tend towards these proportions */
	uint32_t needs;	     /* enum kept */
	enum detail_kind detail;

	/* One of the two is set. `index` is that of the key in its list. */
	struct key_value (*of_sample)(const struct origin *origin, size_t index);
	struct key_value (*of_frame)(const struct key_frame *frame);
};

/* Whether it is one of those that only waits have a value for. */
static inline bool is_key_of_waits(const struct key *key)
{
	return key->needs & (KEEP_WAIT | KEEP_STATE | KEEP_WAKER);
}

/* It ends with one without a name. */
extern const struct key all_keys[];

/* NULL if there is none. */
const struct key *key_named(const char *name);

/* The key for a field of a tracepoint: FIELD, or EVENT.FIELD. The name is borrowed. */
struct key key_of_field(const char *name);

struct key_list {
	const struct key *data[MAX_KEYS];
	size_t len;
};

/* Unless it has it already. Returns its index; MAX_KEYS if the list is full. */
size_t key_list_add(struct key_list *keys, const struct key *key);

/* Of the names up to a NULL, each of which is that of a key. */
struct key_list key_list_of(const char *const *names);

bool key_list_has(const struct key_list *keys, const char *name);
bool key_list_tells_samples(const struct key_list *keys);
bool key_list_tells_frames(const struct key_list *keys);

/* An enum kept. */
uint32_t key_list_needs(const struct key_list *keys);

/* Each is the same in every run. The first is not for details. */
int compare_key_values(struct key_value a, struct key_value b);
int compare_details(const struct detail *a, const struct detail *b);
