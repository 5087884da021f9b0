/* Where a function ends, by following its instructions through libopcodes. */
#pragma once

#include "arch/arch.h"

/*
 * The size of the function at the start of `code`: up to the first return or jump that no branch
 * leads past. It errs on the short side. 0 if the architecture cannot be decoded. Only inside
 * with_libbfd().
 */
uint64_t function_extent(const struct arch *arch, struct span code);
