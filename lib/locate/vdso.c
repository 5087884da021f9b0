/* The search for the vdso, the library that the kernel maps into every process. */
#include "locate/host.h"

static uint8_t word_size_of(const struct code_identity *vdso)
{
	return vdso->range.start <= UINT32_MAX ? 4 : 8;
}

/* A capture of user space alone may say nothing of its kernel but the release. */
static bool has_other_evidence(const struct search *search)
{
	struct wall_clock clock = locator_clock(search->lookup->locator);

	return search->build_id.size ||
	       wall_clock_is_of_this_boot(&clock, search->lookup->identity->mapped_at);
}

static void try_host_vdso(struct search *search)
{
	if (search_is_over(search))
		return;

	enum kinship kinship = host_kinship(&search->lookup->locator->recording);
	struct candidate candidate = { .path = HOST_VDSO };
	if (kinship == KERNEL_IS_OTHER ||
	    (kinship == KERNEL_IS_UNPROVEN && !has_other_evidence(search)))
		refuse_host(search, HOST_VDSO, kinship);
	else
		search_note_error(
			search, HOST_VDSO,
			host_vdso(word_size_of(search->lookup->identity), &candidate.image));
	if (candidate.image)
		search_judge(search, &candidate);
}

static bool accepts_vdso(struct search *search, const struct candidate *candidate)
{
	return candidate->image->word_size == word_size_of(search->lookup->identity) ||
	       search_reject(search, candidate->path, VERDICT_REFUSED,
			     "the process had another word size");
}

/*
 * A capture has one build id for "[vdso]", but under a 64-bit
 * kernel 32-bit processes have another.
 */
static struct build_id build_id_of(const struct lookup *lookup)
{
	const char *machine = lookup->locator->recording.arch_name;
	const struct arch *arch = machine ? arch_from_uname(machine) : NULL;

	return arch && arch->word_size != word_size_of(lookup->identity)
		       ? (struct build_id){ 0 }
		       : lookup->identity->build_id;
}

struct error *locate_vdso(struct lookup *lookup)
{
	struct search search = { .lookup = lookup,
				 .role = ROLE_CODE,
				 .build_id = build_id_of(lookup),
				 .accepts = accepts_vdso };

	search_bundle(&search, "");
	try_host_vdso(&search);
	search_archives(&search, "vdso");
	search_cache(&search, "vdso");
	search_listing_by_id(&search);
	if (!search.build_id.size)
		search_listing_by_name(&search, "vdso.so", true);
	search_debuginfod(&search, DOWNLOAD_EXECUTABLE);
	search_embedded(&search);
	return search_end(&search, &lookup->code);
}
