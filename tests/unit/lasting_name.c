/* Which names of two builds are taken for one. */
#include "query/lasting_name.h"

#include "unit.h"

struct pair {
	const char *old, *new;
	bool is_same;
};

static void check_pairs(void (*append)(struct text *, const char *), const struct pair *pairs,
			size_t count)
{
	for (const struct pair *pair = pairs; pair < pairs + count; pair++) {
		CLEANUP(text_deinit) struct text old = { 0 };
		CLEANUP(text_deinit) struct text new = { 0 };

		append(&old, pair->old);
		append(&new, pair->new);
		if (equals(text_string(&old), text_string(&new)) != pair->is_same)
			fail_msg("'%s' and '%s'", old.data, new.data);
	}
}

TEST(functions_last_through_renumbering)
{
	static const struct pair pairs[] = {
		{ "main::{lambda(int)#1}::operator()", "main::{lambda(int)#12}::operator()", true },
		{ "run<(lambda at /a/app.cpp:3:9)>", "run<(lambda at /b/app.cpp:14:2)>", true },
		{ "main::$_0::operator()", "main::$_3::operator()", true },
		{ "f()::'lambda'()", "f()::'lambda0'()", true },
		{ "app::run::h0123456789abcdef", "app::run::hfedcba9876543210", true },
		{ "app[3f2a9c01d4e5b678]::run::{closure#0}",
		  "app[9e8d7c6b5a4f3e21]::run::{closure#2}", true },
		{ "main.serve.func1", "main.serve.func3.1", true },
		{ "App.lambda$main$0", "App.lambda$main$4", true },
		{ "Program.<Main>b__0_1", "Program.<Main>b__2_0", true },
		{ "parse /app.js:12:3", "parse /app.js:14:3", true },
		{ "solve._omp_fn.0", "solve._omp_fn.1", true },
		{ "sha1", "sha256", false },
		{ "array<int, 3>::fill", "array<int, 4>::fill", false },
		{ "app::had", "app::hae", false },
		{ "main.funcA", "main.funcB", false },
	};

	check_pairs(append_lasting_name, pairs, ARRAY_SIZE(pairs));
}

TEST(images_last_through_versions)
{
	static const struct pair pairs[] = {
		{ "libfoo-1.2.so", "libfoo-1.13.so", true },
		{ "bench-0f3a9c01d4e5b678", "bench-9e8d7c6b5a4f3e21", true },
		{ "libfoo.so", "libfee.so", false },
	};

	check_pairs(append_lasting_image, pairs, ARRAY_SIZE(pairs));
}
