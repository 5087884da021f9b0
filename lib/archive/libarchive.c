#include "archive/libarchive.h"

#ifdef STATIC_EXECUTABLE

#define LINK(name) .name = archive_##name,

struct libarchive libarchive = { LIBARCHIVE_FUNCTIONS(LINK).error_number = archive_errno };

struct error *libarchive_load(void)
{
	return NULL;
}

#else

#include <dlfcn.h>
#include <pthread.h>

#define SONAME "libarchive.so.13"

struct libarchive libarchive;
static bool is_whole;

static void load(void)
{
	void *library = dlopen(SONAME, RTLD_LAZY);

	is_whole = library && (libarchive.error_number = dlsym(library, "archive_errno"));
#define LOAD(name) is_whole = is_whole && (libarchive.name = dlsym(library, "archive_" #name));
	LIBARCHIVE_FUNCTIONS(LOAD)
}

struct error *libarchive_load(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, load);
	return is_whole ? NULL : error_new(ERROR_RESOURCE, "cannot load " SONAME);
}

#endif
