#include "debuginfo/dwarf/dwarf.h"
#include "debuginfo/memo_index.h"
#include "debuginfo/own_index.h"
#include "debuginfo/pdb/pdb_index.h"

typedef struct error *open_fn(struct image *image, const struct naming *naming,
			      struct companions *companions, struct source_index **ret);

struct error *source_index_open(struct image *image, const struct naming *naming,
				struct companions *companions, struct source_index **ret)
{
	static open_fn *const readers[] = {
		[SOURCE_FORMAT_DWARF] = dwarf_index_open,
		[SOURCE_FORMAT_CODEVIEW] = pdb_index_open,
		[SOURCE_FORMAT_OWN] = own_index_open,
	};

	struct error *err = readers[image->source_format](image, naming, companions, ret);
	if (err || !*ret || !(*ret)->fork || !(naming->pool || naming->cache))
		return err;
	return memo_index_open(*ret, naming, ret);
}
