/* The fields of `perfsym script` that are shown only on request. */
#include <inttypes.h>

#include "capture/data_source.h"
#include "capture/sample.h"
#include "render/script.h"
#include "replay/details.h"

static void put_text(struct writer *out, struct text *text)
{
	if (text_string(text))
		put(out, text->data);
	else
		writer_fail(out);
	text_deinit(text);
}

static const char *detail_or(const struct unwound *sample, size_t index, const char *fallback)
{
	const char *text = sample->details && index < sample->details->count
				   ? sample->details->values[index].text
				   : NULL;

	return text ? text : fallback;
}

/* perf names it only for page faults. */
static void put_data_address(struct writer *out, const struct script_options *options,
			     const struct unwound *sample)
{
	const char *symbol = detail_or(sample, SCRIPT_DATA_SYMBOL, "0x");
	char *name = strdup(starts_with(symbol, "0x") ? "[unknown]" : symbol),
	     *plus = name ? strrchr(name, '+') : NULL;

	put_hex(out, sample->event.sample.data_address, ADDRESS_WIDTH);
	if (plus && !shows(options, FIELD_SYMOFF))
		*plus = '\0';
	if (!name) {
		writer_fail(out);
	} else if (sample->event.sample.counter->counts_faults && shows(options, FIELD_SYM)) {
		put_char(out, ' ');
		put_safe(out, name);
	}
	if (sample->event.sample.counter->counts_faults && shows(options, FIELD_DSO)) {
		put(out, " (");
		put_safe(out, detail_or(sample, SCRIPT_DATA_PATH, "[unknown]"));
		put_char(out, ')');
	}
	free(name);
}

static void put_data_source(struct writer *out, uint64_t source)
{
	static const char *const labels[SOURCE_PART_COUNT] = { "OP",  "LVL", "SNP",
							       "TLB", "LCK", "BLK " };
	struct text text = { 0 };

	text_printf(&text, "%*" PRIx64 " ", ADDRESS_WIDTH, source);
	for (enum data_source_part part = 0; part < SOURCE_PART_COUNT; part++) {
		text_printf(&text, "|%s ", labels[part]);
		append_data_source(&text, source, part);
	}
	put_text(out, &text);
}

void put_memory_fields(struct writer *out, const struct script_options *options,
		       const struct unwound *sample)
{
	const struct counter *counter = sample->event.sample.counter;
	struct sample_extras extras = sample_extras(&sample->event);

	if (shows(options, FIELD_ADDR) && !(counter->is_traced && counter->has_branches))
		put_data_address(out, options, sample);
	if (shows(options, FIELD_DATA_SRC))
		put_data_source(out, extras.data_source);
	if (shows(options, FIELD_WEIGHT))
		put_unsigned(out, extras.weight, ADDRESS_WIDTH, ' ');
	if (shows(options, FIELD_INS_LAT))
		put_unsigned(out, extras.instruction_latency, ADDRESS_WIDTH, ' ');
	if (shows(options, FIELD_CGROUP)) {
		put_char(out, ' ');
		put_safe(out, detail_or(sample, SCRIPT_CGROUP, "unknown"));
	}
}

static void put_registers(struct writer *out, const struct arch *arch,
			  struct stored_registers registers)
{
	char name[REGISTER_NAME_SIZE];

	if (!registers.abi)
		return;
	put_format(out, " ABI:%" PRIu64 " ", registers.abi);
	for (uint64_t mask = registers.mask; mask; mask &= mask - 1)
		put_format(out, "%5s:0x%" PRIx64 " ",
			   sampled_register_name(arch, (uint32_t)__builtin_ctzll(mask), name),
			   cursor_u64(&registers.values));
}

void put_register_fields(struct writer *out, const struct script_options *options,
			 const struct unwound *sample)
{
	if (shows(options, FIELD_IREGS))
		put_registers(out, sample->setting.arch,
			      sample_interrupt_registers(&sample->event));
	if (shows(options, FIELD_UREGS))
		put_registers(out, sample->setting.arch,
			      sample_user_registers(&sample->event.sample));
}

static void put_page_size(struct writer *out, uint64_t size)
{
	struct text text = { 0 };

	text_putc(&text, ' ');
	append_page_size(&text, size);
	put_text(out, &text);
}

void put_closing_fields(struct writer *out, const struct script_options *options,
			const struct unwound *sample)
{
	struct sample_extras extras = sample_extras(&sample->event);

	if (shows(options, FIELD_INSNLEN))
		put_format(out, " ilen: %zu", options->instruction.size);
	for (size_t i = 0; shows(options, FIELD_INSN) && i < options->instruction.size; i++)
		put_format(out, "%s %02" PRIx8, i ? "" : " insn:", options->instruction.data[i]);
	if (shows(options, FIELD_PHYS_ADDR))
		put_hex(out, extras.physical_address, ADDRESS_WIDTH);
	if (shows(options, FIELD_DATA_PAGE_SIZE))
		put_page_size(out, extras.data_page_size);
	if (shows(options, FIELD_CODE_PAGE_SIZE))
		put_page_size(out, extras.code_page_size);
}
