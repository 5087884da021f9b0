/*
 * All use of libbfd and libopcodes goes through here. They are not thread-safe, print their errors,
 * and exit when they find themselves confused; this makes a library of them.
 */
#pragma once

#include <bfd.h>

#include "base/cursor.h"
#include "base/error.h"

typedef struct error *libbfd_work_fn(void *context);

/* Runs `work` under the one lock. That is enough for libopcodes. */
struct error *with_libbfd(libbfd_work_fn *work, void *context);

/*
 * The same for work in which libbfd parses a file. If it exits or crashes, `work` is abandoned, and
 * what `context` does not hold is leaked; the result is then an error. `work` may change memory,
 * but no descriptor.
 */
struct error *with_libbfd_guarded(libbfd_work_fn *work, void *context);

/* The rest is for such work only. */

/* `file` must stay in place while the result is open. */
struct error *libbfd_open(struct span *file, const char *target, bfd_format format, bfd **ret);

/* "WHAT: libbfd's last error". */
struct error *libbfd_error(const char *what);
