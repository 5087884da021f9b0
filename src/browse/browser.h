/* What the parts of the browser share. All that is drawn follows from one `struct position`. */
#pragma once

#include "browse/browse.h"
#include "browse/screen.h"
#include "doctor/package.h"
#include "query/rows.h"
#include "query/selection.h"
#include "query/tree.h"
#include "render/cells.h"

#define QUERY_SIZE 128

/* Rows of the screen. */
#define STRIP_ROW 1
#define FIRST_LINE_ROW 4

/* One of the patterns that the user has added. */
struct step {
	const struct step *earlier;
	enum pattern_role role;
	const char *pattern, *name;
};

/* Going back restores an earlier one. */
struct position {
	const struct view *view;
	struct selection selection;
	const struct step *steps;	 /* the latest; NULL if there is none */
	const struct function *function; /* that the view is of, if it is of one */
	uint64_t zoom;	    /* the path_key() of the box that fills the flame graph; 0 for all */
	size_t cursor, top; /* lines; the first is SIZE_MAX until the view has chosen one */
	bool orders_by_total, shows_assembly;
	char query[QUERY_SIZE];
};

/* What the cursor can be on. Each view sets what it needs. */
struct line {
	const struct place *place;
	const struct row *row;
	const struct node *node;
	const char *text;
	struct cost self, total;
	struct selection selection; /* that choosing it leads to */
	uint32_t indent;
	size_t column, width; /* of a box */
};

/* What follows from a selection and its steps. */
struct model {
	struct selection selection;
	const struct step *steps;
	struct stack_filter filter;
	struct profile *profile;    /* NULL until it is built */
	struct places places;	    /* by dso and symbol; and by wait and state, if it has any */
	struct places plain_places; /* unless those are that */
	const struct places *functions; /* by dso and symbol alone */
	struct cells cells;		/* of the first */
	struct cost whole;		/* that percentages are of */

	/* Each is built when a view needs it. */
	struct rows rows;
	bool rows_are_by_total;
	struct tree tree;
	const struct view *view_of_tree;
};

struct browser {
	const struct browse_request *request;
	struct selector selector;
	struct position here;
	VEC(struct position) history;
	struct model model;

	VEC(struct line) lines;
	struct arena line_texts;
	struct table
		toggled; /* nodes, by path_key(): open where they would be closed, or the reverse */

	enum {
		MODE_MOVING,
		MODE_SEARCHING,
		MODE_CHOOSING_TIME,
	} mode;
	size_t time_cursor,
		time_anchor;  /* columns of the strip; the second is SIZE_MAX until it is set */
	VEC(double) activity; /* by column */
	struct selection selection_of_activity;

	const char *message; /* until the next key; may be NULL */
	bool needs_lines, has_quit;
	struct writer
		*memory; /* which writes to no file but one in memory, and notes a lack of it */
	struct package_index packages;
	struct arena arena;
};

struct view {
	const char *title;
	struct error *(*list)(struct browser *browser); /* fills `lines` */
	void (*draw_titles)(struct browser *browser);	/* may be NULL */
	void (*draw_line)(struct browser *browser, const struct line *line, struct pen pen);

	/* These may be NULL. */
	void (*draw)(struct browser *browser); /* in place of the lines */
	bool (*take)(struct browser *browser,
		     struct input input); /* true if it was meant for the view */
	void (*append_options)(const struct browser *browser, struct text *line);
	const char *command; /* that shows the same; NULL for report */
};

extern const struct view functions_view, peek_view, threads_view, top_down_view, bottom_up_view,
	flame_view, source_view, findings_view, help_view, command_view;

/* model.c */

/* Makes the model that of the current position. */
struct error *update_model(struct browser *browser);
void model_deinit(struct model *model);

struct error *need_rows(struct browser *browser);

/* Nodes below `least_percent` may be left out. */
struct error *need_tree(struct browser *browser, struct tree_options options, double least_percent);

/* The same for a path in any tree of the current view. */
uint64_t path_key(const struct browser *browser, const struct node *node);

const struct counter *current_counter(const struct browser *browser);
double percent_in_model(const struct browser *browser, struct cost cost);
bool matches_query(const struct browser *browser, const char *text);

/* NULL if there is none. */
const struct line *current_line(const struct browser *browser);

/* Keeps the current position for going back to. The caller then changes `here`. */
void leave_position(struct browser *browser);
void open_view(struct browser *browser, const struct view *view, const struct function *function);

static inline struct error *add_line(struct browser *browser, struct line line)
{
	return error_unless_allocated(vec_push(&browser->lines, line));
}

/* frame.c */

void draw_browser(struct browser *browser);

/* How many lines have room. */
size_t page_height(void);

/* Each with a gap after it. */
void draw_percent(struct pen pen, double percent);
void draw_share(const struct browser *browser, struct pen pen, struct cost cost);
void draw_right(struct pen pen, const char *text, size_t width);

/* Its name, in at most `width` columns, and padded to that. */
void draw_function(struct browser *browser, struct pen pen, const struct place *place,
		   size_t width);

/* strip.c */

void draw_strip(struct browser *browser);

/* True if it was meant for the strip. */
bool take_for_strip(struct browser *browser, struct input input);

/* "+0.5,+1.5" */
void append_times(struct text *out, struct id_range times);

/* keys.c */

void take_input(struct browser *browser, struct input input);

/* A line for each. */
void write_keys(struct writer *out);
