/*
 * The stacks of the page, as src/web/page/data.js reads them: a tree of nodes, and rows that give
 * some of those a cost. Long lists of numbers are varints in base 64.
 */
#pragma once

#include "base/numbering.h"
#include "query/diagnosis.h"
#include "query/places.h"
#include "render/json.h"

/* All about a row but its stack and its thread. It is interned, so it has no padding. */
struct traits {
	const char *wait, *waker;
	struct blame blame;
	uint32_t event;
	uint16_t state;
	uint8_t stop, starts_at_match;
};

/* Set the first two members, and zero the rest. A lack of memory fails the writer. */
struct page_tables {
	struct json *json;
	struct string_pool *strings;
	struct numbering functions; /* their places */
	struct numbering images, threads, traits;
	struct numbering frames;   /* each is a function and a site, */
	struct numbering nodes;	   /* a parent and a frame, */
	struct numbering contexts; /* a thread and traits, */
	struct numbering rows;	   /* or a node and a context */
	cost_list costs;	   /* by row */
};

struct page_frame {
	const struct place *place;
	uint32_t site; /* see page_sources.h; 0 if it has none */
	bool is_inlined;
};

/* The node of a frame that `parent` calls, which is NO_NUMBER for the outermost. */
uint32_t page_add_node(struct page_tables *tables, uint32_t parent, struct page_frame frame);

/* The same if there is one already, else NO_NUMBER. */
uint32_t page_find_node(struct page_tables *tables, uint32_t parent, struct page_frame frame);

/* Returns the row that has got the cost. `run` tells the sides of a comparison apart. */
uint32_t page_add_cost(struct page_tables *tables, uint32_t node, const struct stack *stack,
		       struct traits traits, uint32_t run);

/* Writes the members for all that, and frees it. */
void page_write_tables(struct page_tables *tables, bool tells_hosts);

/* Writes and frees them. */
void page_write_varints(struct json *json, const char *key, struct text *varints);

/* The member "timeline", if the profile has one. `rows` has the row of each stack, plus one, by its
 * address. */
void page_write_timeline(struct json *json, const struct profile *profile,
			 const struct table *rows);
