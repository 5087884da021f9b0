/* The procedures and public symbols of a PDB. */
#include "base/sorted.h"
#include "format/pe/pdb.h"
#include "format/pe/pe.h"

#define SIGNATURE_SIZE 4

static struct pdb_procedure read_procedure(const struct pdb_image *pdb, struct cursor body)
{
	struct pdb_procedure procedure = { 0 };

	cursor_skip(&body, 12); /* links to other records */
	uint32_t size = cursor_u32(&body);
	cursor_skip(&body, 12); /* prologue, epilogue, type */
	procedure.start = pdb_read_address(pdb, &body);
	procedure.end = procedure.start + size;
	cursor_skip(&body, 1); /* flags */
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

/* Cold code that was moved away from the procedure before it. */
static struct pdb_procedure read_separated_code(const struct pdb_image *pdb, struct cursor body,
						const char *name)
{
	struct pdb_procedure part = { .name = name };

	cursor_skip(&body, 8);
	uint32_t size = cursor_u32(&body);
	cursor_skip(&body, 4); /* flags */
	uint32_t offset = cursor_u32(&body);
	cursor_skip(&body, 4); /* the procedure's offset */
	part.start = pdb_address(pdb, cursor_u16(&body), offset);
	part.end = part.start + size;
	return part;
}

static bool read_module_procedures(struct pdb_image *pdb, uint32_t index)
{
	struct span symbols = pdb->modules.data[index].symbols;
	struct cursor records = cursor_at(symbols, SIGNATURE_SIZE, false);
	const char *last_name = "";

	for (struct codeview_record record; records.left && codeview_next(&records, &record);) {
		struct pdb_procedure found = { 0 };

		if (record.kind == S_GPROC32 || record.kind == S_LPROC32 ||
		    record.kind == S_GPROC32_ID || record.kind == S_LPROC32_ID) {
			found = read_procedure(pdb, record.body);
			found.body = (uint32_t)(symbols.size - records.left);
			last_name = found.name;
		} else if (record.kind == S_THUNK32) {
			found = read_thunk(pdb, record.body);
		} else if (record.kind == S_SEPCODE) {
			found = read_separated_code(pdb, record.body, last_name);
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

		err = pdb_read_stream(pdb, module->stream, &stream);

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
	struct error *err = pdb_read_stream(pdb, pdb->publics_stream, &stream);
	struct cursor records = cursor_over(stream, false);

	for (struct codeview_record record;
	     !err && records.left && codeview_next(&records, &record);) {
		if (record.kind != S_PUB32)
			continue;
		cursor_skip(&record.body, 4); /* flags */

		struct symbol symbol = { .start = pdb_read_address(pdb, &record.body),
					 .binding = BINDING_GLOBAL,
					 .is_unsized = true };
		symbol.name = pe_undecorated(pdb->image.arch, cursor_string(&record.body));
		symbol.end = symbol.start + 1; /* until the PE measures it */
		if (symbol.start && *symbol.name && !symtab_add(table, symbol))
			err = error_no_memory();
	}
	return err;
}

struct error *pdb_read_symbols(struct image *base, struct symtab *table)
{
	struct pdb_image *pdb = pdb_image_of(base);
	struct error *err = pdb_read_procedures(pdb);

	table->linker_folds = true;
	vec_for_each(procedure, &pdb->procedures) {
		struct symbol symbol = {
			procedure->start,    procedure->end,
			procedure->name,     .binding = BINDING_GLOBAL,
			.is_distinct = true, .is_verbatim = procedure->name[0] != '?'
		};

		if (!symtab_add(table, symbol) && !err)
			err = error_no_memory();
	}
	return err ? err : read_publics(pdb, table);
}
