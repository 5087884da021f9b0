/* Symbols of every kind that needs care. It is never run. */
#include <stdio.h>
#include <string.h>

#define NAMED(function, symbol)                                                                    \
	void function(void) __asm__(symbol);                                                       \
	void function(void)                                                                        \
	{                                                                                          \
		puts(symbol);                                                                      \
	}

NAMED(cxx_method, "_ZN5shape6Circle4areaIdEET_v")
NAMED(cxx_operator, "_ZNK5shape6CircleltERKS0_")
NAMED(rust_legacy, "_ZN4core3ptr23drop_in_place$LT$u8$GT$17h0123456789abcdefE")
NAMED(rust_v0, "_RNvNtCs1234_7mycrate6parser5parse")
NAMED(not_mangled, "_Zebra")
NAMED(implementation, "__impl_public_name")

void public_name(void) __attribute__((weak, alias("__impl_public_name")));

__asm__(".text\n"
	".type before_gap, @function\n"
	"before_gap: nop\n"
	"label_inside: ret\n"
	".size before_gap, 2\n"
	".skip 30, 0xcc\n"
	".type without_size, @function\n"
	"without_size: nop; nop; ret\n");

int main(int argc, char **argv)
{
	return (int)strlen(argv[argc - 1]);
}
