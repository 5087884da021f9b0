/* PDB files, as debug images of a PE. libbfd opens the container; its CodeView is read here. */
#pragma once

#include "base/text.h"
#include "format/pe/pe.h"

#define PDB_MAGIC "Microsoft C/C++ MSF 7.00"

struct error *pdb_image_open(int fd, struct image **ret);

/* Whether the image is a PDB of this age. Its GUID is its build id. */
bool pdb_has_age(const struct image *image, uint32_t age);

/* The rest is for the readers of its streams. */

enum {
	PDB_INFO_STREAM = 1,
	PDB_TYPE_STREAM,
	PDB_DBI_STREAM,
	PDB_ID_STREAM
};

/* What one object file contributed. */
struct pdb_module {
	const char *name;
	uint16_t stream;
	uint32_t symbols_size, old_lines_size, lines_size;
	struct span symbols, lines; /* once the procedures were read */
};

struct pdb_procedure {
	uint64_t start, end;
	const char *name;
	uint32_t module;
	/* Where the records inside it start in the module's symbols; 0 if it has none. */
	uint32_t body;
};

struct pdb_image {
	struct image image;

	struct bfd *container;
	VEC(struct text) streams; /* by number; empty until read */
	uint32_t age;
	uint16_t names_stream, publics_stream;
	VEC(struct pe_section) sections;
	VEC(struct pdb_module) modules;
	bool has_procedures;
	VEC(struct pdb_procedure) procedures; /* by address */
};

enum symbol_record_kind {
	S_END = 0x0006,
	S_THUNK32 = 0x1102,
	S_BLOCK32 = 0x1103,
	S_PUB32 = 0x110e,
	S_LPROC32 = 0x110f,
	S_GPROC32 = 0x1110,
	S_SEPCODE = 0x1132,
	S_LPROC32_ID = 0x1146,
	S_GPROC32_ID = 0x1147,
	S_INLINESITE = 0x114d,
	S_INLINESITE_END = 0x114e,
	S_PROC_ID_END = 0x114f,
	S_INLINESITE2 = 0x115d,
};

/* One record of a symbol, type or id stream. */
struct codeview_record {
	uint16_t kind;
	struct cursor body;
};

static inline struct pdb_image *pdb_image_of(const struct image *image)
{
	return container_of(image, struct pdb_image, image);
}

static inline bool codeview_next(struct cursor *records, struct codeview_record *ret)
{
	ret->body = cursor_slice(records, cursor_u16(records));
	ret->kind = cursor_u16(&ret->body);
	return cursor_ok(&ret->body);
}

/* Empty if the number stands for no stream. The bytes last as long as the image. */
struct error *pdb_read_stream(struct pdb_image *pdb, uint32_t number, struct span *ret);

/* The RVA of an offset in a section; 0 unless that is code. */
uint64_t pdb_address(const struct pdb_image *pdb, uint16_t section_number, uint32_t offset);

/* The same, of the two as most records store them. */
static inline uint64_t pdb_read_address(const struct pdb_image *pdb, struct cursor *cursor)
{
	uint32_t offset = cursor_u32(cursor);

	return pdb_address(pdb, cursor_u16(cursor), offset);
}

/* Sets `procedures`, once. */
struct error *pdb_read_procedures(struct pdb_image *pdb);

/* The operation of the image. */
struct error *pdb_read_symbols(struct image *base, struct symtab *table);
