#include "binary/assembly.h"

#include <ctype.h>
#include <elf.h>
#include <inttypes.h>

#include "base/text.h"
#include "debuginfo/demangle.h"
#include "disasm/disassembler.h"
#include "disasm/libbfd.h"
#include "format/jit/jitdump.h"

#define MNEMONIC_WIDTH 7

struct listing {
	const struct assembly_request *request;
	instruction_list *list;
	struct text line;
};

/* libopcodes parts the mnemonic from the operands with tabs on some architectures. */
static void append_plain(struct text *line, const char *text, size_t length)
{
	for (size_t i = 0; i < length; i++) {
		do {
			text_putc(line, (char)(text[i] == '\t' ? ' ' : text[i]));
		} while (text[i] == '\t' && line->len < MNEMONIC_WIDTH && !line->failed);
	}
}

static bool append_address(struct listing *listing, uint64_t address)
{
	const struct binary *binary = listing->request->binary;
	const struct symbol *symbol = symtab_find(&binary->symtab, address);
	uint64_t start = listing->request->symbol->start;

	/*
	 * Of a jitdump's addresses, only those within one
	 * function are as far apart as they were.
	 */
	if (binary->code.image->is_generated && symbol != symtab_find(&binary->symtab, start)) {
		text_printf(&listing->line, "%" PRIx64,
			    address + jitdump_bias_at(binary->code.image, start));
		return true;
	}
	text_printf(&listing->line, "%" PRIx64, address);
	if (!symbol)
		symbol = symtab_find(&binary->variables, address);
	if (!symbol)
		return true;

	const char *name = symbol->start == start && address != symbol->start
				   ? ""
				   : binary_display_name(binary, symbol);
	if (name)
		text_printf(&listing->line, address == symbol->start ? " <%s" : " <%s+%#" PRIx64,
			    name, address - symbol->start);
	text_putc(&listing->line, '>');
	return name;
}

static bool add_instruction(struct listing *listing, const struct disassembler *decoded,
			    uint64_t address)
{
	struct text *line = &listing->line;
	size_t split = decoded->address_position;

	text_clear(line);
	append_plain(line, decoded->text, split);
	if (split && !append_address(listing, decoded->address))
		return false;
	append_plain(line, decoded->text + split, decoded->length - split);
	while (line->len && isspace((uint8_t)line->data[line->len - 1]))
		line->len--;

	struct instruction_text instruction = {
		address,
		text_string(line) ? arena_strdup(listing->request->arena, line->data) : NULL, 0
	};
	if (split && instruction.text && is_jump_instruction(instruction.text))
		instruction.target = decoded->address;
	return instruction.text && vec_push(listing->list, instruction);
}

static struct disassembly_options options_for(const struct assembly_request *request)
{
	const struct image *image = request->binary->code.image;
	bool is_x86 = !arch_has_link(image->arch);

	if (image->arch->elf_machine == EM_ARM) /* libopcodes remembers the last choice. */
		return (struct disassembly_options){ image->big_endian,
						     request->symbol->is_thumb ? "force-thumb"
									       : "no-force-thumb" };
	return (struct disassembly_options){ image->big_endian &&
						     image->arch->elf_machine != EM_AARCH64,
					     is_x86 && request->is_intel ? "intel" : NULL };
}

static struct error *sweep(void *context)
{
	struct listing *listing = context;
	const struct symbol *symbol = listing->request->symbol;
	const struct image *image = listing->request->binary->code.image;
	struct image_section code = image_code(image, symbol->start);
	struct disassembler decoded;
	bool allocated = true;

	if (!code.bytes.size || image->is_debug_only || !image->arch ||
	    !disassembler_init(&decoded, image->arch, code.bytes, code.address,
			       options_for(listing->request)))
		return NULL;
	for (uint64_t address = symbol->start, size;
	     allocated && address < symbol->end && (size = disassemble(&decoded, address));
	     address += size)
		allocated = add_instruction(listing, &decoded, address);
	disassembler_deinit(&decoded);
	return error_unless_allocated(allocated);
}

struct error *list_instructions(const struct assembly_request *request, instruction_list *list)
{
	struct listing listing = { request, list, { 0 } };
	struct error *err = binary_read_variables(request->binary);

	if (!err)
		err = with_libbfd(sweep, &listing);
	text_deinit(&listing.line);
	return err;
}
