/*
 * The code that a program asks to wait for it: the kernel, the runtimes of C, C++ and Rust, and
 * Wine's libraries.
 */
#pragma once

#include "locate/identity.h"

/* `function` may be NULL. Its name tells what was inlined or linked into the program. */
bool is_system_code(const struct code_identity *image, const char *function);
