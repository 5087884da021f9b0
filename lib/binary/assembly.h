/* The instructions of a function, as text. */
#pragma once

#include "binary/binary.h"

struct instruction_text {
	uint64_t address;
	const char *text; /* with the name of any address in it */
	uint64_t target;  /* that address, if it is a jump; else 0 */
};

typedef VEC(struct instruction_text) instruction_list;

struct assembly_request {
	struct binary *binary; /* whose names are prepared */
	const struct symbol *symbol;
	bool is_intel;
	struct arena *arena; /* for the texts */
};

/* Appends none if the binary lacks the code, or libopcodes the architecture. */
struct error *list_instructions(const struct assembly_request *request, instruction_list *list);
