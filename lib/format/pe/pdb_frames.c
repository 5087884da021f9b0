/* What a PDB says of the frames of 32-bit code: its frame data, and the older FPO records. */
#include "format/pe/pdb.h"

#define FRAME_DATA_SIZE 32
#define FPO_RECORD_SIZE 16
#define FPO_USES_FRAME_POINTER BIT(12)
#define FPO_KIND_SHIFT 14

/* A function has an entry for each step of its prologue, and those may be nested. */
#define MOST_NESTED 64

static struct span stream_or_none(struct pdb_image *pdb, uint32_t number)
{
	struct span stream;

	error_free(msf_read_stream(&pdb->msf, number, &stream));
	return stream;
}

/* Both kinds start with an address and a size. Returns the rest, failed if none holds `address`. */
static struct cursor find_entry(struct span stream, size_t size, uint64_t address,
				uint64_t *offset_ret)
{
	size_t first = stream.size % size, rank = 0; /* A relocation may come before them. */

	for (size_t high = stream.size / size; rank < high;) {
		size_t middle = rank + (high - rank) / 2;
		struct cursor entry = cursor_at(stream, first + middle * size, false);

		if (cursor_u32(&entry) <= address)
			rank = middle + 1;
		else
			high = middle;
	}
	for (size_t back = 1; back <= min_u64(rank, MOST_NESTED); back++) {
		struct cursor entry = cursor_at(stream, first + (rank - back) * size, false);

		*offset_ret = address - cursor_u32(&entry);
		if (*offset_ret < cursor_u32(&entry))
			return entry;
	}
	return (struct cursor){ .failed = true };
}

static bool find_frame_data(struct pdb_image *pdb, uint64_t address, struct frame_data *frame)
{
	uint64_t offset;
	struct cursor entry = find_entry(stream_or_none(pdb, pdb->optional_streams[PDB_FRAME_DATA]),
					 FRAME_DATA_SIZE, address, &offset);

	frame->locals_size = cursor_u32(&entry);
	cursor_skip(&entry, 8); /* the size of its arguments, and the most that it pushes */
	frame->program = string_span(
		pdb_name_at(stream_or_none(pdb, pdb->names_stream), cursor_u32(&entry)));
	cursor_skip(&entry, 2); /* the size of its prologue */
	frame->saved_size = cursor_u16(&entry);
	return cursor_ok(&entry) && frame->program.size;
}

/* Any but kind 0 is of a function with a frame pointer, or of the kernel. */
static bool find_fpo_record(struct pdb_image *pdb, uint64_t address, struct frame_data *frame)
{
	uint64_t offset = 0;
	struct cursor entry =
		find_entry(stream_or_none(pdb, pdb->optional_streams[PDB_FPO_RECORDS]),
			   FPO_RECORD_SIZE, address, &offset);
	uint32_t local_words = cursor_u32(&entry);

	cursor_skip(&entry, 2); /* the size of its arguments */

	uint32_t bits = cursor_u16(&entry);
	bool is_set_up = offset >= bits_of(bits, 0, 8);
	*frame = (struct frame_data){ .locals_size = is_set_up ? 4 * local_words : 0,
				      .saved_size = is_set_up ? 4 * bits_of(bits, 8, 3) : 0,
				      .spoils_frame_pointer = bits & FPO_USES_FRAME_POINTER };
	return cursor_ok(&entry) && !(bits >> FPO_KIND_SHIFT);
}

bool pdb_find_frame(struct image *image, uint64_t address, struct frame_data *ret)
{
	struct pdb_image *pdb = as_pdb(image);
	uint64_t linked = pdb_map_address(pdb->to_linked, address);

	*ret = (struct frame_data){ 0 };
	return linked && (find_frame_data(pdb, linked, ret) || find_fpo_record(pdb, linked, ret));
}
