/* libarchive brings libxml2 and ICU along, so it is loaded only when something needs it. */
#pragma once

#include <archive.h>
#include <archive_entry.h>

#include "base/error.h"

/* clang-format off */
#define LIBARCHIVE_FUNCTIONS(X) \
	X(bzlib_version) X(entry_copy_pathname) X(entry_filetype) X(entry_free) \
	X(entry_hardlink) X(entry_mtime) X(entry_mtime_nsec) X(entry_new) X(entry_pathname) \
	X(entry_set_mode) X(entry_set_mtime) X(entry_set_size) X(entry_size) \
	X(error_string) X(read_data) X(read_data_block) X(read_free) X(read_new) \
	X(read_next_header) X(read_open) X(read_open_filename) X(read_support_filter_all) \
	X(read_support_filter_bzip2) X(read_support_format_raw) X(read_support_format_tar) \
	X(write_add_filter_zstd) X(write_close) X(write_data) X(write_fail) X(write_free) \
	X(write_header) X(write_new) X(write_open) X(write_set_bytes_in_last_block) \
	X(write_set_format_pax)
/* clang-format on */

#define LIBARCHIVE_MEMBER(name) __typeof__(archive_##name) *name;

/* Its functions, without their prefix. They are there once libarchive_load() has succeeded. */
extern struct libarchive {
	LIBARCHIVE_FUNCTIONS(LIBARCHIVE_MEMBER)
	__typeof__(archive_errno) *error_number;
} libarchive;

struct error *libarchive_load(void);
