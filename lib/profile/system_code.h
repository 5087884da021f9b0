/*
 * The code that a program asks to wait for it: the kernel, the runtimes of C, C++ and Rust, and
 * Wine's libraries.
 */
#pragma once

#include "locate/identity.h"

bool is_system_image(const struct code_identity *image);

/* For what was inlined or linked into the program. Accepts NULL. */
bool is_system_function(const char *name);
