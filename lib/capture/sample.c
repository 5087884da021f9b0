#include "capture/sample.h"

#include "capture/attr.h"

struct chain_reader sample_chain(const struct sample *sample)
{
	bool big_endian = attr_of(sample->sampler)->big_endian;

	return (struct chain_reader){
		.entries = cursor_over(sample->chain, big_endian),
		.deferred = cursor_over(sample->deferred_chain.bytes, big_endian),
		.mode = sample->mode,
	};
}

uint64_t chain_marker(enum cpu_mode mode)
{
	return mode == MODE_KERNEL ? CONTEXT_KERNEL : CONTEXT_USER;
}

void chain_switch_mode(struct chain_reader *reader, uint64_t marker)
{
	if (marker == CONTEXT_USER_DEFERRED) {
		/* Only the cookie follows. */
		reader->entries = reader->deferred;
		reader->deferred.left = 0;
	}
	reader->markers++;
	if (marker == CONTEXT_USER || marker == CONTEXT_USER_DEFERRED)
		reader->mode = MODE_USER;
	else
		reader->mode = marker == CONTEXT_KERNEL ? MODE_KERNEL : MODE_OTHER;
}

bool sample_registers(const struct sample *sample, const struct arch *arch, struct registers *ret)
{
	struct stored_registers stored = sample_user_registers(sample);

	return arch_read_sampled(arch, stored.mask, stored.values, ret);
}

static uint64_t read_if(struct cursor *cursor, uint64_t present)
{
	return present ? cursor_u64(cursor) : 0;
}

struct sample_extras sample_extras(const struct event *event)
{
	const struct attr *attr = attr_of(event->sample.sampler);
	struct span record = event->record.bytes;
	struct cursor cursor = cursor_at(record, event->sample.extras_offset, attr->big_endian);
	uint64_t type = attr->sample_type;
	struct sample_extras extras = { 0 };

	extras.weight = read_if(&cursor, type & (SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT));
	if (type & SAMPLE_WEIGHT_STRUCT) {
		extras.instruction_latency = (uint16_t)(extras.weight >> 32);
		extras.pipeline_cycles = (uint16_t)(extras.weight >> 48);
		extras.weight &= UINT32_MAX;
	}
	extras.data_source = read_if(&cursor, type & SAMPLE_DATA_SRC);
	read_if(&cursor, type & SAMPLE_TRANSACTION);
	extras.interrupt_abi = read_if(&cursor, type & SAMPLE_REGS_INTR);
	if (extras.interrupt_abi)
		extras.interrupt_registers = cursor_slice(
			&cursor, size_of_fields(attr->interrupt_register_mask, UINT64_MAX));
	extras.physical_address = read_if(&cursor, type & SAMPLE_PHYS_ADDR);
	extras.cgroup = read_if(&cursor, type & SAMPLE_CGROUP);
	extras.data_page_size = read_if(&cursor, type & SAMPLE_DATA_PAGE_SIZE);
	extras.code_page_size = read_if(&cursor, type & SAMPLE_CODE_PAGE_SIZE);
	return cursor_ok(&cursor) ? extras : (struct sample_extras){ 0 };
}

struct stored_registers sample_user_registers(const struct sample *sample)
{
	const struct attr *attr = attr_of(sample->sampler);
	struct span stored = { sample->registers,
			       sample->user_word_size ? attr->registers_size : 0 };

	return (struct stored_registers){ sample->user_word_size / 4U,
					  sample->sampler->register_mask,
					  cursor_over(stored, attr->big_endian) };
}

struct stored_registers sample_interrupt_registers(const struct event *event)
{
	struct sample_extras extras = sample_extras(event);

	return (struct stored_registers){ extras.interrupt_abi,
					  attr_of(event->sample.sampler)->interrupt_register_mask,
					  extras.interrupt_registers };
}

/* The raw data and the branches lie between the chain and the user registers. */
static struct cursor after_chain(const struct event *event, struct span *raw_ret)
{
	const struct sample *sample = &event->sample;
	const struct attr *attr = attr_of(sample->sampler);
	struct cursor cursor =
		cursor_at(event->record.bytes, sample->chain_end_offset, attr->big_endian);

	*raw_ret = cursor_span(&cursor, attr->sample_type & SAMPLE_RAW ? cursor_u32(&cursor) : 0);
	return cursor;
}

struct span sample_raw(const struct event *event)
{
	struct span raw = { 0 };

	if (event->sample.counter == event->sample.sampler)
		after_chain(event, &raw);
	return raw;
}

struct branch_reader sample_branches(const struct event *event)
{
	const struct sample *sample = &event->sample;
	struct span raw;

	if (!sample->sampler->has_branches || sample->sampler->is_traced)
		return (struct branch_reader){ .traced = sample->sampler->has_branches ? sample
										       : NULL };

	struct cursor cursor = after_chain(event, &raw);
	uint64_t count = cursor_u64(&cursor);
	read_if(&cursor, attr_of(sample->sampler)->branches_have_index);
	return (struct branch_reader){ .entries = cursor_over(
					       cursor_array(&cursor, count, BRANCH_ENTRY_SIZE),
					       cursor.big_endian) };
}

/* A big-endian compiler allocates bit-fields from the top. */
static uint16_t bit_field(uint64_t word, uint32_t first, uint32_t width, bool big_endian)
{
	return (uint16_t)(word >> (big_endian ? 64 - first - width : first) & (BIT(width) - 1));
}

static const char *branch_type(uint64_t flags, bool big_endian)
{
	static const char *const types[] = { "",	 "COND", "UNCOND",  "IND",    "CALL",
					     "IND_CALL", "RET",	 "SYSCALL", "SYSRET", "COND_CALL",
					     "COND_RET", "ERET", "IRQ",	    "SERROR", "NO_TX" };
	static const char *const newer[] = { "FAULT_ALGN", "FAULT_DATA", "FAULT_INST", "ARCH_1",
					     "ARCH_2",	   "ARCH_3",	 "ARCH_4",     "ARCH_5" };
	uint16_t type = bit_field(flags, 20, 4, big_endian),
		 newer_type = bit_field(flags, 26, 4, big_endian);

	if (type < ARRAY_SIZE(types))
		return types[type];
	return newer_type < ARRAY_SIZE(newer) ? newer[newer_type] : "";
}

bool branch_next(struct branch_reader *reader, struct branch *ret)
{
	struct cursor *entries = &reader->entries;

	if (reader->traced) {
		*ret = (struct branch){ .from = reader->traced->ip,
					.to = reader->traced->data_address,
					.type = "" };
		reader->traced = NULL;
		return true;
	}
	if (!entries->left)
		return false;
	ret->from = cursor_u64(entries);
	ret->to = cursor_u64(entries);

	uint64_t flags = cursor_u64(entries);
	ret->is_mispredicted = bit_field(flags, 0, 1, entries->big_endian);
	ret->is_predicted = bit_field(flags, 1, 1, entries->big_endian);
	ret->in_transaction = bit_field(flags, 2, 1, entries->big_endian);
	ret->is_abort = bit_field(flags, 3, 1, entries->big_endian);
	ret->cycles = bit_field(flags, 4, 16, entries->big_endian);
	ret->type = branch_type(flags, entries->big_endian);
	return true;
}
