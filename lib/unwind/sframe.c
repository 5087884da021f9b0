/*
 * Compiles SFrame, versions 1 to 3, to rules. It tracks only the CFA, the return address and the
 * frame pointer. binutils' own reader knows but one or two versions at a time.
 */
#include "unwind/rulebook.h"

#define MAGIC 0xdee2
#define NEWEST_VERSION 3
#define PLT_ENTRY_SIZE 16

enum {
	FLAG_SORTED = 1,
	FLAG_PC_RELATIVE = 4,
};

enum {
	ABI_AARCH64_BIG = 1,
	ABI_AARCH64_LITTLE,
	ABI_X86_64,
};

enum function_type {
	FUNCTION_PLAIN,
	FUNCTION_FLEXIBLE,
};

/* The control word of a flexible rule. The rest of it is the number of the register. */
enum {
	CONTROL_HAS_REGISTER = 1,
	CONTROL_IS_IN_MEMORY = 2,
	CONTROL_REGISTER_SHIFT = 3,
};

struct sframe {
	struct image_section section;
	const struct arch *arch;
	bool big_endian;
	uint8_t version, flags;
	int32_t fixed_fp_offset, fixed_return_offset; /* 0 if the rows have them */
	uint32_t function_count;
	uint64_t functions, rows, end; /* offsets in the section */
};

struct function {
	uint64_t start, size;
	struct cursor rows;
	uint32_t row_count;
	uint8_t info, type, repeat_size;
};

struct row {
	uint8_t info;
	struct cursor words;
};

static int32_t read_signed(struct cursor *cursor, size_t size)
{
	return (int32_t)cursor_sint(cursor, size);
}

/*
 * Of the table after the current one. A linker that does not
 * know SFrame leaves one for each file.
 */
static bool read_next_header(struct sframe *sframe)
{
	struct cursor header = cursor_at(sframe->section.bytes, sframe->end, sframe->big_endian);

	while (header.left && !header.position[0])
		cursor_skip(&header, 1);
	uint16_t magic = cursor_u16(&header);

	sframe->version = cursor_u8(&header);
	sframe->flags = cursor_u8(&header);
	uint8_t abi = cursor_u8(&header);
	sframe->fixed_fp_offset = read_signed(&header, 1);
	sframe->fixed_return_offset = read_signed(&header, 1);
	uint8_t extra_size = cursor_u8(&header);
	sframe->function_count = cursor_u32(&header);
	cursor_skip(&header, 4); /* the count of the rows */
	uint32_t rows_size = cursor_u32(&header);
	sframe->functions = cursor_u32(&header);
	sframe->rows = cursor_u32(&header);

	uint64_t end = sframe->section.bytes.size - header.left + extra_size;
	sframe->functions += end;
	sframe->rows += end;
	sframe->end = sframe->rows + rows_size;
	return cursor_ok(&header) && magic == MAGIC && sframe->version &&
	       sframe->version <= NEWEST_VERSION &&
	       (abi == ABI_X86_64
			? sframe->arch == &arch_x86_64
			: abi && abi <= ABI_AARCH64_LITTLE && sframe->arch == &arch_aarch64);
}

/* Its rows are a failed cursor if the section ends too early. */
static struct function read_function(const struct sframe *sframe, uint32_t index)
{
	static const uint8_t entry_sizes[] = { [1] = 17, 20, 16 };
	uint64_t offset = sframe->functions + (uint64_t)index * entry_sizes[sframe->version];
	struct cursor entry = cursor_at(sframe->section.bytes, offset, sframe->big_endian);
	/* Only a linker that sorts the functions makes their starts count from the section. */
	bool is_from_section = (sframe->flags & (FLAG_SORTED | FLAG_PC_RELATIVE)) == FLAG_SORTED;
	struct function function = { .start = sframe->section.address +
					      (is_from_section ? 0 : offset) };

	function.start +=
		sframe->version < 3 ? (uint64_t)(int64_t)cursor_s32(&entry) : cursor_u64(&entry);
	function.size = cursor_u32(&entry);
	function.rows = cursor_at(sframe->section.bytes, sframe->rows + cursor_u32(&entry),
				  sframe->big_endian);

	struct cursor *details = sframe->version < 3 ? &entry : &function.rows;
	function.row_count = sframe->version < 3 ? cursor_u32(details) : cursor_u16(details);
	function.info = cursor_u8(details);
	function.type = sframe->version < 3 ? FUNCTION_PLAIN : cursor_u8(details) & 0x1f;
	function.repeat_size = sframe->version < 2 ? PLT_ENTRY_SIZE : cursor_u8(details);
	if (!cursor_ok(&entry))
		cursor_fail(&function.rows);
	return function;
}

static bool find_function(const struct sframe *sframe, uint64_t address, struct function *ret)
{
	for (uint32_t low = 0, high = sframe->function_count; low < high;) {
		bool is_sorted = sframe->flags & FLAG_SORTED;
		uint32_t index = is_sorted ? low + (high - low) / 2 : low;

		*ret = read_function(sframe, index);
		if (!cursor_ok(&ret->rows) || address - ret->start < ret->size)
			return cursor_ok(&ret->rows);
		if (is_sorted && address < ret->start)
			high = index;
		else
			low = index + 1;
	}
	return false;
}

static size_t word_size_of(uint8_t row_info)
{
	return (size_t)1 << bits_of(row_info, 5, 2);
}

static bool find_row(struct function *function, uint64_t address, struct row *ret)
{
	uint64_t offset = address - function->start;
	uint32_t start_size = 1U << bits_of(function->info, 0, 4);
	bool is_found = false;

	if (bits_of(function->info, 4, 1) &&
	    function->repeat_size) /* one set of rows for a whole PLT */
		offset %= function->repeat_size;
	for (uint32_t i = 0; i < function->row_count && cursor_ok(&function->rows) &&
			     cursor_uint(&function->rows, start_size) <= offset;
	     i++) {
		ret->info = cursor_u8(&function->rows);
		ret->words = cursor_slice(&function->rows,
					  bits_of(ret->info, 1, 4) * word_size_of(ret->info));
		is_found = true;
	}
	return is_found && cursor_ok(&function->rows) && word_size_of(ret->info) <= 4;
}

/* VALUE_UNDEFINED if the row says nothing, and there is no fixed offset either. */
static struct value_rule read_saved(struct row *row, enum function_type type, int32_t fixed_offset)
{
	size_t size = word_size_of(row->info);
	uint32_t control = type == FUNCTION_FLEXIBLE && row->words.left
				   ? (uint32_t)cursor_uint(&row->words, size)
				   : 0;

	if (!control) {
		int32_t offset = fixed_offset || type != FUNCTION_PLAIN || !row->words.left
					 ? fixed_offset
					 : read_signed(&row->words, size);

		return offset ? value_at_cfa(offset, 0) : (struct value_rule){ 0 };
	}

	struct value_rule rule = value_at_cfa(read_signed(&row->words, size), 0);
	if (control & CONTROL_HAS_REGISTER) {
		rule.kind =
			control & CONTROL_IS_IN_MEMORY ? VALUE_AT_REGISTER : VALUE_REGISTER_PLUS;
		rule.base = (uint8_t)min_u64(control >> CONTROL_REGISTER_SHIFT, REGISTER_UNUSED);
	}
	return rule;
}

static void compile_row(const struct sframe *sframe, enum function_type type, struct row *row,
			struct unwind_rule *rule)
{
	const struct arch *arch = sframe->arch;

	rule->cfa = type == FUNCTION_FLEXIBLE
			    ? read_saved(row, type, 0)
			    : value_of_register(row->info & 1 ? arch->sp : arch->fp,
						read_signed(&row->words, word_size_of(row->info)));
	rule->return_address = read_saved(row, type, sframe->fixed_return_offset);
	if (rule->return_address.kind == VALUE_UNDEFINED && arch_has_link(arch))
		rule->return_address = value_of_register(arch->link, 0);

	struct value_rule fp = read_saved(row, type, sframe->fixed_fp_offset);
	fp.target = arch->fp;
	if (fp.kind != VALUE_UNDEFINED)
		rule->saved[rule->saved_count++] = fp;
	rule->flags |= RULE_FORGETS;
	if (rule->return_address.kind == VALUE_AT_CFA &&
	    (!rule->saved_count || fp.kind == VALUE_AT_CFA))
		rule->flags |= RULE_ONLY_SLOTS;
	if (!cursor_ok(&row->words) || rule->cfa.kind == VALUE_AT_CFA)
		rule_set_dead_end(rule, STOP_BAD_UNWIND_INFO);
}

static bool find_in_tables(struct sframe *sframe, uint64_t address, struct function *ret)
{
	while (read_next_header(sframe)) {
		if (find_function(sframe, address, ret))
			return true;
	}
	return false;
}

bool compile_sframe(const struct rule_query *query, struct unwind_rule *rule)
{
	struct sframe sframe = { .section = image_table(query->image, TABLE_SFRAME),
				 .arch = query->arch,
				 .big_endian = query->image->big_endian };
	struct function function;
	struct row row = { 0 };

	if (!find_in_tables(&sframe, query->address, &function) ||
	    function.type > FUNCTION_FLEXIBLE || !find_row(&function, query->address, &row))
		return false;
	rule->via = VIA_SFRAME;
	rule->flags = sframe.version >= 3 && bits_of(function.info, 7, 1) ? RULE_SIGNAL_FRAME : 0;
	if (row.words.left)
		compile_row(&sframe, function.type, &row, rule);
	else
		rule->flags = RULE_OUTERMOST;
	return true;
}
