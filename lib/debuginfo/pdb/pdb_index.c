/*
 * Lines and inline frames from a PDB. A module's tables are
 * indexed when an address first needs them.
 */
#include <strings.h>

#include "base/sorted.h"
#include "base/table.h"
#include "debuginfo/demangle.h"
#include "debuginfo/pdb/pdb_index.h"
#include "debuginfo/pdb/pdb_inline.h"

enum {
	SUBSECTION_LINES = 0xf2,
	SUBSECTION_FILES = 0xf4,
	SUBSECTION_INLINEES = 0xf6,
	SUBSECTION_IMPORTS = 0xf7,
	SUBSECTION_EXPORTS = 0xf8
};

#define LINE_MASK 0xffffff
#define FIRST_HIDDEN_LINE 0xf00f00 /* these mark code that a debugger should pass */
#define INLINEES_HAVE_MORE_FILES 1
#define MAX_INLINE_DEPTH 500

/* The id of a function of another module has this bit, then which module, then which import. */
#define IMPORTED_ID UINT32_C(0x80000000)
#define IMPORT_BITS 20

/* The key is an address, or the id of an inlined function. */
struct line_row {
	uint64_t key, end;
	uint32_t file, line;
};

typedef VEC(struct line_row) line_rows;

struct module_index {
	bool is_read;
	struct span files, imports, exports;
	line_rows lines, inlinees;
};

struct pdb_index {
	struct source_index base;
	struct pdb_image *pdb;
	const struct naming *naming;
	struct span names;
	struct module_index *modules;
	struct table exporters; /* their module_index, by the address of their name */
	struct pdb_types types;
	struct text scratch;
};

/* Folded functions have several tables for one address; the first goes with the first function. */
static bool read_lines(const struct pdb_image *pdb, struct cursor table, struct table *seen,
		       line_rows *rows)
{
	uint64_t start = pdb_read_address(pdb, &table);

	if (table_get(seen, start))
		return true;
	if (!table_put(seen, start, rows))
		return false;
	cursor_skip(&table, 2); /* flags */
	uint64_t end = start + cursor_u32(&table);
	while (start && table.left) {
		uint32_t file = cursor_u32(&table), count = cursor_u32(&table);
		struct cursor block = cursor_slice(&table, (uint64_t)cursor_u32(&table) - 12);

		for (; count && block.left >= 8; count--) {
			uint64_t address = start + cursor_u32(&block);
			uint32_t line = cursor_u32(&block) & LINE_MASK;

			if (!vec_push(rows,
				      (struct line_row){ address, end, file,
							 line < FIRST_HIDDEN_LINE ? line : 0 }))
				return false;
		}
	}
	return true;
}

static bool read_inlinees(struct cursor table, line_rows *rows)
{
	bool has_more_files = cursor_u32(&table) == INLINEES_HAVE_MORE_FILES;

	while (table.left) {
		struct line_row row = { .key = cursor_u32(&table) };

		row.end = row.key + 1;
		row.file = cursor_u32(&table);
		row.line = cursor_u32(&table);
		if (has_more_files)
			cursor_array(&table, cursor_u32(&table), 4);
		if (cursor_ok(&table) && !vec_push(rows, row))
			return false;
	}
	return true;
}

static bool index_module(const struct pdb_image *pdb, const struct pdb_module *module,
			 struct module_index *index)
{
	struct cursor subsections = cursor_over(module->lines, false);
	struct table seen = { 0 };
	bool allocated = true;

	if (index->is_read)
		return true;
	index->is_read = true;
	while (allocated && subsections.left) {
		uint32_t kind = cursor_u32(&subsections), size = cursor_u32(&subsections);
		struct cursor contents = cursor_slice(&subsections, size);

		cursor_skip(&subsections, min_u64(-size & 3, subsections.left));
		if (kind == SUBSECTION_FILES)
			index->files = cursor_rest(&contents);
		else if (kind == SUBSECTION_IMPORTS)
			index->imports = cursor_rest(&contents);
		else if (kind == SUBSECTION_EXPORTS)
			index->exports = cursor_rest(&contents);
		else if (kind == SUBSECTION_LINES)
			allocated = read_lines(pdb, contents, &seen, &index->lines);
		else if (kind == SUBSECTION_INLINEES)
			allocated = read_inlinees(contents, &index->inlinees);
	}
	table_deinit(&seen);
	return allocated && vec_sort_by_key(&index->lines) && vec_sort_by_key(&index->inlinees);
}

static const struct line_row *find_row(const line_rows *rows, uint64_t key)
{
	size_t rank = vec_rank(rows, key);

	/*
	 * A function's first address has the line of its head as
	 * well as that of its first statement.
	 */
	while (rank > 1 && rows->data[rank - 2].key == key)
		rank--;
	return rank && key < rows->data[rank - 1].end ? &rows->data[rank - 1] : NULL;
}

/* Consumes an offset into the table of names. */
static const char *read_name(const struct pdb_index *index, struct cursor *cursor)
{
	const char *name = pdb_name_at(index->names, cursor_u32(cursor));

	return cursor_ok(cursor) ? name : "";
}

static bool set_line(const struct pdb_index *index, const struct module_index *module,
		     uint32_t file, int64_t line, struct source_frame *frame)
{
	struct cursor entry = cursor_at(module->files, file, false);
	const char *path = read_name(index, &entry);

	frame->line = line > 0 ? (uint32_t)line : 0;
	frame->file = *path ? intern(index->naming->strings, path) : NULL;
	return frame->file || !*path;
}

/* A function, by its id for the whole PDB, and the module that describes it. */
struct inlinee {
	uint32_t id;
	const struct module_index *module;
};

static uint32_t exported_id(const struct module_index *exporter, uint32_t local_id)
{
	for (struct cursor pairs = cursor_over(exporter->exports, false); pairs.left;) {
		uint32_t local = cursor_u32(&pairs), global = cursor_u32(&pairs);

		if (local == local_id)
			return global;
	}
	return 0;
}

/* NULL if there is none, or if memory ran out. */
static struct module_index *find_exporter(struct pdb_index *index, const char *name)
{
	struct module_index *found = table_get(&index->exporters, (uintptr_t)name);

	for (size_t i = 0; !found && i < index->pdb->modules.len; i++) {
		if (!strcasecmp(index->pdb->modules.data[i].name, name) &&
		    table_put(&index->exporters, (uintptr_t)name, &index->modules[i]))
			found = &index->modules[i];
	}
	return found;
}

/* Link-time code generation inlines across modules. Leaves the id 0 if the trail ends. */
static bool follow_import(struct pdb_index *index, struct inlinee *inlinee)
{
	const struct pdb_image *pdb = index->pdb;
	struct cursor imports = cursor_over(inlinee->module->imports, false), ids = { 0 };
	const char *exporter = "";

	for (uint32_t i = 0; i <= (inlinee->id & ~IMPORTED_ID) >> IMPORT_BITS; i++) {
		exporter = read_name(index, &imports);
		ids = cursor_slice(&imports, (uint64_t)cursor_u32(&imports) * 4);
	}
	cursor_array(&ids, inlinee->id & (BIT(IMPORT_BITS) - 1), 4);

	uint32_t local_id = cursor_u32(&ids);
	struct module_index *module = cursor_ok(&ids) ? find_exporter(index, exporter) : NULL;
	inlinee->id = 0;
	if (!module)
		return true;
	if (!index_module(pdb, &pdb->modules.data[module - index->modules], module))
		return false;
	*inlinee = (struct inlinee){ exported_id(module, local_id), module };
	return true;
}

static bool set_inline_line(const struct pdb_index *index, const struct module_index *module,
			    const struct inline_site *site, struct inlinee inlinee,
			    struct source_frame *frame)
{
	const struct line_row *start = find_row(&module->inlinees, site->function);

	if (start)
		inlinee.module = module;
	else
		start = find_row(&inlinee.module->inlinees, inlinee.id);
	return !start ||
	       set_line(index, site->has_file ? module : inlinee.module,
			site->has_file ? site->file : start->file, start->line + site->line, frame);
}

/* Leaves the function NULL if it has no name. */
static struct error *describe_site(struct pdb_index *index, const struct module_index *module,
				   const struct inline_site *site, struct source_frame *frame)
{
	struct inlinee inlinee = { site->function, module };

	if ((inlinee.id & IMPORTED_ID) && !follow_import(index, &inlinee))
		return error_no_memory();
	text_clear(&index->scratch);

	struct error *err =
		pdb_function_name(index->pdb, &index->types, inlinee.id, &index->scratch);
	if (err || !index->scratch.len)
		return err;
	frame->function = text_string(&index->scratch)
				  ? intern(index->naming->strings, index->scratch.data)
				  : NULL;
	return error_unless_allocated(
		frame->function &&
		(!index->naming->lines || set_inline_line(index, module, site, inlinee, frame)));
}

static struct error *add_inline_frames(struct pdb_index *index,
				       const struct pdb_procedure *procedure, uint64_t address,
				       source_stack *frames)
{
	struct cursor records = cursor_at(index->pdb->modules.data[procedure->module].symbols,
					  procedure->body, false);
	struct inline_site site;

	for (size_t depth = 0;
	     depth < MAX_INLINE_DEPTH &&
	     pdb_enter_inline_site(&records, procedure->part, address - procedure->start, &site);
	     depth++) {
		struct source_frame frame = { .inlined = true };
		struct error *err =
			describe_site(index, &index->modules[procedure->module], &site, &frame);

		if (err || !frame.function)
			return err;
		if (!vec_push(frames, frame))
			return error_no_memory();
	}
	return NULL;
}

/* Of those that the linker has folded into one, the first. */
static const struct pdb_procedure *find_procedure(const struct pdb_image *pdb, uint64_t address)
{
	size_t rank = vec_rank(&pdb->procedures, address);

	if (!rank)
		return NULL;

	const struct pdb_procedure *first = &pdb->procedures.data[vec_rank(
		&pdb->procedures, pdb->procedures.data[rank - 1].start - 1)];
	return address < first->end ? first : NULL;
}

static const char *name_of(const struct naming *naming, const struct pdb_procedure *procedure)
{
	return procedure->name[0] == '?'
		       ? display_name(naming, procedure->name, SCHEME_BY_PREFIX, "")
		       : intern(naming->strings, procedure->name);
}

/* Assembly has lines, but no procedures. */
static struct error *look_up_line(struct pdb_index *index, uint64_t address, source_stack *frames)
{
	const struct pdb_contribution *code =
		index->naming->lines ? pdb_find_contribution(index->pdb, address) : NULL;
	struct module_index *module = code ? &index->modules[code->module] : NULL;
	struct source_frame frame = { 0 };

	if (!module)
		return NULL;
	if (!index_module(index->pdb, &index->pdb->modules.data[code->module], module))
		return error_no_memory();

	const struct line_row *row = find_row(&module->lines, address);
	return error_unless_allocated(
		!row ||
		(set_line(index, module, row->file, row->line, &frame) && vec_push(frames, frame)));
}

static struct error *look_up(struct source_index *base, uint64_t in_image, bool names_outermost,
			     source_stack *frames)
{
	struct pdb_index *index = container_of(base, struct pdb_index, base);
	const struct pdb_image *pdb = index->pdb;
	uint64_t address = pdb_map_address(pdb->to_linked, in_image);
	const struct pdb_procedure *procedure = find_procedure(pdb, address);
	struct source_frame outermost = { 0 };
	size_t first = frames->len;

	if (!procedure)
		return look_up_line(index, address, frames);
	if (names_outermost && !(outermost.function = name_of(index->naming, procedure)))
		return error_no_memory();

	struct module_index *module = &index->modules[procedure->module];
	if (!index_module(pdb, &pdb->modules.data[procedure->module], module))
		return error_no_memory();

	const struct line_row *row =
		index->naming->lines ? find_row(&module->lines, address) : NULL;
	if ((row && !set_line(index, module, row->file, row->line, &outermost)) ||
	    !vec_push(frames, outermost))
		return error_no_memory();

	struct error *err = index->naming->inlines && procedure->body
				    ? add_inline_frames(index, procedure, address, frames)
				    : NULL;
	source_stack_reverse(frames, first);
	return err;
}

static struct checksum read_checksum(struct cursor *entry)
{
	static const enum checksum_kind kinds[] = { CHECKSUM_NONE, CHECKSUM_MD5, CHECKSUM_SHA1,
						    CHECKSUM_SHA256 };
	uint8_t size = cursor_u8(entry), kind = cursor_u8(entry);
	struct span digest = cursor_span(entry, size);

	cursor_skip(entry, min_u64(-(size + 2U) & 3, entry->left));
	return checksum_from(kind < ARRAY_SIZE(kinds) ? kinds[kind] : CHECKSUM_NONE, digest);
}

static struct checksum checksum_of(struct source_index *base, const char *path)
{
	const struct pdb_index *index = container_of(base, struct pdb_index, base);
	struct checksum found = { 0 };

	for (size_t i = 0; i < index->pdb->modules.len; i++) {
		for (struct cursor files = cursor_over(index->modules[i].files, false);
		     files.left;) {
			const char *name = read_name(index, &files);
			struct checksum checksum = read_checksum(&files);

			if (equals(name, path))
				checksum_join(&found, checksum);
		}
	}
	return found;
}

static void destroy(struct source_index *base)
{
	struct pdb_index *index = container_of(base, struct pdb_index, base);

	for (size_t i = 0; index->modules && i < index->pdb->modules.len; i++) {
		vec_free(&index->modules[i].lines);
		vec_free(&index->modules[i].inlinees);
	}
	free(index->modules);
	table_deinit(&index->exporters);
	pdb_types_deinit(&index->types);
	text_deinit(&index->scratch);
	free(index);
}

struct error *pdb_index_open(struct image *base, const struct naming *naming,
			     struct companions *companions, struct source_index **ret)
{
	struct pdb_image *pdb = pdb_image_of(base);
	struct pdb_index *index = malloc(sizeof(*index));

	if (!index)
		return error_no_memory();
	*index = (struct pdb_index){
		.base = { .look_up = look_up, .checksum_of = checksum_of, .destroy = destroy },
		.pdb = pdb,
		.naming = naming,
		.modules = calloc(pdb->modules.len + 1, sizeof(struct module_index))
	};

	struct error *err = index->modules ? pdb_read_procedures(pdb) : error_no_memory();
	if (!err)
		err = msf_read_stream(&pdb->msf, pdb->names_stream, &index->names);
	if (!err && pdb->is_fastlink)
		err = companions->miss(companions, "the object files of its /DEBUG:FASTLINK");
	if (err)
		destroy(&index->base);
	else
		*ret = &index->base;
	return err;
}
