#include "machine/dso.h"

#include <errno.h>

#include "base/sorted.h"
#include "format/pe/pe.h"

#define SITES_AHEAD 4

/* These are held for less time than it takes to put a thread to sleep, so spin first. */
#ifdef PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP
#define BRIEF_LOCK_INITIALIZER PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP
#else
#define BRIEF_LOCK_INITIALIZER PTHREAD_MUTEX_INITIALIZER
#endif

struct dso *dso_create(struct dso_context *context, const struct code_identity *identity)
{
	const char *name = intern(context->naming.strings, dso_name_of(identity->path));
	struct dso *dso = name ? malloc(sizeof(*dso)) : NULL;
	struct lookup *lookup = dso ? calloc(1, sizeof(*lookup)) : NULL;

	if (!lookup) {
		free(dso);
		return NULL;
	}
	*dso = (struct dso){
		.identity = *identity,
		.name = name,
		.context = context,
		.sites_lock = BRIEF_LOCK_INITIALIZER,
		.files_lock = BRIEF_LOCK_INITIALIZER,
		.lookup = lookup,
	};
	return dso;
}

void dso_destroy(struct dso *dso)
{
	rulebook_deinit(&dso->rules);
	lookup_release_with_capture(dso->lookup);
	table_deinit(&dso->exports);
	table_deinit(&dso->exits);
	table_deinit(&dso->sites);
	arena_deinit(&dso->site_arena);
	pthread_mutex_destroy(&dso->sites_lock);
	pthread_mutex_destroy(&dso->files_lock);
	free(dso);
}

void dso_lock_unsought(struct dso *dso)
{
	pthread_mutex_lock(&dso->files_lock);
	lookup_lock(dso->lookup);
	errno = 0;
}

struct error *dso_lock_files(struct dso *dso)
{
	struct error *err = NULL;

	pthread_mutex_lock(&dso->files_lock);
	if (!dso->was_sought)
		err = locate(dso->context->locator, &dso->identity, dso->lookup);
	dso->was_sought = true;
	lookup_lock(dso->lookup);
	errno = 0;
	return err;
}

struct error *dso_unlock_files(struct dso *dso, struct error *result)
{
	/* libdw answers a failed allocation as it does a gap in the file. */
	bool ran_out = errno == ENOMEM;

	lookup_unlock(dso->lookup);
	pthread_mutex_unlock(&dso->files_lock);
	return result || !ran_out ? result : error_no_memory();
}

void dso_forget_files(struct dso *dso)
{
	table_for_each(slot, &dso->sites) {
		struct site *site = slot->item;

		atomic_store(&site->rule, NULL);
		atomic_store(&site->description, NULL);
		atomic_store(&site->call, NULL);
	}
	lookup_deinit(dso->lookup);
	table_deinit(&dso->exports);
	table_deinit(&dso->exits);
	table_deinit(&dso->rules.reaches.by_address);
	table_deinit(&dso->rules.instruction_sizes);
	dso->at_hand = HAND_UNKNOWN;
	dso->was_sought = false;
	dso->windows_layout = NULL;
}

void dso_identify(struct dso *dso, const struct code_identity *identity)
{
	const struct image *image = dso->lookup->code.image;

	dso->identity = *identity;
	if (image && build_id_matches(&image->build_id, &identity->build_id))
		return;
	dso->was_withdrawn |= image && dso->sites.count;
	dso_forget_files(dso);
}

void dso_set_end(struct dso *dso, uint64_t time)
{
	pthread_mutex_lock(&dso->files_lock);
	dso->identity.ended_at = time;
	pthread_mutex_unlock(&dso->files_lock);
}

struct error *dso_image(struct dso *dso, const struct image **ret)
{
	struct error *err = dso_lock_files(dso);

	*ret = dso->lookup->code.image;
	return dso_unlock_files(dso, err);
}

struct error *dso_find_windows_layout(struct dso *dso)
{
	const struct image *image;
	struct error *err = dso_image(dso, &image);

	dso->windows_layout = pe_layout_of(image);
	return err;
}

struct error *dso_prepare_names(struct dso *dso)
{
	struct error *err = dso_lock_files(dso);

	return dso_unlock_files(
		dso, err ? err : lookup_prepare_names(dso->lookup, &dso->context->naming));
}

static struct site *find_or_add_site(struct dso *dso, uint64_t offset, bool is_inferred)
{
	uint64_t key = is_inferred ? ~offset : offset; /* No file is that large. */

	pthread_mutex_lock(&dso->sites_lock);
	struct site *site = table_get(&dso->sites, key);
	if (!site) {
		site = arena_new(&dso->site_arena, struct site);
		if (site && table_put(&dso->sites, key, site))
			*site = (struct site){ .dso = dso,
					       .offset = offset,
					       .id = atomic_fetch_add(&dso->context->site_count, 1),
					       .is_inferred = is_inferred };
		else
			site = NULL;
	}
	pthread_mutex_unlock(&dso->sites_lock);
	return site;
}

struct site *dso_site(struct dso *dso, uint64_t offset)
{
	return find_or_add_site(dso, offset, false);
}

struct site *dso_inferred_site(struct dso *dso, uint64_t offset)
{
	return find_or_add_site(dso, offset, true);
}

static bool is_second_best(const struct unwind_rule *rule)
{
	rule = rule->for_caller ? rule->for_caller : rule;
	return rule_is_guess(rule) || rule->via == VIA_EXIDX;
}

/* Stripping takes .debug_frame and the symbols along, but they are worth seeking only now. */
static struct error *compile_without_table(struct dso *dso, struct rule_query *query,
					   const struct unwind_rule **ret)
{
	struct error *err = lookup_prepare_names(dso->lookup, &dso->context->naming);

	if (err)
		return err;

	const struct symbol *symbol = symtab_find(&dso->lookup->binary->symtab, query->address);
	if (symbol && !strstr(symbol->name, ".cold"))
		query->function =
			(struct function_bounds){ symbol->start, symbol->end, symbol->start };
	query->debug_image = dso->lookup->debug.image;
	query->follows_code = true;
	return rulebook_compile(&dso->rules, query, ret);
}

static enum wine_part wine_part_of(const char *name)
{
	if (equals(name, "ntdll.so"))
		return WINE_UNIX_SIDE;
	if (equals(name, "ntdll.dll"))
		return WINE_NTDLL;
	return equals(name, "wow64cpu.dll") ? WINE_WOW64_CPU : WINE_NONE;
}

static struct error *compile_rule(struct site *site, const struct arch *arch)
{
	struct dso *dso = site->dso;
	struct rule_query query = { .arch = arch,
				    .is_generated = is_anonymous_code(dso->identity.kind) ||
						    dso->identity.is_injected ||
						    dso->identity.kind == CODE_FILELESS };
	const struct unwind_rule *rule;

	if (lookup_address_of(dso->lookup, site->offset, &query.address))
		query.image = dso->lookup->code.image;
	/* A recorded chain does not say which word size its process has, but the file does. */
	if (query.image && query.image->arch)
		query.arch = query.image->arch;
	query.wine_part = wine_part_of(dso->name);
	query.is_uretprobe = equals(dso->name, "[uprobes]");
	query.repairs = dso->context->repairs;

	struct error *err = rulebook_compile(&dso->rules, &query, &rule);
	if (!err && query.image && is_second_best(rule))
		err = compile_without_table(dso, &query, &rule);
	if (!err)
		atomic_store_explicit(&site->rule, rule, memory_order_release);
	return err;
}

struct error *site_compile_rule(struct site *site, const struct arch *arch)
{
	struct error *err = NULL;

	/* A perf map has no rules, and may still be growing: it is read as late as possible. */
	if (site->dso->identity.kind == CODE_ANONYMOUS)
		dso_lock_unsought(site->dso);
	else
		err = dso_lock_files(site->dso);
	return dso_unlock_files(site->dso, err || site_rule(site) ? err : compile_rule(site, arch));
}

static struct error *describe_without_file(struct site *site, const struct description **ret)
{
	struct dso *dso = site->dso;
	struct description *description = arena_alloc(
		&dso->lookup->descriptions, sizeof(*description) + sizeof(struct source_frame));

	if (!description)
		return error_no_memory();
	description->count = 1;
	description->frames[0].function = dso->only_symbol;
	description->symbol_offset =
		dso->only_symbol ? site->offset - dso->identity.range.start : 0;
	*ret = description;
	return NULL;
}

static struct error *describe(struct site *site)
{
	struct dso *dso = site->dso;
	const struct description *description;
	struct error *err;
	uint64_t address;

	if (site_description(site))
		return NULL;
	if (!lookup_address_of(dso->lookup, site->offset, &address))
		err = describe_without_file(site, &description);
	else if (!(err = lookup_prepare_names(dso->lookup, &dso->context->naming)))
		err = lookup_describe(dso->lookup, address,
				      site->is_inferred ? NAME_FUNCTION : NAME_ADDRESS,
				      &description);
	if (!err)
		atomic_store_explicit(&site->description, description, memory_order_release);
	return err;
}

struct error *site_describe(struct site *site)
{
	struct error *err = dso_lock_files(site->dso);

	return dso_unlock_files(site->dso, err ? err : describe(site));
}

struct site_by_offset {
	uint64_t offset;
	struct site *site;
};

static struct error *look_ahead(struct dso *dso, const struct site_by_offset *sites, size_t count)
{
	VEC(uint64_t) addresses = { 0 };
	struct error *err = lookup_prepare_names(dso->lookup, &dso->context->naming);

	if (err || !dso->lookup->binary || !dso->lookup->binary->provider_count)
		return err;
	for (size_t i = 0; !err && i < count; i++) {
		uint64_t address;

		if (!site_description(sites[i].site) &&
		    lookup_address_of(dso->lookup, sites[i].offset, &address))
			err = error_unless_allocated(vec_push(&addresses, address));
	}
	if (!err)
		err = binary_look_ahead(dso->lookup->binary, addresses.data, addresses.len);
	vec_free(&addresses);
	return err;
}

/*
 * In the order of their addresses, so that each lookup finds
 * in the caches what the last has used.
 */
static struct error *describe_all(struct dso *dso)
{
	VEC(struct site_by_offset) sites = { 0 };

	if (!vec_reserve(&sites, dso->sites.count) || !sites.data)
		return error_unless_allocated(!dso->sites.count);
	table_for_each(slot, &dso->sites)
		sites.data[sites.len++] =
			(struct site_by_offset){ ((const struct site *)slot->item)->offset,
						 slot->item };

	struct error *err = error_unless_allocated(vec_sort_by_key(&sites));
	if (!err)
		err = look_ahead(dso, sites.data, sites.len);
	for (size_t i = 0; !err && i < sites.len; i++) {
		prefetch(sites.data[min_u64(i + SITES_AHEAD, sites.len - 1)].site, 0,
			 sizeof(struct site));
		err = describe(sites.data[i].site);
	}
	vec_free(&sites);
	return err;
}

struct error *dso_describe_sites(struct dso *dso)
{
	struct error *err = dso_lock_files(dso);

	return dso_unlock_files(dso, err ? err : describe_all(dso));
}

struct instruction_search {
	uint64_t address;
	struct span found;
};

static void find_instruction(struct decoder *decoder, void *context)
{
	struct instruction_search *search = context;
	uint64_t offset = search->address - decoder->address;
	struct cursor code = decoder->code;

	cursor_skip(&code, offset);
	search->found = cursor_span(&code, decode_instruction(decoder, offset).size);
}

struct error *site_read_instruction(struct site *site, struct span *ret)
{
	struct instruction_search search = { 0 };
	struct error *err = dso_lock_files(site->dso);
	const struct lookup *lookup = site->dso->lookup;

	if (!err && lookup_address_of(lookup, site->offset, &search.address))
		with_decoder(decoder_of(lookup->code.image, search.address, NULL), find_instruction,
			     &search);
	*ret = search.found;
	return dso_unlock_files(site->dso, err);
}
