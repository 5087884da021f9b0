/* Compiles and keeps the unwind rules of one image. It belongs to one thread at a time. */
#pragma once

#include "base/table.h"
#include "disasm/decoder.h"
#include "format/image.h"
#include "unwind/reach.h"
#include "unwind/rule.h"

/*
 * A zeroed one is empty. Thousands of addresses share a few
 * dozen rules, so equal ones are merged.
 */
struct rulebook {
	struct table interned;
	struct table instruction_sizes; /* see struct decoder */
	struct reaches reaches;
	struct arena arena;
	struct error *error; /* the first fatal one, while a rule is compiled */
};

/* The files of Wine in which stacks are switched. */
enum wine_part {
	WINE_NONE,
	WINE_UNIX_SIDE, /* ntdll.so */
	WINE_NTDLL,
	WINE_WOW64_CPU,
};

/* The code that a rule is wanted for. */
struct rule_query {
	const struct arch *arch;
	struct image *image;	   /* NULL if there is none */
	struct image *debug_image; /* likewise */
	uint64_t address;
	enum wine_part wine_part;
	bool is_exact;	   /* an instruction starts there; rulebook_compile() sets this itself */
	bool is_generated; /* the code never had a file, so none is missing */
	bool is_uretprobe; /* where the kernel makes a probed function return to */
	bool repairs;
	/* Where there is no table, the instructions are to be followed. That is slow. */
	bool follows_code;
	struct function_bounds function; /* for that: those of its symbol, if it has one */
	struct rulebook *book;		 /* rulebook_compile() sets this itself */
};

void rulebook_deinit(struct rulebook *book);

/*
 * The rule from the best source that covers the address, in the order of docs/stacks.md. It lasts
 * as long as the book.
 */
struct error *rulebook_compile(struct rulebook *book, const struct rule_query *query,
			       const struct unwind_rule **ret);

/* Of the function at `address`. It lasts as long as the book; NULL if there is no code. */
struct error *rulebook_find_reach(struct rulebook *book, const struct image *image,
				  uint64_t address, const struct reach **ret);

/* The rest is for the sources of rules. */

/* For the stretch of code that holds `address`. */
struct decoder decoder_of(const struct image *image, uint64_t address, struct table *sizes);

static inline struct decoder query_decoder(const struct rule_query *query)
{
	return decoder_of(query->image, query->address, &query->book->instruction_sizes);
}

/* Whether the address may be in the code that a process starts with. */
bool query_is_at_entry(const struct rule_query *query);

/* A lasting copy of `bytes`, the same for equal ones. NULL after an error. */
const void *rulebook_intern(struct rulebook *book, const void *bytes, size_t size);

#define MAX_MADE_OPERATIONS 16

/* A lasting expression of at most so many. NULL after an error. */
const struct expression *rulebook_expression(struct rulebook *book,
					     const struct operation *operations, size_t count);

/* A lasting form of a DWARF expression; NULL if it is cut short or too long. */
const struct expression *compile_expression(struct rulebook *book, struct cursor bytes,
					    bool starts_with_cfa);

/* Consumes the outcome of a step that a source has taken, and says whether it went well. */
bool rulebook_check(struct rulebook *book, struct error *err);

/*
 * Fills the zeroed `rule` if it knows the address. If not, it may still set `stop_if_wrong` or
 * RULE_AT_ENTRY, for the sources after it.
 */
typedef bool rule_source_fn(const struct rule_query *query, struct unwind_rule *rule);

/* From tables. */
rule_source_fn compile_pdata, compile_go, compile_cfi, compile_sframe, compile_frame_data,
	compile_exidx;

/* From the code itself. */
rule_source_fn compile_wine, compile_trampoline, compile_plt, compile_clone, compile_deduced;

/*
 * For exact addresses: on a way to a return without a call;
 * outside the frame; in a leaf of a PE.
 */
rule_source_fn compile_exit, compile_frameless, compile_windows_leaf;
