#include "machine/resolver.h"

static void remember_error(struct resolver *resolver, struct error *err)
{
	if (resolver->error)
		error_free(err);
	else
		resolver->error = err;
}

static struct site *fill_cache(struct resolver *resolver, struct site **slot, struct dso *dso,
			       uint64_t offset)
{
	*slot = dso_site(dso, offset);
	if (*slot)
		return *slot;
	remember_error(resolver, error_no_memory());
	return resolver->unknown;
}

static inline struct site *find_site(struct resolver *resolver, uint64_t address)
{
	struct mapping *mapping = &resolver->last_hit;

	if (address - mapping->start >= mapping->end - mapping->start) {
		const struct mapping *found = space_find(resolver->space, address);

		if (!found)
			return resolver->unknown;
		*mapping = *found;
	}

	uint64_t offset = address - mapping->start + mapping->offset;
	struct site **slot = &resolver->cache[hash_u64(offset + (uintptr_t)mapping->dso) >>
					      (64 - SITE_CACHE_BITS)];
	if (likely(*slot && (*slot)->offset == offset && (*slot)->dso == mapping->dso))
		return *slot;
	return fill_cache(resolver, slot, mapping->dso, offset);
}

static inline const struct unwind_rule *find_rule(struct resolver *resolver, struct site *site)
{
	const struct unwind_rule *rule = site_rule(site);

	if (likely(rule) || site == resolver->unknown)
		return rule;
	remember_error(resolver, site_compile_rule(site, resolver->arch));
	return site_rule(site);
}

static struct code_info find_code(struct unwind_space *space, uint64_t address)
{
	struct resolver *resolver = container_of(space, struct resolver, unwind_space);
	struct site *site = find_site(resolver, address);

	return (struct code_info){ site, find_rule(resolver, site) };
}

void resolver_init(struct resolver *resolver, struct site *unknown)
{
	resolver->unwind_space.find = find_code;
	resolver->unknown = unknown;
}

struct site *resolver_site(struct resolver *resolver, uint64_t address)
{
	return find_site(resolver, address);
}

const struct unwind_rule *resolver_rule(struct resolver *resolver, struct site *site)
{
	return find_rule(resolver, site);
}

const struct description *resolver_describe(struct resolver *resolver, struct site *site)
{
	if (unlikely(!site_description(site)))
		remember_error(resolver, site_describe(site));
	return site_description(site);
}
