// Functions that share a name: overloads, and instances of a template whose names are long.
#include <map>
#include <string>

volatile long sink;

__attribute__((noinline)) void scale(int n)
{
	sink = sink + n;
}

__attribute__((noinline)) void scale(double n)
{
	sink = sink * (long)n;
}

template <typename Padding, typename Value> struct table_with_a_long_name {
	__attribute__((noinline)) static void insert(Value value)
	{
		sink = sink - (long)value;
	}
};

int main(int count, char **)
{
	using padding = std::map<std::string, std::string>;

	scale(count);
	scale(count * 1.5);
	table_with_a_long_name<padding, short>::insert((short)count);
	table_with_a_long_name<padding, float>::insert((float)count);
}
