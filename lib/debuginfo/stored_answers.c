#include "debuginfo/stored_answers.h"

#include "base/encoder.h"
#include "base/sorted.h"

#define COUNT_SIZE 4
#define QUERY_SIZE 13
#define FRAME_SIZE 17

struct heap {
	struct encoder out;
	struct table offsets; /* of strings and declarations, by their interned address */
};

static uint32_t offset_of(const struct heap *heap, const void *object)
{
	return (uint32_t)(uintptr_t)table_get(&heap->offsets, (uintptr_t)object);
}

/* Whether `object` is still to be written, at the end. */
static bool place(struct heap *heap, const void *object)
{
	if (!object || offset_of(heap, object))
		return false;
	heap->out.bytes.failed |= !table_put(&heap->offsets, (uintptr_t)object,
					     (void *)(uintptr_t)heap->out.bytes.len);
	return true;
}

static void add_string(struct heap *heap, const char *string)
{
	if (place(heap, string))
		text_append(&heap->out.bytes, string, strlen(string) + 1);
}

static void add_words(struct heap *heap, const uint32_t *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		encode_uint(&heap->out, words[i], sizeof(*words));
}

static void add_declaration(struct heap *heap, const struct declaration *declaration)
{
	if (!declaration || offset_of(heap, declaration))
		return;
	add_string(heap, declaration->name);
	add_string(heap, declaration->parameters);
	add_string(heap, declaration->file);

	uint32_t words[] = { offset_of(heap, declaration->name),
			     offset_of(heap, declaration->parameters),
			     offset_of(heap, declaration->file), declaration->line,
			     declaration->start_line };
	place(heap, declaration);
	add_words(heap, words, ARRAY_SIZE(words));
}

/* Returns its offset. */
static size_t add_answer(struct heap *heap, const struct answer *answer)
{
	const struct source_frame *frame, *end = answer->frames + answer->count;

	for (frame = answer->frames; frame < end; frame++) {
		add_string(heap, frame->function);
		add_string(heap, frame->file);
		add_declaration(heap, frame->declaration);
	}

	size_t offset = heap->out.bytes.len;
	add_words(heap, &answer->count, 1);
	for (frame = answer->frames; frame < end; frame++) {
		uint32_t words[] = { offset_of(heap, frame->function), offset_of(heap, frame->file),
				     offset_of(heap, frame->declaration), frame->line };

		add_words(heap, words, ARRAY_SIZE(words));
		encode_uint(&heap->out, frame->inlined, 1);
	}
	return offset;
}

struct sorted_answer {
	uint64_t address;
	const struct answer *answer;
};

bool encode_answers(const struct table answers[2], struct text *ret)
{
	VEC(struct sorted_answer) sorted = { 0 };
	struct heap heap = { 0 };
	struct encoder *out = &heap.out;

	for (size_t i = 0; i < 2; i++) {
		table_for_each(slot, &answers[i]) {
			const struct answer *answer = slot->item;

			out->bytes.failed |= !vec_push(
				&sorted, (struct sorted_answer){ answer->query.address, answer });
		}
	}
	out->bytes.failed |= !vec_sort_by_key(&sorted);
	encode_uint(out, sorted.len, COUNT_SIZE);
	vec_for_each(item, &sorted) {
		encode_uint(out, item->address, 8);
		encode_uint(out, item->answer->query.names_outermost, 1);
		encode_uint(out, 0, 4);
	}
	for (size_t i = 0; i < sorted.len; i++)
		encode_at(out, COUNT_SIZE + (i + 1) * QUERY_SIZE - 4,
			  add_answer(&heap, sorted.data[i].answer), 4);
	vec_free(&sorted);
	table_deinit(&heap.offsets);
	*ret = out->bytes;
	return !ret->failed && ret->len < UINT32_MAX;
}

struct stored_answers stored_answers_over(struct span bytes, const struct naming *naming)
{
	struct cursor cursor = cursor_over(bytes, false);
	struct span queries = cursor_array(&cursor, cursor_u32(&cursor), QUERY_SIZE);

	return (struct stored_answers){ .count = queries.size / QUERY_SIZE,
					.queries = queries,
					.bytes = bytes,
					.naming = naming };
}

void stored_answers_deinit(struct stored_answers *stored)
{
	table_deinit(&stored->strings);
	table_deinit(&stored->declarations);
}

struct source_query stored_answers_query(const struct stored_answers *stored, size_t number)
{
	struct cursor entry = cursor_at(stored->queries, number * QUERY_SIZE, false);
	uint64_t address = cursor_u64(&entry);

	return (struct source_query){ address, cursor_u8(&entry) };
}

bool stored_answers_find(const struct stored_answers *stored, struct source_query query,
			 size_t *number_ret)
{
	for (size_t low = 0, high = stored->count; low < high;) {
		size_t middle = low + (high - low) / 2;
		struct source_query there = stored_answers_query(stored, middle);
		int order = there.address == query.address
				    ? there.names_outermost - query.names_outermost
				    : compare_u64(there.address, query.address);

		if (!order) {
			*number_ret = middle;
			return true;
		}
		if (order < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return false;
}

static const void *keep(struct stored_answers *stored, struct table *table, uint32_t offset,
			const void *interned)
{
	stored->is_out_of_memory |=
		!interned || !table_put(table, offset, (void *)(uintptr_t)interned);
	return interned;
}

static const char *read_string(struct stored_answers *stored, struct cursor *from)
{
	uint32_t offset = cursor_u32(from);
	const char *string = table_get(&stored->strings, offset);

	if (string || !offset)
		return string;

	struct cursor bytes = cursor_at(stored->bytes, offset, false);
	return keep(stored, &stored->strings, offset,
		    intern(stored->naming->strings, cursor_string(&bytes)));
}

static const struct declaration *read_declaration(struct stored_answers *stored,
						  struct cursor *from)
{
	uint32_t offset = cursor_u32(from);
	const struct declaration *known = table_get(&stored->declarations, offset);

	if (known || !offset)
		return known;

	struct cursor bytes = cursor_at(stored->bytes, offset, false);
	struct declaration declaration = { .name = read_string(stored, &bytes) };
	declaration.parameters = read_string(stored, &bytes);
	declaration.file = read_string(stored, &bytes);
	declaration.line = cursor_u32(&bytes);
	declaration.start_line = cursor_u32(&bytes);
	return keep(stored, &stored->declarations, offset,
		    intern_declaration(stored->naming, declaration));
}

bool stored_answers_read(struct stored_answers *stored, size_t number, source_stack *frames)
{
	struct cursor entry = cursor_at(stored->queries, (number + 1) * QUERY_SIZE - 4, false);
	struct cursor answer = cursor_at(stored->bytes, cursor_u32(&entry), false);
	struct cursor list =
		cursor_over(cursor_array(&answer, cursor_u32(&answer), FRAME_SIZE), false);

	while (list.left) {
		struct source_frame frame = { .function = read_string(stored, &list) };

		frame.file = read_string(stored, &list);
		frame.declaration = read_declaration(stored, &list);
		frame.line = cursor_u32(&list);
		frame.inlined = cursor_u8(&list);
		if (!vec_push(frames, frame))
			return false;
	}
	return !stored->is_out_of_memory;
}
