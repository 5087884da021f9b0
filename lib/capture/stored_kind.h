/* What a file on disk is, for whoever is about to replace it. */
#pragma once

#include "base/error.h"

enum stored_kind {
	STORED_OTHER,
	STORED_RECORDING, /* or one file of it; damaged and compressed ones too */
	STORED_REWRITTEN, /* a capture that perfsym has made from one */
	STORED_TARBALL,
};

/* `path` is a regular file. One that cannot be read is an error. */
struct error *stored_kind_of(const char *path, enum stored_kind *ret);
