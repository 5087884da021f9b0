/*
 * Unwind rules. STACK CFI records are DWARF's call frame information in words, so the row for an
 * address is put back into that form. STACK WIN records are the frame data of a PDB.
 */
#include <dwarf.h>
#include <elf.h>

#include "base/protobuf.h"
#include "base/sorted.h"
#include "format/breakpad/breakpad.h"

#define MAX_EXPRESSION_SIZE 256
#define MAX_NESTED_RECORDS 64
#define NO_COLUMN UINT64_MAX

/* No register has it, so that the rule for the return address stays apart from all others. */
#define RETURN_COLUMN 127

/* The expression of each rule; empty if there is none. */
struct row {
	struct cursor cfa, return_address, registers[REGISTER_HIGH];
};

/* By their DWARF numbers, where a letter and that number is not their name. */
static const char *const *register_names(const struct arch *arch)
{
	static const char *const x86_64[] = { "rax", "rdx", "rcx", "rbx", "rsi",
					      "rdi", "rbp", "rsp", NULL };
	static const char *const x86[] = { "eax", "ecx", "edx", "ebx", "esp",
					   "ebp", "esi", "edi", NULL };
	static const char *const riscv[] = { "zero", "ra", "sp", "gp", "tp",
					     "t0",   "t1", "t2", "s0", NULL };
	static const char *const none[] = { NULL };

	if (arch->elf_machine == EM_X86_64 || arch->elf_machine == EM_386)
		return arch->word_size == 8 ? x86_64 : x86;
	return arch->elf_machine == EM_RISCV ? riscv : none;
}

static uint64_t column_of(const struct arch *arch, struct span name)
{
	struct cursor rest = cursor_at(name, span_starts_with(name, "$"), false);
	const char *const *names = register_names(arch);
	uint64_t number;

	name = (struct span){ rest.position, rest.left };
	for (size_t i = 0; names[i]; i++) {
		if (span_equals(name, names[i]))
			return i;
	}
	if (span_equals(name, "sp") || span_equals(name, "fp") || span_equals(name, "lr"))
		return name.data[0] == 's' ? arch->sp : name.data[0] == 'f' ? arch->fp : arch->link;

	uint8_t letter = cursor_u8(&rest);
	return (letter == 'r' || letter == 'x') &&
			       span_to_number(cursor_rest(&rest), 10, &number) &&
			       number < REGISTER_HIGH
		       ? number
		       : NO_COLUMN;
}

/* NAME: EXPRESSION, any number of times. */
static void apply_rules(const struct arch *arch, struct cursor line, struct row *row)
{
	struct cursor ignored, *rule = &ignored;

	while (line.left) {
		struct span word = cursor_word(&line), name = { word.data, word.size - 1 };

		if (word.data[name.size] != ':') {
			rule->left = rule == &ignored
					     ? 0
					     : (size_t)(word.data + word.size - rule->position);
			continue;
		}

		uint64_t column = column_of(arch, name);
		if (span_equals(name, ".cfa") || span_equals(name, ".ra"))
			rule = span_equals(name, ".cfa") ? &row->cfa : &row->return_address;
		else
			rule = column < REGISTER_HIGH ? &row->registers[column] : &ignored;
		*rule = cursor_over((struct span){ line.position, 0 }, false);
	}
}

static struct row find_row(const struct breakpad *file, const struct code_record *init,
			   uint64_t address)
{
	struct cursor text = breakpad_text_at(file, init), line = cursor_line(&text);
	struct row row = { 0 };

	for (size_t words = 5; words--;) /* STACK CFI INIT ADDRESS SIZE */
		cursor_word(&line);
	do {
		apply_rules(file->image.arch, line, &row);
		for (line.left = 0; text.left && !line.left;)
			line = cursor_line(&text);
	} while (cursor_accept_word(&line, "STACK") && cursor_accept_word(&line, "CFI") &&
		 cursor_number(&line, 16) <= address && cursor_ok(&line));
	return row;
}

static void encode_sleb128(struct encoder *out, int64_t value)
{
	for (; value < -64 || value > 63; value >>= 7)
		encode_uint(out, (uint64_t)value | 0x80, 1);
	encode_uint(out, (uint64_t)value & 0x7f, 1);
}

/* BASE [NUMBER + or -] [^], which is nearly every rule. */
struct simple_rule {
	struct span base; /* empty for any other rule */
	int64_t offset;
	bool is_loaded;
};

static struct simple_rule simplify(struct cursor rule)
{
	struct simple_rule simple = { .base = cursor_word(&rule) };

	if (rule.left > 1) {
		uint64_t offset = cursor_number(&rule, 10);

		if (cursor_accept_word(&rule, "-"))
			offset = -offset;
		else if (!cursor_accept_word(&rule, "+"))
			cursor_fail(&rule);
		simple.offset = (int32_t)offset; /* Some tools write 32-bit ones without a sign. */
	}
	simple.is_loaded = cursor_accept_word(&rule, "^");
	return cursor_ok(&rule) && !rule.left ? simple : (struct simple_rule){ 0 };
}

/* DWARF pushes the CFA first, so `.cfa` is a copy of the bottom of the stack. */
static bool encode_operation(const struct arch *arch, struct span word, size_t *depth,
			     struct encoder *out)
{
	static const char signs[] = "+-*/%^@";
	static const uint8_t codes[] = { DW_OP_plus, DW_OP_minus, DW_OP_mul, DW_OP_div,
					 DW_OP_mod,  DW_OP_deref, DW_OP_and };
	const char *sign = word.size == 1 ? memchr(signs, word.data[0], ARRAY_SIZE(codes)) : NULL;
	uint64_t number = column_of(arch, word);

	if (sign) {
		if (*sign == '@') /* It rounds down to a multiple of a power of two. */
			encode_uint(out, DW_OP_neg, 1);
		encode_uint(out, codes[sign - signs], 1);
		*depth -= *sign != '^';
		return true;
	}
	if (span_equals(word, ".cfa")) {
		encode_uint(out, DW_OP_pick, 1);
		encode_uint(out, *depth, 1);
	} else if (number < REGISTER_HIGH) {
		encode_uint(out, DW_OP_breg0 + number, 1);
		encode_sleb128(out, 0);
	} else if (span_to_number(word, 10, &number)) {
		encode_uint(out, DW_OP_consts, 1);
		encode_sleb128(out, (int64_t)number);
	} else {
		return false;
	}
	++*depth;
	return true;
}

static bool encode_expression(const struct arch *arch, struct cursor rule, struct encoder *out)
{
	struct encoder block = { 0 };
	bool is_understood = rule.left <= MAX_EXPRESSION_SIZE;

	for (size_t depth = 0; is_understood && rule.left;)
		is_understood = encode_operation(arch, cursor_word(&rule), &depth, &block);
	append_varint(&out->bytes, block.bytes.len);
	text_append(&out->bytes, block.bytes.data, block.bytes.len);
	out->bytes.failed |= block.bytes.failed;
	text_deinit(&block.bytes);
	return is_understood;
}

static bool encode_cfa(const struct arch *arch, struct cursor rule, struct encoder *out)
{
	struct simple_rule simple = simplify(rule);
	uint64_t base = column_of(arch, simple.base);

	if (base == NO_COLUMN || simple.is_loaded) {
		encode_uint(out, DW_CFA_def_cfa_expression, 1);
		return rule.left && encode_expression(arch, rule, out);
	}
	encode_uint(out, DW_CFA_def_cfa_sf, 1);
	append_varint(&out->bytes, base);
	encode_sleb128(out, simple.offset);
	return true;
}

static bool encode_rule(const struct arch *arch, uint64_t column, struct cursor rule,
			struct encoder *out)
{
	struct simple_rule simple = simplify(rule);
	uint64_t base = column_of(arch, simple.base);
	uint8_t opcode = DW_CFA_val_expression;

	if (!rule.left || span_equals(simple.base, ".undef"))
		opcode = DW_CFA_undefined;
	else if (span_equals(simple.base, ".cfa"))
		opcode = simple.is_loaded ? DW_CFA_offset_extended_sf : DW_CFA_val_offset_sf;
	else if (base != NO_COLUMN && !simple.is_loaded && !simple.offset)
		opcode = DW_CFA_register;
	encode_uint(out, opcode, 1);
	append_varint(&out->bytes, column);
	if (opcode == DW_CFA_register)
		append_varint(&out->bytes, base);
	else if (opcode == DW_CFA_val_expression)
		return encode_expression(arch, rule, out);
	else if (opcode != DW_CFA_undefined)
		encode_sleb128(out, simple.offset);
	return true;
}

/* A .debug_frame for the one byte at `address`. The tools leave out an undefined return address. */
static bool encode_row(const struct arch *arch, const struct row *row, uint64_t address,
		       struct encoder *out)
{
	static const uint8_t cie[] = { 9,
				       0,
				       0,
				       0,
				       0xff,
				       0xff,
				       0xff,
				       0xff,
				       /* version */ 1,
				       '\0',
				       /* factors */ 1,
				       1,
				       RETURN_COLUMN };

	encode_span(out, (struct span){ cie, sizeof(cie) });
	encode_uint(out, 0, 8); /* the length, and the offset of the CIE */
	encode_uint(out, address, arch->word_size);
	encode_uint(out, 1, arch->word_size);

	bool is_understood = (row->return_address.left || !arch_has_link(arch)) &&
			     encode_cfa(arch, row->cfa, out) &&
			     encode_rule(arch, RETURN_COLUMN, row->return_address, out);
	for (uint64_t column = 0; is_understood && column < REGISTER_HIGH; column++)
		is_understood = !row->registers[column].left ||
				encode_rule(arch, column, row->registers[column], out);
	encode_at(out, sizeof(cie), out->bytes.len - sizeof(cie) - 4, 4);
	return is_understood;
}

struct error *breakpad_open_cfi(struct image *image, enum cfi_section section, uint64_t address,
				struct cfi_table **ret)
{
	struct breakpad *file = breakpad_of(image);
	struct text *bytes = &file->debug_frame.bytes;
	struct error *err = breakpad_index(file);

	address -= image->load_base;
	*ret = &file->cfi_table;
	cfi_table_close(*ret);
	text_clear(bytes);

	const struct code_record *init = err ? NULL : breakpad_find(&file->cfi, address);
	if (!init || !image->arch || section != CFI_DEBUG_FRAME)
		return err;

	struct row row = find_row(file, init, address);
	if (!encode_row(image->arch, &row, file->cfi_base + address, &file->debug_frame) ||
	    bytes->failed)
		return error_unless_allocated(!bytes->failed);
	return cfi_table_open(
		*ret, image, section,
		(struct image_section){ 0, { (const uint8_t *)bytes->data, bytes->len } },
		(struct image_section){ 0 });
}

/* Those for the parts of a function lie inside that for the whole. */
static const struct code_record *find_innermost(const code_records *records, uint64_t address)
{
	for (size_t rank = vec_rank(records, address), tries = 0;
	     rank && tries < MAX_NESTED_RECORDS; rank--, tries++) {
		if (address < records->data[rank - 1].end)
			return &records->data[rank - 1];
	}
	return NULL;
}

/* STACK WIN TYPE ADDRESS SIZE PROLOGUE EPILOGUE ARGUMENTS SAVED LOCALS MOST HAS-PROGRAM REST */
bool breakpad_find_frame_data(struct image *image, uint64_t address, struct frame_data *ret)
{
	enum {
		TYPE,
		START,
		SIZE,
		PROLOGUE,
		EPILOGUE,
		ARGUMENTS,
		SAVED,
		LOCALS,
		MOST,
		HAS_PROGRAM,
		FIELDS
	};
	struct breakpad *file = breakpad_of(image);
	uint64_t fields[FIELDS];

	error_free(breakpad_index(file));
	address -= image->load_base;

	const struct code_record *record = find_innermost(&file->frame_data, address);
	if (!record && !(record = breakpad_find(&file->fpo, address)))
		return false;

	struct cursor text = breakpad_text_at(file, record), line = cursor_line(&text);
	cursor_word(&line);
	cursor_word(&line);
	for (size_t i = 0; i < FIELDS; i++)
		fields[i] = cursor_number(&line, 16);

	bool is_set_up = fields[HAS_PROGRAM] || address - record->start >= fields[PROLOGUE];
	*ret = (struct frame_data){ .locals_size = is_set_up ? (uint32_t)fields[LOCALS] : 0,
				    .saved_size = is_set_up ? (uint32_t)fields[SAVED] : 0 };
	if (fields[HAS_PROGRAM])
		ret->program = cursor_rest(&line);
	else
		ret->spoils_frame_pointer = cursor_number(&line, 16);
	return cursor_ok(&line);
}
