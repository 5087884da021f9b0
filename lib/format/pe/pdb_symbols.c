/* The procedures, labels and public symbols of a PDB. */
#include "base/sorted.h"
#include "format/pe/pdb.h"
#include "format/pe/pe.h"

#define SIGNATURE_SIZE 4

/* Where the records of one module have got to. */
struct module_reader {
	struct pdb_image *pdb;
	struct pdb_procedure last; /* the last that is no part of another */
	uint32_t parts;
};

static bool has_wide_flags(uint16_t kind)
{
	return kind >= S_GPROC32EX && kind <= S_LPROC32EX_ID;
}

static bool is_procedure(uint16_t kind)
{
	return kind == S_GPROC32 || kind == S_LPROC32 || kind == S_GPROC32_ID ||
	       kind == S_LPROC32_ID || has_wide_flags(kind);
}

static struct pdb_procedure read_procedure(const struct pdb_image *pdb, struct cursor body,
					   uint16_t kind)
{
	struct pdb_procedure procedure = { 0 };

	cursor_skip(&body, 12); /* links to other records */
	uint32_t size = cursor_u32(&body);
	cursor_skip(&body, 12); /* prologue, epilogue, type */
	procedure.start = pdb_read_address(pdb, &body);
	procedure.end = procedure.start + size;
	cursor_skip(&body, has_wide_flags(kind) ? 2 : 1);
	procedure.name = cursor_string(&body);
	return procedure;
}

static struct pdb_procedure read_thunk(const struct pdb_image *pdb, struct cursor body)
{
	struct pdb_procedure thunk = { 0 };

	cursor_skip(&body, 12);
	thunk.start = pdb_read_address(pdb, &body);
	thunk.end = thunk.start + cursor_u16(&body);
	cursor_skip(&body, 1); /* its kind */
	thunk.name = cursor_string(&body);
	return thunk;
}

/* Cold code that was moved away from the procedure before it. It has no name if it is another's. */
static struct pdb_procedure read_separated_code(struct module_reader *reader, struct cursor body)
{
	struct pdb_procedure part = reader->last;

	cursor_skip(&body, 8);
	uint32_t size = cursor_u32(&body);
	cursor_skip(&body, 4); /* flags */
	uint32_t offset = cursor_u32(&body), parent_offset = cursor_u32(&body);
	part.start = pdb_address(reader->pdb, cursor_u16(&body), offset);
	part.end = part.start + size;
	if (pdb_address(reader->pdb, cursor_u16(&body), parent_offset) != reader->last.start)
		return (struct pdb_procedure){ 0 };
	part.part = ++reader->parts;
	return part;
}

/* How compilers, NASM and OpenSSL's scripts name the places within a function. */
static bool is_local_label(const char *name)
{
	return !*name || *name == '$' || starts_with(name, "L$") || strchr(name, '.');
}

/* NASM has no procedures: its functions are labels. */
static bool read_label(const struct module_reader *reader, struct cursor body)
{
	struct pdb_label label = { .address = pdb_read_address(reader->pdb, &body) };

	cursor_skip(&body, 1); /* flags */
	label.name = cursor_string(&body);
	return !label.address || is_local_label(label.name) ||
	       label.address - reader->last.start < reader->last.end - reader->last.start ||
	       vec_push(&reader->pdb->labels, label);
}

static bool read_module_procedures(struct pdb_image *pdb, uint32_t index)
{
	struct span symbols = pdb->modules.data[index].symbols;
	struct cursor records = cursor_at(symbols, SIGNATURE_SIZE, false);
	struct module_reader reader = { .pdb = pdb, .last.name = "" };

	for (struct codeview_record record; records.left && codeview_next(&records, &record);) {
		struct pdb_procedure found = { 0 };

		if (is_procedure(record.kind)) {
			found = read_procedure(pdb, record.body, record.kind);
			found.body = (uint32_t)(symbols.size - records.left);
			reader.last = found;
			reader.parts = 0;
		} else if (record.kind == S_THUNK32) {
			found = read_thunk(pdb, record.body);
		} else if (record.kind == S_SEPCODE) {
			found = read_separated_code(&reader, record.body);
		} else if (record.kind == S_LABEL32 && !read_label(&reader, record.body)) {
			return false;
		}
		found.module = index;
		if (found.start && found.end > found.start && *found.name &&
		    !vec_push(&pdb->procedures, found))
			return false;
	}
	return true;
}

struct error *pdb_read_procedures(struct pdb_image *pdb)
{
	struct error *err = NULL;

	if (pdb->has_procedures)
		return NULL;
	pdb->has_procedures = true;
	for (uint32_t i = 0; !err && i < pdb->modules.len; i++) {
		struct pdb_module *module = &pdb->modules.data[i];
		struct span stream;

		err = msf_read_stream(&pdb->msf, module->stream, &stream);

		struct cursor parts = cursor_over(stream, false);
		module->symbols = cursor_span(&parts, module->symbols_size);
		cursor_skip(&parts, module->old_lines_size);
		module->lines = cursor_span(&parts, module->lines_size);
		if (!err && !cursor_ok(&parts))
			err = error_new(ERROR_FORMAT,
					"the stream of one of its modules is damaged");
		if (!err && !read_module_procedures(pdb, i))
			err = error_no_memory();
	}
	if (!vec_sort_by_key(&pdb->procedures) && !err)
		err = error_no_memory();

	return err;
}

static struct error *read_publics(struct pdb_image *pdb, struct symtab *table)
{
	struct span stream;
	struct error *err = msf_read_stream(&pdb->msf, pdb->publics_stream, &stream);
	struct cursor records = cursor_over(stream, false);

	for (struct codeview_record record;
	     !err && records.left && codeview_next(&records, &record);) {
		if (record.kind != S_PUB32)
			continue;
		cursor_skip(&record.body, 4); /* flags */

		struct symbol symbol = { .start = pdb_map_address(
						 pdb->from_linked,
						 pdb_read_address(pdb, &record.body)),
					 .binding = BINDING_GLOBAL,
					 .is_unsized = true };
		symbol.name = pe_undecorated(pdb->image.arch, cursor_string(&record.body));
		symbol.end = symbol.start + 1; /* until the PE measures it */
		if (symbol.start && *symbol.name && !symtab_add(table, symbol))
			err = error_no_memory();
	}
	return err;
}

/*
 * An assembler lists all its labels, so each reaches to the
 * next, or to the end of its module's code.
 */
static bool add_labels(const struct pdb_image *pdb, struct symtab *table)
{
	vec_for_each(label, &pdb->labels) {
		const struct pdb_contribution *code = pdb_find_contribution(pdb, label->address);
		struct symbol symbol = { .start = pdb_map_address(pdb->from_linked, label->address),
					 .name = pe_undecorated(pdb->image.arch, label->name),
					 .binding = BINDING_LABEL,
					 .is_unsized = true,
					 .is_local_label = true };

		symbol.end = code && !pdb->from_linked.size ? code->end : symbol.start + 1;
		if (symbol.start && !symtab_add(table, symbol))
			return false;
	}
	return true;
}

/* The stretch of it from `start` to `end`, which the image has at `address`. */
static bool add_procedure(struct symtab *table, const struct pdb_procedure *procedure,
			  uint64_t start, uint64_t end, uint64_t address)
{
	return symtab_add(table,
			  (struct symbol){ address, address + (end - start), procedure->name,
					   .binding = BINDING_GLOBAL, .is_distinct = true,
					   .is_part = procedure->part || start != procedure->start,
					   .is_verbatim = procedure->name[0] != '?' });
}

/* Each block of the image gets the procedures that it was taken from. */
static bool add_rearranged(const struct pdb_image *pdb, struct symtab *table)
{
	struct pdb_mapped_range block;

	for (size_t i = 0; (block = pdb_map_entry(pdb->to_linked, i)).end; i++) {
		uint64_t block_end = block.target + (block.end - block.start);
		size_t rank = vec_rank(&pdb->procedures, block.target);

		for (rank = rank ? vec_rank(&pdb->procedures,
					    pdb->procedures.data[rank - 1].start - 1)
				 : 0;
		     block.target && rank < pdb->procedures.len &&
		     pdb->procedures.data[rank].start < block_end;
		     rank++) {
			const struct pdb_procedure *procedure = &pdb->procedures.data[rank];
			uint64_t start = max_u64(procedure->start, block.target),
				 end = min_u64(procedure->end, block_end);

			/*
			 * Sound blocks do not overlap, and so cannot make
			 * more symbols than this.
			 */
			if (start < end && table->symbols.len < pdb->image.file.size / 4 &&
			    !add_procedure(table, procedure, start, end,
					   block.start + (start - block.target)))
				return false;
		}
	}
	return true;
}

static bool add_procedures(const struct pdb_image *pdb, struct symtab *table)
{
	if (pdb->to_linked.size)
		return add_rearranged(pdb, table);
	vec_for_each(procedure, &pdb->procedures) {
		if (!add_procedure(table, procedure, procedure->start, procedure->end,
				   procedure->start))
			return false;
	}
	return true;
}

struct error *pdb_read_symbols(struct image *base, struct symtab *table)
{
	struct pdb_image *pdb = pdb_image_of(base);
	struct error *err = pdb_read_procedures(pdb);

	table->linker_folds = true;
	if ((!add_procedures(pdb, table) || !add_labels(pdb, table)) && !err)
		err = error_no_memory();
	return err ? err : read_publics(pdb, table);
}
