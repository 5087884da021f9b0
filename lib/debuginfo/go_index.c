#include "debuginfo/go_index.h"

#define MAX_INLINE_DEPTH 500

struct go_index {
	struct source_index base;
	const struct go_table *table;
	const struct naming *naming;
};

/* `name` may be NULL. In Go, a name alone tells a function. False if memory ran out. */
static bool add_frame(const struct naming *naming, const struct go_function *function,
		      uint64_t address, const char *name, uint32_t first_line, source_stack *frames)
{
	const char *file = naming->lines ? go_file_at(function, address) : NULL;
	int32_t line = file ? go_value_at(function, function->line_values, address) : 0;
	struct source_frame frame = { .line = line > 0 ? (uint32_t)line : 0, .inlined = true };

	if ((name && !(frame.function = intern(naming->strings, name))) ||
	    (file && !(frame.file = intern(naming->strings, file))))
		return false;
	if (naming->declarations)
		frame.declaration = intern_declaration(
			naming, (struct declaration){ .name = frame.function,
						      .line = first_line,
						      .start_line = first_line });
	return (frame.declaration || !naming->declarations) && vec_push(frames, frame);
}

static struct error *look_up(struct source_index *base, uint64_t address, bool names_outermost,
			     source_stack *frames)
{
	const struct go_index *index = container_of(base, struct go_index, base);
	struct go_function function;
	struct go_call call;

	if (!go_find_function(index->table, address, &function))
		return NULL;
	for (uint32_t depth = 0; index->naming->inlines && depth < MAX_INLINE_DEPTH; depth++) {
		int32_t number = go_value_at(&function, function.inline_values, address);

		if (number < 0 || !go_read_call(&function, number, &call))
			break;
		if (!add_frame(index->naming, &function, address, call.name, call.first_line,
			       frames))
			return error_no_memory();
		address = call.site;
	}
	if (!add_frame(index->naming, &function, address, names_outermost ? function.name : NULL,
		       function.first_line, frames))
		return error_no_memory();
	vec_last(frames)->inlined = false;
	return NULL;
}

static void destroy(struct source_index *base)
{
	free(container_of(base, struct go_index, base));
}

struct error *go_index_open(const struct go_table *table, const struct naming *naming,
			    struct source_index **ret)
{
	struct go_index *index = malloc(sizeof(*index));

	if (!index)
		return error_no_memory();
	*index = (struct go_index){ { .look_up = look_up, .destroy = destroy }, table, naming };
	*ret = &index->base;
	return NULL;
}
