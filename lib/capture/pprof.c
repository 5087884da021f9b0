#include "capture/pprof.h"

static bool fits_profile(const struct proto_field *field)
{
	bool is_message = field->id <= PROFILE_STRING || field->id == PROFILE_PERIOD_TYPE;

	return field->id && field->id <= PROFILE_DOC_URL &&
	       (field->id == PROFILE_COMMENT ||
		field->type == (is_message ? WIRE_BYTES : WIRE_NUMBER));
}

/* Text may pass for a field or two, but its control characters would be rare. */
bool pprof_recognize(struct span start)
{
	struct cursor cursor = cursor_over(start, false);
	size_t count = 0;
	bool is_binary = false;

	/* The last may go on past `start`. */
	for (struct proto_field field; cursor.left && cursor_ok(&cursor); count++) {
		next_field(&cursor, &field);
		if (!fits_profile(&field))
			return false;
	}
	for (size_t i = 0; i < start.size; i++)
		is_binary |= start.data[i] < '\t';
	return count >= 2 && is_binary;
}

struct error *pprof_damage(const char *cause)
{
	return error_new(ERROR_FORMAT, "the pprof profile is damaged: %s", cause);
}

bool read_pprof_message(struct cursor message, struct pprof_message *ret)
{
	*ret = (struct pprof_message){ 0 };
	for (struct proto_field field; next_field(&message, &field);) {
		if (field.id == PPROF_OWN_FIELD)
			ret->fields[0] = field;
		else if (field.id && field.id < PPROF_FIELD_COUNT)
			ret->fields[field.id] = field;
	}
	return cursor_ok(&message);
}

/* The id of each kind is its first field. */
static struct error *add_by_id(struct pprof_index *index, struct table *table, struct cursor stored)
{
	struct pprof_message message;

	if (!read_pprof_message(stored, &message))
		return pprof_damage("a location or function is malformed");

	uint64_t id = message.fields[LOCATION_ID].number;
	if (!id || table_get(table, id))
		return pprof_damage("a location or function has no id of its own");

	struct cursor *copy = arena_copy(&index->arena, &stored, sizeof(stored));
	return error_unless_allocated(copy && table_put(table, id, copy));
}

static struct error *add_field(struct pprof_index *index, struct proto_field field)
{
	bool allocated = true;

	if (field.id <= PROFILE_DOC_URL && !fits_profile(&field))
		return pprof_damage("a field has the wrong type");
	if (field.id == PROFILE_LOCATION || field.id == PROFILE_FUNCTION)
		return add_by_id(
			index, field.id == PROFILE_LOCATION ? &index->locations : &index->functions,
			field.bytes);
	if (field.id == PROFILE_SAMPLE_TYPE)
		allocated = vec_push(&index->types, field.bytes);
	else if (field.id == PROFILE_MAPPING)
		allocated = vec_push(&index->mappings, field.bytes);
	else if (field.id == PROFILE_STRING)
		allocated = vec_push(&index->strings, cursor_rest(&field.bytes));
	else if (field.id == PROFILE_DEFAULT_TYPE)
		index->default_type = field.number;
	else if (field.id == PROFILE_TIME)
		index->time = field.number;
	else if (field.id == PROFILE_DURATION)
		index->duration = field.number;
	for (uint64_t comment;
	     allocated && field.id == PROFILE_COMMENT && next_repeated(&field, &comment);)
		allocated = vec_push(&index->comments, comment);
	return error_unless_allocated(allocated);
}

struct error *pprof_index_init(struct pprof_index *index, struct span stored)
{
	struct cursor cursor = cursor_over(stored, false);
	struct error *err = NULL;

	*index = (struct pprof_index){ 0 };
	for (struct proto_field field; !err && next_field(&cursor, &field);) {
		err = add_field(index, field);
		if (!err && (index->strings.len | index->mappings.len | index->comments.len |
			     index->locations.count | index->functions.count) >= PPROF_MAX_ITEMS)
			err = error_new(
				ERROR_FORMAT,
				"the pprof profile has over 16 million strings, mappings, locations or functions");
		if (!err && index->types.len > PPROF_MAX_TYPES)
			err = error_new(ERROR_FORMAT,
					"the pprof profile has over %d types of sample",
					PPROF_MAX_TYPES);
	}
	if (err)
		return err;
	if (!cursor_ok(&cursor))
		return pprof_damage("it is cut off, or a field is malformed");
	if (!index->strings.len || index->strings.data[0].size)
		return pprof_damage("its table of strings is missing");
	return index->types.len ? NULL : pprof_damage("it does not say what its samples count");
}

void pprof_index_deinit(struct pprof_index *index)
{
	vec_free(&index->strings);
	vec_free(&index->types);
	vec_free(&index->mappings);
	vec_free(&index->comments);
	table_deinit(&index->locations);
	table_deinit(&index->functions);
	arena_deinit(&index->arena);
}
