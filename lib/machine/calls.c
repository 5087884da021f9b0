#include "machine/calls.h"

#include "unwind/fiber.h"

/* For a name that a dso does not export. */
#define NO_EXPORT UINT64_MAX

static struct call_site decode_call(const struct site *site, uint64_t *target_ret)
{
	const struct lookup *lookup = site->dso->lookup;
	const struct image *image = lookup->code.image;
	uint64_t address;

	if (!lookup_address_of(lookup, site->offset, &address) || image->is_debug_only ||
	    lookup->is_kernel || !image->arch || !image->arch->call_before)
		return (struct call_site){ .is_resolved = true };

	struct image_section code = image_code(image, address);
	struct call call =
		code.bytes.size ? image->arch->call_before(code.bytes, address + 1 - code.address)
				: (struct call){ 0 };
	*target_ret = address + 1 + (uint64_t)(int64_t)call.distance;
	if (call.kind == CALL_NONE && is_fiber_end(&site->dso->rules, image, address + 1))
		call.kind = CALL_PLANTED;

	bool is_to_plt = call.kind == CALL_DIRECT && image->ops->find_plt &&
			 image->ops->find_plt(image, *target_ret);
	return (struct call_site){ .call = call,
				   .is_to_plt = is_to_plt,
				   .is_resolved = !is_to_plt };
}

/* Naming a PLT entry takes all the symbols, so that waits until it is needed. */
static struct error *examine(struct site *site, bool resolves)
{
	struct dso *dso = site->dso;
	uint64_t target = 0;
	struct call_site found = decode_call(site, &target);

	if (resolves && !found.is_resolved) {
		struct error *err = lookup_prepare_names(dso->lookup, &dso->context->naming);
		const struct symbol *stub =
			err ? NULL : symtab_find(&dso->lookup->binary->symtab, target);

		if (err)
			return err;
		found.is_resolved = true;
		if (stub && stub->is_plt) {
			found.import = intern(dso->context->naming.strings, stub->name);
			if (!found.import)
				return error_no_memory();
		}
	}

	struct call_site *kept = arena_copy(&dso->lookup->descriptions, &found, sizeof(found));
	atomic_store_explicit(&site->call, kept, memory_order_release);
	return error_unless_allocated(kept);
}

static struct error *find_call(struct site *site, bool resolves, const struct call_site **ret)
{
	static const struct call_site unknown = { .is_resolved = true };
	enum code_kind kind = site->dso->identity.kind;

	*ret = atomic_load_explicit(&site->call, memory_order_acquire);
	if (likely(*ret) && (!resolves || (*ret)->is_resolved))
		return NULL;
	*ret = &unknown;
	if (kind != CODE_FILE && kind != CODE_VDSO && kind != CODE_JITTED)
		return NULL;

	struct error *err = dso_lock_files(site->dso);
	const struct call_site *meanwhile = atomic_load(&site->call);
	if (!err && !(meanwhile && meanwhile->is_resolved))
		err = examine(site, resolves);
	if (!err)
		*ret = atomic_load(&site->call);
	return dso_unlock_files(site->dso, err);
}

struct error *site_find_call(struct site *site, const struct call_site **ret)
{
	return find_call(site, false, ret);
}

static struct error *measure_reach(struct site *site, const struct reach **ret)
{
	static const struct reach unknown = { .forwards = true };
	uint64_t target = 0;

	decode_call(site, &target);

	struct error *err =
		rulebook_find_reach(&site->dso->rules, site->dso->lookup->code.image, target, ret);
	*ret = *ret ? *ret : &unknown;
	atomic_store_explicit(&atomic_load(&site->call)->reach, *ret, memory_order_release);
	return err;
}

struct error *site_find_reach(struct site *site, const struct reach **ret)
{
	*ret = atomic_load_explicit(&atomic_load(&site->call)->reach, memory_order_acquire);
	if (likely(*ret))
		return NULL;
	dso_lock_unsought(site->dso);
	return dso_unlock_files(site->dso, measure_reach(site, ret));
}

/* No stack may have touched the dso, and then it is not worth a download. */
static struct error *check_at_hand(struct dso *dso, bool *ret)
{
	struct error *err = NULL;

	dso_lock_unsought(dso);
	if (dso->at_hand == HAND_UNKNOWN) {
		err = locate_is_at_hand(dso->context->locator, &dso->identity, ret);
		dso->at_hand = *ret ? HAND_HAS_IT : HAND_LACKS_IT;
	}
	*ret = dso->at_hand == HAND_HAS_IT;
	return dso_unlock_files(dso, err);
}

static struct error *look_up_export(struct dso *dso, const char *name, uint64_t *offset_ret)
{
	struct image *image = dso->lookup->code.image;
	uint64_t *known = table_get(&dso->exports, (uintptr_t)name), address = 0;

	if (!known && image && image->ops->find_export) {
		struct error *err = image->ops->find_export(image, name, &address);

		known = err ? NULL : arena_new(&dso->lookup->descriptions, uint64_t);
		if (!known || !table_put(&dso->exports, (uintptr_t)name, known))
			return err ? err : error_no_memory();
		if (!address || !lookup_offset_of(dso->lookup, address, known))
			*known = NO_EXPORT;
	}
	*offset_ret = known ? *known : NO_EXPORT;
	return NULL;
}

static struct error *find_export(struct dso *dso, const char *name, uint64_t *offset_ret)
{
	bool is_at_hand = false;
	struct error *err = check_at_hand(dso, &is_at_hand);

	*offset_ret = NO_EXPORT;
	if (err || !is_at_hand)
		return err;
	err = dso_lock_files(dso);
	return dso_unlock_files(dso, err ? err : look_up_export(dso, name, offset_ret));
}

/* Finds none if several files have the name: a capture does not tell which the linker took. */
struct error *space_find_export(const struct space *space, const char *name, uint64_t *ret)
{
	size_t count = 0;

	*ret = 0;
	space_for_each(mapping, space) {
		uint64_t offset = NO_EXPORT;
		struct error *err = mapping->dso->identity.kind == CODE_FILE
					    ? find_export(mapping->dso, name, &offset)
					    : NULL;

		if (err)
			return err;
		if (offset == NO_EXPORT ||
		    offset - mapping->offset >= mapping->end - mapping->start)
			continue;
		*ret = count++ ? 0 : mapping->start + (offset - mapping->offset);
	}
	return NULL;
}

struct error *site_find_callee(struct site *site, const struct space *space, uint64_t ip,
			       struct callee *ret)
{
	const struct call_site *call;
	uint64_t definition = 0;
	struct error *err = find_call(site, true, &call);

	if (!err && call->import)
		err = space_find_export(space, call->import, &definition);
	/* Where an import is not found, its PLT entry stands for it. */
	*ret = (struct callee){ .ip = definition ? definition
						 : ip + (uint64_t)(int64_t)call->call.distance };

	const struct mapping *mapping = space_find(space, ret->ip);
	if (err || call->call.kind != CALL_DIRECT || !mapping)
		return err;
	ret->site = dso_inferred_site(mapping->dso, mapping_offset_of(mapping, ret->ip));
	ret->site_id = ret->site ? ret->site->id : 0;
	return error_unless_allocated(ret->site);
}
