#include "replay/foresight.h"

static struct error *foresee_events(struct capture *ahead, struct registry *registry)
{
	for (struct event event;;) {
		struct error *err = capture_next(ahead, &event);

		if (err || event.kind == EVENT_END)
			return err;
		/* The header of a file has them, and they were applied before all else. */
		if (event.kind == EVENT_BUILD_ID && capture_info(ahead)->layout != LAYOUT_PIPE)
			continue;
		err = registry_foresee(registry, &event);
		if (err)
			return err;
	}
}

static struct error *read_ahead(const struct capture *capture, struct registry *registry)
{
	struct capture *ahead = NULL;
	struct error *err = capture_open_again(capture, &ahead);

	if (!err)
		err = foresee_events(ahead, registry);
	capture_close(ahead);
	registry_end_foresight(registry);
	return err;
}

/* In a pipe, a build id may come at any time. */
struct error *foresee_at_start(struct capture *capture, struct machine *machine)
{
	return capture_info(capture)->layout == LAYOUT_PIPE
		       ? read_ahead(capture, &machine->registry)
		       : NULL;
}

struct error *foresee_event(struct capture *capture, struct machine *machine,
			    const struct event *event, bool uses_names)
{
	bool is_unsettled;

	if (event->kind != EVENT_MAP)
		return NULL;
	/* A jitdump is read once, and its writer may run for as long as the pipe does. */
	if (is_jitdump_path(event->map.path))
		return capture_await_end(capture);
	if (capture_info(capture)->layout == LAYOUT_PIPE ||
	    (is_anonymous_map(&event->map) && !uses_names))
		return NULL;

	struct error *err = machine_is_unsettled(machine, event, &is_unsettled);
	return err || !is_unsettled ? err : read_ahead(capture, &machine->registry);
}

struct error *foresee_last_time(const struct capture *capture, uint64_t *ret)
{
	struct capture *ahead = NULL;
	struct error *err = capture_open_again(capture, &ahead);

	*ret = 0;
	for (struct event event;
	     !err && !(err = capture_next(ahead, &event)) && event.kind != EVENT_END;) {
		if (event.kind == EVENT_SAMPLE && event.time < OFF_CPU_SUMS_TIME)
			*ret = max_u64(*ret, event.time);
	}
	capture_close(ahead);
	return err;
}
