/* What a capture lacks for the questions about waits, if it was meant for them. */
#include "doctor/doctor.h"
#include "replay/scheduler.h"

#define CURE                                                                                       \
	"Record with:\nperf record -e cpu-clock -e sched:sched_switch -e sched:sched_waking --switch-events --call-graph dwarf"

bool advise_on_waits(struct advice *advice, const struct doctor *doctor)
{
	struct wait_counters has = find_wait_counters(&doctor->profile->counters);
	const struct {
		bool is_lacking;
		const char *consequence;
	} needs[] = {
		{ !has.has_switch_records, "Without switch records, waits have no length." },
		{ !has.switches || !has.switches->has_callchain,
		  "Without a stack at each context switch, nothing tells where threads wait." },
		{ has.switches && !has.switches->is_tracepoint,
		  "Without sched:sched_switch, some waits cannot be told from those for the disk." },
		{ !has.wakings,
		  "Without sched:sched_waking, nothing tells who ends a wait, or how long the thread then waits for a CPU." },
		{ !has.clock, "Without a CPU clock there is no --wall." },
	};

	advice_clear(advice);
	if (has.measured || (!has.switches && !has.wakings && !has.has_switch_records) ||
	    doctor->profile->has_imports)
		return true;
	for (size_t i = 0; i < ARRAY_SIZE(needs); i++) {
		if (needs[i].is_lacking)
			text_printf(&advice->problem, "%s%s", advice->problem.len ? " " : "",
				    needs[i].consequence);
	}
	if (advice->problem.len)
		text_puts(&advice->cure, CURE);
	return advice_is_whole(advice);
}
