/* libFuzzer targets, in one program. PERFSYM_FUZZ_TARGET chooses; tests/fuzz/run does the rest. */
#pragma once

#include "base/cursor.h"

/* A file without a name that holds these bytes. */
int file_of(struct span bytes);

void fuzz_capture(struct span input);
void fuzz_cfi(struct span input);
void fuzz_sframe(struct span input);
void fuzz_exidx(struct span input);
void fuzz_binary(struct span input);
void fuzz_msvc_name(struct span input);
void fuzz_jit(struct span input);
void fuzz_kallsyms(struct span input);
