#include "machine/wine.h"

#include <strings.h>

#include "format/pe/pe.h"
#include "machine/registry.h"

#define PAGE_SIZE 4096
#define BASE_ALIGNMENT 65536
#define GUID_SIZE 16

bool may_be_pe_header(const struct map_event *map)
{
	return !map->file_offset && map->start % BASE_ALIGNMENT == 0 &&
	       (map->size == PAGE_SIZE || map->executable);
}

void wine_note_anonymous(const struct wine_process *process, const struct map_event *map)
{
	uint64_t end = add_saturating(map->start, map->size);

	if (map->executable && !process->is_from_proc)
		*process->reservation =
			(struct reservation){ map->start, end,
					      !space_find(*process->space, end - 1) };
}

struct mapped_range wine_range_of(const struct wine_process *process, const struct map_event *map)
{
	const struct reservation *reservation = process->reservation;
	struct mapped_range range = range_of_map(map);

	if (may_be_pe_header(map) && map->start >= reservation->start &&
	    map->start < reservation->end) {
		range.reserved_size = reservation->end - map->start;
		range.reserved_is_exact = reservation->is_new;
	}
	return range;
}

/*
 * Without its reservation, an image was taken on its header
 * alone. Its code is then weighed anew.
 */
static bool puts_in_doubt(const struct wine_process *process, const struct windows_image *image,
			  const struct map_event *map)
{
	struct mapped_range range = range_of_map(map);

	return process->is_from_proc && map->executable && image->dso->windows_layout &&
	       !image->dso->identity.range.is_executable &&
	       image_fit(image->dso->lookup->code.image, &range).grade != FIT_EXACT;
}

static bool overlaps(const struct windows_image *image, uint64_t start, uint64_t size)
{
	return start < image->end && add_saturating(start, size) > image->base;
}

static uint64_t round_to_pages(uint64_t size)
{
	return (size + PAGE_SIZE - 1) / PAGE_SIZE * PAGE_SIZE;
}

static uint64_t code_sections_in(const struct windows_image *image, const struct map_event *map)
{
	const struct pe_layout *layout = image->dso->windows_layout;
	uint64_t sections = 0;

	for (size_t i = 0; layout && i < min_u64(layout->sections.len, 64); i++) {
		const struct pe_section *section = &layout->sections.data[i];
		/* A last page that the file fills only in part may be anonymous all along. */
		struct windows_image stored = { .base = image->base + section->address };

		stored.end = stored.base + max_u64(section->bytes.size / PAGE_SIZE * PAGE_SIZE, 1);
		if (section->is_code && overlaps(&stored, map->start, map->size))
			sections |= BIT(i);
	}
	return sections;
}

static bool end_image(const struct wine_process *process, size_t index)
{
	struct windows_image image = process->images->data[index];

	process->images->data[index] = process->images->data[--process->images->len];
	return space_map(process->space, (struct mapping){ .start = image.base, .end = image.end },
			 process->copied);
}

static bool map_code(const struct wine_process *process, const struct windows_image *image)
{
	const struct pe_layout *layout = image->dso->windows_layout;

	if (!layout)
		return space_map(process->space,
				 (struct mapping){ image->base, image->end, 0, .dso = image->dso },
				 process->copied);
	vec_for_each(section, &layout->sections) {
		uint64_t start = image->base + section->address;
		struct mapping code = { start,
					min_u64(start + round_to_pages(section->size), image->end),
					section->address, .dso = image->dso };

		if (section->is_code && !space_map(process->space, code, process->copied))
			return false;
	}
	return true;
}

/*
 * Unloading leaves no record, so new anonymous code inside a section may not be the image's. If it
 * was only made writable for a moment, the whole section is mapped again afterwards.
 */
static bool review_anonymous_code(const struct wine_process *process,
				  const struct windows_image *image, const struct map_event *map)
{
	const struct pe_layout *layout = image->dso->windows_layout;

	for (size_t i = 0; layout && i < layout->sections.len; i++) {
		const struct pe_section *section = &layout->sections.data[i];
		uint64_t into = map->start - image->base - section->address;

		if (!section->is_code || into >= section->size ||
		    (i < 64 && (image->mapped_sections & BIT(i))))
			continue;
		if (!into)
			return map_code(process, image);
		return space_map(
			process->space,
			(struct mapping){
				.start = map->start,
				.end = min_u64(add_saturating(map->start, map->size), image->end) },
			process->copied);
	}
	return true;
}

struct error *wine_review_map(const struct wine_process *process, const struct map_event *map,
			      bool is_anonymous, bool *is_part_ret)
{
	bool is_new_code = is_anonymous && map->executable && !process->is_from_proc;

	*is_part_ret = false;
	for (size_t i = process->images->len; i--;) {
		struct windows_image *image = &process->images->data[i];
		bool is_gone = true;

		if (!overlaps(image, map->start, map->size))
			continue;
		if (is_anonymous) {
			is_gone = map->start <= image->base ||
				  (map->executable &&
				   (image->mapped_sections & code_sections_in(image, map)));
		} else if (equals(map->path, image->dso->identity.path) &&
			   (map->start == image->base) == !map->file_offset &&
			   !puts_in_doubt(process, image, map)) {
			image->mapped_sections |= code_sections_in(image, map);
			*is_part_ret = true;
			is_gone = false;
		} else if (!map->executable && map->start > image->base) {
			is_gone =
				false; /* Shared data sections come from a file of the server's. */
		}
		if (is_gone && !end_image(process, i))
			return error_no_memory();
		if (!is_gone && is_new_code && !review_anonymous_code(process, image, map))
			return error_no_memory();
	}
	return NULL;
}

static struct error *start_image(const struct wine_process *process, struct windows_image image)
{
	for (size_t i = process->images->len; i--;) {
		if (overlaps(&process->images->data[i], image.base, image.end - image.base) &&
		    !end_image(process, i))
			return error_no_memory();
	}
	image.dso->is_windows = true;
	return error_unless_allocated(vec_push(process->images, image) &&
				      map_code(process, &image));
}

/* 0 if the mapping is of no code section. */
static uint64_t base_from_section(const struct pe_layout *layout, const struct map_event *map)
{
	vec_for_each(section, &layout->sections) {
		uint64_t into = map->file_offset - section->file_offset,
			 base = map->start - section->address - into;

		if (section->is_code && into < round_to_pages(section->bytes.size) &&
		    base % BASE_ALIGNMENT == 0)
			return base;
	}
	return 0;
}

static bool has_windows_extension(const char *path)
{
	const char *dot = strrchr(path_base(path), '.');

	return dot && (!strcasecmp(dot, ".exe") || !strcasecmp(dot, ".dll") ||
		       !strcasecmp(dot, ".drv") || !strcasecmp(dot, ".sys"));
}

/*
 * Without the file there are no names, but the memory that Wine
 * reserved still says whose code it is.
 */
static uint64_t size_of_missing_image(const struct wine_process *process,
				      const struct map_event *map)
{
	const struct mapping *reserved = space_find(*process->space, map->start);

	if (!may_be_pe_header(map) || !has_windows_extension(map->path) || !reserved ||
	    reserved->dso->identity.kind != CODE_ANONYMOUS)
		return 0;
	return reserved->end - map->start;
}

struct error *wine_try_image(const struct wine_process *process, const struct map_event *map,
			     struct dso *dso, bool *is_image_ret)
{
	struct windows_image image = { .base = map->start, .dso = dso };
	uint8_t id_size = build_id_unpadded(&dso->identity.build_id).size;

	/* A PE has no build id, or a GUID. That spares opening most other files here. */
	*is_image_ret = false;
	if (dso->identity.kind != CODE_FILE || dso->identity.id_is_certain ||
	    (id_size && id_size != GUID_SIZE))
		return NULL;

	struct error *err = dso_find_windows_layout(dso);
	if (err || dso->lookup->is_left_out)
		return err;
	if (dso->windows_layout && !may_be_pe_header(map))
		image.base = base_from_section(dso->windows_layout, map);
	image.end = add_saturating(image.base, dso->windows_layout
						       ? round_to_pages(dso->windows_layout->size)
						       : size_of_missing_image(process, map));
	*is_image_ret = image.base && image.end > image.base;
	if (!*is_image_ret)
		return NULL;
	image.mapped_sections = map->file_offset ? code_sections_in(&image, map) : 0;
	return start_image(process, image);
}

struct error *wine_try_given(const struct wine_process *process, const struct map_event *map,
			     const struct windows_image *given)
{
	if (!map->executable || !overlaps(given, map->start, map->size))
		return NULL;
	vec_for_each(image, process->images) {
		if (overlaps(image, given->base, given->end - given->base))
			return NULL;
	}
	return start_image(process, *given);
}
