/*
 * A later record can show that a file was not the one that ran. Where that may happen, this reads
 * ahead, so that no name has to be taken back.
 */
#pragma once

#include "capture/capture.h"
#include "machine/machine.h"

/* Before the first event, for a reader that uses names as it goes. The capture is stored. */
struct error *foresee_at_start(struct capture *capture, struct machine *machine);

/* Before an event is applied. `uses_names` says whether the reader is such a one. */
struct error *foresee_event(struct capture *capture, struct machine *machine,
			    const struct event *event, bool uses_names);

/*
 * When the last sample was taken; 0 if there is none.
 * The captures of a new perf do not state that.
 */
struct error *foresee_last_time(const struct capture *capture, uint64_t *ret);
