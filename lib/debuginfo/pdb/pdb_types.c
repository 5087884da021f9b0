/* Just enough of a PDB's types to name an inlined function. */
#include "debuginfo/pdb/pdb_index.h"

enum {
	LF_CLASS = 0x1504,
	LF_STRUCTURE = 0x1505,
	LF_UNION = 0x1506,
	LF_INTERFACE = 0x1519,
	LF_FUNC_ID = 0x1601,
	LF_MFUNC_ID = 0x1602,
	LF_SUBSTR_LIST = 0x1604,
	LF_STRING_ID = 0x1605,
	LF_CLASS2 = 0x1608,
	LF_STRUCTURE2 = 0x1609,
	LF_UNION2 = 0x160a,
	LF_INTERFACE2 = 0x160b,
	LF_NUMERIC = 0x8000,
};

static struct error *index_records(struct pdb_image *pdb, uint32_t number,
				   struct pdb_records *records)
{
	if (records->is_read)
		return NULL;
	records->is_read = true;

	struct error *err = msf_read_stream(&pdb->msf, number, &records->bytes);
	struct cursor header = cursor_at(records->bytes, 4, false);
	struct cursor list = cursor_at(records->bytes, cursor_u32(&header), false);
	struct codeview_record record;

	records->first_index = cursor_u32(&header);
	while (!err && list.left) {
		err = error_unless_allocated(
			vec_push(&records->offsets, (uint32_t)(records->bytes.size - list.left)));
		codeview_next(&list, &record);
	}
	return err;
}

/* Its kind is 0 if there is none. */
static struct codeview_record record_at(const struct pdb_records *records, uint32_t index)
{
	struct codeview_record record = { 0 };

	if (index >= records->first_index && index - records->first_index < records->offsets.len) {
		struct cursor at = cursor_at(
			records->bytes, records->offsets.data[index - records->first_index], false);

		codeview_next(&at, &record);
	}
	return record;
}

/* A small number stands for itself; a larger one says what type of number follows. */
static void skip_number(struct cursor *cursor)
{
	static const uint8_t sizes[] = { 1, 2, 2, 4, 4, 4, 8, 10, 16, 8, 8 };
	uint32_t kind = (uint32_t)cursor_u16(cursor) - LF_NUMERIC;

	cursor_skip(cursor, kind < ARRAY_SIZE(sizes) ? sizes[kind] : 0);
}

static const char *name_of_class(struct codeview_record class)
{
	if (class.kind == LF_CLASS || class.kind == LF_STRUCTURE || class.kind == LF_INTERFACE) {
		cursor_skip(&class.body, 16);
	} else if (class.kind == LF_UNION) {
		cursor_skip(&class.body, 8);
	} else if (class.kind >= LF_CLASS2 && class.kind <= LF_INTERFACE2) {
		cursor_skip(&class.body, class.kind == LF_UNION2 ? 8 : 16);
		skip_number(&class.body); /* of members */
	} else {
		return "";
	}
	skip_number(&class.body); /* its size */
	return cursor_string(&class.body);
}

/* A long string is a list of pieces and then a rest. */
static void append_string(const struct pdb_records *ids, uint32_t id, struct text *out)
{
	struct codeview_record string = record_at(ids, id),
			       pieces = record_at(ids, cursor_u32(&string.body));

	if (string.kind != LF_STRING_ID)
		return;
	cursor_skip(&pieces.body, 4); /* their count */
	while (pieces.kind == LF_SUBSTR_LIST && pieces.body.left) {
		struct codeview_record piece = record_at(ids, cursor_u32(&pieces.body));

		cursor_skip(&piece.body, 4);
		text_puts(out, cursor_string(&piece.body));
	}
	text_puts(out, cursor_string(&string.body));
}

struct error *pdb_function_name(struct pdb_image *pdb, struct pdb_types *types, uint32_t id,
				struct text *out)
{
	struct error *err = index_records(pdb, PDB_ID_STREAM, &types->ids);
	struct codeview_record function = record_at(&types->ids, id);
	uint32_t scope = cursor_u32(&function.body);
	size_t start = out->len;

	if (err || (function.kind != LF_FUNC_ID && function.kind != LF_MFUNC_ID))
		return err;
	if (function.kind == LF_FUNC_ID) {
		append_string(&types->ids, scope, out);
	} else {
		err = index_records(pdb, PDB_TYPE_STREAM, &types->types);
		text_puts(out, name_of_class(record_at(&types->types, scope)));
	}
	if (out->len > start)
		text_puts(out, "::");
	cursor_skip(&function.body, 4); /* its type */
	text_puts(out, cursor_string(&function.body));
	return err;
}

void pdb_types_deinit(struct pdb_types *types)
{
	vec_free(&types->types.offsets);
	vec_free(&types->ids.offsets);
}
