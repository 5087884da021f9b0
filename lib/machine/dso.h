/*
 * Code as the capture names it, shared by all processes that map it, and its sites: the distinct
 * addresses in it that stacks touch. Files are sought, rules compiled and names looked up at most
 * once, when first needed. Any thread may call these functions unless it says otherwise.
 */
#pragma once

#include <stdatomic.h>

#include "locate/locate.h"
#include "unwind/rulebook.h"

#define MAX_DSOS (UINT32_C(1) << 24)

/* What all dsos of a machine share. */
struct dso_context {
	struct locator *locator;
	struct naming naming;
	bool repairs;
	atomic_uint_least32_t site_count;
};

struct site {
	struct dso *dso;
	uint64_t offset;
	uint32_t id;	  /* dense, but it differs from run to run */
	bool is_inferred; /* it stands for its whole function, and so has no line */
	const struct unwind_rule *_Atomic rule;
	const struct description *_Atomic description;
	struct call_site *_Atomic call; /* see calls.h */
};

struct dso {
	struct code_identity identity; /* its path is interned */
	const char *name;	       /* the last part of that path, interned too */
	uint32_t index;		       /* in the registry */
	struct dso_context *context;
	const char *only_symbol; /* for code that the kernel made: its name, interned */
	struct dso *next_of_path;
	bool lacks_times; /* some of its generated code went unnamed, for want of a common clock */

	/* For the thread that reads the capture. */
	bool is_windows;    /* a Windows image; or anonymous code in a process that has any */
	bool was_withdrawn; /* a file that stacks were unwound through has proved wrong */
	uint64_t stacks_guessed, guesses_failed; /* see replay/frame_pointers.h */
	bool may_hold_callers; /* it was mapped where a stack ended for want of a file */
	const struct pe_layout *windows_layout; /* NULL unless its file is a PE */

	pthread_mutex_t sites_lock;
	struct table sites;
	struct arena site_arena;

	pthread_mutex_t files_lock; /* taken before the lock of its binary */
	bool was_sought;
	struct lookup *lookup; /* a profile may keep it for longer */
	struct rulebook rules;
	struct table exports; /* what calls.c has looked up, by interned name */
	struct table exits;   /* what exits.c has, by offset */
	enum {
		HAND_UNKNOWN,
		HAND_LACKS_IT,
		HAND_HAS_IT
	} at_hand; /* its file, without a download */
};

/* The recorded one unless that is wrong, or else that of its file. No other thread may run. */
static inline const struct build_id *dso_build_id(const struct dso *dso)
{
	static const struct build_id none;
	const struct image *image = dso->lookup->code.image;

	if (image && (dso->lookup->has_wrong_id || !dso->identity.build_id.size))
		return &image->build_id;
	return dso->lookup->has_wrong_id ? &none : &dso->identity.build_id;
}

/* NULL if memory ran out. */
struct dso *dso_create(struct dso_context *context, const struct code_identity *identity);
void dso_destroy(struct dso *dso);

/* Withdraws its files, rules and names, to be sought again. No other thread may run. */
void dso_forget_files(struct dso *dso);

/* Takes new evidence, and withdraws a file that this may contradict. No other thread may run. */
void dso_identify(struct dso *dso, const struct code_identity *identity);

/* Says when the process that generated its code has ended. */
void dso_set_end(struct dso *dso, uint64_t time);

/* Its file; NULL if there is none. Only what never changes about that may be used. */
struct error *dso_image(struct dso *dso, const struct image **ret);

/* Sets `windows_layout`. */
struct error *dso_find_windows_layout(struct dso *dso);

/* Does ahead of time the work that describing its first site would. */
struct error *dso_prepare_names(struct dso *dso);

/* Describes all its sites. No other thread may add any meanwhile. */
struct error *dso_describe_sites(struct dso *dso);

/* NULL if memory ran out. */
struct site *dso_site(struct dso *dso, uint64_t offset);

/* The site of the function that starts at `offset`. NULL if memory ran out. */
struct site *dso_inferred_site(struct dso *dso, uint64_t offset);

/* For this layer. The first seeks the files if need be, and holds the lock after an error too. */
struct error *dso_lock_files(struct dso *dso);
void dso_lock_unsought(struct dso *dso);
struct error *dso_unlock_files(struct dso *dso, struct error *result);

/* Sets the site's rule, for a process of this architecture. */
struct error *site_compile_rule(struct site *site, const struct arch *arch);

/* Sets the site's description. */
struct error *site_describe(struct site *site);

/* The bytes of the instruction there; empty if they are unknown. They last as long as the dso. */
struct error *site_read_instruction(struct site *site, struct span *ret);

/* Each is NULL until the function above has set it. */
static inline const struct unwind_rule *site_rule(const struct site *site)
{
	return atomic_load_explicit(&site->rule, memory_order_acquire);
}

static inline const struct description *site_description(const struct site *site)
{
	return atomic_load_explicit(&site->description, memory_order_acquire);
}
