/*
 * The cost of one function, by source line and by instruction. What is inlined into it counts as
 * its own code, on the line of the call.
 */
#pragma once

#include "locate/sources.h"
#include "profile/findings.h"
#include "query/functions.h"
#include "query/places.h"

struct annotated_line {
	const char *file; /* interned */
	uint32_t line;
	const char *text; /* NULL without the source */
	struct tally tally;
};

struct annotated_instruction {
	uint64_t address;
	const char *text; /* NULL without the code: then there are only those that stacks touch */
	uint64_t target;  /* of a jump within the function; else 0 */
	bool is_target;
	const struct description *description;
	const struct source_frame *frame; /* the function's own, in `description` */
	struct annotated_line *line;	  /* NULL if it has none */
	struct tally tally;
};

struct annotation {
	struct function_cost function;
	bool is_inlined; /* wherever it was seen */

	struct tally tally;
	struct tally without_line; /* of code that the compiler gives to none */
	VEC(struct annotated_line)
	lines; /* by file and line, with those in between that have no code */
	VEC(struct annotated_instruction) instructions; /* by address */
	struct arena arena;
};

struct annotator {
	const struct profile *profile; /* with lines */
	uint32_t counter;
	bool is_intel;
	bool leaves_out_text; /* of the sources, which are then not sought */
	/* Then it decodes only so many bytes for a function, which may be inlined all over. */
	bool limits_code;
	uint64_t max_code;
	struct findings *findings;
	struct sources sources; /* starts zeroed, and holds the texts of the lines */
};

/* No other thread may run. Call annotation_deinit() even after an error. */
struct error *annotate(struct annotator *annotator, const struct function_cost *function,
		       struct annotation *annotation);
void annotation_deinit(struct annotation *annotation);

/* The instruction that holds `address`; a caller's is inside its call. NULL if there is none. */
struct annotated_instruction *instruction_at(const struct annotation *annotation, uint64_t address);
