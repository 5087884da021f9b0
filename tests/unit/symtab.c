#include "format/symtab.h"

#include "unit.h"

static const char *name_at(const struct symtab *table, uint64_t address)
{
	const struct symbol *symbol = symtab_find(table, address);

	return symbol ? symbol->name : "-";
}

TEST(symbols_nest_alias_and_leave_gaps)
{
	const struct symbol symbols[] = {
		{ 40, 99, "unsized", .is_unsized = true },
		{ 10, 30, "__libc_read", .binding = BINDING_GLOBAL },
		{ 10, 30, "read", .binding = BINDING_WEAK },
		{ 10, 30, "r", .binding = BINDING_LOCAL },
		{ 15, 20, "nested", .binding = BINDING_LOCAL },
		{ 25, 99, "label", .is_unsized = true },
		{ 50, 60, "last", .binding = BINDING_LOCAL },
	};
	struct symtab table = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(symbols); i++)
		assert_true(symtab_add(&table, symbols[i]));
	assert_true(symtab_finish(&table));
	assert_string_equal(name_at(&table, 9), "-");
	assert_string_equal(name_at(&table, 10), "read");
	assert_string_equal(name_at(&table, 19), "nested");
	assert_string_equal(name_at(&table, 26), "read");
	assert_string_equal(name_at(&table, 30), "-");
	assert_string_equal(name_at(&table, 49), "unsized");
	assert_string_equal(name_at(&table, 60), "-");
	symtab_deinit(&table);
}

TEST(each_entry_of_a_map_that_covers_an_address_is_a_rival)
{
	struct symbol symbols[200];
	struct symtab table = { .reuses_addresses = true };
	uint64_t seed = 1;

	for (size_t i = 0; i < ARRAY_SIZE(symbols); i++) {
		symbols[i] = (struct symbol){ .start = next_random(&seed) % 1000, .name = "f" };
		symbols[i].end = symbols[i].start + 1 + next_random(&seed) % 20;
		assert_true(symtab_add(&table, symbols[i]));
	}
	assert_true(symtab_finish(&table));
	for (uint64_t address = 0; address < 1100; address++) {
		size_t covering = 0, found = 0;

		for (size_t i = 0; i < ARRAY_SIZE(symbols); i++)
			covering += symbols[i].start <= address && address < symbols[i].end;
		for (const struct symbol *symbol = symtab_find(&table, address); symbol;
		     symbol = symtab_next_rival(&table, symbol, address))
			found++;
		assert_int_equal(found, covering);
	}
	symtab_deinit(&table);
}
