/* The searches for the kernel and its modules. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "locate/host.h"
#include "locate/search.h"

#define OTHER_KERNEL "it is of another kernel: its code does not have the recorded size"
#define MODULE_ALIGNMENT 4096

struct error *read_kallsyms(const struct locator *locator, const char *path, struct kallsyms **ret)
{
	CLEANUP(text_deinit) struct text contents = { 0 };
	CLEANUP(file_close_at_exit) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	struct stat status;

	if (fd < 0 || fstat(fd, &status) != 0)
		return error_os(errno, NULL);
	locator_note_input(locator, &status);

	struct error *err = file_read_text(fd, KALLSYMS_LIMIT, &contents);
	return err ? err : kallsyms_parse(&contents, ret);
}

static struct error *read_archived_kallsyms(const struct member *member, struct kallsyms **ret)
{
	struct text contents = { 0 };
	struct error *err = member->contents.size > KALLSYMS_LIMIT
				    ? file_too_large(KALLSYMS_LIMIT)
				    : file_read_part(member->contents, &contents);

	if (!err)
		err = kallsyms_parse(&contents, ret);
	text_deinit(&contents);
	return err;
}

/*
 * The kernel and all its modules share one reading of each list. `key` is its path unless it is a
 * member. NULL if memory ran out.
 */
static const struct known_kallsyms *read_once(struct locator *locator, const char *key,
					      const struct member *member)
{
	vec_for_each(known, &locator->kallsyms) {
		if (equals(known->key, key)) {
			known->is_in_use = true;
			return known;
		}
	}

	struct known_kallsyms known = { .key = vec_reserve(&locator->kallsyms, 1) ? strdup(key)
										  : NULL,
					.is_in_use = true };
	if (!known.key)
		return NULL;
	if (member)
		known.error = read_archived_kallsyms(member, &known.list);
	else if (equals(key, HOST_KALLSYMS))
		known.error = read_host_kallsyms(locator, &known.list);
	else
		known.error = read_kallsyms(locator, key, &known.list);
	locator->kallsyms.data[locator->kallsyms.len++] = known;
	return vec_last(&locator->kallsyms);
}

void forget_kallsyms(struct locator *locator, bool keeps_used)
{
	size_t kept = 0;

	vec_for_each(known, &locator->kallsyms) {
		if (keeps_used && known->is_in_use) {
			known->is_in_use = false;
			locator->kallsyms.data[kept++] = *known;
			continue;
		}
		free(known->key);
		kallsyms_destroy(known->list);
		error_free(known->error);
	}
	locator->kallsyms.len = kept;
}

/* How far the recorded kernel lay from where the list has it: every boot picks a new place. */
static uint64_t slide_of(const struct recording *recording, const struct kallsyms *kallsyms)
{
	uint64_t listed = recording->reference_address
				  ? kallsyms_address_of(kallsyms, recording->reference_symbol)
				  : 0;

	return listed ? recording->reference_address - listed : 0;
}

static struct kernel_marks marks_of(const struct recording *recording,
				    const struct kallsyms *kallsyms)
{
	if (!recording->reference_address)
		return (struct kernel_marks){ 0 };
	return (struct kernel_marks){ kallsyms_address_of(kallsyms, recording->reference_symbol),
				      kallsyms_address_of(kallsyms, "_etext"),
				      kallsyms_address_of(kallsyms, "_edata") };
}

/* `view` says which module, if any. The user has vouched for a list that `is_given`. */
static void try_kallsyms(struct search *search, const char *path, const struct kallsyms *kallsyms,
			 struct kallsyms_view view, bool is_given)
{
	const struct recording *recording = &search->lookup->locator->recording;
	struct candidate candidate = { .path = path };
	/*
	 * Modules do not move with the kernel, so a list from
	 * another boot says nothing about them.
	 */
	uint64_t leeway = is_given ? view.end - view.start : MODULE_ALIGNMENT;

	if (search_is_over(search) || !kallsyms)
		return;
	if (!view.module && recording->reference_address &&
	    !kallsyms_address_of(kallsyms, recording->reference_symbol)) {
		search_reject(search, path, VERDICT_REFUSED,
			      "it lacks %s, which tells where the kernel was loaded",
			      recording->reference_symbol);
		return;
	}
	if (is_given && !view.module &&
	    contradicts_kernel(recording, marks_of(recording, kallsyms))) {
		search_reject(search, path, VERDICT_REFUSED, OTHER_KERNEL);
		return;
	}
	view.slide = slide_of(recording, kallsyms);
	if (view.module &&
	    (view.slide || kallsyms_module_start(kallsyms, view.module) - view.start >= leeway)) {
		search_reject(search, path, VERDICT_REFUSED,
			      "it does not list this module at its recorded address");
		return;
	}
	search_fail(search, kallsyms_image(kallsyms, view, &candidate.image));
	if (candidate.image)
		search_take(search, &candidate);
}

/* Where a list is kept. */
struct stored_kallsyms {
	const char *path;
	const struct member *member;
	bool is_bundled;
	bool is_untied; /* neither a build id nor the user says that it is of the recorded kernel */
};

static void try_stored_kallsyms(struct search *search, struct stored_kallsyms stored,
				struct kallsyms_view view)
{
	struct locator *locator = search->lookup->locator;
	const char *path = stored.member ? arena_printf(&search->lookup->log.arena, "%s/%s",
							stored.path, stored.member->name)
					 : stored.path;

	pthread_mutex_lock(&locator->kallsyms_lock);
	/* In a bundle, a name tells the contents. */
	const struct known_kallsyms *entry =
		path ? read_once(locator,
				 stored.is_bundled && stored.member ? stored.member->name : path,
				 stored.member)
		     : NULL;
	struct known_kallsyms known =
		entry ? *entry : (struct known_kallsyms){ .error = error_no_memory() };
	pthread_mutex_unlock(&locator->kallsyms_lock);

	if (error_is_fatal(known.error))
		search_fail(search, error_new(ERROR_RESOURCE, "%s", known.error->message));
	else if (known.error && known.error->errnum == ENOENT)
		search_reject(search, path, VERDICT_ABSENT, "not found");
	else if (known.error)
		search_reject(search, path, VERDICT_REFUSED, "%s", known.error->message);
	else if (!locator->recording.reference_address && !stored.is_bundled)
		search_reject(search, path, VERDICT_REFUSED,
			      "the capture does not say where the kernel was loaded");
	else if (stored.is_untied && slide_of(&locator->recording, known.list))
		search_reject(search, path, VERDICT_REFUSED, "%s",
			      objection_text(OBJECTION_UNTIED));
	else
		try_kallsyms(search, path, known.list, view, stored.is_bundled);
}

static void search_given_kallsyms(struct search *search, struct kallsyms_view view)
{
	const struct locator *locator = search->lookup->locator;
	const struct bundled_file *file = next_bundled(search->lookup, BUNDLED_KALLSYMS, NULL);

	try_kallsyms(search, locator->options->kallsyms, locator->given_kallsyms, view, true);
	if (file && !search_is_over(search))
		try_stored_kallsyms(search,
				    (struct stored_kallsyms){ locator->recording.path, file->member,
							      true, false },
				    view);
}

/*
 * perf record --kcore writes a directory, with the list of
 * that moment beside the capture proper.
 */
static void search_kcore_directory(struct search *search, struct kallsyms_view view)
{
	const char *capture = search->lookup->locator->recording.path;
	CLEANUP(text_deinit) struct text path = { 0 };

	if (search_is_over(search) || !capture || !search->lookup->locator->recording.directory)
		return;
	text_printf(&path, "%.*s/kcore_dir/kallsyms",
		    (int)(strlen(capture) - (ends_with(capture, "/data") ? strlen("/data") : 0)),
		    capture);
	if (!text_string(&path))
		search_fail(search, error_no_memory());
	else if (access(path.data, F_OK) == 0)
		try_stored_kallsyms(search, (struct stored_kallsyms){ .path = path.data }, view);
}

static void search_stored_kallsyms(struct search *search, struct kallsyms_view view)
{
	const struct locator *locator = search->lookup->locator;
	const struct perf_archive *archive;
	struct text cached = { 0 };
	const struct member *member = find_archived(search, &locator->recording.kernel_id,
						    KERNEL_PATH, "kallsyms", &archive);

	if (member)
		try_stored_kallsyms(
			search,
			(struct stored_kallsyms){ archive->path, member,
						  .is_untied = archive->provenance != FROM_USER &&
							       !locator->recording.kernel_id.size },
			view);
	if (!search_is_over(search) && locator->cache && locator->recording.kernel_id.size) {
		append_cache_path(&cached, locator->cache, &locator->recording.kernel_id,
				  "kallsyms");
		if (text_string(&cached))
			try_stored_kallsyms(search, (struct stored_kallsyms){ .path = cached.data },
					    view);
		else
			search_fail(search, error_no_memory());
		text_deinit(&cached);
	}
	if (search_is_over(search))
		return;

	enum kinship kinship = host_kinship(&locator->recording);
	if (kinship == KERNEL_IS_SAME)
		try_stored_kallsyms(search, (struct stored_kallsyms){ .path = HOST_KALLSYMS },
				    view);
	else
		refuse_host(search, HOST_KALLSYMS, kinship);
}

static bool accepts_vmlinux(struct search *search, const struct candidate *candidate)
{
	struct lookup *lookup = search->lookup;
	const struct recording *recording = &lookup->locator->recording;
	struct image *image = candidate->image;
	uint64_t linked = 0;

	if (!image->has_all_symbols || !image->ops->find_symbol)
		return search_reject(search, candidate->path, VERDICT_REFUSED, "it has no symbols");
	if (recording->reference_address) {
		linked = image->ops->find_symbol(image, recording->reference_symbol);
		if (!linked)
			return search_reject(search, candidate->path, VERDICT_REFUSED,
					     "it is no kernel: it lacks %s",
					     recording->reference_symbol);
	} else if (compare_strings(candidate->path, lookup->locator->options->vmlinux) != 0 &&
		   !(candidate->member && recording->bundle)) {
		return search_reject(search, candidate->path, VERDICT_REFUSED,
				     "the capture does not say where the kernel was loaded");
	}
	if (!search->build_id.size &&
	    contradicts_kernel(recording, (struct kernel_marks){
						  linked, image->ops->find_symbol(image, "_etext"),
						  image->ops->find_symbol(image, "_edata") }))
		return search_reject(search, candidate->path, VERDICT_REFUSED, OTHER_KERNEL);
	lookup->is_kernel = true;
	lookup->slide = recording->reference_address - linked;
	return true;
}

static void search_installed_vmlinux(struct search *search, const char *release)
{
	search_archives(search, "debug");
	search_archives(search, "elf");
	search_build_id_trees(search, ".debug");
	search_cache(search, "debug");
	search_cache(search, "elf");
	search_listing_by_id(search);
	if (!search->build_id.size)
		search_listing_by_name(search, "vmlinux", true);
	if (!search->build_id.size || !release)
		return;
	search_recorded(search, SYSTEM_DEBUG_DIR "/boot/vmlinux-%s", release);
	search_recorded(search, SYSTEM_DEBUG_DIR "/lib/modules/%s/vmlinux", release);
	search_recorded(search, "/lib/modules/%s/build/vmlinux", release);
	search_recorded(search, "/boot/vmlinux-%s", release);
}

struct error *locate_kernel(struct lookup *lookup)
{
	const struct locator *locator = lookup->locator;
	struct search search = { .lookup = lookup,
				 .role = ROLE_CODE,
				 .build_id = locator->recording.kernel_id,
				 .accepts = accepts_vmlinux };
	struct kallsyms_view whole = { .end = UINT64_MAX };

	if (locator->options->vmlinux)
		search_at(&search, "%s", locator->options->vmlinux);
	search_given_kallsyms(&search, whole);
	search_bundle(&search, "");
	search_installed_vmlinux(&search, locator->recording.release);
	search_kcore_directory(&search, whole);
	search_stored_kallsyms(&search, whole);
	search_embedded(&search);
	search_debuginfod(&search, DOWNLOAD_DEBUG_FILE); /* last, as it is hundreds of megabytes */
	lookup->is_local =
		!search.found.member && locator_clock(lookup->locator).host.made_recording;
	return search_end(&search, &lookup->code);
}

/* "/lib/modules/…/snd-pcm.ko.xz" and "[snd_pcm]" are both snd_pcm. */
static const char *module_name(const char *path, struct arena *arena)
{
	const char *base = path_base(path) + (path[0] == '[');
	char *name = arena_strndup(arena, base, strcspn(base, ".]"));

	for (char *dash = name; dash && (dash = strchr(dash, '-'));)
		*dash = '_';
	return name;
}

struct error *locate_module(struct lookup *lookup)
{
	const struct code_identity *identity = lookup->identity;
	struct search search = { .lookup = lookup, .role = ROLE_CODE };
	struct kallsyms_view view = { module_name(identity->path, &lookup->log.arena),
				      identity->range.start, identity->range.end, 0 };
	struct error *err = error_unless_allocated(view.module);

	if (!err && (identity->path[0] != '[' || identity->build_id.size) &&
	    !next_bundled(lookup, BUNDLED_KALLSYMS, NULL))
		err = locate_file(lookup);
	if (err || lookup->code.image) {
		lookup->is_kernel = true;
		lookup->slide = identity->range.start;
		return err;
	}
	search_given_kallsyms(&search, view);
	search_kcore_directory(&search, view);
	search_stored_kallsyms(&search, view);
	search_embedded(&search);
	return search_end(&search, &lookup->code);
}
