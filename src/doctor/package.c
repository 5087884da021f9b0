#include "doctor/package.h"

#include <glob.h>

#include "archive/libarchive.h"

#define APT_LISTS "/var/lib/apt/lists/*_Packages*"
#define NAME_FIELD "Package: "
#define IDS_FIELD "Build-Ids: "
#define BLOCK_SIZE (256 * KIB)

struct list_reader {
	struct text *lines;
	struct text pending; /* what has been read of the next line */
	struct text package; /* that the current entry is of */
};

static void take_line(struct list_reader *reader, const char *line)
{
	if (starts_with(line, NAME_FIELD)) {
		text_clear(&reader->package);
		text_puts(&reader->package, line + strlen(NAME_FIELD));
	} else if (starts_with(line, IDS_FIELD) && text_string(&reader->package)) {
		text_printf(reader->lines, "\n%s %s", reader->package.data,
			    line + strlen(IDS_FIELD));
	}
}

static void take_block(struct list_reader *reader, const char *block, size_t size)
{
	for (const char *end; (end = memchr(block, '\n', size));
	     size -= (size_t)(end + 1 - block), block = end + 1) {
		if (reader->pending.len || *block == NAME_FIELD[0] || *block == IDS_FIELD[0])
			text_append(&reader->pending, block, (size_t)(end - block));
		if (reader->pending.len && text_string(&reader->pending))
			take_line(reader, reader->pending.data);
		text_clear(&reader->pending);
	}
	text_append(&reader->pending, block, size);
}

/* apt may keep its lists compressed. */
static void read_list(const char *path, struct text *lines)
{
	struct error *err = libarchive_load();

	if (err) {
		error_free(err);
		return;
	}

	struct list_reader reader = { .lines = lines };
	struct archive *list = libarchive.read_new();
	struct archive_entry *entry;
	const void *block;
	size_t size;
	la_int64_t offset;

	if (list && libarchive.read_support_filter_all(list) >= ARCHIVE_WARN &&
	    libarchive.read_support_format_raw(list) == ARCHIVE_OK &&
	    libarchive.read_open_filename(list, path, BLOCK_SIZE) == ARCHIVE_OK &&
	    libarchive.read_next_header(list, &entry) == ARCHIVE_OK) {
		while (libarchive.read_data_block(list, &block, &size, &offset) == ARCHIVE_OK)
			take_block(&reader, block, size);
	}
	libarchive.read_free(list);
	text_deinit(&reader.pending);
	text_deinit(&reader.package);
}

void package_index_read(struct package_index *index)
{
	glob_t lists;

	index->is_read = true;
	if (glob(APT_LISTS, 0, NULL, &lists) != 0)
		return;
	for (size_t i = 0; i < lists.gl_pathc; i++)
		read_list(lists.gl_pathv[i], &index->lines);
	globfree(&lists);
}

void find_debug_package(struct package_index *index, const struct build_id *id, struct text *name)
{
	char hex[BUILD_ID_HEX_SIZE];

	if (!index->is_read && id->size)
		package_index_read(index);

	const char *found = id->size && text_string(&index->lines)
				    ? strstr(text_string(&index->lines), build_id_hex(id, hex))
				    : NULL;
	if (!found)
		return;
	while (found[-1] != '\n')
		found--;
	text_append(name, found, strcspn(found, " "));
}

void package_index_deinit(struct package_index *index)
{
	text_deinit(&index->lines);
}
