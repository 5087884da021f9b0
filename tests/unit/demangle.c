#include "debuginfo/demangle.h"

#include "unit.h"

static void assert_demangles(const char *name, const char *expected)
{
	struct text out = { 0 };

	demangle(name, &out);
	assert_string_equal(text_string(&out), expected);
	text_deinit(&out);
}

TEST(msvc_names_become_qualified_names)
{
	static const char *const cases[][2] = {
		{ "?area@Circle@shape@@QEBANXZ", "shape::Circle::area" },
		{ "??0Circle@shape@@QEAA@N@Z", "shape::Circle::Circle" },
		{ "??1?$Box@H@@QEAA@XZ", "Box<int>::~Box<int>" },
		{ "??HVector@@QEBA?AV0@AEBV0@@Z", "Vector::operator+" },
		{ "??_U@YAPEAX_K@Z", "operator new[]" },
		{ "??BFile@@QEBA_NXZ", "File::operator bool" },
		{ "??_GFile@@UEAAPEAXI@Z", "File::`scalar deleting destructor'" },
		{ "??$fill@PEBD$0BA@$0?1@@YAXXZ", "fill<char const *,16,-2>" },
		{ "?size@?$vector@HV?$allocator@H@std@@@std@@QEBA_KXZ",
		  "std::vector<int,std::allocator<int> >::size" },
		{ "??$call@P6AHN@Z@@YAXXZ", "call<int (*)(double)>" },
		{ "?run@?A0x1234@@YAXXZ", "`anonymous namespace'::run" },
		{ "??R<lambda_1>@?1??main@@YAHXZ@QEBAXXZ", "`main'::`2'::<lambda_1>::operator()" },
		{ "??__Etable@app@@YAXXZ", "`dynamic initializer for 'app::table''" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_demangles(cases[i][0], cases[i][1]);
}

TEST(what_is_not_understood_stays_as_it_is)
{
	static const char *const names[] = { "?", "?cut@Off", "??$f@V5@@@YAXXZ", "??@a1b2@",
					     "??0@QEAA@XZ" };
	char deep[2000] = "??$f@";

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		assert_demangles(names[i], names[i]);
	for (size_t length = strlen(deep); length + 4 < sizeof(deep); length += 3)
		memcpy(deep + length, "PEA", 4);
	assert_demangles(deep, deep);
}

TEST(a_name_that_would_take_megabytes_stays_mangled)
{
	struct text name = { 0 };

	text_puts(&name, "_Z1fI1AIiiE");
	for (const char *last = "123456789ABCDEFGHIJKLMNOPQRST"; *last; last++)
		text_printf(&name, "S0_IS%c_S%c_E", *last, *last);
	text_puts(&name, "Evv");
	assert_demangles(text_string(&name), name.data);
	text_deinit(&name);
}

TEST(names_of_d_and_ocaml_are_qualified)
{
	static const char *const cases[][2] = {
		{ "_D3app6Circle4areaMxFZd", "app.Circle.area" },
		{ "_D3app__T5twiceTiZQjFNaNbNiNfiZi", "app.twice!(int).twice" },
		{ "_Dmain", "D main" },
		{ "_DYNAMIC", "_DYNAMIC" },
		{ "camlStdlib__List__map_234", "Stdlib.List.map_234" },
		{ "camlApp.$2b$2b_7", "App.++_7" },
		{ "camlApp$run_7", "App.run_7" },
		{ "caml_alloc", "caml_alloc" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_demangles(cases[i][0], cases[i][1]);
}

TEST(a_name_of_d_whose_references_would_double_it_again_and_again_stays_mangled)
{
	struct text name = { 0 };

	/* Each parameter is a map from the one before to that again. */
	text_puts(&name, "_D1fFHiiHQeQg");
	for (size_t i = 0; i < 60; i++)
		text_puts(&name, "HQgQi");
	text_puts(&name, "Zv");
	assert_demangles(text_string(&name), name.data);
	text_deinit(&name);
}
