/*
 * Whether a file is the one that ran. This is the only place that decides so, for files of any
 * format from any source, and it looks at nothing but its arguments.
 *
 * What the capture contradicts is never used. A file that it does not contradict still needs
 * something in its favour: a build id, the recorded inode without a write since, or the user's
 * word.
 */
#pragma once

#include "format/image.h"
#include "locate/wall_clock.h"

/* How a search came by a file. */
enum provenance {
	FROM_USER,	    /* an option leads to it, or its build id does */
	FROM_BUNDLE,	    /* it was accepted when the bundle was made */
	FROM_RECORDED_PATH, /* on this machine */
	FROM_BESIDE_CAPTURE,
};

/* Times are nanoseconds since 1970. All is zero for a file that has no inode on this machine. */
struct file_facts {
	struct file_identity identity;
	bool has_stable_inode; /* its file system shows the inode that the kernel records */
	uint64_t born_at;
	uint64_t modified_at; /* which cp -p and touch can set to anything */
	uint64_t written_at;  /* when its contents last changed, at the latest */
};

/* What a file is held against. */
struct claim {
	const struct code_identity *code; /* NULL for a file that has only its build id to match */
	struct build_id build_id;	  /* that it must have, if any */
	struct build_id wrong_id;	  /* that it must not have */
	const struct wall_clock *clock;
};

enum objection {
	OBJECTION_NONE,
	OBJECTION_OTHER_BUILD,
	OBJECTION_OTHER_ARCH,
	OBJECTION_WRONG_ID,
	OBJECTION_LAYOUT,
	OBJECTION_NAMESAKES,
	OBJECTION_UNTIED,
	OBJECTION_NO_INODE,
	OBJECTION_OTHER_INODE,
	OBJECTION_MODIFIED,
	OBJECTION_CHANGED,
	OBJECTION_UNDATED,
	OBJECTION_OTHER_MACHINE,
	OBJECTION_OTHER_DUMP,
	OBJECTION_EARLIER_PROCESS,
	OBJECTION_LATER_PROCESS,
};

struct judgement {
	enum objection objection;
	uint64_t shift; /* see struct fit */
};

struct judgement weigh_evidence(const struct claim *claim, const struct image *image,
				const struct file_facts *file, enum provenance provenance);

/* The reason for a refusal, as the end of a sentence about the file. */
const char *objection_text(enum objection objection);

bool is_recorded_inode(const struct code_identity *code, const struct file_facts *file);

/* Whether it is that inode, and the clock cannot tell if its last write came before it ran. */
bool may_be_overwritten(const struct code_identity *code, const struct wall_clock *clock,
			const struct file_facts *file);

/*
 * perf reads a build id from a path when it ends, and what lies there then need not be what ran.
 * `file` has that id, and is at the path or is the very file that perf read. Says whether it did
 * not run, so that the id is wrong.
 */
bool disproves_build_id(const struct code_identity *code, const struct wall_clock *clock,
			const struct file_facts *file);

/* Where a list of symbols, or a vmlinux, has these. Each is 0 if it lacks it. */
struct kernel_marks {
	uint64_t reference, text_end, data_end;
};

/* Whether they are those of another build than the recorded kernel. */
bool contradicts_kernel(const struct recording *recording, struct kernel_marks marks);
