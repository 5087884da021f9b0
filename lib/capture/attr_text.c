#include "capture/attr_text.h"

#include <inttypes.h>

#include "capture/attr.h"

#define OFFSET_OF_FLAGS 40
#define FLAG_PRECISE 15

/* The names are those of the kernel's interface. */
/* clang-format off */
static const char *const sample_fields[] = {
	"IP", "TID", "TIME", "ADDR", "READ", "CALLCHAIN", "ID", "CPU", "PERIOD", "STREAM_ID", "RAW",
	"BRANCH_STACK", "REGS_USER", "STACK_USER", "WEIGHT", "DATA_SRC", "IDENTIFIER", "TRANSACTION",
	"REGS_INTR", "PHYS_ADDR", "AUX", "CGROUP", "DATA_PAGE_SIZE", "CODE_PAGE_SIZE", "WEIGHT_STRUCT", NULL
};
/* perf lists a few out of the order of their bits. */
static const uint8_t sample_field_order[] = {
	0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 16, 18, 15, 14, 19, 20, 21, 22, 23, 24, 17
};
static const char *const read_fields[] = {
	"TOTAL_TIME_ENABLED", "TOTAL_TIME_RUNNING", "ID", "GROUP", "LOST", NULL
};
static const char *const branch_kinds[] = {
	"USER", "KERNEL", "HV", "ANY", "ANY_CALL", "ANY_RETURN", "IND_CALL", "ABORT_TX", "IN_TX", "NO_TX",
	"COND", "CALL_STACK", "IND_JUMP", "CALL", "NO_FLAGS", "NO_CYCLES", "TYPE_SAVE", "HW_INDEX",
	"PRIV_SAVE", "COUNTERS", NULL
};
static const char *const flag_names[] = {
	"disabled", "inherit", "pinned", "exclusive", "exclude_user", "exclude_kernel", "exclude_hv",
	"exclude_idle", "mmap", "comm", "freq", "inherit_stat", "enable_on_exec", "task", "watermark",
	"precise_ip", NULL, "mmap_data", "sample_id_all", "exclude_host", "exclude_guest",
	"exclude_callchain_kernel", "exclude_callchain_user", "mmap2", "comm_exec", "use_clockid",
	"context_switch", "write_backward", "namespaces", "ksymbol", "bpf_event", "aux_output", "cgroup",
	"text_poke", "build_id", "inherit_thread", "remove_on_exec", "sigtrap", "defer_callchain",
	"defer_output"
};
static const char *const types[] = { "HARDWARE", "SOFTWARE", "TRACEPOINT", "HW_CACHE", "RAW", "BREAKPOINT" };
static const char *const hardware_events[] = {
	"CPU_CYCLES", "INSTRUCTIONS", "CACHE_REFERENCES", "CACHE_MISSES", "BRANCH_INSTRUCTIONS",
	"BRANCH_MISSES", "BUS_CYCLES", "STALLED_CYCLES_FRONTEND", "STALLED_CYCLES_BACKEND", "REF_CPU_CYCLES"
};
static const char *const software_events[] = {
	"CPU_CLOCK", "TASK_CLOCK", "PAGE_FAULTS", "CONTEXT_SWITCHES", "CPU_MIGRATIONS", "PAGE_FAULTS_MIN",
	"PAGE_FAULTS_MAJ", "ALIGNMENT_FAULTS", "EMULATION_FAULTS", "DUMMY", "BPF_OUTPUT", "CGROUP_SWITCHES"
};

static const struct attr_field {
	const char *name; /* NULL stands for the flags */
	uint8_t offset, size;
	bool is_hexadecimal;
	const char *const *bits;
} attr_fields[] = {
	{ "{ sample_period, sample_freq }", 16, .size = 8 },
	{ "sample_type", 24, 8, .bits = sample_fields },
	{ "read_format", 32, 8, .bits = read_fields },
	{ NULL, OFFSET_OF_FLAGS, .size = 8 },
	{ "{ wakeup_events, wakeup_watermark }", 48, .size = 4 },
	{ "bp_type", 52, .size = 4 },
	{ "{ bp_addr, config1 }", 56, 8, .is_hexadecimal = true },
	{ "{ bp_len, config2 }", 64, 8, .is_hexadecimal = true },
	{ "branch_sample_type", 72, 8, .bits = branch_kinds },
	{ "sample_regs_user", 80, 8, .is_hexadecimal = true },
	{ "sample_stack_user", 88, .size = 4 },
	{ "clockid", 92, .size = 4 },
	{ "sample_regs_intr", 96, 8, .is_hexadecimal = true },
	{ "aux_watermark", 104, .size = 4 },
	{ "sample_max_stack", 108, .size = 2 },
	{ "aux_sample_size", 112, .size = 4 },
	{ "sig_data", 120, .size = 8 },
	{ "config3", 128, 8, .is_hexadecimal = true },
};
/* clang-format on */

static uint64_t read_field(const struct attr *attr, size_t offset, size_t size)
{
	struct cursor cursor = cursor_at(attr->stored, offset, attr->big_endian);

	return cursor_uint(&cursor, size);
}

static void append_bit_names(struct text *out, uint64_t value, const char *const *names)
{
	const char *bar = "";

	for (uint32_t i = 0; names[i]; i++) {
		uint32_t bit = names == sample_fields ? sample_field_order[i] : i;

		if (value & BIT(bit)) {
			text_printf(out, "%s%s", bar, names[bit]);
			bar = "|";
		}
	}
}

static void append_flags(struct text *out, uint64_t flags, bool big_endian, const char *sign)
{
	for (uint32_t flag = 0; flag < ARRAY_SIZE(flag_names); flag++) {
		uint32_t value = !!(flags & attr_flag_bit(flag, big_endian));

		if (flag == FLAG_PRECISE) {
			uint32_t second = !!(flags & attr_flag_bit(flag + 1, big_endian));

			value = big_endian ? 2 * value + second : value + 2 * second;
		}
		if (value && flag_names[flag])
			text_printf(out, ", %s%s%" PRIu32, flag_names[flag], sign, value);
	}
}

static void append_event(struct text *out, const struct attr *attr, const char *sign)
{
	const struct counter *counter = &attr->counter;

	text_printf(out, "type%s%" PRIu32, sign, counter->type);
	if (counter->type < ARRAY_SIZE(types))
		text_printf(out, " (PERF_TYPE_%s)", types[counter->type]);
	text_printf(out, ", size%s%" PRIu64 ", config%s%#" PRIx64, sign, read_field(attr, 4, 4),
		    sign, counter->config);
	if (counter->type == TYPE_HARDWARE && counter->config < ARRAY_SIZE(hardware_events))
		text_printf(out, " (PERF_COUNT_HW_%s)", hardware_events[counter->config]);
	else if (counter->type == TYPE_SOFTWARE && counter->config < ARRAY_SIZE(software_events))
		text_printf(out, " (PERF_COUNT_SW_%s)", software_events[counter->config]);
	else if (counter->is_tracepoint)
		text_printf(out, " (%s)", counter->name);
}

void append_attr(struct text *out, const struct counter *counter, const char *sign)
{
	const struct attr *attr = attr_of(counter);

	append_event(out, attr, sign);
	for (const struct attr_field *field = attr_fields;
	     field < attr_fields + ARRAY_SIZE(attr_fields); field++) {
		uint64_t value = read_field(attr, field->offset, field->size);

		if (!field->name) {
			append_flags(out, value, attr->big_endian, sign);
		} else if (value) {
			text_printf(out, ", %s%s", field->name, sign);
			if (field->bits)
				append_bit_names(out, value, field->bits);
			else
				text_printf(out, field->is_hexadecimal ? "%#" PRIx64 : "%" PRIu64,
					    value);
		}
	}
}
