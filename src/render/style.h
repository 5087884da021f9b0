/* How text for people may look where it is going. */
#pragma once

#include "render/writer.h"

struct style {
	size_t width;
	bool is_terminal, has_color, has_unicode;
};

enum color {
	COLOR_NONE,
	COLOR_BOLD,
	COLOR_DIM,
	COLOR_HOT,
	COLOR_WARM,
	COLOR_GOOD,
	COLOR_KERNEL
};

#define HOT_PERCENT 10.0
#define WARM_PERCENT 2.0

/* Without a limit from the user, a terminal gets the rows that matter; a pipe gets all. */
#define TERMINAL_PERCENT_LIMIT 0.5

static inline enum color heat_of(double percent)
{
	if (percent >= HOT_PERCENT)
		return COLOR_HOT;
	return percent >= WARM_PERCENT ? COLOR_WARM : COLOR_NONE;
}

/* Honours COLUMNS, NO_COLOR, TERM and the locale. */
struct style style_of(int fd);

void begin_color(struct writer *out, const struct style *style, enum color color);
void end_color(struct writer *out, const struct style *style, enum color color);

/* Steps over what either of those has written, and returns the colour from there on. */
enum color take_color(const char **text);

/* Safe text, broken at spaces to fit, and a line end. It starts, and stays, at column `indent`. */
void put_paragraph(struct writer *out, const struct style *style, size_t indent, const char *text);

/* A line in bold. */
void put_title(struct writer *out, const struct style *style, const char *title);
