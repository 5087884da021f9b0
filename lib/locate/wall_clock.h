/*
 * Places the times of a capture, which count from the boot of its machine, among those of files.
 * Few captures state the relation. The others are bounded by the times of their own file and, until
 * this machine reboots, by its clocks. All results are nanoseconds since 1970.
 */
#pragma once

#include "locate/identity.h"

struct time_window {
	uint64_t earliest, latest;
	bool is_close; /* else `latest` may only be when the capture was copied */
};

/* What perf's clock showed at a known moment. Zeroed if it was not read. */
struct clock_reading {
	uint64_t shown;
	uint64_t awake; /* as in struct host_clocks */
};

/* What this machine shows of itself. */
struct host_clocks {
	bool made_recording; /* as far as its name and its kernel tell */
	bool has_rebooted;   /* surely, since then */
	uint64_t now;
	uint64_t since_boot;
	uint64_t awake; /* stands still during a suspend, as perf's clock does */
	struct clock_reading perf_clock;
};

struct wall_clock {
	const struct recording *recording;
	struct host_clocks host;
};

/* When the capture's clock showed `time`; for 0, any time until its end. */
struct time_window wall_clock_at(const struct wall_clock *clock, uint64_t time);

/* Whether hardly a sample fits between its ends. */
bool time_window_is_narrow(struct time_window window);

/* By when perf had finished, if the recording went on until `time` at least. */
uint64_t wall_clock_end(const struct wall_clock *clock, uint64_t time);

/*
 * Whether the capture was recorded here, and not on a twin of
 * this machine with files of its own.
 */
bool wall_clock_is_local(const struct wall_clock *clock, uint64_t time);

/* Whether perf wrote the capture's file here since the last boot. `time` is any in it, or 0. */
bool wall_clock_is_of_this_boot(const struct wall_clock *clock, uint64_t time);

/* When the recorded machine booted, at the earliest. */
uint64_t wall_clock_boot(const struct wall_clock *clock, uint64_t time);
