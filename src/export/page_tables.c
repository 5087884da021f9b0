#include "export/page_tables.h"

#include <nettle/base64.h>

#include "base/protobuf.h"
#include "render/label.h"

/* It is interned, so it has no padding. */
struct page_thread {
	const char *host, *comm;
	int32_t pid, tid;
	uint64_t run;
};

static uint32_t number_frame(struct page_tables *tables, struct page_frame frame)
{
	uintptr_t function = number_pointer(&tables->functions, frame.place);

	return number_pair(&tables->frames, 2 * function + frame.is_inlined, frame.site);
}

uint32_t page_add_node(struct page_tables *tables, uint32_t parent, struct page_frame frame)
{
	return number_pair(&tables->nodes, parent, number_frame(tables, frame));
}

uint32_t page_find_node(struct page_tables *tables, uint32_t parent, struct page_frame frame)
{
	return known_pair(&tables->nodes, parent, number_frame(tables, frame));
}

static uint32_t number_object(struct page_tables *tables, struct numbering *numbering,
			      const void *object, size_t size)
{
	const void *interned = intern_object(tables->strings, object, size);

	numbering->failed |= !interned;
	return interned ? number_pointer(numbering, interned) : 0;
}

uint32_t page_add_cost(struct page_tables *tables, uint32_t node, const struct stack *stack,
		       struct traits traits, uint32_t run)
{
	const struct origin *origin = stack->origin;
	struct page_thread thread = { origin->host, origin->comm, origin->pid, origin->tid, run };

	traits.wait = origin->wait;
	traits.waker = stack->waker ? stack->waker->role : NULL;
	traits.state = stack->state;
	traits.stop = stack->stop;
	traits.starts_at_match = stack->starts_at_match;

	uint32_t row = number_pair(
		&tables->rows, node,
		number_pair(&tables->contexts,
			    number_object(tables, &tables->threads, &thread, sizeof(thread)),
			    number_object(tables, &tables->traits, &traits, sizeof(traits))));
	if (vec_extend_zeroed(&tables->costs, (size_t)row + 1))
		cost_add(&tables->costs.data[row], stack->cost);
	else
		tables->rows.failed = true;
	return row;
}

void page_write_varints(struct json *json, const char *key, struct text *varints)
{
	char *text = varints->failed ? NULL : calloc(BASE64_ENCODE_RAW_LENGTH(varints->len) + 1, 1);

	if (text && varints->len)
		base64_encode_raw(text, varints->len, (const uint8_t *)varints->data);
	if (!text)
		writer_fail(json->out);
	json_break(json);
	json_string(json, key, text);
	free(text);
	text_deinit(varints);
}

/* For each: how far back its parent is, or 0; twice its function, plus 1 if it is inlined; its
 * site. */
static void write_nodes(struct page_tables *tables)
{
	struct text varints = { 0 };

	for (size_t i = 0; i < tables->nodes.pairs.len; i++) {
		struct numbered node = tables->nodes.pairs.data[i],
				frame = tables->frames.pairs.data[node.second];

		append_varint(&varints, node.first == NO_NUMBER ? 0 : i - node.first);
		append_varint(&varints, frame.first);
		append_varint(&varints, frame.second);
	}
	page_write_varints(tables->json, "nodes", &varints);
}

/* For each: its node, thread, traits, samples and period. */
static void write_rows(struct page_tables *tables)
{
	struct text varints = { 0 };

	for (size_t i = 0; i < tables->rows.pairs.len; i++) {
		struct numbered row = tables->rows.pairs.data[i],
				context = tables->contexts.pairs.data[row.second];

		append_varint(&varints, row.first);
		append_varint(&varints, context.first);
		append_varint(&varints, context.second);
		append_varint(&varints, tables->costs.data[i].samples);
		append_varint(&varints, tables->costs.data[i].period);
	}
	page_write_varints(tables->json, "rows", &varints);
}

/* For each: its label, image and class, 1 for system code or 2 if its whole image is, and whether
 * the label is just its name. */
static void write_functions(struct page_tables *tables)
{
	struct json *json = tables->json;

	json_open(json, "functions", '[');
	for (size_t i = 0; i < tables->functions.pairs.len; i++) {
		const struct place *place = numbered_pointer(&tables->functions, i);

		json_break(json);
		json_open(json, NULL, '[');
		json_string(json, NULL, place->function->label);
		json_number(json, NULL, number_pointer(&tables->images, place->dso));
		json_string(json, NULL, class_name(class_of(place)));
		json_number(json, NULL, place->is_system + place->is_in_system_image);
		json_number(json, NULL,
			    place->function->label == place->function->declaration.name);
		json_close(json, ']');
	}
	json_close(json, ']');
	json_open(json, "images", '[');
	for (size_t i = 0; i < tables->images.pairs.len; i++)
		json_string(json, NULL, numbered_pointer(&tables->images, i));
	json_close(json, ']');
}

static void write_threads(struct page_tables *tables, bool tells_hosts)
{
	struct json *json = tables->json;

	json_open(json, "threads", '[');
	for (size_t i = 0; i < tables->threads.pairs.len; i++) {
		const struct page_thread *thread = numbered_pointer(&tables->threads, i);

		json_open(json, NULL, '{');
		json_string(json, "host", tells_hosts ? thread->host : NULL);
		json_string(json, "comm", thread->comm);
		json_id(json, "pid", thread->pid);
		json_id(json, "tid", thread->tid);
		json_number(json, "run", thread->run);
		json_close(json, '}');
	}
	json_close(json, ']');
}

/* What stands for the callers that such stacks lack, or NULL. */
static const char *mark_of(const struct traits *traits)
{
	if (traits->starts_at_match)
		return NULL;
	if (traits->stop == STOP_CHAIN_END || traits->stop == STOP_CHAIN_GARBAGE)
		return "[frame pointers end]";
	return stop_reason_is_cut(traits->stop) ? CUT_LABEL : NULL;
}

static void write_traits(struct page_tables *tables)
{
	struct json *json = tables->json;

	json_open(json, "traits", '[');
	for (size_t i = 0; i < tables->traits.pairs.len; i++) {
		const struct traits *traits = numbered_pointer(&tables->traits, i);

		json_break(json);
		json_open(json, NULL, '{');
		json_number(json, "event", traits->event);
		json_string(json, "stop", stop_reason_name(traits->stop));
		json_string(json, "mark", mark_of(traits));
		json_string(json, "unnamed",
			    traits->blame.unnamed ? traits->blame.unnamed->identity.path : NULL);
		json_string(json, "cut",
			    traits->blame.cut ? traits->blame.cut->identity.path : NULL);
		if (is_wait(traits->state)) {
			json_string(json, "state", thread_state_name(traits->state));
			json_string(json, "wait", traits->wait);
			json_string(json, "waker", traits->waker);
		}
		json_close(json, '}');
	}
	json_close(json, ']');
}

void page_write_tables(struct page_tables *tables, bool tells_hosts)
{
	struct numbering *all[] = { &tables->functions, &tables->images, &tables->threads,
				    &tables->traits,	&tables->frames, &tables->contexts,
				    &tables->nodes,	&tables->rows };
	bool allocated = true;

	for (size_t i = 0; i < ARRAY_SIZE(all); i++)
		allocated &= !all[i]->failed;
	if (allocated) {
		write_nodes(tables);
		write_rows(tables);
		write_functions(tables);
		write_threads(tables, tells_hosts);
		write_traits(tables);
	}
	for (size_t i = 0; i < ARRAY_SIZE(all); i++) {
		if (!numbering_deinit(all[i]))
			writer_fail(tables->json->out);
	}
	vec_free(&tables->costs);
}
