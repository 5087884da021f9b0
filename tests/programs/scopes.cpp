// Inlined functions to which gcc gives no mangled name, so that their scopes must be put together.
#define INLINE __attribute__((always_inline))

namespace outer
{
namespace
{
struct Counter {
	INLINE void bump() const
	{
		__asm__ volatile("in_bump: nop");
	}
};
} // namespace

void run();

void run()
{
	[]() INLINE { Counter().bump(); }();
}
} // namespace outer

int main()
{
	outer::run();
}
