#include "debuginfo/pdb/pdb_inline.h"

#include "format/pe/pdb.h"

/* A site's line table is a little program of these. The others are about columns. */
enum annotation {
	SET_CODE_OFFSET = 1,
	CHOOSE_CODE_PART = 2,
	ADD_CODE_OFFSET = 3,
	SET_CODE_LENGTH = 4,
	SET_FILE = 5,
	ADD_LINE = 6,
	ADD_CODE_OFFSET_AND_LINE = 11,
	SET_LENGTH_AND_ADD_CODE_OFFSET = 12,
};

struct line_program {
	uint64_t wanted, offset;
	uint32_t wanted_part, part;
	struct inline_site state, row; /* as it is now, and as it was when the last row began */
	bool is_row_open;	       /* it starts at `offset`, and ends where the next begins */
	bool is_found;
};

/* One, two or four bytes, by the top bits of the first. */
static uint32_t read_number(struct cursor *cursor)
{
	uint32_t first = cursor_u8(cursor), more = first < 0x80 ? 0 : first < 0xc0 ? 1 : 3;
	uint32_t value = first & (more == 3 ? 0x1f : more ? 0x3f : 0x7f);

	while (more--)
		value = value << 8 | cursor_u8(cursor);
	return value;
}

static int64_t to_signed(uint32_t value)
{
	return value & 1 ? -(int64_t)(value >> 1) : (int64_t)(value >> 1);
}

static void end_row(struct line_program *program, uint64_t length)
{
	program->is_found |= program->is_row_open && program->part == program->wanted_part &&
			     program->wanted - program->offset < length;
	program->is_row_open = false;
}

static void begin_row(struct line_program *program, uint64_t distance)
{
	end_row(program, distance);
	program->offset += distance;
	program->is_row_open = !program->is_found;
	if (program->is_row_open)
		program->row = program->state;
}

static void execute(struct line_program *program, uint32_t annotation, struct cursor *operands)
{
	uint32_t operand = read_number(operands);

	switch (annotation) {
	case SET_CODE_OFFSET:
		program->offset = operand;
		break;
	case CHOOSE_CODE_PART:
		end_row(program, UINT32_MAX);
		program->part = operand;
		program->offset = 0;
		break;
	case ADD_CODE_OFFSET:
		begin_row(program, operand);
		break;
	case SET_CODE_LENGTH:
		end_row(program, operand);
		program->offset += operand;
		break;
	case SET_FILE:
		program->state.has_file = true;
		program->state.file = operand;
		break;
	case ADD_LINE:
		program->state.line += to_signed(operand);
		break;
	case ADD_CODE_OFFSET_AND_LINE:
		program->state.line += to_signed(operand >> 4);
		begin_row(program, operand & 0xf);
		break;
	case SET_LENGTH_AND_ADD_CODE_OFFSET:
		begin_row(program, read_number(operands));
		end_row(program, operand);
		break;
	default:
		break;
	}
}

static bool site_covers(struct codeview_record site, uint32_t part, uint64_t offset,
			struct inline_site *ret)
{
	struct line_program program = { .wanted = offset, .wanted_part = part };

	cursor_skip(&site.body, 8); /* links to other records */
	program.state.function = cursor_u32(&site.body);
	cursor_skip(&site.body, site.kind == S_INLINESITE2 ? 4 : 0);
	for (uint32_t annotation; !program.is_found && (annotation = read_number(&site.body));)
		execute(&program, annotation, &site.body);
	end_row(&program, part ? UINT32_MAX : 0); /* The last row of a part may reach to its end. */
	*ret = program.row;
	return program.is_found;
}

bool pdb_enter_inline_site(struct cursor *records, uint32_t part, uint64_t offset,
			   struct inline_site *ret)
{
	size_t blocks = 0, passed_sites = 0; /* how deep inside them the cursor is */

	for (struct codeview_record record; codeview_next(records, &record);) {
		if (record.kind == S_INLINESITE || record.kind == S_INLINESITE2) {
			if (!passed_sites && site_covers(record, part, offset, ret))
				return true;
			passed_sites++;
		} else if (record.kind == S_BLOCK32 || record.kind == S_THUNK32 ||
			   record.kind == S_SEPCODE) {
			blocks++;
		} else if (record.kind == S_INLINESITE_END || record.kind == S_END ||
			   record.kind == S_PROC_ID_END) {
			size_t *depth = record.kind == S_INLINESITE_END ? &passed_sites : &blocks;

			if (!*depth)
				break;
			--*depth;
		}
	}
	return false;
}
