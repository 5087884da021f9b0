/* Compiles and keeps the unwind rules of one image. It belongs to one thread at a time. */
#pragma once

#include "base/table.h"
#include "format/image.h"
#include "unwind/rule.h"

/* A zeroed one is empty. Thousands of addresses share a few dozen rules, so equal ones are merged.
 */
struct rulebook {
	struct table interned;
	struct arena arena;
};

/* The code that a rule is wanted for. */
struct rule_query {
	const struct arch *arch;
	struct image *image;	   /* NULL if there is none */
	struct image *debug_image; /* likewise */
	uint64_t address;
	bool is_exact;	   /* an instruction starts there; rulebook_compile() sets this itself */
	bool is_wine;	   /* the Unix side of Wine's ntdll */
	bool is_generated; /* the code never had a file, so none is missing */
	bool is_uretprobe; /* where the kernel makes a probed function return to */
	bool repairs;
};

void rulebook_deinit(struct rulebook *book);

/*
 * The rule from the best source that covers the address, in the order of docs/stacks.md. It lasts
 * as long as the book.
 */
struct error *rulebook_compile(struct rulebook *book, const struct rule_query *query,
			       const struct unwind_rule **ret);

/* The rest is for the sources of rules. */

/* A lasting copy of `bytes`, the same for equal ones. NULL if memory ran out. */
const void *rulebook_intern(struct rulebook *book, const void *bytes, size_t size);

/*
 * Fills the zeroed `rule` if `cfi` covers the address. Where an entry was refused it sets only
 * `stop_if_wrong`, so that other sources are still tried.
 */
struct error *compile_cfi(struct rulebook *book, const struct rule_query *query,
			  struct cfi_table *cfi, struct unwind_rule *rule, bool *found_ret);

/* The same from other tables; false if they say nothing. */
bool compile_pdata(const struct rule_query *query, struct unwind_rule *rule);
bool compile_sframe(const struct rule_query *query, struct unwind_rule *rule);
bool compile_exidx(const struct rule_query *query, struct unwind_rule *rule);

/* The same from the code itself. The last is for an exact address outside the function's frame. */
bool compile_trampoline(const struct rule_query *query, struct unwind_rule *rule);
bool compile_plt(const struct rule_query *query, struct unwind_rule *rule);
bool compile_clone(const struct rule_query *query, struct unwind_rule *rule);
bool compile_wine_dispatch(const struct rule_query *query, struct unwind_rule *rule);
bool compile_frameless(const struct rule_query *query, struct unwind_rule *rule);
