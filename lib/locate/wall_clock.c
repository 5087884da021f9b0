#include "locate/wall_clock.h"

/* perf's clock and the system's start at slightly different moments, and drift apart. */
#define CLOCK_OFFSET (NS_PER_SECOND / 2)
#define CLOCK_DRIFT 5000 /* one part in so many */

/* What is left of that offset once perf's clock has been read: a tick of the times of files. */
#define READING_ERROR (NS_PER_SECOND / 100)
#define NARROW_WINDOW (NS_PER_SECOND / 10)

/* perf may take this long after its last sample to read the build ids. */
#define FINISHING_TIME (10 * NS_PER_SECOND)

/* No recording is over faster, and few copies are slower. */
#define SHORTEST_RECORDING (NS_PER_SECOND / 10)
#define COPYING_TIME_PER_BYTE 100

/* A file that perf wrote has been open for the whole recording. */
static bool is_original(const struct recording *recording)
{
	uint64_t duration =
		subtract_saturating(recording->last_sample_time, recording->first_sample_time);

	if (!duration)
		duration = SHORTEST_RECORDING + recording->size * COPYING_TIME_PER_BYTE;
	return recording->created_at &&
	       subtract_saturating(recording->written_at, recording->created_at) >= duration;
}

/* cp -p, gzip and tar give the copy the time of the original. */
static bool has_own_time(const struct recording *recording)
{
	return recording->written_at &&
	       (!recording->created_at || recording->written_at < recording->created_at ||
		is_original(recording));
}

static struct time_window window_by_file(const struct wall_clock *clock, uint64_t time)
{
	const struct recording *recording = clock->recording;
	uint64_t rest = time ? subtract_saturating(recording->last_sample_time, time) : 0;

	return (struct time_window){
		clock->host.made_recording && is_original(recording) ? recording->created_at : 0,
		recording->written_at ? subtract_saturating(recording->written_at, rest)
				      : clock->host.now,
		has_own_time(recording),
	};
}

/* How long the machine had been awake when perf's clock showed `time`. */
static struct time_window awake_at(const struct host_clocks *host, uint64_t time)
{
	const struct clock_reading *reading = &host->perf_clock;
	uint64_t slack = CLOCK_OFFSET + time / CLOCK_DRIFT;

	if (reading->shown) {
		slack = READING_ERROR + subtract_saturating(reading->shown, time) / CLOCK_DRIFT;
		time = subtract_saturating(time + reading->awake, reading->shown);
	}
	return (struct time_window){ subtract_saturating(time, slack), time + slack, true };
}

/* False if the time cannot be of this boot. */
static bool window_by_boot(const struct wall_clock *clock, uint64_t time, struct time_window *ret)
{
	const struct host_clocks *host = &clock->host;
	const struct recording *recording = clock->recording;
	struct time_window file = window_by_file(clock, time), awake = awake_at(host, time);

	if (!host->made_recording || host->has_rebooted || time < NS_PER_SECOND ||
	    awake_at(host, max_u64(time, recording->last_sample_time)).earliest > host->awake)
		return false;
	*ret = (struct time_window){
		max_u64(host->now - host->since_boot + awake.earliest, file.earliest),
		min_u64(host->now - host->awake + awake.latest, file.latest),
		file.is_close || host->since_boot - host->awake < FINISHING_TIME,
	};
	return ret->earliest <= ret->latest;
}

struct time_window wall_clock_at(const struct wall_clock *clock, uint64_t time)
{
	uint64_t stated = clock->recording->clock_origin + time;
	struct time_window window;

	/* Another machine's idea of the date may be years off. */
	if (time && clock->recording->has_clock_origin && clock->host.made_recording)
		return (struct time_window){ subtract_saturating(stated, READING_ERROR), stated,
					     true };
	return window_by_boot(clock, time, &window) ? window : window_by_file(clock, time);
}

bool time_window_is_narrow(struct time_window window)
{
	return window.latest - window.earliest <= NARROW_WINDOW;
}

uint64_t wall_clock_end(const struct wall_clock *clock, uint64_t time)
{
	struct time_window file = window_by_file(clock, 0);
	uint64_t last = max_u64(time, clock->recording->last_sample_time);

	if (file.is_close)
		return file.latest;
	return min_u64(file.latest,
		       add_saturating(wall_clock_at(clock, last).latest, FINISHING_TIME));
}

bool wall_clock_is_local(const struct wall_clock *clock, uint64_t time)
{
	struct time_window window;

	return clock->host.made_recording &&
	       (is_original(clock->recording) || window_by_boot(clock, time, &window));
}

bool wall_clock_is_of_this_boot(const struct wall_clock *clock, uint64_t time)
{
	const struct recording *recording = clock->recording;
	const struct host_clocks *host = &clock->host;
	struct time_window window;

	/* A bundle does not remember whether its capture was a fresh copy. */
	if (!host->made_recording || host->has_rebooted || recording->bundle)
		return false;
	if (has_own_time(recording))
		return recording->written_at > host->now - host->since_boot;
	/* Counted from this boot, `time` falls while the file was being written. */
	return recording->created_at && window_by_boot(clock, time, &window) &&
	       window.latest >= recording->created_at;
}

uint64_t wall_clock_boot(const struct wall_clock *clock, uint64_t time)
{
	struct time_window window;

	return window_by_boot(clock, time, &window) ? clock->host.now - clock->host.since_boot : 0;
}
