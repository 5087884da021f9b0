#include "trace/code.h"

static struct code_window window_in(const struct mapping *mapping, uint64_t ip)
{
	const struct lookup *lookup = mapping->dso->lookup;
	uint64_t address;

	if (!lookup_address_of(lookup, mapping_offset_of(mapping, ip), &address) ||
	    lookup->code.image->is_debug_only)
		return (struct code_window){ 0 };

	struct image_section code = image_code(lookup->code.image, address);
	if (!code.bytes.size)
		return (struct code_window){ 0 };

	uint64_t skipped = address - code.address, before = min_u64(skipped, ip - mapping->start),
		 after = min_u64(code.bytes.size - skipped, mapping->end - ip);
	return (struct code_window){
		ip - before, { code.bytes.data + (skipped - before), (size_t)(before + after) }
	};
}

struct error *code_window_move(struct code_window *window, const struct machine *machine,
			       const struct process *process, uint64_t address,
			       const struct mapping **mapping_ret)
{
	const struct mapping *mapping = space_find(process->space, address);

	*window = (struct code_window){ 0 };
	*mapping_ret = mapping = mapping ? mapping : space_find(machine->kernel_space, address);
	if (!mapping)
		return NULL;
	/* A site marks the file as needed, for a bundle or for the doctor. */
	if (!dso_site(mapping->dso, mapping_offset_of(mapping, address)))
		return error_no_memory();

	struct error *err = dso_lock_files(mapping->dso);
	if (!err)
		*window = window_in(mapping, address);
	return dso_unlock_files(mapping->dso, err);
}
