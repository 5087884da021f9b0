#include "machine/registry.h"

#include "archive/zip.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

/* All that is known under one path. There are several dsos if the file was replaced meanwhile. */
struct path_entry {
	struct path_history history;
	struct dso *dsos;    /* the latest first */
	struct table inodes; /* those of the dsos, so that a new file is not compared with each */
};

static const char *keep(struct registry *registry, const char *string)
{
	return intern(registry->context.naming.strings, string);
}

/* NULL if memory ran out, now or when the path was interned. */
static struct dso *add_dso(struct registry *registry, struct code_identity identity)
{
	struct dso *dso = identity.path && registry->dsos.len + 1 < MAX_DSOS &&
					  vec_reserve(&registry->dsos, 1)
				  ? dso_create(&registry->context, &identity)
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
		add_dso(registry, (struct code_identity){ .kind = CODE_KERNEL,
							  .path = keep(registry, KERNEL_PATH) });
	registry->unknown =
		add_dso(registry, (struct code_identity){ .kind = CODE_FILELESS,
							  .path = keep(registry, "[unknown]") });
	return error_unless_allocated(registry->kernel && registry->unknown);
}

void registry_deinit(struct registry *registry)
{
	if (registry->context.locator)
		locator_set_anonymous_ranges(registry->context.locator, NULL);
	vec_for_each(dso, &registry->dsos)
		dso_destroy(*dso);
	vec_free(&registry->dsos);
	table_for_each(slot, &registry->paths) {
		struct path_entry *entry = slot->item;

		path_history_deinit(&entry->history);
		table_deinit(&entry->inodes);
	}
	table_deinit(&registry->paths);
	vec_free(&registry->anonymous);
	table_deinit(&registry->anonymous_seen);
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

static bool is_same_code(const struct dso *dso, const struct code_identity *identity)
{
	if (dso->identity.kind != identity->kind ||
	    dso->identity.id_is_certain != identity->id_is_certain)
		return false;
	if (identity->kind == CODE_MODULE && dso->identity.range.start != identity->range.start)
		return false;
	/* 32-bit processes have a vdso of their own. */
	if (identity->kind == CODE_VDSO &&
	    (dso->identity.range.start <= UINT32_MAX) != (identity->range.start <= UINT32_MAX))
		return false;
	/* Each library in a zip file is mapped from a place of its own. */
	if (is_zip_path(identity->path) &&
	    dso->identity.range.file_offset != identity->range.file_offset)
		return false;
	if (dso->identity.id_is_certain)
		return build_id_matches(&dso->identity.build_id, &identity->build_id);
	/* Only a mapping of its code shows the layout of a file. */
	return identity->kind != CODE_FILE ||
	       (is_same_file(&dso->identity.file, &identity->file) &&
		dso->identity.range.is_executable == identity->range.is_executable);
}

static struct dso *find_dso(const struct path_entry *entry, const struct code_identity *identity)
{
	struct dso *dso = entry->dsos;

	if (identity->kind == CODE_FILE && !identity->id_is_certain &&
	    !table_get(&entry->inodes, identity->file.inode))
		return NULL;
	while (dso && !is_same_code(dso, identity))
		dso = dso->next_of_path;
	return dso;
}

/* A file that came back to its path before the end still has the id that perf found there. */
static struct error *apply_history(const struct registry *registry, const struct path_entry *entry,
				   struct code_identity *identity)
{
	bool is_confirmed = false;

	path_history_apply(&entry->history, identity);
	if (!identity->later_id.size)
		return NULL;

	struct code_identity unreplaced = *identity;
	unreplaced.build_id = identity->later_id;
	unreplaced.later_id = (struct build_id){ 0 };

	struct error *err =
		locator_confirms_id(registry->context.locator, &unreplaced, &is_confirmed);
	if (is_confirmed)
		*identity = unreplaced;
	return err;
}

static struct error *find_or_add(struct registry *registry, struct code_identity identity,
				 struct dso **ret)
{
	struct path_entry *entry = entry_for(registry, identity.path);

	*ret = entry ? find_dso(entry, &identity) : NULL;
	if (*ret || !entry)
		return error_unless_allocated(entry);

	struct error *err = apply_history(registry, entry, &identity);
	if (err || !(*ret = add_dso(registry, identity)))
		return err ? err : error_no_memory();
	(*ret)->next_of_path = entry->dsos;
	entry->dsos = *ret;
	return error_unless_allocated(table_put_if_new(&entry->inodes, identity.file.inode, entry));
}

/* JIT compilers map a file twice, to write and to run it, so they share it. Loaders never do. */
static bool is_generated_in_file(const struct map_event *map)
{
	if (map->build_id.size || map->is_private)
		return false;
	return starts_with(map->path, MEMFD_PREFIX) ||
	       (map->is_shared &&
		(ends_with(map->path, DELETED_SUFFIX) || starts_with(map->path, "/dev/shm/")));
}

bool is_anonymous_map(const struct map_event *map)
{
	static const char *const prefixes[] = { "//anon", "/dev/zero", "/anon_hugepage", "/SYSV",
						"[heap]", "[stack",    "[anon" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		if (starts_with(map->path, prefixes[i]))
			return true;
	}
	return !*map->path || is_generated_in_file(map);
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
	recording->kernel_end = mapping->end;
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

static struct lineage lineage_of(const struct registry *registry, int32_t pid)
{
	const struct process *process =
		registry->threads ? table_get(&registry->threads->processes, (uint32_t)pid) : NULL;

	return process ? process->lineage : (struct lineage){ { pid } };
}

struct error *registry_inherit_anonymous(struct registry *registry, const struct dso *parent,
					 const struct event *fork, struct dso **ret)
{
	struct code_identity identity = { .kind = CODE_ANONYMOUS,
					  .path = perf_map_path(registry, fork->pid),
					  .parent = parent->identity.parent
							    ? parent->identity.parent
							    : &parent->identity,
					  .lineage = lineage_of(registry, fork->pid),
					  .predates_recording = !fork->time,
					  .mapped_at = fork->time };

	return find_or_add(registry, identity, ret);
}

bool registry_renew_anonymous(struct registry *registry, int32_t pid)
{
	struct path_entry *entry = entry_for(registry, perf_map_path(registry, pid));

	if (entry)
		entry->dsos = NULL;
	return entry;
}

static void unlink_unused(struct path_entry *entry, const bool *is_in_use)
{
	for (struct dso **link = &entry->dsos; *link;) {
		if (is_in_use[(*link)->index])
			link = &(*link)->next_of_path;
		else
			*link = (*link)->next_of_path;
	}
	if (!entry->dsos)
		table_deinit(&entry->inodes);
}

void registry_keep_only(struct registry *registry, const bool *is_in_use)
{
	size_t kept = 0;

	table_for_each(slot, &registry->paths)
		unlink_unused(slot->item, is_in_use);
	vec_for_each(entry, &registry->dsos) {
		struct dso *dso = *entry;

		if (!is_in_use[dso->index]) {
			dso_destroy(dso);
			continue;
		}
		dso->index = (uint32_t)kept;
		registry->dsos.data[kept++] = dso;
	}
	registry->dsos.len = kept;
}

struct dso *registry_add_guest(struct registry *registry)
{
	return add_dso(registry, (struct code_identity){ .kind = CODE_FILELESS,
							 .path = keep(registry, GUEST_PATH) });
}

struct error *registry_add_given(struct registry *registry, const char *path, struct dso **ret)
{
	*ret = add_dso(registry, (struct code_identity){ .kind = CODE_FILE,
							 .path = keep(registry, path),
							 .is_given = true });
	return error_unless_allocated(*ret);
}

struct error *registry_add_jitdump(struct registry *registry, const struct event *event,
				   struct dso **ret)
{
	struct code_identity identity = {
		.kind = CODE_JITTED,
		.path = perf_map_path(registry, event->pid),
		.jitdump_path = keep(registry, event->map.path),
		.lineage = lineage_of(registry, event->pid),
		.file = event->map.file,
		.predates_recording = !event->time,
		.mapped_at = event->time,
	};

	*ret = identity.jitdump_path ? add_dso(registry, identity) : NULL;
	return error_unless_allocated(*ret);
}

static bool is_injected_path(const char *path)
{
	return starts_with(path_base(path), "jitted-") &&
	       fnmatch("jitted-[0-9]*-[0-9]*.so", path_base(path), 0) == 0;
}

static struct code_identity identity_of(struct registry *registry, const struct event *event,
					struct mapped_range range)
{
	const struct map_event *map = &event->map;
	enum code_kind kind = kind_of(map);

	return (struct code_identity){
		.kind = kind,
		.path = kind == CODE_ANONYMOUS ? perf_map_path(registry, event->pid)
					       : keep(registry, map->path),
		.build_id = map->build_id,
		.is_injected = is_injected_path(map->path),
		.lineage = lineage_of(registry, event->pid),
		.id_is_certain = map->build_id.size,
		.file = map->file,
		.range = range,
		.predates_recording = !event->time,
		.mapped_at = event->time ? event->time : registry->recording.first_sample_time
	};
}

struct error *registry_map(struct registry *registry, const struct event *event,
			   struct mapped_range range, struct mapping *ret)
{
	/* Code without a file offset goes by its run-time address. */
	*ret = (struct mapping){ range.start, range.end, range.start, .dso = NULL };
	if (is_kernel_map(&event->map))
		return map_kernel(registry, &event->map, ret);

	struct code_identity identity = identity_of(registry, event, range);
	if (identity.kind == CODE_FILE || identity.kind == CODE_VDSO)
		ret->offset = identity.kind == CODE_FILE ? range.file_offset : 0;
	return find_or_add(registry, identity, &ret->dso);
}

struct error *registry_is_unsettled(struct registry *registry, const struct event *event, bool *ret)
{
	struct code_identity identity = identity_of(registry, event, range_of_map(&event->map));
	const struct path_entry *entry = entry_for(registry, identity.path);
	bool is_confirmed = false;

	*ret = false;
	if (!entry || identity.id_is_certain || find_dso(entry, &identity))
		return error_unless_allocated(entry);
	if (identity.kind == CODE_ANONYMOUS) {
		*ret = access(identity.path, F_OK) == 0;
		return *ret ? NULL : locator_has_perf_maps(registry->context.locator, ret);
	}
	if (identity.kind != CODE_FILE || !identity.file.inode || !entry->history.build_id.size ||
	    entry->history.has_several_ids)
		return NULL;
	identity.build_id = entry->history.build_id;

	struct error *err =
		locator_confirms_id(registry->context.locator, &identity, &is_confirmed);
	*ret = !is_confirmed;
	return err;
}

void registry_start_sampling(struct registry *registry, uint64_t time)
{
	vec_for_each(dso, &registry->dsos) {
		struct code_identity *identity = &(*dso)->identity;

		if (!identity->predates_recording || identity->mapped_at ||
		    is_kernel_code(identity->kind))
			continue;
		identity->mapped_at = time;
		if (!(*dso)->lookup->binary)
			dso_forget_files(*dso);
	}
}

struct error *registry_map_kernel_symbol(struct registry *registry,
					 const struct kernel_symbol_event *symbol,
					 struct mapping *ret)
{
	*ret = (struct mapping){ symbol->start, add_saturating(symbol->start, symbol->size),
				 symbol->start, .dso = NULL };
	if (symbol->removed)
		return NULL;
	ret->dso = add_dso(registry,
			   (struct code_identity){
				   .kind = CODE_FILELESS,
				   .path = keep(registry, symbol->is_bpf ? "[bpf]" : KERNEL_PATH),
				   .range = { .start = ret->start, .end = ret->end },
			   });
	if (ret->dso)
		ret->dso->only_symbol = keep(registry, symbol->name);
	return error_unless_allocated(ret->dso && ret->dso->only_symbol);
}

/* This machine's kallsyms and vdso serve only if the ids agree, so they are sought again. */
static void identify_kernel(struct registry *registry, const struct build_id *id)
{
	registry->recording.kernel_id = *id;
	locator_set_recording(registry->context.locator, &registry->recording);
	vec_for_each(dso, &registry->dsos) {
		if (is_kernel_code((*dso)->identity.kind) || (*dso)->identity.kind == CODE_VDSO)
			dso_forget_files(*dso);
	}
}

/* Where perf found a vmlinux, it lists the kernel under that path. */
static bool is_kernel_id(const struct recorded_build_id *recorded)
{
	return starts_with(recorded->path, KERNEL_PATH) ||
	       (recorded->kernel && strstr(path_base(recorded->path), "vmlinu"));
}

static bool may_end_program(const struct event *event)
{
	return event->time &&
	       (event->kind == EVENT_EXIT || (event->kind == EVENT_COMM && event->comm.exec));
}

static bool starts_process(const struct event *event)
{
	return event->kind == EVENT_FORK && event->pid == event->tid;
}

/* Data matters too: it may be all that shows a new file at the path. */
static bool maps_file(const struct event *event)
{
	return event->kind == EVENT_MAP && event->map.file.inode &&
	       kind_of(&event->map) == CODE_FILE;
}

/* A JIT compiler maps the same pages again whenever it writes to them. */
static bool note_anonymous(struct registry *registry, const struct event *event)
{
	struct mapped_range range = range_of_map(&event->map);
	uint64_t key = hash_mix(hash_mix(range.start, range.end), (uint32_t)event->pid);

	return table_get(&registry->anonymous_seen, key) ||
	       (table_put(&registry->anonymous_seen, key, registry) &&
		vec_push(&registry->anonymous,
			 (struct anonymous_range){ range.start, range.end, event->pid }));
}

/* Sets `*ret` to the entry that has news for its dsos, if any has. */
static struct error *add_to_history(struct registry *registry, const struct event *event,
				    struct path_entry **ret)
{
	*ret = NULL;
	if (event->kind == EVENT_BUILD_ID && is_kernel_id(&event->build_id)) {
		identify_kernel(registry, &event->build_id.id);
	} else if (event->kind == EVENT_BUILD_ID) {
		*ret = entry_for(registry, keep(registry, event->build_id.path));
		if (!*ret)
			return error_no_memory();
		path_history_add_id(&(*ret)->history, &event->build_id.id);
	} else if (maps_file(event)) {
		struct path_entry *entry = entry_for(registry, keep(registry, event->map.path));

		*ret = registry_may_withdraw(registry, event) ? entry : NULL;
		return error_unless_allocated(
			entry && path_history_add_file(&entry->history, &event->map.file));
	} else if (event->kind == EVENT_MAP && event->map.executable &&
		   kind_of(&event->map) == CODE_ANONYMOUS) {
		return error_unless_allocated(registry->recording.is_live ||
					      note_anonymous(registry, event));
	} else if (may_end_program(event) || starts_process(event)) {
		struct path_entry *entry = entry_for(registry, perf_map_path(registry, event->pid));

		*ret = may_end_program(event) ? entry : NULL;
		return error_unless_allocated(entry &&
					      path_history_add_task(&entry->history, event));
	}
	return NULL;
}

bool registry_may_withdraw(struct registry *registry, const struct event *event)
{
	if (registry->has_whole_histories || !maps_file(event))
		return !registry->has_whole_histories && event->kind == EVENT_BUILD_ID;

	const struct path_entry *entry = entry_for(registry, keep(registry, event->map.path));
	return entry && entry->history.build_id.size &&
	       path_history_has_other(&entry->history, &event->map.file);
}

static struct error *correct(const struct registry *registry, const struct path_entry *entry,
			     struct dso *dso)
{
	struct code_identity identity = dso->identity;
	struct error *err = apply_history(registry, entry, &identity);

	if (is_anonymous_code(identity.kind))
		dso_set_end(dso, identity.ended_at);
	else if (!err && (identity.has_namesakes != dso->identity.has_namesakes ||
			  memcmp(&identity.build_id, &dso->identity.build_id,
				 sizeof(identity.build_id)) != 0 ||
			  identity.later_id.size != dso->identity.later_id.size))
		dso_identify(dso, &identity);
	return err;
}

struct error *registry_learn(struct registry *registry, const struct event *event)
{
	struct path_entry *entry = NULL;
	struct error *err =
		registry->has_whole_histories ? NULL : add_to_history(registry, event, &entry);

	for (struct dso *dso = entry ? entry->dsos : NULL; !err && dso; dso = dso->next_of_path) {
		/* A capture is free to list a build id for the path of a perf map. */
		if (is_anonymous_code(dso->identity.kind) == may_end_program(event))
			err = correct(registry, entry, dso);
	}
	return err;
}

struct error *registry_foresee(struct registry *registry, const struct event *event)
{
	struct path_entry *entry;

	return add_to_history(registry, event, &entry);
}

void registry_end_capture(struct registry *registry)
{
	if (!registry->has_whole_histories)
		locator_set_anonymous_ranges(registry->context.locator, &registry->anonymous);
}

void registry_end_foresight(struct registry *registry)
{
	registry_end_capture(registry);
	registry->has_whole_histories = true;
	vec_for_each(dso, &registry->dsos) {
		struct code_identity identity = (*dso)->identity;
		const struct path_entry *entry =
			table_get(&registry->paths, (uintptr_t)identity.path);

		if (!entry || identity.kind != CODE_ANONYMOUS)
			continue;
		path_history_apply(&entry->history, &identity);
		dso_set_end(*dso, identity.ended_at);
	}
}
