/* Microsoft's cabinets, in which symbol stores keep files compressed. Through libmspack. */
#pragma once

#include "base/error.h"

/* Writes the first file of the cabinet at `path` to `out_path`. */
struct error *cabinet_unpack(const char *path, const char *out_path);
