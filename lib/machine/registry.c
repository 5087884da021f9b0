#include "machine/registry.h"

#include <inttypes.h>
#include <stdio.h>

/* All that is known under one path. There are several dsos if the file was replaced meanwhile. */
struct path_entry {
	struct build_id build_id;
	bool has_several_ids; /* as containers do; nothing says which is whose */
	struct dso *dsos;     /* the latest first */
};

static const char *keep(struct registry *registry, const char *string)
{
	return intern(registry->context.naming.strings, string);
}

/* NULL if memory ran out, now or when the path was interned. */
static struct dso *add_dso(struct registry *registry, struct wanted wanted)
{
	struct dso *dso =
		wanted.path && registry->dsos.len + 1 < MAX_DSOS && vec_reserve(&registry->dsos, 1)
			? dso_create(&registry->context, &wanted)
			: NULL;

	if (dso) {
		dso->index = (uint32_t)registry->dsos.len;
		registry->dsos.data[registry->dsos.len++] = dso;
	}
	return dso;
}

struct error *registry_init(struct registry *registry, struct locator *locator,
			    struct naming naming)
{
	*registry = (struct registry){ .context = { .locator = locator, .naming = naming } };
	registry->kernel =
		add_dso(registry, (struct wanted){ .kind = CODE_KERNEL,
						   .path = keep(registry, KERNEL_PATH) });
	registry->unknown =
		add_dso(registry, (struct wanted){ .kind = CODE_FILELESS,
						   .path = keep(registry, "[unknown]") });
	return error_unless_allocated(registry->kernel && registry->unknown);
}

void registry_deinit(struct registry *registry)
{
	vec_for_each(dso, &registry->dsos)
		dso_destroy(*dso);
	vec_free(&registry->dsos);
	table_deinit(&registry->paths);
	arena_deinit(&registry->arena);
}

/* `path` is interned, or NULL if that failed. */
static struct path_entry *entry_for(struct registry *registry, const char *path)
{
	struct path_entry *entry = table_get(&registry->paths, (uintptr_t)path);

	if (entry || !path)
		return entry;
	entry = arena_new(&registry->arena, struct path_entry);
	return entry && table_put(&registry->paths, (uintptr_t)path, entry) ? entry : NULL;
}

/* What perf reads from /proc lacks the generation. */
static bool is_same_file(const struct file_identity *a, const struct file_identity *b)
{
	return a->inode == b->inode && a->major == b->major && a->minor == b->minor &&
	       (a->generation == b->generation || !a->generation || !b->generation);
}

static bool is_replaced_by(const struct dso *dso, const struct file_identity *file)
{
	const struct file_identity *old = &dso->wanted.file;

	return dso->wanted.kind == CODE_FILE && old->inode && file->inode &&
	       old->major == file->major && old->minor == file->minor && !is_same_file(old, file);
}

bool registry_map_replaces_file(struct registry *registry, const struct map_event *map)
{
	const struct path_entry *entry =
		map->file.inode ? entry_for(registry, keep(registry, map->path)) : NULL;

	return entry && entry->build_id.size && entry->dsos &&
	       is_replaced_by(entry->dsos, &map->file);
}

static bool is_same_code(const struct dso *dso, const struct wanted *wanted)
{
	if (dso->wanted.kind != wanted->kind || dso->wanted.id_is_certain != wanted->id_is_certain)
		return false;
	if (wanted->kind == CODE_MODULE && dso->wanted.start != wanted->start)
		return false;
	/* 32-bit processes have a vdso of their own. */
	if (wanted->kind == CODE_VDSO &&
	    (dso->wanted.start <= UINT32_MAX) != (wanted->start <= UINT32_MAX))
		return false;
	if (dso->wanted.id_is_certain)
		return build_id_matches(&dso->wanted.build_id, &wanted->build_id);
	return wanted->kind != CODE_FILE || is_same_file(&dso->wanted.file, &wanted->file);
}

static struct dso *find_or_add(struct registry *registry, struct wanted wanted)
{
	struct path_entry *entry = entry_for(registry, wanted.path);

	if (!entry)
		return NULL;
	for (struct dso *dso = entry->dsos; dso; dso = dso->next_of_path) {
		if (is_same_code(dso, &wanted))
			return dso;
	}

	struct dso *dso = add_dso(registry, wanted);
	if (!dso)
		return NULL;
	if (!dso->wanted.id_is_certain)
		dso->wanted.build_id = entry->build_id;
	/* perf took the id from the path when it ended, so that is the last file's. */
	if (entry->build_id.size && entry->dsos && is_replaced_by(entry->dsos, &wanted.file))
		dso_identify(entry->dsos, &(struct build_id){ 0 });
	dso->next_of_path = entry->dsos;
	entry->dsos = dso;
	return dso;
}

bool is_anonymous_map(const struct map_event *map)
{
	static const char *const prefixes[] = { "//anon", "/dev/zero", "/anon_hugepage", "/SYSV",
						"[heap]", "[stack",    "[anon" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		if (starts_with(map->path, prefixes[i]))
			return true;
	}
	/* JIT compilers map a memfd twice, to write and to run it. A program in one has a build id.
	 */
	return !*map->path || (starts_with(map->path, "/memfd:") && !map->build_id.size);
}

static enum code_kind kind_of(const struct map_event *map)
{
	if (map->kernel)
		return CODE_MODULE;
	if (is_anonymous_map(map))
		return CODE_ANONYMOUS;
	if (equals(map->path, "[vdso]"))
		return CODE_VDSO;
	return map->path[0] == '[' ? CODE_FILELESS : CODE_FILE;
}

bool is_kernel_map(const struct map_event *map)
{
	return map->kernel && starts_with(map->path, KERNEL_PATH);
}

/* The path ends in the name of a symbol, and the file offset is that symbol's address. */
static struct error *map_kernel(struct registry *registry, const struct map_event *map,
				struct mapping *mapping)
{
	struct recording *recording = &registry->recording;
	const char *symbol = map->path + strlen(KERNEL_PATH);

	recording->reference_symbol = keep(registry, symbol);
	if (!recording->reference_symbol)
		return error_no_memory();
	recording->reference_address = *symbol ? map->file_offset : 0;
	if (map->build_id.size)
		recording->kernel_id = map->build_id;
	locator_set_recording(registry->context.locator, recording);
	if (!map->start && !map->size)
		mapping->end = UINT64_MAX; /* the recorder was not allowed to know */
	mapping->dso = registry->kernel;
	return NULL;
}

static const char *perf_map_path(struct registry *registry, int32_t pid)
{
	char path[32];

	snprintf(path, sizeof(path), "/tmp/perf-%" PRId32 ".map", pid);
	return keep(registry, path);
}

struct dso *registry_inherit_anonymous(struct registry *registry, const struct dso *parent,
				       int32_t pid)
{
	struct wanted wanted = { .kind = CODE_ANONYMOUS, .path = perf_map_path(registry, pid) };

	wanted.inherited_path =
		parent->wanted.inherited_path ? parent->wanted.inherited_path : parent->wanted.path;
	return find_or_add(registry, wanted);
}

bool registry_renew_anonymous(struct registry *registry, int32_t pid)
{
	struct path_entry *entry = entry_for(registry, perf_map_path(registry, pid));

	if (entry)
		entry->dsos = NULL;
	return entry;
}

struct error *registry_add_given(struct registry *registry, const char *path, struct dso **ret)
{
	*ret = add_dso(registry, (struct wanted){ .kind = CODE_FILE,
						  .path = keep(registry, path),
						  .is_given = true });
	return error_unless_allocated(*ret);
}

struct error *registry_add_jitdump(struct registry *registry, const struct event *event,
				   struct dso **ret)
{
	struct wanted wanted = {
		.kind = CODE_JITTED,
		.path = perf_map_path(registry, event->pid),
		.jitdump_path = keep(registry, event->map.path),
		.file = event->map.file,
	};

	*ret = wanted.jitdump_path ? add_dso(registry, wanted) : NULL;
	return error_unless_allocated(*ret);
}

struct error *registry_map(struct registry *registry, const struct event *event,
			   struct mapping *ret)
{
	const struct map_event *map = &event->map;
	struct wanted wanted = { .kind = kind_of(map),
				 .build_id = map->build_id,
				 .id_is_certain = map->build_id.size,
				 .file = map->file,
				 .mapped_for = event->time ? registry->end_time -
								     min_u64(event->time,
									     registry->end_time)
							   : 0,
				 .start = map->start,
				 .end = add_saturating(map->start, map->size),
				 .file_offset = map->file_offset };

	/* Code without a file offset goes by its run-time address. */
	*ret = (struct mapping){ wanted.start, wanted.end, map->start, NULL };
	if (is_kernel_map(map))
		return map_kernel(registry, map, ret);
	if (wanted.kind == CODE_FILE || wanted.kind == CODE_VDSO)
		ret->offset = wanted.kind == CODE_FILE ? map->file_offset : 0;
	wanted.path = wanted.kind == CODE_ANONYMOUS ? perf_map_path(registry, event->pid)
						    : keep(registry, map->path);
	ret->dso = find_or_add(registry, wanted);
	return error_unless_allocated(ret->dso);
}

struct error *registry_map_kernel_symbol(struct registry *registry,
					 const struct kernel_symbol_event *symbol,
					 struct mapping *ret)
{
	*ret = (struct mapping){ symbol->start, add_saturating(symbol->start, symbol->size),
				 symbol->start, NULL };
	if (symbol->removed)
		return NULL;
	ret->dso = add_dso(registry,
			   (struct wanted){
				   .kind = CODE_FILELESS,
				   .path = keep(registry, symbol->is_bpf ? "[bpf]" : KERNEL_PATH),
				   .start = ret->start,
				   .end = ret->end,
			   });
	if (ret->dso)
		ret->dso->only_symbol = keep(registry, symbol->name);
	return error_unless_allocated(ret->dso && ret->dso->only_symbol);
}

/* Whatever this machine's kernel has lent to the capture depends on the kernel's identity. */
static void identify_kernel(struct registry *registry, const struct build_id *id)
{
	registry->recording.kernel_id = *id;
	locator_set_recording(registry->context.locator, &registry->recording);
	vec_for_each(dso, &registry->dsos) {
		if (is_kernel_code((*dso)->wanted.kind) || (*dso)->wanted.kind == CODE_VDSO)
			dso_forget_files(*dso);
	}
}

struct error *registry_identify(struct registry *registry, const struct recorded_build_id *recorded)
{
	/* Where perf found a vmlinux, it lists the kernel under that path. */
	if (starts_with(recorded->path, KERNEL_PATH) ||
	    (recorded->kernel && strstr(path_base(recorded->path), "vmlinu"))) {
		identify_kernel(registry, &recorded->id);
		return NULL;
	}

	struct path_entry *entry = entry_for(registry, keep(registry, recorded->path));
	if (!entry)
		return error_no_memory();
	entry->has_several_ids |=
		entry->build_id.size && !build_id_matches(&entry->build_id, &recorded->id);
	entry->build_id = entry->has_several_ids ? (struct build_id){ 0 } : recorded->id;
	for (struct dso *dso = entry->dsos; dso; dso = dso->next_of_path) {
		if (!is_replaced_by(dso, &entry->dsos->wanted.file))
			dso_identify(dso, &entry->build_id);
	}
	return NULL;
}
