#include "query/keys.h"

static struct key_value host_of(const struct origin *origin, size_t index)
{
	(void)index;
	return (struct key_value){ .text = origin->host };
}

static struct key_value comm_of(const struct origin *origin, size_t index)
{
	(void)index;
	return (struct key_value){ .text = origin->comm };
}

static struct key_value pid_of(const struct origin *origin, size_t index)
{
	(void)index;
	return (struct key_value){ .number = origin->pid };
}

static struct key_value tid_of(const struct origin *origin, size_t index)
{
	(void)index;
	return (struct key_value){ .number = origin->tid };
}

static struct key_value cpu_of(const struct origin *origin, size_t index)
{
	(void)index;
	return (struct key_value){ .number = origin->cpu };
}

static struct key_value pmu_of(const struct origin *origin, size_t index)
{
	(void)index;
	return (struct key_value){ .text = origin->pmu };
}

static struct key_value parent_of(const struct origin *origin, size_t index)
{
	(void)index;
	return (struct key_value){ .text = origin->parent };
}

static struct key_value wait_of(const struct origin *origin, size_t index)
{
	(void)index;
	return (struct key_value){ .text = origin->wait };
}

static struct key_value state_of(const struct origin *origin, size_t index)
{
	(void)index;
	return (struct key_value){ .text = origin->state };
}

static struct key_value waker_of(const struct origin *origin, size_t index)
{
	(void)index;
	return (struct key_value){ .text = origin->waker };
}

static struct key_value detail_of(const struct origin *origin, size_t index)
{
	static const struct detail unknown;
	const struct detail *detail = origin->details ? &origin->details->values[index] : &unknown;

	return (struct key_value){ .text = detail->text, .detail = detail };
}

/* A generated function has one row, however many processes have a map that lists it. */
static struct key_value dso_of(const struct key_frame *frame)
{
	return (struct key_value){ .text = frame->tells_functions &&
							   frame->function->is_in_several_maps
						   ? frame->function->image
						   : frame->module->identity.path };
}

static struct key_value symbol_of(const struct key_frame *frame)
{
	return (struct key_value){ .function = frame->function };
}

static struct key_value line_of(const struct key_frame *frame)
{
	return (struct key_value){ .text = frame->source->file, .number = frame->source->line };
}

static struct key_value file_of(const struct key_frame *frame)
{
	return (struct key_value){ .text = frame->source->file };
}

/* For formats that have nothing but a name for a frame. */
static struct key_value label_of(const struct key_frame *frame)
{
	return (struct key_value){ .text = frame->function->label };
}

#define DETAIL(name, title, importance, kind)                                                      \
	{                                                                                          \
		name, title, KEY_TYPE_DETAIL, importance, 0, .of_sample = detail_of,               \
							     .detail = (kind)                      \
	}

/* clang-format off */
const struct key all_keys[] = {
	{ "host",    "Host",    KEY_TYPE_TEXT,       3, KEEP_HOST,      .of_sample = host_of },
	{ "comm",    "Command", KEY_TYPE_TEXT,       2, KEEP_COMM,      .of_sample = comm_of },
	{ "pid",     "PID",     KEY_TYPE_ID,       100, KEEP_PID,       .of_sample = pid_of },
	{ "tid",     "TID",     KEY_TYPE_ID,       100, KEEP_TID,       .of_sample = tid_of },
	{ "cpu",     "CPU",     KEY_TYPE_ID,       100, KEEP_CPU,       .of_sample = cpu_of },
	{ "pmu",     "PMU",     KEY_TYPE_TEXT,       2, KEEP_PMU,       .of_sample = pmu_of },
	{ "dso",     "Image",   KEY_TYPE_PATH,       3, 0,              .of_frame = dso_of },
	{ "symbol",  "Symbol",  KEY_TYPE_FUNCTION,   7, KEEP_FUNCTIONS, .of_frame = symbol_of },
	{ "srcline", "Line",    KEY_TYPE_LINE,       5, KEEP_LINES,     .of_frame = line_of },
	{ "srcfile", "File",    KEY_TYPE_PATH,       4, KEEP_LINES,     .of_frame = file_of },
	{ "parent",  "Parent",  KEY_TYPE_TEXT,       5, KEEP_FUNCTIONS, .of_sample = parent_of },
	{ "wait",    "Wait",    KEY_TYPE_TEXT,       5, KEEP_WAIT | KEEP_FUNCTIONS, .of_sample = wait_of },
	{ "state",   "State",   KEY_TYPE_TEXT,     100, KEEP_STATE,     .of_sample = state_of },
	{ "waker",   "Waker",   KEY_TYPE_TEXT,       7, KEEP_WAKER | KEEP_WAKINGS | KEEP_FUNCTIONS, .of_sample = waker_of },
	DETAIL("time",           "Time",                100, DETAIL_TIME),
	DETAIL("cgroup",         "Cgroup",                4, DETAIL_CGROUP),
	DETAIL("parallelism",    "Parallelism",         100, DETAIL_PARALLELISM),
	DETAIL("comm_nodigit",   "CommandNoDigit",        2, DETAIL_COMM_WITHOUT_DIGITS),
	DETAIL("addr",           "Address",             100, DETAIL_ADDRESS),
	DETAIL("trace",          "Trace output",          9, DETAIL_TRACE),
	DETAIL("local_weight",   "Local Weight",        100, DETAIL_WEIGHT),
	DETAIL("local_ins_lat",  "Local INSTR Latency",   1, DETAIL_INSTRUCTION_LATENCY),
	DETAIL("local_retire_lat", "Local Retire Latency", 1, DETAIL_PIPELINE_CYCLES),
	DETAIL("variable",       "Variable",              6, DETAIL_VARIABLE),
	DETAIL("symbol_daddr",   "Data Symbol",           6, DETAIL_DATA_SYMBOL),
	DETAIL("dso_daddr",      "Data Object",           3, DETAIL_DATA_IMAGE),
	DETAIL("dcacheline",     "Data Cacheline",      100, DETAIL_CACHE_LINE),
	DETAIL("phys_daddr",     "Data Physical Address", 9, DETAIL_PHYSICAL_ADDRESS),
	DETAIL("data_page_size", "Data Page Size",        3, DETAIL_DATA_PAGE_SIZE),
	DETAIL("code_page_size", "Code Page Size",        3, DETAIL_CODE_PAGE_SIZE),
	DETAIL("op",             "Operation",             3, DETAIL_OPERATION),
	DETAIL("mem",            "Memory access",         5, DETAIL_LEVEL),
	DETAIL("snoop",          "Snoop",                 3, DETAIL_SNOOP),
	DETAIL("tlb",            "TLB access",            3, DETAIL_TLB),
	DETAIL("locked",         "Locked",                3, DETAIL_LOCK),
	DETAIL("blocked",        "Blocked",               3, DETAIL_BLOCK),
	DETAIL("task",           NULL,                    0, DETAIL_TASK),
	DETAIL("execs",          NULL,                    0, DETAIL_EXECS),
	DETAIL("data_path",      NULL,                    0, DETAIL_DATA_PATH),
	{ "label",   NULL,      KEY_TYPE_TEXT,       0, KEEP_FUNCTIONS, .of_frame = label_of },
	{ 0 },
};
/* clang-format on */

struct key key_of_field(const char *name)
{
	return (struct key)DETAIL(name, name, 5, DETAIL_FIELD);
}

const struct key *key_named(const char *name)
{
	for (const struct key *key = all_keys; key->name; key++) {
		if (equals(key->name, name))
			return key;
	}
	return NULL;
}

size_t key_list_add(struct key_list *keys, const struct key *key)
{
	size_t index = 0;

	while (index < keys->len && !equals(keys->data[index]->name, key->name))
		index++;
	if (index == keys->len && index < MAX_KEYS)
		keys->data[keys->len++] = key;
	return index;
}

struct key_list key_list_of(const char *const *names)
{
	struct key_list keys = { 0 };

	for (const struct key *key; *names && (key = key_named(*names)); names++)
		key_list_add(&keys, key);
	return keys;
}

bool key_list_has(const struct key_list *keys, const char *name)
{
	for (size_t i = 0; i < keys->len; i++) {
		if (equals(keys->data[i]->name, name))
			return true;
	}
	return false;
}

static size_t count_sample_keys(const struct key_list *keys)
{
	size_t count = 0;

	for (size_t i = 0; i < keys->len; i++)
		count += keys->data[i]->of_sample != NULL;
	return count;
}

bool key_list_tells_samples(const struct key_list *keys)
{
	return count_sample_keys(keys);
}

bool key_list_tells_frames(const struct key_list *keys)
{
	return count_sample_keys(keys) < keys->len;
}

uint32_t key_list_needs(const struct key_list *keys)
{
	uint32_t needs = 0;

	for (size_t i = 0; i < keys->len; i++)
		needs |= keys->data[i]->needs;
	return needs;
}

int compare_key_values(struct key_value a, struct key_value b)
{
	int order = a.function && b.function ? compare_functions(a.function, b.function) : 0;

	if (!order)
		order = compare_strings(a.text, b.text);
	return order ? order : compare_u64((uint64_t)a.number, (uint64_t)b.number);
}

int compare_details(const struct detail *a, const struct detail *b)
{
	int order = (a->number > b->number) - (a->number < b->number);

	return order ? order : compare_strings(a->text, b->text);
}
