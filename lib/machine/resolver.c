#include "machine/resolver.h"

#include <sys/mman.h>

static void remember_error(struct resolver *resolver, struct error *err)
{
	if (resolver->error)
		error_free(err);
	else
		resolver->error = err;
}

struct code_info *resolver_fill(struct resolver *resolver, struct cached_site *slot,
				struct dso *dso, uint64_t offset)
{
	/* What a slot held last gets a second chance in the other half of its cache line. */
	struct cached_site *neighbour = &resolver->cache[(slot - resolver->cache) ^ 1];

	if (slot_holds(neighbour, dso, offset))
		return &neighbour->code;
	if (slot->code.owner)
		*neighbour = *slot;

	struct site *site = dso_site(dso, offset);
	if (!site) {
		remember_error(resolver, error_no_memory());
		return &resolver->unknown;
	}
	*slot = (struct cached_site){ offset, { site, site->id, dso->index + 1, site_rule(site) } };
	return &slot->code;
}

static const struct code_info *find_with_rule(struct unwind_space *space, uint64_t address)
{
	struct resolver *resolver = container_of(space, struct resolver, unwind_space);
	struct code_info *code = resolver_find(resolver, address);

	if (unlikely(!code->rule) && code != &resolver->unknown) {
		remember_error(resolver, site_compile_rule(code->site, resolver->arch));
		code->rule = site_rule(code->site);
	}
	return code;
}

struct resolver *resolver_create(struct site *unknown)
{
	/* Whole pages, so that no entry straddles cache lines; populated, as they are read before
	 * written. */
	struct resolver *resolver = mmap(NULL, sizeof(*resolver), PROT_READ | PROT_WRITE,
					 MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	if (resolver == MAP_FAILED)
		return NULL;
	resolver->unwind_space.find = find_with_rule;
	resolver->unknown = (struct code_info){ .site = unknown, .site_id = unknown->id };
	return resolver;
}

void resolver_destroy(struct resolver *resolver)
{
	if (!resolver)
		return;
	error_free(resolver->error);
	munmap(resolver, sizeof(*resolver));
}

const struct unwind_rule *resolver_rule(struct resolver *resolver, uint64_t address)
{
	return find_with_rule(&resolver->unwind_space, address)->rule;
}

const struct description *resolver_describe(struct resolver *resolver, struct site *site)
{
	if (unlikely(!site_description(site)))
		remember_error(resolver, site_describe(site));
	return site_description(site);
}

struct call resolver_call(struct resolver *resolver, const struct frame *frame)
{
	const struct call_site *call;

	remember_error(resolver, site_find_call(frame->site, &call));
	return call->call;
}

struct callee resolver_callee(struct resolver *resolver, const struct frame *frame)
{
	struct callee callee;

	remember_error(resolver,
		       site_find_callee(frame->site, resolver->space, frame->ip, &callee));
	return callee;
}
