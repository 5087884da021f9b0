#include "disasm/disassembler.h"

#include <stdio.h>

PRINTF_LIKE(2, 0)
static int append(struct disassembler *self, const char *format, va_list args)
{
	vsnprintf(self->text + self->length, sizeof(self->text) - self->length, format, args);
	self->length += strlen(self->text + self->length);
	return 0;
}

PRINTF_LIKE(2, 3) static int print_plain(void *self, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	append(self, format, args);
	va_end(args);
	return 0;
}

PRINTF_LIKE(3, 4)
static int print_styled(void *self, enum disassembler_style style, const char *format, ...)
{
	va_list args;

	(void)style;
	va_start(args, format);
	append(self, format, args);
	va_end(args);
	return 0;
}

static void note_address(bfd_vma address, struct disassemble_info *info)
{
	struct disassembler *self = info->stream;

	self->address_position = self->length;
	self->address = address;
}

bool disassembler_init(struct disassembler *self, const struct arch *arch, struct span code,
		       uint64_t address, struct disassembly_options options)
{
	const bfd_arch_info_type *known = arch ? bfd_scan_arch(arch->bfd_name) : NULL;
	struct disassemble_info *info = &self->info;

	self->decode =
		known ? disassembler(known->arch, options.big_endian, known->mach, NULL) : NULL;
	if (!self->decode)
		return false;
	init_disassemble_info(info, self, print_plain, print_styled);
	info->arch = known->arch;
	info->mach = known->mach;
	info->endian = info->endian_code = options.big_endian ? BFD_ENDIAN_BIG : BFD_ENDIAN_LITTLE;
	info->buffer = (bfd_byte *)(uintptr_t)code.data; /* it is only read */
	info->buffer_length = code.size;
	info->buffer_vma = address;
	info->print_address_func = note_address;
	info->disassembler_options = options.dialect;
	disassemble_init_for_target(info);
	return true;
}

void disassembler_deinit(struct disassembler *self)
{
	disassemble_free_target(&self->info);
}

uint32_t disassemble(struct disassembler *self, uint64_t address)
{
	self->text[0] = '\0';
	self->length = self->address_position = 0;

	int size = self->decode(address, &self->info);
	return size > 0 ? (uint32_t)size : 0;
}
