#include "unit.h"

static struct CMUnitTest tests[256];
static size_t test_count;

void add_test(const char *name, CMUnitTestFunction function)
{
	if (test_count == ARRAY_SIZE(tests))
		abort();
	tests[test_count++] = (struct CMUnitTest){ .name = name, .test_func = function };
}

int main(void)
{
	cmocka_set_message_output(CM_OUTPUT_TAP);
	return _cmocka_run_group_tests("unit", tests, test_count, NULL, NULL) != 0;
}
