/* The file into which dwz has moved what several debug files share. */
#include "debuginfo/dwarf/dwarf_index.h"

/* A file with nothing but strings has no units, which libdw refuses. It is given an empty one. */
struct error *dwarf_join_shared(struct dwarf_index *index)
{
	static const uint8_t no_units[1];

	if (!index->shared.sections[DEBUG_INFO].size)
		index->shared.sections[DEBUG_INFO] = (struct span){ no_units, sizeof(no_units) };

	struct error *err = dwarf_file_open(&index->shared, index->shared_image);
	if (!err)
		dwarf_setalt(index->file.dwarf, index->shared.dwarf);
	return err;
}

/* .debug_sup, in the shared file and in those that refer to it. */
struct supplement {
	struct companion wanted;
	bool is_shared;
	struct span checksum;
};

static struct error *read_supplement(struct image *image, struct supplement *ret)
{
	struct span section = { 0 };
	struct error *err = image->ops->read_section
				    ? image->ops->read_section(image, ".debug_sup", &section)
				    : NULL;
	struct cursor contents = cursor_at(section, 2, false); /* past its version */

	ret->is_shared = cursor_u8(&contents);
	ret->wanted.name = cursor_string(&contents);
	ret->checksum = cursor_span(&contents, cursor_uleb128(&contents));
	return err;
}

static struct error *check_supplement(const struct companion *companion, struct image *candidate,
				      bool *is_right_ret)
{
	struct span wanted = container_of(companion, struct supplement, wanted)->checksum;
	struct supplement found;
	struct error *err = read_supplement(candidate, &found);

	*is_right_ret = found.is_shared && found.checksum.size == wanted.size &&
			(!wanted.size || !memcmp(found.checksum.data, wanted.data, wanted.size));
	return err;
}

/* The link has a name and a build id. DWARF 5 has its own form of that. */
static struct error *read_shared_link(struct image *image, struct supplement *ret)
{
	struct span link;
	struct error *err = image->ops->read_section(image, ".gnu_debugaltlink", &link);
	struct cursor contents = cursor_over(link, false);

	*ret = (struct supplement){ .wanted = { .kind = COMPANION_SHARED,
						.name = cursor_string(&contents) } };
	ret->wanted.build_id = build_id_from(cursor_rest(&contents));
	if (err || link.size)
		return err;
	ret->wanted.check = check_supplement;
	return read_supplement(image, ret);
}

struct error *dwarf_find_shared(struct dwarf_index *index)
{
	struct supplement link;
	struct error *err = read_shared_link(index->image, &link);

	if (err || link.is_shared || !(*link.wanted.name || link.wanted.build_id.size))
		return err;
	err = index->companions->find(index->companions, &link.wanted, &index->shared_image);
	return err || index->shared_image
		       ? err
		       : index->companions->miss(index->companions, link.wanted.name);
}
