#include "debuginfo/dwarf/dwarf_index.h"

#include "base/sorted.h"
#include "base/text.h"

static const struct code_range *find_range(const code_ranges *ranges, uint64_t address)
{
	size_t rank = vec_rank(ranges, address);

	return rank && address < ranges->data[rank - 1].end ? &ranges->data[rank - 1] : NULL;
}

static bool is_absolute(const char *path)
{
	return path[0] == '/' || (path[0] && path[1] == ':');
}

/* A file's directory may itself be relative to the unit's, unless it repeats that. */
static void append_path(struct text *path, const char *unit_directory, struct file_entry entry)
{
	const char *directory = entry.directory ? entry.directory : "";

	if (is_absolute(entry.name)) {
		text_puts(path, entry.name);
		return;
	}
	if (unit_directory && *unit_directory && !is_absolute(directory) &&
	    !(starts_with(directory, unit_directory) &&
	      strchr("/", directory[strlen(unit_directory)])))
		text_printf(path, "%s/", unit_directory);
	text_printf(path, "%s%s%s", directory, *directory ? "/" : "", entry.name);
}

static struct error *path_of(struct dwarf_index *index, struct unit *unit, uint64_t number,
			     const char **ret)
{
	uint64_t key = hash_mix((uintptr_t)unit, number);
	CLEANUP(text_deinit) struct text path = { 0 };

	*ret = table_get(&index->paths, key);
	if (*ret)
		return NULL;

	struct file_entry entry =
		dwarf_file_entry(&index->file, dwarf_line_table_of(index, unit), number);
	if (!entry.name)
		return NULL;
	append_path(&path, string_of(&unit->die, DW_AT_comp_dir), entry);
	*ret = text_string(&path) ? intern(index->naming->strings, path.data) : NULL;
	return error_unless_allocated(
		*ret && table_put(&index->paths, key, (void *)(uintptr_t)*ret) &&
		vec_push(&index->named_files, (struct named_file){ *ret, entry.checksum }));
}

struct error *dwarf_locate_address(struct dwarf_index *index, struct unit *unit, uint64_t address,
				   struct source_frame *frame)
{
	const struct line_row *row;
	struct error *err = dwarf_find_line(index, unit, address, &row);

	if (err || !row)
		return err;
	frame->line = row->line;
	return path_of(index, unit, row->file, &frame->file);
}

struct error *dwarf_locate_call(struct dwarf_index *index, struct unit *unit, Dwarf_Die *call,
				struct source_frame *frame)
{
	frame->line = (uint32_t)number_of(call, DW_AT_call_line);
	return path_of(index, unit, number_of(call, DW_AT_call_file), &frame->file);
}

const struct code_range *dwarf_find_call(const struct unit *unit, const struct instance *caller,
					 uint64_t address)
{
	for (uint32_t i = 0; i < caller->range_count; i++) {
		const struct code_range *range = &unit->call_ranges.data[caller->first_range + i];

		if (address >= range->start && address < range->end)
			return range;
	}
	return NULL;
}

/*
 * Appends a frame for each inlined call at `address`, outermost first, and gives each frame before
 * one the line of that call. A call without a name ends this early, and clears `is_whole`.
 */
static struct error *add_calls(struct dwarf_index *index, struct unit *unit, uint32_t instance,
			       uint64_t address, source_stack *frames, bool *is_whole)
{
	for (uint32_t depth = 0; depth < MAX_DIE_DEPTH; depth++) {
		if (!dwarf_index_calls(index, unit, instance))
			return error_no_memory();

		const struct code_range *range =
			dwarf_find_call(unit, &unit->instances.data[instance], address);
		if (!range)
			break;
		instance = range->owner;

		Dwarf_Die call = unit->instances.data[instance].die;
		struct source_frame frame = { .inlined = true };
		struct error *err = dwarf_name_of(index, &call, &frame.function);
		if (!err && index->naming->declarations && frame.function)
			err = dwarf_declare(index, &call, &frame);
		if (!err && index->naming->lines)
			err = dwarf_locate_call(index, unit, &call, vec_last(frames));
		*is_whole = frame.function;
		if (err || !*is_whole)
			return err;
		if (!vec_push(frames, frame))
			return error_no_memory();
	}
	return NULL;
}

/* Sets `*ret` to the range of the function at `address`; to NULL if there is none. */
static struct error *find_function(struct dwarf_index *index, struct unit *unit, uint64_t address,
				   const struct code_range **ret)
{
	struct error *err = unit->is_indexed ? NULL : dwarf_join_split_unit(index, unit);

	*ret = NULL;
	if (error_is_fatal(err))
		return err;
	if (err) { /* The skeleton still has lines. */
		error_free(index->damage);
		index->damage = err;
	}
	if (!dwarf_index_unit(index, unit))
		return error_no_memory();
	*ret = find_range(&unit->function_ranges, address);
	return NULL;
}

static struct error *add_functions(struct dwarf_index *index, struct unit *unit, uint64_t address,
				   bool names_outermost, source_stack *frames, bool *is_whole)
{
	const struct code_range *range;
	struct error *err = find_function(index, unit, address, &range);

	if (err || !range)
		return err;

	uint32_t instance = range->owner;
	Dwarf_Die function = unit->instances.data[instance].die;
	if (index->naming->declarations)
		err = dwarf_declare(index, &function, vec_last(frames));
	if (!err && names_outermost)
		err = dwarf_name_of(index, &function, &vec_last(frames)->function);
	return err || !index->naming->inlines
		       ? err
		       : add_calls(index, unit, instance, address, frames, is_whole);
}

/* .debug_aranges is often absent or incomplete; the units themselves never are. */
static bool index_units(struct dwarf_index *index)
{
	Dwarf_CU *handle = NULL;
	Dwarf_Die die;

	while (dwarf_checked(index, dwarf_get_units(index->file.dwarf, handle, &handle, NULL, NULL,
						    &die, NULL)) == 0) {
		size_t known = index->unit_ranges.len;

		if (die.addr && !dwarf_add_ranges(index, NULL, &die, (uint32_t)index->units.len,
						  &index->unit_ranges))
			return false;
		if (index->unit_ranges.len == known)
			continue;

		struct unit *unit = dwarf_unit_of(index, &die);
		if (!unit)
			return false;
		index->base.needs_other_files |= dwarf_split_name(unit) != NULL;
	}
	return vec_sort_by_key(&index->unit_ranges);
}

/* Once its sections are there. */
static struct error *open_units(struct dwarf_index *index)
{
	struct error *err = dwarf_file_open(&index->file, index->image);

	if (!err && index->shared_image)
		err = dwarf_join_shared(index);
	return err ? err : error_unless_allocated(index_units(index));
}

/* Unpacking the sections takes longest of all, so it waits for the first address. */
static struct error *load(struct dwarf_index *index)
{
	uint64_t sections = dwarf_needed_sections(index->naming);
	struct pool *pool = index->naming->pool;

	if (likely(index->is_loaded))
		return NULL;
	index->is_loaded = true;

	struct error *err = dwarf_file_read(&index->file, index->image, sections, "", pool);
	if (!err && index->shared_image)
		err = dwarf_file_read(&index->shared, index->shared_image, sections, "", pool);
	return err ? err : open_units(index);
}

static struct error *take_damage(struct dwarf_index *index)
{
	struct error *err = index->damage;

	index->damage = NULL;
	return err;
}

static struct error *look_up(struct source_index *base, uint64_t address, bool names_outermost,
			     source_stack *frames)
{
	struct dwarf_index *index = container_of(base, struct dwarf_index, base);
	size_t first = frames->len;
	bool is_whole = true;
	struct error *err = load(index);

	if (err)
		return err;
	address += index->image->debug_base;

	const struct code_range *range = find_range(&index->unit_ranges, address);
	if (!range)
		return take_damage(index);
	if (!vec_push(frames, (struct source_frame){ 0 }))
		return error_no_memory();

	struct unit *unit = index->units.data[range->owner];
	err = add_functions(index, unit, address, names_outermost, frames, &is_whole);
	if (!err && is_whole && index->naming->lines)
		err = dwarf_locate_address(index, unit, address, vec_last(frames));
	source_stack_reverse(frames, first);
	return err ? err : take_damage(index);
}

static struct error *list_tail_calls(struct source_index *base, uint64_t address,
				     struct tail_calls *calls)
{
	struct dwarf_index *index = container_of(base, struct dwarf_index, base);
	struct error *err = load(index);

	address += index->image->debug_base;

	const struct code_range *range = find_range(&index->unit_ranges, address);
	struct unit *unit = range ? index->units.data[range->owner] : NULL;
	if (!err && unit)
		err = find_function(index, unit, address, &range);
	if (err || !unit || !range)
		return err;

	Dwarf_Die function = unit->instances.data[range->owner].die;
	return dwarf_list_tail_calls(index, unit, &function, calls) ? take_damage(index)
								    : error_no_memory();
}

static struct checksum checksum_of(struct source_index *base, const char *path)
{
	const struct dwarf_index *index = container_of(base, struct dwarf_index, base);
	struct checksum found = { 0 };

	vec_for_each(file, &index->named_files) {
		if (file->path == path)
			checksum_join(&found, file->checksum);
	}
	return found;
}

static void destroy(struct source_index *base)
{
	struct dwarf_index *index = container_of(base, struct dwarf_index, base);

	vec_for_each(unit, &index->units)
		dwarf_unit_destroy(*unit);
	vec_free(&index->units);
	vec_free(&index->unit_ranges);
	vec_free(&index->named_files);
	table_deinit(&index->units_by_handle);
	table_deinit(&index->names);
	table_deinit(&index->paths);
	table_deinit(&index->declarations);
	table_deinit(&index->declaring_files);
	dwarf_file_close(&index->file);
	dwarf_file_close(&index->shared);
	error_free(index->damage);
	free(index);
}

static uint64_t unit_of(struct source_index *base, uint64_t address)
{
	const struct dwarf_index *index = container_of(base, struct dwarf_index, base);
	const struct code_range *range =
		find_range(&index->unit_ranges, address + index->image->debug_base);

	return range ? range->owner : UINT64_MAX;
}

static struct error *fork_index(struct source_index *base, struct source_index **ret);

/* NULL if memory ran out. */
static struct dwarf_index *create(struct image *image, const struct naming *naming)
{
	struct dwarf_index *index = malloc(sizeof(*index));

	if (index)
		*index = (struct dwarf_index){ .base = { .look_up = look_up,
							 .checksum_of = checksum_of,
							 .list_tail_calls = list_tail_calls,
							 .fork = fork_index,
							 .unit_of = unit_of,
							 .destroy = destroy,
							 .files = { image } },
					       .image = image,
					       .naming = naming };
	return index;
}

static struct error *hand_over(struct dwarf_index *index, struct error *err,
			       struct source_index **ret)
{
	if (err)
		destroy(&index->base);
	else
		*ret = &index->base;
	return err;
}

/* libdw has no locks, so it gets a handle of its own over the same bytes. */
static struct error *fork_index(struct source_index *base, struct source_index **ret)
{
	struct dwarf_index *index = container_of(base, struct dwarf_index, base);
	struct error *err = load(index);

	*ret = NULL;
	if (err || base->needs_other_files || !index->unit_ranges.len)
		return err;

	struct dwarf_index *fork = create(index->image, index->naming);
	if (!fork)
		return error_no_memory();
	fork->is_loaded = true;
	fork->shared_image = index->shared_image;
	memcpy(fork->file.sections, index->file.sections, sizeof(fork->file.sections));
	memcpy(fork->shared.sections, index->shared.sections, sizeof(fork->shared.sections));
	return hand_over(fork, open_units(fork), ret);
}

struct error *dwarf_index_open(struct image *image, const struct naming *naming,
			       struct companions *companions, struct source_index **ret)
{
	struct dwarf_index *index = create(image, naming);

	if (!index)
		return error_no_memory();
	index->companions = companions;

	struct error *err = dwarf_find_shared(index);
	index->base.files[1] = index->shared_image;
	return hand_over(index, err, ret);
}
