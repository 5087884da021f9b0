/* Frames of several shapes, for the tests of SFrame. It is never run. */
#define KEEP(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

int imported(int value);

int leaf(int value)
{
	return value * value;
}

int saves_registers(int first, int second)
{
	return first ? imported(first) * imported(second) + first + second : 0;
}

void large_frame(void)
{
	char room[200];

	KEEP(room);
	imported(0);
	KEEP(room);
}

void variable_frame(unsigned size)
{
	KEEP(__builtin_alloca(size));
	imported(0);
}

void realigned_frame(unsigned size)
{
	_Alignas(64) char room[64];

	KEEP(room);
	KEEP(__builtin_alloca(size));
	imported(0);
}
