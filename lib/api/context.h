/* A context and its spaces. */
#pragma once

#include "api/api.h"

struct perfsym_context {
	struct api_options options;
	struct string_pool strings;
	struct locator *locator;
	pthread_mutex_t registry_lock;
	struct registry registry;
	struct site *unknown_site;
	struct table spaces; /* all that exist; under the lock of the registry */
	uint64_t generation; /* it goes up when dsos are destroyed */
};

struct perfsym_space {
	struct perfsym_context *context;
	int32_t pid;
	struct space *mappings;
};
