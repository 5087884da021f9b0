/* Recognizes a function by any text that perfsym prints for it, so that people can paste that. */
#pragma once

#include "profile/profile.h"

/* An address with the frames at it. */
struct code_address {
	const char *dso;
	uint64_t offset;
	const struct description *description; /* may be NULL where only the dso matters */
};

static inline struct code_address code_at_location(const struct location *location)
{
	return (struct code_address){ location->module->identity.path, location->offset,
				      location->description };
}

/* All that a printed name may mention. */
struct named_code {
	const char *dso;
	const char *symbol; /* with the mark of a clone or a tier; NULL if it has none */
	struct declaration declaration;
	const struct candidates *candidates;
	uint64_t address; /* of code without a name; else 0 */
};

struct named_code named_frame(struct code_address code, uint32_t index);
struct named_code named_function(const struct function *function);

/* Whether `text` is its name, whole or shortened, with any of the remarks that may follow that. */
bool is_printed_name(const char *text, const struct named_code *code);

/* Whether `text` is the path, its last components, or what stands for all perf maps. */
bool is_dso_named(const char *dso, const char *text);

/* Whether `name` is `text`, in which an ellipsis stands for anything. */
bool fits_ellipses(const char *name, size_t name_length, const char *text, size_t length);

/* Where a shortened name would fit several functions, " #" and this in hexadecimal follow it. */
#define NAME_TAG_FORMAT " #%04x"
uint32_t name_tag(const char *name, const char *parameters);
