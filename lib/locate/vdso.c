/* The search for the vdso, the library that the kernel maps into every process. */
#include "locate/host.h"

static void try_host_vdso(struct search *search)
{
	if (search_is_over(search))
		return;

	enum kinship kinship = host_kinship(&search->lookup->locator->recording);
	struct candidate candidate = { .path = HOST_VDSO };
	if (kinship == KERNEL_IS_OTHER || (kinship == KERNEL_IS_UNPROVEN && !search->build_id.size))
		refuse_host(search, HOST_VDSO, kinship);
	else
		search_note_error(search, HOST_VDSO, host_vdso(&candidate.image));
	if (candidate.image)
		search_judge(search, &candidate);
}

/* A capture has one build id for "[vdso]", but 32-bit processes have another vdso. */
static bool accepts_vdso(struct search *search, const struct candidate *candidate)
{
	return (candidate->image->word_size == 4) ==
		       (search->lookup->identity->range.start <= UINT32_MAX) ||
	       search_reject(search, candidate->path, VERDICT_REFUSED,
			     "the process had another word size");
}

struct error *locate_vdso(struct lookup *lookup)
{
	const struct code_identity *identity = lookup->identity;
	struct search search = { .lookup = lookup,
				 .role = ROLE_CODE,
				 .build_id = identity->build_id,
				 .accepts = accepts_vdso };

	search_bundle(&search, "");
	try_host_vdso(&search);
	search_archives(&search, "vdso");
	search_cache(&search, "vdso");
	search_listing_by_id(&search);
	if (!identity->build_id.size)
		search_listing_by_name(&search, "vdso.so", true);
	search_debuginfod(&search, DOWNLOAD_EXECUTABLE);
	search_embedded(&search);
	return search_end(&search, &lookup->code);
}
