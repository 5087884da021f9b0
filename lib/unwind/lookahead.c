#include "unwind/lookahead.h"

#include "disasm/disassembler.h"
#include "disasm/libbfd.h"

#define MAX_INSTRUCTIONS 512

struct path {
	uint64_t offset;
	int32_t stack_change;
};

struct lookahead {
	const struct arch *arch;
	struct cursor code;
	struct path open[MAX_INSTRUCTIONS + 1]; /* each instruction opens one more at most */
	uint64_t seen[MAX_INSTRUCTIONS];
	size_t open_count, seen_count;
	struct disassembler *disassembler; /* where instructions differ in size */
	struct frame_state result;
};

static bool is_new(struct lookahead *ahead, uint64_t offset)
{
	for (size_t i = 0; i < ahead->seen_count; i++) {
		if (ahead->seen[i] == offset)
			return false;
	}
	if (ahead->seen_count == MAX_INSTRUCTIONS)
		return false;
	ahead->seen[ahead->seen_count++] = offset;
	return true;
}

static struct frame_state follow(struct lookahead *ahead, struct path path)
{
	while (is_new(ahead, path.offset)) {
		struct instruction next = ahead->arch->decode(ahead->code, path.offset);

		switch (next.kind) {
		case INSTRUCTION_DEAD_END:
			return (struct frame_state){ FRAME_UNKNOWN, 0 };
		case INSTRUCTION_CALL:
		case INSTRUCTION_NEEDS_FRAME:
			return (struct frame_state){ FRAME_LINKED, path.stack_change };
		case INSTRUCTION_ENTERS_FRAME:
			return (struct frame_state){ FRAME_PENDING, path.stack_change };
		case INSTRUCTION_RETURN:
			return (struct frame_state){ FRAME_GONE, path.stack_change };
		case INSTRUCTION_REALIGNS:
			return (struct frame_state){ FRAME_REALIGNING, 0 };
		case INSTRUCTION_BRANCH:
			ahead->open[ahead->open_count++] =
				(struct path){ next.target, path.stack_change };
			break;
		case INSTRUCTION_PLAIN:
		case INSTRUCTION_JUMP:
			break;
		}
		if (!next.size && next.kind != INSTRUCTION_JUMP && ahead->disassembler)
			next.size = (uint8_t)disassemble(ahead->disassembler, path.offset);
		path.offset = next.kind == INSTRUCTION_JUMP ? next.target : path.offset + next.size;
		if (__builtin_add_overflow(path.stack_change, next.stack_change,
					   &path.stack_change))
			break;
	}
	return (struct frame_state){ FRAME_UNKNOWN, 0 };
}

static void follow_all(struct lookahead *ahead)
{
	while (ahead->result.kind == FRAME_UNKNOWN && ahead->open_count)
		ahead->result = follow(ahead, ahead->open[--ahead->open_count]);
}

static struct error *follow_with_disassembler(void *context)
{
	struct lookahead *ahead = context;
	struct disassembler disassembler;

	if (!disassembler_init(&disassembler, ahead->arch,
			       (struct span){ ahead->code.position, ahead->code.left }, 0,
			       (struct disassembly_options){ 0 }))
		return NULL;
	ahead->disassembler = &disassembler;
	follow_all(ahead);
	ahead->disassembler = NULL;
	disassembler_deinit(&disassembler);
	return NULL;
}

struct frame_state look_ahead(const struct image *image, uint64_t address)
{
	struct image_section code = image_code(image, address);
	struct frame_state state = { FRAME_UNKNOWN, 0 };
	struct lookahead ahead;

	if (!code.bytes.size || !image->arch || !image->arch->decode)
		return state;
	ahead.arch = image->arch;
	ahead.code = cursor_over(code.bytes, image->big_endian);
	ahead.open[0] = (struct path){ address - code.address, 0 };
	ahead.open_count = 1;
	ahead.seen_count = 0;
	ahead.disassembler = NULL;
	ahead.result = state;
	if (arch_has_link(image->arch))
		follow_all(&ahead);
	else
		error_free(with_libbfd(follow_with_disassembler, &ahead));
	return ahead.result;
}
