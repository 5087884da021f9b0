/* pprof's profile.proto: its numbers, and an index of a stored one. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/protobuf.h"
#include "base/table.h"
#include "base/vec.h"

#define PPROF_MAX_SIZE (1024 * MIB)
#define PPROF_MAX_TYPES 64
#define PPROF_MAX_ITEMS (UINT32_C(1) << 24) /* of each other table */
#define PPROF_MAX_DEPTH 65536		    /* of a stack, and of the frames at a location */

/* clang-format off */
enum {
	PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE, PROFILE_MAPPING, PROFILE_LOCATION, PROFILE_FUNCTION,
	PROFILE_STRING, PROFILE_DROP_FRAMES, PROFILE_KEEP_FRAMES, PROFILE_TIME, PROFILE_DURATION,
	PROFILE_PERIOD_TYPE, PROFILE_PERIOD, PROFILE_COMMENT, PROFILE_DEFAULT_TYPE, PROFILE_DOC_URL,
};
enum { VALUE_TYPE_NAME = 1, VALUE_TYPE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_STRING, LABEL_NUMBER, LABEL_UNIT };
enum {
	MAPPING_ID = 1, MAPPING_START, MAPPING_LIMIT, MAPPING_OFFSET, MAPPING_PATH, MAPPING_BUILD_ID,
	MAPPING_HAS_FUNCTIONS, MAPPING_HAS_FILES, MAPPING_HAS_LINES, MAPPING_HAS_INLINES,
};
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_SYSTEM_NAME, FUNCTION_FILE, FUNCTION_START_LINE };

/*
 * A field of perfsym's own in mappings, locations and functions, with what tells functions apart.
 * Other readers skip it. Its strings are stored in place, as a tool may renumber the table.
 */
#define PPROF_OWN_FIELD 7373
enum { OWN_KIND = 1, OWN_IS_WINDOWS };
enum { OWN_LINK_ADDRESS = 1 };
enum { OWN_SYMBOL = 1, OWN_NAME, OWN_PARAMETERS, OWN_FILE, OWN_ADDRESS, OWN_IS_CLONE, OWN_HAS_NO_NAME };
/* clang-format on */

/* Comments that perfsym writes start so. */
#define PPROF_EVENT_COMMENT "perf event: "
#define PPROF_LOST_COMMENT "lost samples: "

/* Whether a file that starts so may be one. The format has no signature. */
bool pprof_recognize(struct span start);

/* All that it points to is in the stored profile. A zeroed one may be deinitialized. */
struct pprof_index {
	VEC(struct span) strings;
	VEC(struct cursor) types, mappings;
	VEC(uint64_t) comments;
	struct table locations, functions; /* by id: a cursor over each */
	uint64_t default_type, time, duration;
	struct arena arena;
};

struct error *pprof_index_init(struct pprof_index *index, struct span stored);
void pprof_index_deinit(struct pprof_index *index);

/* "the pprof profile is damaged: CAUSE" */
struct error *pprof_damage(const char *cause);

/* Reads the next number of a repeated field, packed or not. False at its end. */
static inline bool next_repeated(struct proto_field *field, uint64_t *ret)
{
	if (field->type == WIRE_NUMBER) {
		*ret = field->number;
		field->type = WIRE_BYTES;
		return true;
	}
	if (!field->bytes.left)
		return false;
	*ret = cursor_uleb128(&field->bytes);
	return cursor_ok(&field->bytes);
}

#define PPROF_FIELD_COUNT 11

/* A message by the ids of its fields. The last of each counts, and the own field has index 0. */
struct pprof_message {
	struct proto_field fields[PPROF_FIELD_COUNT];
};

/* False if it is damaged. */
bool read_pprof_message(struct cursor message, struct pprof_message *ret);
