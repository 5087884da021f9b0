#include "profile/system_code.h"

static bool starts_with_any(const char *text, const char *const *starts)
{
	while (*starts && !starts_with(text, *starts))
		starts++;
	return *starts;
}

bool is_system_image(const struct code_identity *image)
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

bool is_system_function(const char *name)
{
	if (!name)
		return false;
	name += strspn(name, "<&");
	name += starts_with(name, "dyn ") ? strlen("dyn ") : 0;
	if (name[0] == '_')
		return equals(name, "_start") ||
		       starts_with_any(name, STRINGS("__gnu_cxx::", "__gthread_", "__libcpp_",
						     "__libc_", "__futex_", "__lll_", "__pthread_",
						     "___pthread_", "_IO_"));
	/* A program in C++ may have such namespaces too, but hardly with Rust's modules. */
	if (starts_with(name, "core::") || starts_with(name, "alloc::"))
		return starts_with_any(
			strchr(name, ':') + 2,
			STRINGS("fmt::", "ops::", "option::", "ptr::", "result::", "mem::",
				"iter::", "slice::", "panic::", "hint::", "sync::", "boxed::",
				"vec::", "raw_vec::", "alloc::", "rc::"));
	return starts_with(name, "std::") || starts_with(name, "pthread_") ||
	       starts_with(name, "call_once{{");
}
