#include "disasm/libbfd.h"

#include <unistd.h>

#include "unit.h"

static struct error *note_and_exit(void *context)
{
	*(uint32_t *)context = 1;
	_exit(1);
}

static struct error *note_and_return(void *context)
{
	*(uint32_t *)context = 2;
	return NULL;
}

TEST(an_exit_in_libbfd_is_an_error_and_later_work_goes_on)
{
	uint32_t progress = 0;
	struct error *err = with_libbfd_guarded(note_and_exit, &progress);

	assert_non_null(err);
	assert_int_equal(err->code, ERROR_FORMAT);
	error_free(err);
	assert_null(with_libbfd_guarded(note_and_return, &progress));
	assert_int_equal(progress, 2);
}
