#include "browse/screen.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>
#include <wchar.h>

#include "cli/signals.h"
#include "render/utf8.h"

#define INSTEAD "perfsym report prints, and perfsym export -o out.html makes a page to explore"

#define NCURSES_NOMACROS
#include <curses.h>

#define ESCAPE_DELAY 25 /* milliseconds */
#define MOUSE_OFF "\033[?1006;1000l"

/* ncurses has one terminal for the process too. */
static struct {
	SCREEN *screen;
	FILE *input;
	struct style style;
	struct terminal_reset reset;
	size_t column;
} terminal;

struct error *screen_check(void)
{
	const char *name = getenv("TERM");

	return isatty(STDOUT_FILENO) && name && *name && !equals(name, "dumb")
		       ? NULL
		       : error_new(ERROR_ARGUMENT, "the browser needs a terminal; " INSTEAD);
}

static void guard_terminal(void)
{
	struct terminal_reset *reset = &terminal.reset;

	strcpy(reset->codes, MOUSE_OFF);
	for (const char *const *name = STRINGS("sgr0", "cnorm", "rmkx", "rmcup"); *name; name++) {
		const char *code = tigetstr(*name);
		size_t used = strlen(reset->codes);

		if (code &&
		    !strstr(code, "$<")) /* That would be a delay, for ncurses to carry out. */
			snprintf(reset->codes + used, sizeof(reset->codes) - used, "%s", code);
	}
	signals_guard_terminal(reset);
}

static void choose_colors(void)
{
	static const int16_t colors[][2] = { { COLOR_HOT, COLOR_RED },
					     { COLOR_WARM, COLOR_YELLOW },
					     { COLOR_GOOD, COLOR_GREEN },
					     { COLOR_KERNEL, COLOR_CYAN } };

	terminal.style.has_color &=
		has_colors() && start_color() == OK && use_default_colors() == OK;
	for (size_t i = 0; terminal.style.has_color && i < ARRAY_SIZE(colors); i++)
		init_pair(colors[i][0], colors[i][1], -1);
}

struct error *screen_open(void)
{
	/* Standard input may have been the capture. */
	terminal.input = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
	terminal.style = style_of(STDOUT_FILENO);
	if (!terminal.input || tcgetattr(STDOUT_FILENO, &terminal.reset.modes) != 0)
		return error_new(ERROR_ARGUMENT, "the browser needs a keyboard; " INSTEAD);
	use_tioctl(true); /* COLUMNS must not freeze the size. */
	terminal.screen = newterm(NULL, stdout, terminal.input);
	if (!terminal.screen)
		return error_new(ERROR_ARGUMENT,
				 "this terminal is unknown here; try TERM=xterm-256color");
	guard_terminal();
	cbreak();
	noecho();
	keypad(stdscr, true);
	set_escdelay(ESCAPE_DELAY);
	curs_set(0);
	mouseinterval(0);
	mousemask(BUTTON1_PRESSED | BUTTON1_RELEASED | BUTTON4_PRESSED | BUTTON5_PRESSED, NULL);
	choose_colors();
	return NULL;
}

void screen_close(void)
{
	if (terminal.screen) {
		endwin();
		delscreen(terminal.screen);
	}
	signals_guard_terminal(NULL);
	if (terminal.input && terminal.input != stdin)
		fclose(terminal.input);
	terminal.screen = NULL;
	terminal.input = NULL;
}

struct style screen_style(void)
{
	terminal.style.width = (size_t)COLS;
	return terminal.style;
}

size_t screen_height(void)
{
	return (size_t)LINES;
}

void screen_clear(void)
{
	erase();
}

void screen_move(size_t row, size_t column)
{
	terminal.column = move((int)row, (int)column) == OK ? column : (size_t)COLS;
}

size_t screen_column(void)
{
	return terminal.column;
}

static void choose_pen(struct pen pen)
{
	attr_t style = pen.color == COLOR_BOLD ? A_BOLD : pen.color == COLOR_DIM ? A_DIM : A_NORMAL;

	attr_set(style | (pen.is_reversed ? A_REVERSE : 0) | (pen.is_underlined ? A_UNDERLINE : 0),
		 (int16_t)(terminal.style.has_color && pen.color > COLOR_DIM ? pen.color : 0),
		 NULL);
}

static void put_up_to(const char *text, size_t end)
{
	for (size_t left = strlen(text); left && terminal.column < end;) {
		uint32_t code = 0;
		size_t size = utf8_decode(text, left, &code);
		int width = size && !is_control_character(code) ? wcwidth((wchar_t)code) : -1;

		if (width > 0 && terminal.column + (size_t)width > end)
			return;
		addnstr(width < 0 ? "?" : text, width < 0 ? 1 : (int)size);
		terminal.column += width < 0 ? 1 : (size_t)width;
		text += size ? size : 1;
		left -= size ? size : 1;
	}
}

void screen_put(struct pen pen, const char *text)
{
	choose_pen(pen);
	put_up_to(text, (size_t)COLS);
}

void screen_put_field(struct pen pen, const char *text, size_t width)
{
	size_t end = (size_t)min_u64(add_saturating(terminal.column, width), (size_t)COLS);

	choose_pen(pen);
	put_up_to(text, end);
	while (terminal.column < end)
		put_up_to(" ", end);
}

static struct input read_mouse(void)
{
	MEVENT event;

	if (getmouse(&event) != OK)
		return (struct input){ .key = INPUT_NOTHING };
	return (struct input){ event.bstate & BUTTON4_PRESSED	 ? INPUT_WHEEL_UP
			       : event.bstate & BUTTON5_PRESSED	 ? INPUT_WHEEL_DOWN
			       : event.bstate & BUTTON1_PRESSED	 ? INPUT_PRESS
			       : event.bstate & BUTTON1_RELEASED ? INPUT_RELEASE
								 : INPUT_NOTHING,
			       (size_t)event.y, (size_t)event.x };
}

struct input screen_read(void)
{
	static const int32_t keys[][2] = {
		{ '\n', INPUT_ENTER },
		{ '\r', INPUT_ENTER },
		{ KEY_ENTER, INPUT_ENTER },
		{ '\b', INPUT_BACKSPACE },
		{ 127, INPUT_BACKSPACE },
		{ KEY_BACKSPACE, INPUT_BACKSPACE },
		{ KEY_UP, INPUT_UP },
		{ KEY_DOWN, INPUT_DOWN },
		{ KEY_LEFT, INPUT_LEFT },
		{ KEY_RIGHT, INPUT_RIGHT },
		{ KEY_PPAGE, INPUT_PAGE_UP },
		{ KEY_NPAGE, INPUT_PAGE_DOWN },
		{ KEY_HOME, INPUT_HOME },
		{ KEY_END, INPUT_END },
		{ KEY_F(1), '?' },
	};

	errno = 0;

	int key = getch();
	if (key == KEY_MOUSE)
		return read_mouse();
	if (key == ERR)
		return (struct input){ .key = errno == EINTR ? INPUT_NOTHING : INPUT_HANGUP };
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		if (keys[i][0] == key)
			return (struct input){ .key = keys[i][1] };
	}
	return (struct input){ .key = key > UINT8_MAX ? INPUT_NOTHING : key };
}
