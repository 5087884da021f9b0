#include "archive/cabinet.h"

#ifdef HAVE_MSPACK_H
#include <errno.h>
#include <mspack.h>

#include "base/decompress.h"

static struct error *error_of(int code, const char *out_path)
{
	if (code == MSPACK_ERR_NOMEMORY)
		return error_no_memory();
	if (code == MSPACK_ERR_WRITE)
		return error_os(errno, out_path);
	return code == MSPACK_ERR_OK
		       ? NULL
		       : error_new(ERROR_FORMAT, "it is no cabinet, or a damaged one");
}

struct error *cabinet_unpack(const char *path, const char *out_path)
{
	struct mscab_decompressor *unpacker = mspack_create_cab_decompressor(NULL);

	if (!unpacker)
		return error_no_memory();

	struct mscabd_cabinet *cabinet = unpacker->open(unpacker, path);
	struct error *err = cabinet ? check_growth(cabinet->length, cabinet->files->length)
				    : error_of(unpacker->last_error(unpacker), out_path);
	if (cabinet && !err)
		err = error_of(unpacker->extract(unpacker, cabinet->files, out_path), out_path);
	if (cabinet)
		unpacker->close(unpacker, cabinet);
	mspack_destroy_cab_decompressor(unpacker);
	return err;
}
#else
struct error *cabinet_unpack(const char *path, const char *out_path)
{
	(void)path, (void)out_path;
	return error_new(ERROR_ARGUMENT,
			 "it is compressed, and this perfsym was built without libmspack");
}
#endif
