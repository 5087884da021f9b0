#include "api/context.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/sysmacros.h>

#include "base/file.h"
#include "base/lines.h"

#define MAX_MAPS_SIZE (256 * MIB)

static struct error *start_context(struct perfsym_context *context,
				   const struct perfsym_options *given)
{
	const struct pipeline_options *options = &context->options.pipeline;
	struct registry *registry = &context->registry;
	struct error *err = api_options_init(&context->options, given);

	if (!err)
		err = locator_create(&options->locate, &context->locator);
	if (!err)
		err = registry_init(registry, context->locator,
				    (struct naming){ .strings = &context->strings,
						     .demangle = options->demangle,
						     .inlines = options->inlines,
						     .lines = options->lines });
	if (err)
		return err;
	registry->context.repairs = options->repairs;
	registry->recording.is_live = !options->locate.symfs;
	locator_set_recording(context->locator, &registry->recording);
	context->unknown_site = dso_site(registry->unknown, 0);
	return error_unless_allocated(context->unknown_site);
}

struct perfsym_error *perfsym_context_create(const struct perfsym_options *options,
					     struct perfsym_context **ret)
{
	struct perfsym_context *context = calloc(1, sizeof(*context));

	if (!context)
		return api_error(error_no_memory());
	string_pool_init(&context->strings);
	pthread_mutex_init(&context->registry_lock, NULL);

	struct error *err = start_context(context, options);
	if (err)
		perfsym_context_destroy(context);
	else
		*ret = context;
	return api_error(err);
}

void perfsym_context_destroy(struct perfsym_context *context)
{
	if (!context)
		return;
	/* A space may be destroyed after its context. */
	table_for_each(slot, &context->spaces)
		((struct perfsym_space *)slot->item)->context = NULL;
	table_deinit(&context->spaces);
	registry_deinit(&context->registry);
	locator_destroy(context->locator);
	string_pool_deinit(&context->strings);
	api_options_deinit(&context->options);
	pthread_mutex_destroy(&context->registry_lock);
	free(context);
}

struct perfsym_error *perfsym_space_create(struct perfsym_context *context, int32_t pid,
					   struct perfsym_space **ret)
{
	struct perfsym_space *space = malloc(sizeof(*space));

	if (!space)
		return api_error(error_no_memory());
	*space = (struct perfsym_space){ context, pid, NULL };
	pthread_mutex_lock(&context->registry_lock);
	bool allocated = registry_renew_anonymous(&context->registry, pid) &&
			 table_put(&context->spaces, (uintptr_t)space, space);
	pthread_mutex_unlock(&context->registry_lock);

	if (!allocated)
		free(space);
	*ret = allocated ? space : NULL;
	return api_error(error_unless_allocated(allocated));
}

void perfsym_space_destroy(struct perfsym_space *space)
{
	if (!space)
		return;
	if (space->context) {
		pthread_mutex_lock(&space->context->registry_lock);
		table_remove(&space->context->spaces, hash_u64((uintptr_t)space), space);
		pthread_mutex_unlock(&space->context->registry_lock);
	}
	space_put(space->mappings);
	free(space);
}

struct perfsym_error *perfsym_context_trim(struct perfsym_context *context)
{
	struct registry *registry = &context->registry;
	bool *is_in_use = calloc(registry->dsos.len, sizeof(*is_in_use));

	if (!is_in_use)
		return api_error(error_no_memory());
	is_in_use[registry->kernel->index] = is_in_use[registry->unknown->index] = true;
	table_for_each(slot, &context->spaces) {
		space_for_each(mapping, ((const struct perfsym_space *)slot->item)->mappings)
			is_in_use[mapping->dso->index] = true;
	}
	registry_keep_only(registry, is_in_use);
	context->generation++;
	free(is_in_use);
	return NULL;
}

static struct error *put_mapping(struct perfsym_space *space, struct mapping mapping)
{
	uint64_t copied = 0;

	return error_unless_allocated(space_map(&space->mappings, mapping, &copied));
}

/* A program that is built anew under its old path must not get the old one's image. */
static struct file_identity identify(const struct perfsym_context *context, const char *path)
{
	struct stat status;

	if (!context->registry.recording.is_live || path[0] != '/' || stat(path, &status) != 0)
		return (struct file_identity){ 0 };
	return (struct file_identity){ major(status.st_dev), minor(status.st_dev), status.st_ino,
				       file_modified_at(&status) };
}

static struct error *map(struct perfsym_space *space, const struct perfsym_mapping *given)
{
	struct perfsym_context *context = space->context;
	struct event event = { .kind = EVENT_MAP, .pid = space->pid };
	const char *path = given->path ? given->path : "";
	struct mapping mapping;

	event.map = (struct map_event){ .start = given->start,
					.size = given->length,
					.file_offset = given->file_offset,
					.path = path,
					.build_id = build_id_from((struct span){
						given->build_id, given->build_id_size }),
					.executable = true,
					.file = identify(context, path) };
	pthread_mutex_lock(&context->registry_lock);
	struct error *err =
		registry_map(&context->registry, &event, range_of_map(&event.map), &mapping);
	pthread_mutex_unlock(&context->registry_lock);
	return err ? err : put_mapping(space, mapping);
}

struct perfsym_error *perfsym_space_map(struct perfsym_space *space,
					const struct perfsym_mapping *mapping)
{
	struct perfsym_mapping known;
	struct error *err = api_copy_sized(&known, sizeof(known), mapping, "perfsym_mapping");

	return api_error(err ? err : map(space, &known));
}

struct perfsym_error *perfsym_space_unmap(struct perfsym_space *space, uint64_t start,
					  uint64_t length)
{
	return api_error(put_mapping(
		space, (struct mapping){ .start = start, .end = add_saturating(start, length) }));
}

static bool has_inode(const char *path, uint64_t inode)
{
	struct stat status;

	return path && stat(path, &status) == 0 && status.st_ino == inode;
}

/* The path at which this process finds the file that the other has. NULL if memory ran out. */
static const char *reachable_path(const struct perfsym_space *space, const char *path,
				  uint64_t inode, struct text *buffer)
{
	if (!space->context->registry.recording.is_live || path[0] != '/' ||
	    is_anonymous_map(&(struct map_event){ .path = path }) || has_inode(path, inode))
		return path;
	text_printf(buffer, "/proc/%" PRId32 "/root%s", space->pid, path);
	if (!has_inode(text_string(buffer), inode)) {
		text_clear(buffer);
		text_printf(buffer, "[%s]", path);
	}
	return text_string(buffer);
}

/* START-END PERMISSIONS OFFSET DEVICE INODE [PATH] */
static struct error *map_line(struct perfsym_space *space, char *line)
{
	struct perfsym_mapping mapping = { .start = strtoull(line, &line, 16) };

	mapping.length = strtoull(line + (*line == '-'), &line, 16) - mapping.start;
	line += strspn(line, " ");
	if (!strchr(take_word(&line), 'x') || !take_hex(&line, &mapping.file_offset))
		return NULL;
	take_word(&line);

	uint64_t inode = strtoull(take_word(&line), NULL, 10);
	struct text buffer = { 0 };
	mapping.path = reachable_path(space, line, inode, &buffer);

	struct error *err = mapping.path ? map(space, &mapping) : error_no_memory();
	text_deinit(&buffer);
	return err;
}

struct perfsym_error *perfsym_space_map_process(struct perfsym_space *space)
{
	struct text maps = { 0 };
	char path[32];

	snprintf(path, sizeof(path), "/proc/%" PRId32 "/maps", space->pid);

	struct error *err = file_read_path(path, MAX_MAPS_SIZE, &maps);
	struct line_reader lines = err ? (struct line_reader){ 0 } : lines_of(maps.data, maps.len);
	for (char *line; !err && (line = next_line(&lines));)
		err = map_line(space, line);
	text_deinit(&maps);
	return err ? api_error(error_about(path, err)) : NULL;
}
