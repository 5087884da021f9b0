#include "machine/data_names.h"

struct data_process {
	struct space *space;
};

void data_names_deinit(struct data_names *names)
{
	table_for_each(slot, &names->processes) {
		space_put(((struct data_process *)slot->item)->space);
		free(slot->item);
	}
	table_for_each(slot, &names->regions)
		dso_destroy(slot->item);
	table_deinit(&names->processes);
	table_deinit(&names->regions);
}

/* Makes it if it is new. NULL if memory ran out. */
static struct data_process *process_of(struct data_names *names, int32_t pid)
{
	struct data_process *process = table_get(&names->processes, (uint32_t)pid);

	if (process)
		return process;
	process = calloc(1, sizeof(*process));
	if (process && table_put(&names->processes, (uint32_t)pid, process))
		return process;
	free(process);
	return NULL;
}

/* Likewise. */
static struct dso *region_of(struct data_names *names, const char *path)
{
	struct dso_context *context = &names->machine->registry.context;
	struct code_identity identity = { .kind = CODE_FILELESS,
					  .path = intern(context->naming.strings, path) };
	struct dso *region = table_get(&names->regions, (uintptr_t)identity.path);

	if (region || !identity.path)
		return region;
	region = dso_create(context, &identity);
	if (!region || table_put(&names->regions, (uintptr_t)identity.path, region))
		return region;
	dso_destroy(region);
	return NULL;
}

bool data_names_apply(struct data_names *names, const struct event *event)
{
	bool is_new = (event->kind == EVENT_FORK && event->fork.parent_pid != event->pid) ||
		      (event->kind == EVENT_COMM && event->comm.exec);
	uint64_t copied = 0;

	if (!is_new && (event->kind != EVENT_MAP || event->map.kernel))
		return true;

	struct data_process *process = process_of(names, event->pid);
	if (!process)
		return false;
	if (is_new) {
		const struct data_process *parent =
			event->kind == EVENT_FORK && event->fork.inherits_maps
				? table_get(&names->processes, (uint32_t)event->fork.parent_pid)
				: NULL;

		space_put(process->space);
		process->space = parent ? space_get(parent->space) : NULL;
		return true;
	}

	struct mapping mapping = { event->map.start,
				   add_saturating(event->map.start, event->map.size), 0,
				   .dso = region_of(names, event->map.path) };
	return mapping.dso &&
	       (mapping.start == mapping.end || space_map(&process->space, mapping, &copied));
}

static struct error *find_variable(const struct mapping *code, uint64_t address,
				   struct data_name *ret)
{
	struct lookup *lookup = code->dso->lookup;
	uint64_t start;

	if (!lookup_address_of(lookup, code->offset, &start))
		return NULL;

	struct error *err = lookup_prepare_names(lookup, &code->dso->context->naming);
	if (!err)
		err = binary_read_variables(lookup->binary);
	address += start - code->start;

	const struct symbol *symbol = err ? NULL : symtab_find(&lookup->binary->variables, address);
	if (!symbol)
		return err;
	*ret = (struct data_name){ code->dso->identity.path,
				   binary_display_name(lookup->binary, symbol),
				   address - symbol->start };
	return error_unless_allocated(ret->variable);
}

/* Most of .bss is anonymous memory, so variables are found from the code that lies next to them. */
struct error *name_data_address(struct data_names *names, const struct event *sample,
				const struct sample_setting *setting, struct data_name *ret)
{
	uint64_t address = sample->sample.data_address;
	const struct data_process *process = table_get(&names->processes, (uint32_t)sample->pid);
	const struct mapping *region = process ? space_find(process->space, address) : NULL;
	const struct mapping *neighbours[] = {
		space_find_before(setting->user_space, address),
		space_find_from(setting->user_space, address),
		region ? NULL : space_find_before(setting->kernel_space, address)
	};
	struct error *err = NULL;

	*ret = (struct data_name){ .region = region ? region->dso->identity.path : NULL };
	for (size_t i = 0; address && !err && !ret->variable && i < ARRAY_SIZE(neighbours); i++) {
		struct dso *dso = neighbours[i] ? neighbours[i]->dso : NULL;

		if (!dso || is_anonymous_code(dso->identity.kind))
			continue;
		err = dso_lock_files(dso);
		err = dso_unlock_files(dso, err ? err : find_variable(neighbours[i], address, ret));
	}
	return err;
}
