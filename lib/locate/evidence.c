#include "locate/evidence.h"

#define NO_ID "the capture has no build id for it, and "

/* A linker or cp is done with a new file so soon. A later write has replaced its contents. */
#define FIRST_WRITING_TIME NS_PER_SECOND

/* The times of files lag behind the clock by up to a tick, and some are rounded to seconds. */
#define FILE_TIME_STEP NS_PER_SECOND

const char *objection_text(enum objection objection)
{
	static const char *const texts[] = {
		[OBJECTION_NONE] = "used",
		[OBJECTION_OTHER_BUILD] = "it is another build",
		[OBJECTION_OTHER_ARCH] = "it is for another architecture",
		[OBJECTION_WRONG_ID] =
			"it took the place of the file that ran: that was replaced during the recording, or was in a container",
		[OBJECTION_LAYOUT] =
			"it is another build: its code does not have the size and place of the recorded mapping",
		[OBJECTION_NAMESAKES] =
			"several builds ran under this path, and nothing tells which process had which",
		[OBJECTION_UNTIED] = NO_ID "the tarball may be of another recording",
		[OBJECTION_NO_INODE] = NO_ID "no inode either",
		[OBJECTION_OTHER_INODE] = NO_ID "this is not the file that ran: its inode differs",
		[OBJECTION_MODIFIED] = NO_ID "it was modified after the capture mapped it",
		[OBJECTION_CHANGED] =
			NO_ID "it was modified, moved or linked after the capture mapped it",
		[OBJECTION_UNDATED] = NO_ID "it was overwritten at some time, perhaps after it ran",
		[OBJECTION_OTHER_MACHINE] = "the capture was not made on this machine",
		[OBJECTION_OTHER_DUMP] =
			"it is not the file that the process wrote: its inode differs",
		[OBJECTION_EARLIER_PROCESS] =
			"it is older than the process, so an earlier one with the same pid wrote it",
		[OBJECTION_LATER_PROCESS] =
			"it was written after the process ended, by a later one with the same pid",
	};

	return texts[objection];
}

static bool may_run_on(const struct image *image, const struct arch *recorded)
{
	const struct arch *found = image->arch;

	/* A narrower one that has no table here may be the machine's own, as x32 is. */
	if (!found)
		return !recorded || image->word_size != recorded->word_size;
	/* Either may be the 32-bit one: perf names the architecture as it sees it itself. */
	return recorded &&
	       (found == recorded || found == recorded->narrow || found->narrow == recorded);
}

static bool has_device(const struct file_identity *file)
{
	return file->major || file->minor;
}

static bool has_same_generation(const struct code_identity *code, const struct file_facts *file)
{
	return code->file.generation &&
	       (uint32_t)code->file.generation == file->identity.generation;
}

/*
 * The device is left out: overlayfs and btrfs show another one than the kernel records. The
 * generation matters because a linker's output tends to get the inode of the file that it removed.
 */
bool is_recorded_inode(const struct code_identity *code, const struct file_facts *file)
{
	return code->file.inode && code->file.inode == file->identity.inode &&
	       (!code->file.generation || !file->identity.generation ||
		has_same_generation(code, file));
}

/* When the file, which has the recorded inode, was mapped. */
static struct time_window mapping_time(const struct code_identity *code,
				       const struct wall_clock *clock,
				       const struct file_facts *file)
{
	struct time_window window = wall_clock_at(clock, code->mapped_at);

	/* It did not run before it was born, so the clocks have drifted, as in a paused guest. */
	if (has_same_generation(code, file) && file->born_at > window.latest)
		return wall_clock_at(clock, 0);
	return window;
}

static bool is_first_writing(const struct file_facts *file, uint64_t written_at)
{
	return file->born_at && written_at <= file->born_at + FIRST_WRITING_TIME;
}

bool may_be_overwritten(const struct code_identity *code, const struct wall_clock *clock,
			const struct file_facts *file)
{
	struct time_window mapped = wall_clock_at(clock, code->mapped_at);

	return is_recorded_inode(code, file) && !time_window_is_narrow(mapped) &&
	       file->written_at > mapped.earliest && file->written_at <= mapped.latest;
}

/* Whether nothing tells if a write, which is no later than the window, came before the mapping. */
static bool is_undated(const struct file_facts *file, uint64_t written_at,
		       struct time_window mapped)
{
	if (is_first_writing(file, written_at) || time_window_is_narrow(mapped))
		return false;
	return mapped.earliest ? written_at > mapped.earliest : !mapped.is_close;
}

/* Whether the recorded inode got other contents between its mapping and the `end` of perf. */
static bool was_overwritten(const struct file_facts *file, struct time_window mapped, uint64_t end)
{
	/* A modification time from before the file's birth was set, by cp -p perhaps. */
	uint64_t written_at =
		file->modified_at < file->born_at ? file->written_at : file->modified_at;

	return written_at <= end && (written_at > mapped.latest ||
				     (mapped.earliest && is_undated(file, written_at, mapped)));
}

bool disproves_build_id(const struct code_identity *code, const struct wall_clock *clock,
			const struct file_facts *file)
{
	if (code->id_is_certain || code->is_injected || !code->file.inode ||
	    !has_device(&code->file))
		return false;

	uint64_t end = wall_clock_end(clock, code->mapped_at);
	if (is_recorded_inode(code, file))
		return was_overwritten(file, mapping_time(code, clock, file), end);
	if (!wall_clock_is_local(clock, code->mapped_at))
		return false;
	if (!file->has_stable_inode)
		return file->modified_at > wall_clock_at(clock, code->mapped_at).latest &&
		       file->modified_at <= end;
	return (file->born_at ? file->born_at : file->written_at) <= end;
}

/* For a file at the recorded path, where no build id can tell. */
static enum objection weigh_inode(const struct claim *claim, const struct file_facts *file)
{
	if (!claim->code->file.inode)
		return OBJECTION_NO_INODE;
	if (claim->code->is_injected)
		return claim->code->file.inode == file->identity.inode ? OBJECTION_NONE
								       : OBJECTION_OTHER_INODE;
	if (!is_recorded_inode(claim->code, file))
		return OBJECTION_OTHER_INODE;

	struct time_window mapped = mapping_time(claim->code, claim->clock, file);
	if (file->written_at > mapped.latest)
		return file->modified_at > mapped.latest ? OBJECTION_MODIFIED : OBJECTION_CHANGED;
	return is_undated(file, file->written_at, mapped) ? OBJECTION_UNDATED : OBJECTION_NONE;
}

static enum objection weigh_without_id(const struct claim *claim, const struct image *image,
				       const struct file_facts *file, enum provenance provenance)
{
	const struct recording *recording = claim->clock->recording;

	if (recording->arch_name && !may_run_on(image, arch_from_uname(recording->arch_name)))
		return OBJECTION_OTHER_ARCH;
	if (provenance == FROM_BUNDLE || recording->is_live)
		return OBJECTION_NONE;
	if (provenance == FROM_BESIDE_CAPTURE)
		return OBJECTION_UNTIED;
	if (provenance == FROM_RECORDED_PATH)
		return weigh_inode(claim, file);
	return claim->code->has_namesakes && weigh_inode(claim, file) ? OBJECTION_NAMESAKES
								      : OBJECTION_NONE;
}

/* A perf map or a jitdump is named by a pid, which many processes have had. */
static enum objection weigh_generated(const struct claim *claim, const struct file_facts *file,
				      enum provenance provenance)
{
	const struct code_identity *code = claim->code;
	const struct wall_clock *clock = claim->clock;
	bool is_in_place = provenance == FROM_RECORDED_PATH;

	if (clock->recording->is_live || !file->modified_at)
		return OBJECTION_NONE;
	if (is_in_place && code->kind == CODE_JITTED && code->file.inode &&
	    !is_recorded_inode(code, file))
		return OBJECTION_OTHER_DUMP;
	if (is_in_place && !is_recorded_inode(code, file) && !clock->host.made_recording)
		return OBJECTION_OTHER_MACHINE;

	uint64_t since = code->predates_recording ? wall_clock_boot(clock, code->mapped_at)
						  : wall_clock_at(clock, code->mapped_at).earliest;
	if (file->modified_at + FILE_TIME_STEP < since)
		return OBJECTION_EARLIER_PROCESS;
	/* The time of a copy says only when it was made. */
	if (is_in_place && code->ended_at &&
	    file->modified_at >
		    add_saturating(wall_clock_at(clock, code->ended_at).latest, FILE_TIME_STEP))
		return OBJECTION_LATER_PROCESS;
	return OBJECTION_NONE;
}

/*
 * Only a record with a device shows a mapping just as the loader made it. Where the file is
 * proven otherwise, an odd mapping is that of an odd loader.
 */
static enum fit_grade needed_fit(const struct claim *claim, const struct file_facts *file,
				 enum provenance provenance)
{
	const struct code_identity *code = claim->code;

	if (!has_device(&code->file) || code->is_injected || provenance == FROM_BUNDLE ||
	    claim->clock->recording->is_live)
		return FIT_LOOSE;
	if (is_recorded_inode(code, file) &&
	    file->written_at <= wall_clock_at(claim->clock, code->mapped_at).earliest)
		return FIT_LOOSE;
	return code->predates_recording ? FIT_PART : FIT_EXACT;
}

static struct judgement weigh_layout(const struct claim *claim, const struct image *image,
				     const struct file_facts *file, enum provenance provenance)
{
	if (claim->code->kind != CODE_FILE)
		return (struct judgement){ OBJECTION_NONE, 0 };

	struct fit fit = image_fit(image, &claim->code->range);
	/*
	 * patchelf moves code within its file and keeps the build id.
	 * Nothing else shows it to be the same.
	 */
	if (fit.grade < needed_fit(claim, file, provenance) ||
	    (fit.shift != image->offset_in_file && !claim->build_id.size))
		return (struct judgement){ OBJECTION_LAYOUT, 0 };
	return (struct judgement){ OBJECTION_NONE, fit.shift };
}

struct judgement weigh_evidence(const struct claim *claim, const struct image *image,
				const struct file_facts *file, enum provenance provenance)
{
	enum objection objection = OBJECTION_NONE;

	if (build_id_matches(&claim->wrong_id, &image->build_id) && provenance != FROM_BUNDLE)
		objection = OBJECTION_WRONG_ID;
	else if (claim->build_id.size && !build_id_matches(&claim->build_id, &image->build_id))
		objection = OBJECTION_OTHER_BUILD;
	else if (claim->code && image->is_generated)
		objection = weigh_generated(claim, file, provenance);
	else if (claim->code && !claim->build_id.size)
		objection = weigh_without_id(claim, image, file, provenance);
	if (objection || !claim->code)
		return (struct judgement){ objection, 0 };
	return weigh_layout(claim, image, file, provenance);
}

/*
 * perf ends the kernel's mapping at _etext or _edata. Old
 * versions went on up to the first module.
 */
bool contradicts_kernel(const struct recording *recording, struct kernel_marks marks)
{
	uint64_t size = recording->kernel_end - recording->reference_address,
		 text_size = marks.text_end - marks.reference;
	bool ends_at_symbol =
		recording->reference_address && (recording->kernel_end + 1) % SMALLEST_PAGE > 1;

	return ends_at_symbol && marks.text_end && size != text_size &&
	       size != marks.data_end - marks.reference && size > text_size / 2 &&
	       size < text_size + text_size / 4;
}
