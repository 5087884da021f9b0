/*
 * .NET's libraries with code that was compiled ahead of time for Linux. They are PE files, but have
 * no symbols. Their addresses are offsets in the file.
 */
#pragma once

#include "format/image.h"

/* By the machine in its PE header; NULL if it is no such file. */
const struct arch *ready_to_run_arch(uint16_t machine);

/* Takes `file`, which came from file_map(), even if it fails. */
struct error *ready_to_run_image(struct span file, const struct arch *arch, struct image **ret);

bool is_ready_to_run(const struct image *image);
