/* libFuzzer targets, in one program. PERFSYM_FUZZ_TARGET chooses; tests/fuzz/run does the rest. */
#pragma once

#include "base/cursor.h"
#include "debuginfo/source_index.h"

#define PROBES 48

/* The addresses at which an image is asked about. */
struct probes {
	uint64_t addresses[PROBES];
};

/* A file without a name that holds these bytes. */
int file_of(struct span bytes);

/* A copy from malloc(), of exactly that size, so that ASan sees a read past its end. */
void *copy_of(struct span bytes);

/* Reads both ends of what an image has lent out, for ASan to judge. */
void touch(struct span bytes);

/* Unwinds a stack from each probe. */
void walk_from(struct image *image, const struct probes *probes, struct span stack, bool repairs);

/* Looks up each probe. The image stands in for every file that its debug information names. */
void look_up_sources(struct image *image, const struct probes *probes);

void fuzz_capture(struct span input);
void fuzz_profile(struct span input);
void fuzz_cfi(struct span input);
void fuzz_sframe(struct span input);
void fuzz_exidx(struct span input);
void fuzz_binary(struct span input);
void fuzz_elf(struct span input);
void fuzz_dwarf(struct span input);
void fuzz_go(struct span input);
void fuzz_zip(struct span input);
void fuzz_name(struct span input);
void fuzz_jit(struct span input);
void fuzz_kallsyms(struct span input);
void fuzz_answers(struct span input);
void fuzz_breakpad(struct span input);
