#include "profile/system_code.h"

static bool starts_with_any(const char *text, const char *const *starts)
{
	while (*starts && !starts_with(text, *starts))
		starts++;
	return *starts;
}

static bool is_system_image(const struct code_identity *image)
{
	const char *path = image->path;

	if (image->kind != CODE_FILE)
		return is_kernel_code(image->kind) || image->kind == CODE_VDSO;
	return starts_with_any(path_base(path),
			       STRINGS("libc.so", "libc-2.", "libc.musl", "ld-linux", "ld-2.",
				       "ld-musl", "ld64.so", "libpthread.so", "libpthread-2.",
				       "librt.so", "librt-2.", "libdl.so", "libdl-2.", "libstdc++",
				       "libc++", "libgcc_s", "libwinpthread", "ucrtbase", "msvcrt",
				       "msvcp", "vcruntime")) ||
	       (strstr(path, "/wine/") && (strstr(path, "-unix/") || strstr(path, "-windows/"))) ||
	       strcasestr(path, "/windows/system32/") || strcasestr(path, "/windows/syswow64/");
}

bool is_system_code(const struct code_identity *image, const char *function)
{
	return is_system_image(image) || (function && equals(function, "_start")) ||
	       (function && starts_with_any(function + (function[0] == '<'),
					    STRINGS("std::", "__gnu_cxx::", "__gthread_",
						    "__libcpp_", "__libc_", "__futex_", "__lll_",
						    "__pthread_", "___pthread_", "pthread_", "_IO_",
						    "core::fmt::", "core::ops::", "core::option::",
						    "core::ptr::", "core::result::")));
}
