#include "disasm/decoder.h"

#include "disasm/libbfd.h"

struct decoding {
	struct decoder *decoder;
	void (*use)(struct decoder *decoder, void *context);
	void *context;
};

static struct error *use_with_disassembler(void *context)
{
	const struct decoding *decoding = context;
	struct decoder *decoder = decoding->decoder;
	struct disassembler disassembler;

	if (!disassembler_init(&disassembler, decoder->arch,
			       (struct span){ decoder->code.position, decoder->code.left }, 0,
			       (struct disassembly_options){ 0 }))
		return NULL;
	decoder->disassembler = &disassembler;
	decoding->use(decoder, decoding->context);
	decoder->disassembler = NULL;
	disassembler_deinit(&disassembler);
	return NULL;
}

void with_decoder(struct decoder decoder, void (*use)(struct decoder *decoder, void *context),
		  void *context)
{
	if (!decoder.code.left || !decoder.arch || !decoder.arch->decode)
		return;
	if (arch_has_link(decoder.arch))
		use(&decoder, context);
	else
		error_free(with_libbfd(use_with_disassembler,
				       &(struct decoding){ &decoder, use, context }));
}

static uint8_t size_at(struct decoder *decoder, uint64_t offset)
{
	uint64_t address = decoder->address + offset;
	uintptr_t size = decoder->sizes ? (uintptr_t)table_get(decoder->sizes, address) : 0;

	if (size)
		return (uint8_t)size;
	size = disassemble(decoder->disassembler, offset);
	if (size && decoder->sizes && !table_put(decoder->sizes, address, (void *)size))
		decoder->sizes = NULL;
	return (uint8_t)size;
}

struct instruction decode_instruction(struct decoder *decoder, uint64_t offset)
{
	struct instruction instruction = decoder->arch->decode(decoder->code, offset);

	if (!instruction.size && instruction.kind != INSTRUCTION_DEAD_END &&
	    decoder->disassembler) {
		instruction.size = size_at(decoder, offset);
		instruction.kind = instruction.size ? instruction.kind : INSTRUCTION_DEAD_END;
	}
	return instruction;
}
