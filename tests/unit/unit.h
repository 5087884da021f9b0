/* The unit tests are one cmocka program. TEST(name) { ... } adds a test to it. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

/* cmocka.h needs those first. */
#include <cmocka.h>

#include "base/util.h"

void add_test(const char *name, CMUnitTestFunction function);

#define TEST(name)                                                                                 \
	static void name(void **state);                                                            \
	__attribute__((constructor)) static void add_##name(void)                                  \
	{                                                                                          \
		add_test(#name, name);                                                             \
	}                                                                                          \
	static void name(void **state __attribute__((unused)))

/* The same numbers in every run. */
static inline uint64_t next_random(uint64_t *seed)
{
	*seed = *seed * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
	return *seed >> 33;
}
