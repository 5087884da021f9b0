#include "debuginfo/dwarf/dwarf_index.h"

#include "base/sorted.h"
#include "base/text.h"

static const struct code_range *find_range(const code_ranges *ranges, uint64_t address)
{
	size_t rank = vec_rank(ranges, address);

	return rank && address < ranges->data[rank - 1].end ? &ranges->data[rank - 1] : NULL;
}

/* libdw joins a file to its directory, but that may itself be relative to the unit's. */
static struct error *path_of(struct dwarf_index *index, struct unit *unit, Dwarf_Files *files,
			     uint64_t number, const char **ret)
{
	const char *stored = dwarf_filesrc(files, (size_t)number, NULL, NULL);
	struct text path = { 0 };

	*ret = stored ? table_get(&index->paths, (uintptr_t)stored) : NULL;
	if (*ret || !stored)
		return NULL;

	const char *directory = string_of(&unit->die, DW_AT_comp_dir);
	bool is_absolute = stored[0] == '/' || (stored[0] && stored[1] == ':');
	if (!is_absolute && directory && *directory &&
	    !(starts_with(stored, directory) && stored[strlen(directory)] == '/'))
		text_printf(&path, "%s/", directory);
	text_puts(&path, stored);
	*ret = text_string(&path) ? intern(index->naming->strings, path.data) : NULL;
	text_deinit(&path);
	return error_unless_allocated(
		*ret && table_put(&index->paths, (uintptr_t)stored, (void *)(uintptr_t)*ret) &&
		vec_push(&index->named_files, (struct named_file){ *ret, unit, number }));
}

static uint64_t address_of_row(Dwarf_Lines *lines, size_t index)
{
	Dwarf_Addr address = 0;

	dwarf_lineaddr(dwarf_onesrcline(lines, index), &address);
	return address;
}

/*
 * A linker that folds identical functions leaves the rows of each at the one address, and libdw
 * mixes them. Then several sequences end where the function does.
 */
static bool has_mixed_rows(Dwarf_Lines *lines, size_t count, uint64_t function_end)
{
	size_t first = 0, ends = 0;

	for (size_t limit = count; first < limit;) {
		size_t middle = first + (limit - first) / 2;

		if (address_of_row(lines, middle) < function_end)
			first = middle + 1;
		else
			limit = middle;
	}
	for (; first < count && ends < 2 && address_of_row(lines, first) == function_end; first++) {
		bool ends_sequence = false;

		dwarf_lineendsequence(dwarf_onesrcline(lines, first), &ends_sequence);
		ends += ends_sequence;
	}
	return ends > 1;
}

struct error *dwarf_locate_address(struct dwarf_index *index, struct unit *unit, uint64_t address,
				   struct source_frame *frame)
{
	Dwarf_Lines *lines;
	Dwarf_Files *files;
	size_t count, file;
	int number = 0;

	if (!dwarf_hasattr(&unit->die, DW_AT_stmt_list) ||
	    dwarf_checked(index, dwarf_getsrclines(&unit->die, &lines, &count)) != 0)
		return NULL;

	const struct code_range *function = find_range(&unit->function_ranges, address);
	Dwarf_Line *line = dwarf_getsrc_die(&unit->die, address);
	if (!line || (function && has_mixed_rows(lines, count, function->end)))
		return NULL;
	dwarf_lineno(line, &number);
	frame->line = (uint32_t)number;
	return dwarf_line_file(line, &files, &file) == 0
		       ? path_of(index, unit, files, file, &frame->file)
		       : NULL;
}

struct error *dwarf_locate_call(struct dwarf_index *index, struct unit *unit, Dwarf_Die *call,
				struct source_frame *frame)
{
	uint64_t file = number_of(call, DW_AT_call_file);
	Dwarf_Files *files;
	Dwarf_Half version = 0;
	size_t count;

	frame->line = (uint32_t)number_of(call, DW_AT_call_line);
	dwarf_cu_info(unit->die.cu, &version, NULL, NULL, NULL, NULL, NULL, NULL);
	if ((!file && version < 5) || dwarf_getsrcfiles(&unit->die, &files, &count) != 0)
		return NULL;
	return path_of(index, unit, files, file, &frame->file);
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
			err = dwarf_declare(index, unit, &call, &frame);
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

static struct error *add_functions(struct dwarf_index *index, struct unit *unit, uint64_t address,
				   bool names_outermost, source_stack *frames, bool *is_whole)
{
	struct error *err = unit->is_indexed ? NULL : dwarf_join_split_unit(index, unit);

	if (error_is_fatal(err))
		return err;
	if (err) { /* The skeleton still has lines. */
		error_free(index->damage);
		index->damage = err;
		err = NULL;
	}
	if (!dwarf_index_unit(index, unit))
		return error_no_memory();

	const struct code_range *range = find_range(&unit->function_ranges, address);
	if (!range)
		return NULL;

	uint32_t instance = range->owner;
	Dwarf_Die function = unit->instances.data[instance].die;
	if (index->naming->declarations)
		err = dwarf_declare(index, unit, &function, vec_last(frames));
	if (!err && names_outermost)
		err = dwarf_name_of(index, &function, &vec_last(frames)->function);
	return err || !index->naming->inlines
		       ? err
		       : add_calls(index, unit, instance, address, frames, is_whole);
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

	address += index->image->debug_base;

	const struct code_range *range = find_range(&index->unit_ranges, address);
	if (!range)
		return take_damage(index);
	if (!vec_push(frames, (struct source_frame){ 0 }))
		return error_no_memory();

	struct unit *unit = index->units.data[range->owner];
	struct error *err = add_functions(index, unit, address, names_outermost, frames, &is_whole);
	if (!err && is_whole && index->naming->lines && address >= unit->discarded_end)
		err = dwarf_locate_address(index, unit, address, vec_last(frames));
	source_stack_reverse(frames, first);
	return err ? err : take_damage(index);
}

static struct checksum checksum_of(struct source_index *base, const char *path)
{
	const struct dwarf_index *index = container_of(base, struct dwarf_index, base);
	struct checksum found = { 0 };

	vec_for_each(file, &index->named_files) {
		if (file->path != path)
			continue;

		struct cursor table = cursor_at(index->file.sections[DEBUG_LINE],
						number_of(&file->unit->die, DW_AT_stmt_list),
						index->image->big_endian);
		checksum_join(&found, dwarf_file_entry(&index->file, table, file->number).checksum);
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
		if (index->unit_ranges.len > known && !dwarf_unit_of(index, &die))
			return false;
	}
	return vec_sort_by_key(&index->unit_ranges);
}

static uint64_t needed_sections(const struct naming *naming)
{
	return DEBUG_TREE | (naming->lines || naming->declarations ? BIT(DEBUG_LINE) : 0);
}

/* A file with nothing but strings has no units, which libdw refuses. It is given an empty one. */
static struct error *open_shared(struct dwarf_index *index, struct image *image)
{
	static const uint8_t no_units[1];
	struct error *err =
		dwarf_file_read(&index->shared, image, needed_sections(index->naming), "");

	if (!index->shared.sections[DEBUG_INFO].size)
		index->shared.sections[DEBUG_INFO] = (struct span){ no_units, sizeof(no_units) };
	if (!err)
		err = dwarf_file_open(&index->shared, image);
	if (!err)
		dwarf_setalt(index->file.dwarf, index->shared.dwarf);
	return err;
}

static struct error *join_shared(struct dwarf_index *index)
{
	struct image *image = index->image, *shared = NULL;
	struct span link, standard_link;
	struct error *err = image->ops->read_section(image, ".gnu_debugaltlink", &link);

	if (!err)
		err = image->ops->read_section(image, ".debug_sup", &standard_link);
	if (!err && standard_link.size)
		err = index->companions->miss(index->companions,
					      "a reader for the .debug_sup of dwz -5");
	if (err || !link.size)
		return err;

	struct cursor contents = cursor_over(link, image->big_endian);
	struct companion wanted = { .kind = COMPANION_SHARED, .name = cursor_string(&contents) };
	wanted.build_id = build_id_from(cursor_rest(&contents));
	err = index->companions->find(index->companions, &wanted, &shared);
	if (err)
		return err;
	return shared ? open_shared(index, shared)
		      : index->companions->miss(index->companions, wanted.name);
}

struct error *dwarf_index_open(struct image *image, const struct naming *naming,
			       struct companions *companions, struct source_index **ret)
{
	struct dwarf_index *index = malloc(sizeof(*index));

	if (!index)
		return error_no_memory();
	*index = (struct dwarf_index){ .base = { look_up, checksum_of, destroy },
				       .image = image,
				       .naming = naming,
				       .companions = companions };

	struct error *err = dwarf_file_read(&index->file, image, needed_sections(naming), "");
	if (!err)
		err = dwarf_file_open(&index->file, image);
	if (!err)
		err = join_shared(index);
	if (!err && !index_units(index))
		err = error_no_memory();
	if (err)
		destroy(&index->base);
	else
		*ret = &index->base;
	return err;
}
