/*
 * A new mapping replaces what it overlaps, with exceptions for anonymous memory, which often is not
 * what it seems:
 *
 * - A JIT compiler flips its pages between writable and executable, and the code in them stays.
 * - Wine reads the code of Windows images into it (wine.h).
 * - A program that moves its own code onto huge pages maps them over that code, and copies it back.
 */
#pragma once

#include "machine/dso.h"
#include "machine/space.h"

/* `program` is the process's executable; it may be NULL. False if memory ran out. */
MUST_CHECK bool map_anonymous(struct space **space, struct mapping mapping,
			      const struct dso *program, uint64_t *copied);

/* Whether that is what a mapping of an unlinked file does: huge pages may also come from one. */
bool is_moved_code(const struct space *space, struct mapping mapping, const struct dso *program);

/* For a file. If the process was attached to after the move, only the pieces around it are left. */
MUST_CHECK bool map_file(struct space **space, struct mapping mapping, uint64_t *copied);
