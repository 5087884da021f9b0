#include "capture/sample.h"

#include "capture/attr.h"

struct chain_reader sample_chain(const struct sample *sample)
{
	bool big_endian = attr_of(sample->counter)->big_endian;

	return (struct chain_reader){
		.entries = cursor_over(sample->chain, big_endian),
		.deferred = cursor_over(sample->deferred_chain.bytes, big_endian),
		.mode = sample->mode,
	};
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
	const struct attr *attr = attr_of(sample->counter);
	struct span stored = { sample->registers,
			       sample->user_word_size ? attr->registers_size : 0 };

	return arch_read_sampled(arch, sample->counter->register_mask,
				 cursor_over(stored, attr->big_endian), ret);
}

static uint64_t read_if(struct cursor *cursor, uint64_t present)
{
	return present ? cursor_u64(cursor) : 0;
}

struct sample_extras sample_extras(const struct event *event)
{
	const struct attr *attr = attr_of(event->sample.counter);
	struct span record = event->record.bytes;
	struct cursor cursor = cursor_at(record, event->sample.extras_offset, attr->big_endian);
	uint64_t type = attr->sample_type;
	struct sample_extras extras;

	extras.weight = read_if(&cursor, type & (SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT));
	if (type & SAMPLE_WEIGHT_STRUCT)
		extras.weight &= UINT32_MAX;
	extras.data_source = read_if(&cursor, type & SAMPLE_DATA_SRC);
	read_if(&cursor, type & SAMPLE_TRANSACTION);
	if (read_if(&cursor, type & SAMPLE_REGS_INTR))
		cursor_skip(&cursor, size_of_fields(attr->interrupt_register_mask, UINT64_MAX));
	extras.physical_address = read_if(&cursor, type & SAMPLE_PHYS_ADDR);
	read_if(&cursor, type & SAMPLE_CGROUP);
	extras.data_page_size = read_if(&cursor, type & SAMPLE_DATA_PAGE_SIZE);
	extras.code_page_size = read_if(&cursor, type & SAMPLE_CODE_PAGE_SIZE);
	return cursor_ok(&cursor) ? extras : (struct sample_extras){ 0 };
}
