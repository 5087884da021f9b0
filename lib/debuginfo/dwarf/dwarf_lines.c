/*
 * Runs the program of a line table. libdw would sort all its rows together, and so mix those of
 * live code with those of code that the linker has discarded or folded.
 */
#include "base/sorted.h"
#include "debuginfo/dwarf/dwarf_index.h"

struct line_machine {
	const struct dwarf_index *index;
	struct unit *unit;
	struct line_header header;
	struct line_row row;
	size_t first_row; /* of the current sequence */
};

static const struct line_row first_state = { .line = 1, .file = 1 };

static bool add_row(struct line_machine *machine)
{
	struct unit *unit = machine->unit;

	/* Of the rows for one address, the last is that of its instruction. */
	if (unit->rows.len > machine->first_row &&
	    vec_last(&unit->rows)->address == machine->row.address)
		unit->rows.len--;
	return vec_push(&unit->rows, machine->row);
}

static bool end_sequence(struct line_machine *machine)
{
	struct unit *unit = machine->unit;
	struct line_sequence sequence = { .end = machine->row.address,
					  .first_row = machine->first_row,
					  .row_count = unit->rows.len - machine->first_row };

	machine->row = first_state;
	sequence.start = sequence.row_count ? unit->rows.data[sequence.first_row].address : 0;
	if (!sequence.row_count || is_discarded(machine->index, sequence.start, sequence.end)) {
		unit->rows.len = machine->first_row;
		return true;
	}
	machine->first_row = unit->rows.len;
	return vec_push(&unit->sequences, sequence);
}

static bool execute_extended(struct line_machine *machine)
{
	struct cursor *program = &machine->header.program;
	struct cursor body = cursor_slice(program, cursor_uleb128(program));
	uint8_t opcode = cursor_u8(&body);

	if (opcode == DW_LNE_set_address)
		machine->row.address = cursor_uint(&body, body.left);
	return opcode != DW_LNE_end_sequence || end_sequence(machine);
}

static void advance(struct line_machine *machine, uint64_t instructions)
{
	machine->row.address += instructions * machine->header.instruction_size;
}

static bool execute_standard(struct line_machine *machine, uint8_t opcode)
{
	const struct line_header *header = &machine->header;
	struct cursor *program = &machine->header.program;

	switch (opcode) {
	case 0:
		return execute_extended(machine);
	case DW_LNS_copy:
		return add_row(machine);
	case DW_LNS_advance_pc:
		advance(machine, cursor_uleb128(program));
		break;
	case DW_LNS_advance_line:
		machine->row.line += (uint32_t)cursor_sleb128(program);
		break;
	case DW_LNS_set_file:
		machine->row.file = (uint32_t)cursor_uleb128(program);
		break;
	case DW_LNS_const_add_pc:
		advance(machine, (uint64_t)(UINT8_MAX - header->opcode_base) / header->line_range);
		break;
	case DW_LNS_fixed_advance_pc:
		machine->row.address += cursor_u16(program);
		break;
	default:
		for (uint32_t count = header->operand_counts.data[opcode - 1]; count; count--)
			cursor_uleb128(program);
	}
	return true;
}

/* False if memory ran out. */
static bool run(struct line_machine *machine)
{
	struct line_header *header = &machine->header;
	bool allocated = true;

	while (allocated && header->program.left) {
		uint8_t opcode = cursor_u8(&header->program);

		if (opcode < header->opcode_base) {
			allocated = execute_standard(machine, opcode);
			continue;
		}
		opcode -= header->opcode_base;
		advance(machine, opcode / header->line_range);
		machine->row.line += (uint32_t)(header->line_base + opcode % header->line_range);
		allocated = add_row(machine);
	}
	return allocated && vec_sort_by_key(&machine->unit->sequences);
}

struct cursor dwarf_line_table_of(const struct dwarf_index *index, struct unit *unit)
{
	const struct dwarf_file *file = dwarf_cu_getdwarf(unit->die.cu) == index->shared.dwarf
						? &index->shared
						: &index->file;

	return cursor_at(file->sections[DEBUG_LINE],
			 dwarf_hasattr(&unit->die, DW_AT_stmt_list)
				 ? number_of(&unit->die, DW_AT_stmt_list)
				 : UINT64_MAX,
			 index->image->big_endian);
}

/* The sequences before any damage are kept. */
static struct error *read_lines(struct dwarf_index *index, struct unit *unit)
{
	struct line_machine machine = { index, unit, .row = first_state };
	bool is_sound = dwarf_read_line_header(dwarf_line_table_of(index, unit), &machine.header);

	unit->has_lines = true;
	if (is_sound && !run(&machine))
		return error_no_memory();
	if ((!is_sound || !cursor_ok(&machine.header.program)) && !index->damage &&
	    dwarf_hasattr(&unit->die, DW_AT_stmt_list))
		index->damage =
			error_new(ERROR_FORMAT, "cannot read its DWARF: a line table is damaged");
	return NULL;
}

static const struct line_row *row_in(const struct unit *unit, size_t rank, uint64_t address)
{
	const struct line_sequence *sequence = rank ? &unit->sequences.data[rank - 1] : NULL;

	if (!sequence || address >= sequence->end)
		return NULL;

	const struct line_row *rows = &unit->rows.data[sequence->first_row];
	rank = sorted_rank(rows, sequence->row_count, sizeof(*rows), address);
	return rank ? &rows[rank - 1] : NULL;
}

struct error *dwarf_find_line(struct dwarf_index *index, struct unit *unit, uint64_t address,
			      const struct line_row **ret)
{
	struct error *err = unit->has_lines ? NULL : read_lines(index, unit);
	size_t rank = err ? 0 : vec_rank(&unit->sequences, address);

	*ret = row_in(unit, rank, address);
	/* A linker that folds identical functions leaves the rows of each at the one address. */
	for (const struct line_row *rival; *ret && (rival = row_in(unit, --rank, address));) {
		if (rival->line != (*ret)->line || rival->file != (*ret)->file)
			*ret = NULL;
	}
	return err;
}
