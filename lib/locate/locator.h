/* What the files of this layer share. */
#pragma once

#include "image/kallsyms.h"
#include "locate/locate.h"

struct locator {
	struct locate_options options;
	struct recorded_kernel kernel;
	struct kallsyms *given_kallsyms;

	pthread_mutex_t lock; /* for the rest */
	struct kallsyms *host_kallsyms;
	struct error *host_kallsyms_error;
};

/* Takes `image`: as the file of `binary` if its build id allows that. */
struct error *locate_consider(const struct wanted *wanted, const char *path, struct image *image,
			      struct binary *binary);

struct error *locate_kernel(struct locator *locator, const struct wanted *wanted,
			    struct binary *binary);
struct error *locate_module(struct locator *locator, const struct wanted *wanted,
			    struct binary *binary);
struct error *locate_vdso(struct locator *locator, const struct wanted *wanted,
			  struct binary *binary);

/* `path` may be a pipe. */
struct error *read_kallsyms(const char *path, size_t limit, struct kallsyms **ret);

#define KALLSYMS_LIMIT (256 * MIB)
