/* Ends the command cleanly when a signal cuts it short. */
#pragma once

/* Call it once, before any thread starts. */
void signals_init(void);

/* The half-written file to remove then. It is borrowed until the next call; NULL for none. */
void signals_set_leftover(const char *path);
