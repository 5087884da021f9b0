/* From what a capture says about a piece of code to the right file for it, or to none. */
#pragma once

#include "locate/binary.h"

/* The strings are borrowed; each may be NULL. */
struct locate_options {
	const char *symfs;
	const char *kallsyms;
};

/* The kernel that was recorded. Members are zero where the capture is silent. */
struct recorded_kernel {
	struct build_id build_id;
	const char *release;
	const char *reference_symbol; /* such as _text */
	uint64_t reference_address;
};

enum code_kind {
	CODE_FILE,
	CODE_VDSO,
	CODE_KERNEL,
	CODE_MODULE,
	CODE_ANONYMOUS,
	CODE_FILELESS, /* nothing to look for */
};

struct wanted {
	enum code_kind kind;
	const char *path;
	struct build_id build_id;
	uint64_t start, end; /* of its first mapping */
};

struct locator;

/* Fails if the options name something that is not there. */
struct error *locator_create(const struct locate_options *options, struct locator **ret);

/* The binaries that it filled must go first. Accepts NULL. */
void locator_destroy(struct locator *locator);

/* No other thread may be using the locator meanwhile. The strings are borrowed. */
void locator_set_kernel(struct locator *locator, const struct recorded_kernel *kernel);

/* Fills the empty `binary`. Finding nothing is no error. Thread-safe. */
struct error *locate(struct locator *locator, const struct wanted *wanted, struct binary *binary);
