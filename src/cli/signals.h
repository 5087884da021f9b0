/* Ends the command cleanly when a signal cuts it short. */
#pragma once

#include <stdbool.h>
#include <termios.h>

/* Call it once, before any thread starts. */
void signals_init(void);

/* Like mkstemp(), for a file that is removed then. `path` is borrowed until it is forgotten. */
int signals_create_leftover(char *path);
void signals_forget_leftover(void);

/*
 * Ctrl-C is how a recording is ended, and it reaches all of a pipeline. While the capture is still
 * coming, the first one is left to the recorder.
 */
void signals_await_recorder(bool is_awaited);

/* What puts the terminal on standard output back as it was. */
struct terminal_reset {
	struct termios modes;
	char codes[256];
};

/* It is borrowed until the next call. NULL once the terminal is as it was. */
void signals_guard_terminal(const struct terminal_reset *reset);
