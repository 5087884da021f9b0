/* Reaches `leaf` by chains of jumps. With -DLIBRARY it is the library that one of them crosses. */
#include <stdint.h>

#define FUNCTION __attribute__((noinline))

void leaf(void);
void in_library(void);
extern volatile uint64_t sink;

#ifdef LIBRARY

FUNCTION void in_library(void)
{
	sink += 1;
	leaf();
}

#else

volatile uint64_t sink;
volatile int32_t side;

#define JUMPS(name, amount, target)                                                                \
	FUNCTION void name(void);                                                                  \
	FUNCTION void name(void)                                                                   \
	{                                                                                          \
		sink += (amount);                                                                  \
		(target)();                                                                        \
	}

FUNCTION void leaf(void)
{
	for (uint64_t i = 0; i < 20000000; i++)
		sink += i;
}

JUMPS(second, 2, leaf)
JUMPS(first, 3, second)
JUMPS(to_library, 4, in_library)

/* Nothing tells which side was taken, but both ways start and end alike. */
JUMPS(meeting, 5, leaf)
JUMPS(left, 6, meeting)
JUMPS(right, 7, meeting)

static FUNCTION void parting(void)
{
	if (side)
		left();
	else
		right();
}

JUMPS(before_parting, 8, parting)

/* The way through the pointer may lead anywhere. */
void (*volatile pointer)(void) = second;

static FUNCTION void through_pointer(void)
{
	if (side)
		leaf();
	else
		pointer();
}

int main(void)
{
	first();
	to_library();
	before_parting();
	through_pointer();
	return side;
}

#endif
