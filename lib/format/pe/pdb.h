/* PDB files, as debug images of a PE. libbfd has nothing of their CodeView. */
#pragma once

#include "format/pe/msf.h"
#include "format/pe/pe.h"

#define PDB_MAGIC "Microsoft C/C++ MSF 7.00"

struct error *pdb_image_open(int fd, struct image **ret);

/* Whether the image is a PDB of this age. Its GUID is its build id. */
bool pdb_has_age(const struct image *image, uint32_t age);

/* From its frame data, or else an FPO record. */
bool pdb_find_frame(struct image *image, uint64_t address, struct frame_data *ret);

/*
 * The rest is for the readers of its streams. Its addresses are those that the linker gave, which
 * differ from the image's if a tool has rearranged the code since.
 */

#define PDB_NAMES_HEADER_SIZE 12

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
	uint32_t part; /* 0, or which of the procedure's stretches of cold code this is */
};

/* The streams that the DBI stream ends by listing. */
enum pdb_optional_stream {
	PDB_FPO_RECORDS = 0,
	PDB_MAP_TO_LINKED = 3,
	PDB_MAP_FROM_LINKED = 4,
	PDB_SECTIONS = 5,
	PDB_FRAME_DATA = 9,
	PDB_LINKED_SECTIONS = 10,
	PDB_OPTIONAL_STREAM_COUNT
};

/* What one module has put into a section. */
struct pdb_contribution {
	uint64_t start, end;
	uint32_t module;
};

struct pdb_label {
	uint64_t address;
	const char *name;
};

struct pdb_image {
	struct image image;

	struct msf msf;
	bool is_fastlink; /* most of its symbols have stayed in the object files */
	uint16_t optional_streams[PDB_OPTIONAL_STREAM_COUNT];
	struct span to_linked,
		from_linked; /* OMAP: both are empty unless the code was rearranged */
	VEC(struct pdb_contribution) contributions; /* of code, by address */
	VEC(struct pdb_label) labels; /* outside the procedures; read together with them */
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
	S_LABEL32 = 0x1105,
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
	S_GPROC32EX = 0x1172,
	S_LPROC32EX_ID = 0x1175, /* with two more such kinds between them */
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

/* A string of the stream "/names"; empty if there is none. */
static inline const char *pdb_name_at(struct span names, uint32_t offset)
{
	struct cursor name = cursor_at(names, PDB_NAMES_HEADER_SIZE + (uint64_t)offset, false);

	return cursor_string(&name);
}

/* The RVA of an offset in a section; 0 unless that is code. */
uint64_t pdb_address(const struct pdb_image *pdb, uint16_t section_number, uint32_t offset);

/* The same, of the two as most records store them. */
static inline uint64_t pdb_read_address(const struct pdb_image *pdb, struct cursor *cursor)
{
	uint32_t offset = cursor_u32(cursor);

	return pdb_address(pdb, cursor_u16(cursor), offset);
}

/* One entry of an OMAP, with the start of the next as its end. */
struct pdb_mapped_range {
	uint64_t start, end;
	uint64_t target; /* 0 if it has no counterpart */
};

/* Zeroed past the last. */
struct pdb_mapped_range pdb_map_entry(struct span map, size_t index);

/* Through one of the two OMAPs, which may be empty. 0 if the address has no counterpart. */
uint64_t pdb_map_address(struct span map, uint64_t address);

/* NULL if none holds the address. */
const struct pdb_contribution *pdb_find_contribution(const struct pdb_image *pdb, uint64_t address);

/* Sets `procedures` and `labels`, once. */
struct error *pdb_read_procedures(struct pdb_image *pdb);

/* NULL for any other kind of image. */
struct pdb_image *as_pdb(const struct image *image);

/* The operation of the image. */
struct error *pdb_read_symbols(struct image *base, struct symtab *table);
