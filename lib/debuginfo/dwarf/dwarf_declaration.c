/*
 * What tells functions of one name apart: their parameters, and for local ones where they are
 * declared. All copies of a function, inlined or not and in any unit, must get the same.
 */
#include "base/path.h"
#include "base/sorted.h"
#include "debuginfo/demangle.h"
#include "debuginfo/dwarf/dwarf_index.h"

/* What a DIE and those that it refers to say. */
struct attributes {
	const char *linkage_name;
	Dwarf_Die with_file; /* zeroed if none has one */
	Dwarf_Die last;	     /* the one that stands in its scope */
	uint64_t line;
	bool is_external, is_artificial;
};

static struct attributes gather_attributes(Dwarf_Die die)
{
	struct attributes found = { 0 };

	for (uint32_t steps = 0; steps < MAX_REFERENCES; steps++) {
		if (!found.linkage_name)
			found.linkage_name = dwarf_linkage_name(&die);
		if (!found.line)
			found.line = number_of(&die, DW_AT_decl_line);
		if (!found.with_file.addr && dwarf_hasattr(&die, DW_AT_decl_file))
			found.with_file = die;
		found.is_external |= dwarf_hasattr(&die, DW_AT_external) != 0;
		found.is_artificial |= dwarf_hasattr(&die, DW_AT_artificial) != 0;
		found.last = die;
		if (!dwarf_follow(&die, DW_AT_abstract_origin) &&
		    !dwarf_follow(&die, DW_AT_specification))
			break;
	}
	return found;
}

/* Units reach one header by different paths. NULL if memory ran out. */
static const char *intern_path(const struct dwarf_index *index, const char *unit_directory,
			       struct file_entry entry)
{
	const char *parts[] = { unit_directory, entry.directory, entry.name };
	CLEANUP(text_deinit) struct text path = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		if (parts[i])
			path_join(&path, parts[i]);
	}
	return text_string(&path) ? intern(index->naming->strings, text_string(&path)) : NULL;
}

static struct error *find_declaring_file(struct dwarf_index *index, Dwarf_Die *die,
					 const char **ret)
{
	struct unit *unit = dwarf_unit_of(index, die);
	uint64_t number = number_of(die, DW_AT_decl_file), key = hash_mix((uintptr_t)unit, number);

	*ret = table_get(&index->declaring_files, key);
	if (*ret || !unit || !dwarf_hasattr(&unit->die, DW_AT_stmt_list))
		return error_unless_allocated(unit);

	const struct dwarf_file *file = dwarf_cu_getdwarf(unit->die.cu) == index->shared.dwarf
						? &index->shared
						: &index->file;
	struct file_entry entry = dwarf_file_entry(file, dwarf_line_table_of(index, unit), number);
	if (!entry.name)
		return NULL;
	*ret = intern_path(index, string_of(&unit->die, DW_AT_comp_dir), entry);
	return error_unless_allocated(
		*ret && table_put(&index->declaring_files, key, (void *)(uintptr_t)*ret));
}

/*
 * Notes the line at which a stretch of inlined code starts, or
 * makes the call that it starts with.
 */
static struct error *note_first_line(struct dwarf_index *index, struct unit *unit,
				     struct code_range range)
{
	const struct instance *instance = &unit->instances.data[range.owner];
	const struct code_range *call = dwarf_find_call(unit, instance, range.start);
	Dwarf_Die origin = instance->die;
	struct source_frame frame = { 0 };
	struct error *err = call ? dwarf_locate_call(index, unit,
						     &unit->instances.data[call->owner].die, &frame)
				 : dwarf_locate_address(index, unit, range.start, &frame);

	if (err || !frame.file || !frame.line || !dwarf_follow(&origin, DW_AT_abstract_origin))
		return err;
	return error_unless_allocated(
		vec_push(&unit->first_lines,
			 (struct first_line){ position_of(&origin), frame.file, frame.line }));
}

/* The lowest line of an origin goes last, where a search finds it. */
static int compare_first_lines(const void *left, const void *right)
{
	const struct first_line *a = left, *b = right;
	int order = compare_u64(a->origin, b->origin);

	if (!order)
		order = compare_u64(b->line, a->line);
	return order ? order : strcmp(a->file, b->file);
}

/* Goes through the whole unit, so that it does not matter which address was asked for first. */
static struct error *index_first_lines(struct dwarf_index *index, struct unit *unit)
{
	struct error *err = NULL;

	unit->has_first_lines = true;
	for (uint32_t i = 0; i < unit->instances.len; i++) {
		if (!dwarf_index_calls(index, unit, i))
			return error_no_memory();
	}
	for (size_t i = 0; !err && i < unit->call_ranges.len; i++)
		err = note_first_line(index, unit, unit->call_ranges.data[i]);
	vec_sort(&unit->first_lines, compare_first_lines);
	return err;
}

static struct error *declare_by_unit(struct dwarf_index *index, Dwarf_Die *die,
				     struct declaration *declaration)
{
	struct unit *unit = dwarf_unit_of(index, die);
	struct file_entry entry = { .name = unit ? string_of(&unit->root, DW_AT_name) : NULL };

	if (!entry.name)
		return error_unless_allocated(unit);
	declaration->file = intern_path(index, string_of(&unit->die, DW_AT_comp_dir), entry);
	return error_unless_allocated(declaration->file);
}

/*
 * With line tables only, an inlined function has a bare name. Its code shows where it is. After LTO
 * that may lie in many units, and only its own counts, so that it does not matter which asks first.
 */
static struct error *declare_by_code(struct dwarf_index *index, Dwarf_Die *origin,
				     struct declaration *declaration)
{
	struct unit *unit = dwarf_unit_of(index, origin);

	if (!unit || !dwarf_index_unit(index, unit))
		return error_no_memory();

	struct error *err = unit->has_first_lines ? NULL : index_first_lines(index, unit);
	size_t rank = vec_rank(&unit->first_lines, position_of(origin));
	if (err || !rank || unit->first_lines.data[rank - 1].origin != position_of(origin))
		return err ? err : declare_by_unit(index, origin, declaration);
	declaration->line = unit->first_lines.data[rank - 1].line;
	declaration->file = intern_path(
		index, NULL, (struct file_entry){ .name = unit->first_lines.data[rank - 1].file });
	return error_unless_allocated(declaration->file);
}

/* What the compiler has made up, such as a lambda's operator, lies where its class does. */
static struct error *declare_by_scope(struct dwarf_index *index, Dwarf_Die die,
				      struct declaration *declaration)
{
	bool is_nested;
	struct error *err = dwarf_leave(index, &die, &is_nested);

	if (err)
		return err;

	struct attributes scope = gather_attributes(die);
	if (!is_nested || !scope.with_file.addr)
		return declare_by_unit(index, &die, declaration);
	declaration->line = (uint32_t)scope.line;
	return find_declaring_file(index, &scope.with_file, &declaration->file);
}

static struct error *declare_by_attributes(struct dwarf_index *index, struct attributes *attributes,
					   struct declaration *declaration)
{
	const char *symbol = attributes->linkage_name;

	if (symbol && !demangle_parameters(index->naming, symbol, &declaration->parameters))
		return error_no_memory();
	declaration->start_line = (uint32_t)attributes->line;
	/* Rust's closures share names, whatever their linkage. */
	if (!attributes->with_file.addr ||
	    (attributes->is_external && !(symbol && is_rust_symbol(symbol))))
		return NULL;
	declaration->line = (uint32_t)attributes->line;
	return find_declaring_file(index, &attributes->with_file, &declaration->file);
}

struct error *dwarf_declare(struct dwarf_index *index, Dwarf_Die *die, struct source_frame *frame)
{
	Dwarf_Die origin = *die;
	bool has_origin = dwarf_follow(&origin, DW_AT_abstract_origin);
	uint64_t key = position_of(frame->inlined ? &origin : die);

	frame->declaration = table_get(&index->declarations, key);
	if (frame->declaration)
		return NULL;

	struct attributes attributes = gather_attributes(frame->inlined ? origin : *die);
	bool is_bare = !attributes.linkage_name && !attributes.line && !attributes.is_external;
	if (is_bare && !has_origin)
		return NULL;

	struct declaration declaration = { .name = frame->function };
	struct error *err;
	if (!is_bare)
		err = declare_by_attributes(index, &attributes, &declaration);
	else if (attributes.is_artificial)
		err = declare_by_scope(index, attributes.last, &declaration);
	else
		err = declare_by_code(index, &origin, &declaration);
	if (err)
		return err;
	frame->declaration = intern_declaration(index->naming, declaration);
	return error_unless_allocated(
		frame->declaration &&
		table_put(&index->declarations, key, (void *)(uintptr_t)frame->declaration));
}
