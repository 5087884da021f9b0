/* Small, but with what the readers look for: scopes, nested inlining, ranges, a PLT, an IFUNC. */
extern "C" int imported(int);

namespace outer
{
struct Box {
	int value;

	__attribute__((always_inline)) int scaled(int by) const
	{
		return value > by ? imported(value) * by : by;
	}
};

static inline __attribute__((always_inline)) int twice(Box box)
{
	auto add = [&](int more) { return box.scaled(more) + more; };

	return add(2) + imported(box.value);
}

__attribute__((noinline)) int run(int value)
{
	return __builtin_expect(value, 1) ? twice({ value }) : imported(7) + 1;
}
} // namespace outer

extern "C" int exported(int value)
{
	return outer::run(value) + 1;
}

extern "C" void *choose()
{
	return reinterpret_cast<void *>(exported);
}

extern "C" int chosen(int) __attribute__((ifunc("choose")));

asm(".text\n.globl unsized\n.type unsized, %function\nunsized: nop\nnop");
