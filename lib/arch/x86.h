/* The instructions that x86-64 and i386 share. */
#pragma once

#include "arch/instruction.h"

struct instruction x86_decode(struct cursor code, uint64_t offset, uint8_t word_size);
struct call x86_call_before(struct span code, uint64_t offset);
bool x86_follows_clearing(struct span code, uint64_t offset);
