/* Who has ended each wait. Functions that return false have run out of memory. */
#pragma once

#include "profile/profile.h"
#include "replay/batch.h"

/* A zeroed one is empty. */
struct wakers {
	struct table known;  /* by thread and stack */
	struct table latest; /* by the tid that was woken */
	struct arena arena;
};

void wakers_deinit(struct wakers *wakers);

/* Takes a sample of STATE_WAKING. */
MUST_CHECK bool wakers_note(struct wakers *wakers, const struct unwound *sample);

/* For the stack of a wait: it only stands in, as no frame has a name yet. May be NULL. */
const struct waker *wakers_find(const struct wakers *wakers, const struct event *wait);

/* Once the profile has its locations: puts the real ones in the place of those. */
MUST_CHECK bool wakers_name(struct profile *profile);
