#include "arch/arch.h"

#include "unit.h"

TEST(the_plt_of_mold_is_understood)
{
	static const char plt[] = "\xf3\x0f\x1e\xfa\x41\x53\xff\x35\0\0\0\0\xff\x25\0\0\0\0"
				  "\xcc\xcc\xcc\xcc\xcc\xcc\xcc\xcc\xcc\xcc\xcc\xcc\xcc\xcc"
				  "\xf3\x0f\x1e\xfa\x41\xbb\0\0\0\0\xff\x25\x08\0\0\0";
	static const uint32_t uses[][2] = { { 4, 0 }, { 6, 8 }, { 12, 16 }, { 32, 0 }, { 42, 0 } };
	struct span section = { (const uint8_t *)plt, sizeof(plt) - 1 };

	for (size_t i = 0; i < ARRAY_SIZE(uses); i++)
		assert_int_equal(arch_x86_64.plt_stack_use(section, uses[i][0]), uses[i][1]);
	assert_int_equal(
		arch_x86_64.decode_plt((struct span){ section.data + 32, 16 }, 0x1020, 0).got_slot,
		0x1038);
}
