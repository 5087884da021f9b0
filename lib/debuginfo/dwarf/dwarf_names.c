/* The names of functions. A mangled one says it all; any other is put together from its scopes. */
#include <inttypes.h>

#include "base/sorted.h"
#include "base/text.h"
#include "debuginfo/demangle.h"
#include "debuginfo/dwarf/dwarf_index.h"

#define MAX_QUALIFIERS 32

struct die_names {
	Dwarf_Die die; /* the one that stands in its scope */
	const char *name, *mangled_name;
};

bool dwarf_follow(Dwarf_Die *die, uint32_t name)
{
	Dwarf_Attribute attribute;
	Dwarf_Die target;

	if (!dwarf_attr(die, name, &attribute))
		return false;
	/* libdw before 0.196 seeks the standard form of this reference in the wrong file. */
	if (attribute.form == DW_FORM_ref_sup4)
		attribute.form = DW_FORM_GNU_ref_alt;
	if (!dwarf_formref_die(&attribute, &target))
		return false;
	*die = target;
	return true;
}

const char *dwarf_linkage_name(Dwarf_Die *die)
{
	const char *name = string_of(die, DW_AT_linkage_name);

	if (!name)
		name = string_of(die, DW_AT_MIPS_linkage_name);
	return name && (is_mangled(name) || starts_with(name, "_D")) ? name : NULL;
}

static struct die_names find_names(Dwarf_Die die)
{
	struct die_names found = { 0 };

	for (uint32_t steps = 0; steps < MAX_REFERENCES && !found.mangled_name; steps++) {
		found.mangled_name = dwarf_linkage_name(&die);
		if (!found.name)
			found.name = string_of(&die, DW_AT_name);
		found.die = die;
		if (!dwarf_follow(&die, DW_AT_abstract_origin) &&
		    !dwarf_follow(&die, DW_AT_specification))
			break;
	}
	return found;
}

struct error *dwarf_leave(struct dwarf_index *index, Dwarf_Die *die, bool *is_nested_ret)
{
	struct unit *unit = dwarf_unit_of(index, die);

	if (!unit || !dwarf_index_unit(index, unit))
		return error_no_memory();

	size_t rank = vec_rank(&unit->scopes, position_of(die) - 1);
	uint32_t scope = rank ? (uint32_t)(rank - 1) : NO_SCOPE;
	while (scope != NO_SCOPE && unit->scopes.data[scope].end <= position_of(die))
		scope = unit->scopes.data[scope].parent;
	*is_nested_ret = scope != NO_SCOPE && unit->scopes.data[scope].parent != NO_SCOPE;
	if (*is_nested_ret)
		*die = (Dwarf_Die){ .addr = (void *)(uintptr_t)unit->scopes.data[scope].start,
				    .cu = die->cu };
	return NULL;
}

static const char *name_of_scope(int tag, const char *name, const char *member)
{
	if (name && !starts_with(name, "._anon"))
		return name;
	if (tag == DW_TAG_namespace)
		return "(anonymous namespace)";
	return starts_with(member, "operator()") ? "{lambda}" : "{unnamed type}";
}

/* Appends the scopes of `inner`, each with its "::". Recursion ends at MAX_QUALIFIERS. */
static struct error *qualify(struct dwarf_index *index, Dwarf_Die inner, const char *inner_name,
			     uint32_t depth, struct text *out)
{
	bool is_nested = false;
	struct error *err = depth < MAX_QUALIFIERS ? dwarf_leave(index, &inner, &is_nested) : NULL;

	if (err || !is_nested)
		return err;

	int tag = dwarf_tag(&inner);
	if (tag == DW_TAG_lexical_block)
		return qualify(index, inner, inner_name, depth + 1, out);

	struct die_names scope = find_names(inner);
	if (scope.mangled_name && tag == DW_TAG_subprogram) {
		demangle(scope.mangled_name, out);
	} else {
		const char *name = name_of_scope(tag, scope.name, inner_name);

		err = qualify(index, scope.die, name, depth + 1, out);
		/* Their lines tell the lambdas of one function apart. */
		if (name[0] == '{' && !scope.name && number_of(&inner, DW_AT_decl_line))
			text_printf(out, "%.*s at line %" PRIu64 "}", (int)strlen(name) - 1, name,
				    number_of(&inner, DW_AT_decl_line));
		else
			text_puts(out, name);
	}
	text_puts(out, "::");
	return err;
}

static uint64_t language_of(Dwarf_Die *die)
{
	Dwarf_Die unit;

	return dwarf_diecu(die, &unit, NULL, NULL) ? number_of(&unit, DW_AT_language) : 0;
}

static bool is_plain_c(uint64_t language)
{
	return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
	       language == DW_LANG_C11;
}

static struct error *compose_name(struct dwarf_index *index, struct die_names names,
				  const char **ret)
{
	const struct naming *naming = index->naming;
	struct text name = { 0 };
	struct error *err = NULL;

	if (names.mangled_name) {
		*ret = display_name(naming, names.mangled_name, SCHEME_BY_PREFIX, "");
		return error_unless_allocated(*ret);
	}
	uint64_t language = language_of(&names.die);
	if (language == DW_LANG_Ada83 ||
	    language == DW_LANG_Ada95) { /* Its names have their scopes. */
		*ret = display_name(naming, names.name, SCHEME_ADA, "");
		return error_unless_allocated(*ret);
	}
	if (naming->demangle && !is_plain_c(language))
		err = qualify(index, names.die, names.name, 0, &name);
	text_puts(&name, names.name);
	*ret = text_string(&name) ? intern(naming->strings, name.data) : NULL;
	text_deinit(&name);
	return err ? err : error_unless_allocated(*ret);
}

struct error *dwarf_name_of(struct dwarf_index *index, Dwarf_Die *die, const char **ret)
{
	Dwarf_Die origin = *die;

	/* All calls of a function share its abstract instance, and so one entry in the table. */
	if (dwarf_tag(die) == DW_TAG_inlined_subroutine)
		dwarf_follow(&origin, DW_AT_abstract_origin);
	*ret = table_get(&index->names, position_of(&origin));
	if (*ret)
		return NULL;

	struct die_names names = find_names(origin);
	if (!names.name && !names.mangled_name)
		return NULL;

	struct error *err = compose_name(index, names, ret);
	return err ? err
		   : error_unless_allocated(table_put(&index->names, position_of(&origin),
						      (void *)(uintptr_t)*ret));
}
