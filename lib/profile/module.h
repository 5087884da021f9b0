/* A piece of code as a profile keeps it: what the capture said of it, and what was found. */
#pragma once

#include "locate/lookup.h"
#include "profile/system_code.h"

/* Its strings are interned. */
struct module {
	struct code_identity identity;
	const char *name;	 /* the last part of its path */
	const char *only_symbol; /* for code that the kernel made */
	struct build_id
		build_id; /* the recorded one unless that is wrong, or else that of its file */
	uint64_t build;	  /* equal for modules with equal contents */
	uint64_t base;	  /* the link-time address of the start of its file */
	uint32_t index;	  /* in its profile */
	uint32_t capture; /* the number of the first that has it, from 0 */

	/* A counted reference. Its binary is gone if that was made of a capture that has ended. */
	struct lookup *lookup;

	bool is_windows;      /* a Windows image; or anonymous code in a process that has any */
	bool is_ready_to_run; /* .NET code that was compiled ahead of time */
	bool is_go;
	bool is_system;	   /* see system_code.h */
	bool is_program;   /* and no library */
	uint8_t word_size; /* 0 without a file */
	bool has_file, is_debug_only, has_all_symbols;
	const char *anchor;   /* of the kernel: the symbol at the start of its range; may be NULL */
	const char *pdb_path; /* NULL unless it is a PE that names one */
};

static inline bool module_is_in_kernel(const struct module *module)
{
	return is_kernel_code(module->identity.kind) || module->only_symbol;
}

static inline bool is_system_code(const struct module *module, const char *function)
{
	return module->is_system || is_system_function(function);
}

/* A file that only the recording machine has. Its strings are interned. */
struct missing_file {
	const char *path; /* on that machine */

	/* Of the first code that needs it: */
	const char *dso;
	enum code_kind kind;
	struct build_id build_id;
	bool may_hold_callers; /* it was mapped where a stack ended for want of a file */
};

typedef VEC(struct missing_file) missing_files;

/* Sorts them by path, and keeps the first of those that are one file. False if memory ran out. */
MUST_CHECK bool missing_files_sort(missing_files *files);
