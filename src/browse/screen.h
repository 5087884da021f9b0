/* The terminal, through ncurses. */
#pragma once

#include "render/style.h"

/* Any other key is its byte. */
enum input_key {
	INPUT_ESCAPE = 27,
	INPUT_ENTER = 256,
	INPUT_BACKSPACE,
	INPUT_UP,
	INPUT_DOWN,
	INPUT_LEFT,
	INPUT_RIGHT,
	INPUT_PAGE_UP,
	INPUT_PAGE_DOWN,
	INPUT_HOME,
	INPUT_END,
	INPUT_WHEEL_UP,
	INPUT_WHEEL_DOWN,
	INPUT_PRESS, /* of the mouse's first button */
	INPUT_RELEASE,
	INPUT_NOTHING, /* but the screen may have another size */
	INPUT_HANGUP,
};

struct input {
	int32_t key;
	size_t row, column; /* of the mouse */
};

struct pen {
	enum color color;
	bool is_reversed, is_underlined;
};

/* An error that says what else to use, unless there is a terminal for screen_open(). */
struct error *screen_check(void);

struct error *screen_open(void);
void screen_close(void);

/* Its width is that of the moment. */
struct style screen_style(void);
size_t screen_height(void);

void screen_clear(void);
void screen_move(size_t row, size_t column);
size_t screen_column(void);

/* Writes any text safely, and no further than the edge. */
void screen_put(struct pen pen, const char *text);

/* The same, cut or padded to `width` columns. */
void screen_put_field(struct pen pen, const char *text, size_t width);

/* Shows what was drawn, and waits. */
struct input screen_read(void);
