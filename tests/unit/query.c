/* Profiles that are built by hand, and the views of them. */
#include <inttypes.h>
#include <stdio.h>

#include "base/pool.h"
#include "profile/builder.h"
#include "query/filtered_profile.h"
#include "query/peek.h"
#include "query/rows.h"
#include "render/name_fitter.h"

#include "unit.h"

struct fixture {
	struct string_pool strings;
	struct profile_builder builder;
	const struct module *module;
	struct profile *profile;
};

static void add_build(struct fixture *self, uint64_t build)
{
	const char *name = intern(&self->strings, "app");

	assert_null(profile_builder_add_module(
		&self->builder,
		(struct module){ .identity.path = name, .name = name, .build = build },
		&self->module));
}

static void start(struct fixture *self)
{
	string_pool_init(&self->strings);
	assert_true(profile_builder_init(&self->builder, &self->strings, KEEP_FUNCTIONS, SIZE_MAX));
	assert_true(profile_builder_add_counter(
		&self->builder, &(struct counter){ .name = "cycles" }, (struct cost){ 0 }));
	add_build(self, 1);
}

static uint32_t add_location(struct fixture *self, const char *name, const char *file,
			     uint32_t line)
{
	struct profile *profile = self->builder.profile;
	struct description *description = arena_alloc(&profile->arena, description_size(1));
	struct declaration declaration = { .name = intern(&self->strings, name),
					   .file = file ? intern(&self->strings, file) : NULL,
					   .line = line };

	description->count = 1;
	description->frames[0].function = declaration.name;
	description->frames[0].declaration =
		intern_object(&self->strings, &declaration, sizeof(declaration));
	assert_true(vec_push(&profile->locations,
			     (struct location){ self->module, .description = description }));
	return (uint32_t)profile->locations.len - 1;
}

/* A function for each letter, the outermost first. */
static void add_sample(struct fixture *self, const char *letters)
{
	uint32_t locations[16], depth = (uint32_t)strlen(letters);
	struct stack_key key = { profile_builder_origin(&self->builder, (struct origin){ 0 }),
				 locations, .depth = depth };

	for (uint32_t i = 0; i < depth; i++)
		locations[i] =
			add_location(self, (char[]){ letters[depth - 1 - i], '\0' }, NULL, 0);
	key.hash = stack_hash(hash_locations(locations, depth), key.origin);
	cost_add(&profile_builder_stack(&self->builder, &key)->cost, (struct cost){ 1, 10 });
}

static void finish(struct fixture *self)
{
	assert_null(profile_finish(&self->builder, (struct function_options){ 0 }, &self->profile));
}

static void end(struct fixture *self)
{
	profile_destroy(self->profile);
	string_pool_deinit(&self->strings);
}

static void assert_filters_to(enum pattern_role role, const char *pattern, const char *expected)
{
	CLEANUP(stack_filter_deinit) struct stack_filter filter = { 0 };
	CLEANUP(text_deinit) struct text found = { 0 };
	struct fixture self;
	uint64_t matched = 0;

	start(&self);
	add_sample(&self, "mxyxz");
	add_sample(&self, "my");
	finish(&self);
	assert_null(stack_filter_add(&filter, role, pattern));
	assert_null(filter_profile(&self.profile, &filter, &matched));
	vec_for_each(stack, &self.profile->stacks) {
		for (uint32_t depth = (*stack)->depth; depth--;)
			text_puts(&found,
				  stack_location(self.profile, *stack, depth)->functions[0]->label);
		text_putc(&found, ' ');
	}
	assert_string_equal(text_string(&found), expected);
	assert_int_equal(self.profile->totals.data[0].samples, self.profile->stacks.len);
	assert_int_equal(self.profile->base->totals.data[0].samples, 2);
	end(&self);
}

TEST(each_filter_follows_its_definition_and_leaves_the_base_as_it_was)
{
	assert_filters_to(PATTERN_FOCUS, "x", "mxyxz ");
	assert_filters_to(PATTERN_IGNORE, "x", "my ");
	assert_filters_to(PATTERN_HIDE, "x|m", "yz y ");
	assert_filters_to(PATTERN_SHOW, "x", "xx [hidden] ");
	assert_filters_to(PATTERN_SHOW_FROM, "x", "xyxz ");
	assert_filters_to(PATTERN_PRUNE_FROM, "x", "mx my ");
	assert_filters_to(PATTERN_FOCUS, "^app$", "mxyxz my ");
}

TEST(a_recursive_function_counts_once_in_its_total)
{
	CLEANUP(rows_deinit) struct rows rows = { 0 };
	struct places places;
	struct fixture self;

	start(&self);
	add_sample(&self, "mxyx");
	add_sample(&self, "mxy");
	add_sample(&self, "mx");
	finish(&self);
	assert_null(places_init(&places, self.profile, key_list_of(STRINGS("symbol"))));
	assert_null(rows_build(&rows, &places, (struct row_order){ .weight = WEIGHT_PERIOD }));
	assert_int_equal(rows.list.len, 3);
	assert_string_equal(rows.list.data[0]->place->function->label, "x");
	assert_int_equal(rows.list.data[0]->tally.self.period, 20);
	assert_int_equal(rows.list.data[0]->tally.total.period, 30);
	places_deinit(&places);
	end(&self);
}

static const char *label_at(const struct fixture *self, uint32_t location)
{
	return self->profile->locations.data[location].functions[0]->label;
}

TEST(a_function_survives_a_rebuild_and_namesakes_stay_apart)
{
	struct fixture self;

	start(&self);

	uint32_t moved = add_location(&self, "parse", "/one/json.c", 10),
		 other = add_location(&self, "parse", "/one/xml.c", 10),
		 lambda = add_location(&self, "call", "/one/xml.c", 20),
		 second = add_location(&self, "call", "/one/xml.c", 30);
	add_build(&self, 2);

	uint32_t rebuilt = add_location(&self, "parse", "/two/json.c", 14);
	finish(&self);
	assert_ptr_equal(self.profile->locations.data[moved].functions[0],
			 self.profile->locations.data[rebuilt].functions[0]);
	assert_string_equal(label_at(&self, moved), "parse (json.c)");
	assert_string_equal(label_at(&self, other), "parse (xml.c)");
	assert_string_equal(label_at(&self, lambda), "call (xml.c:20)");
	assert_string_equal(label_at(&self, second), "call (xml.c:30)");
	end(&self);
}

TEST(a_printed_name_is_recognized_only_with_remarks_that_are_true)
{
	const struct named_code code = { "/lib/app", "std::__cxx11::list<int>::add",
					 .declaration = { "std::__cxx11::list<int>::add",
							  "(int) const", "/src/a/list.h",
							  .line = 9 } };

	for (const char *const *text =
		     STRINGS("std::list<...>::add", "...::add (inlined)", "...add(...) const",
			     "std::__cxx11::list<int>::add(int) const (a/list.h:9) (app)");
	     *text; text++)
		assert_true(is_printed_name(*text, &code));
	for (const char *const *text =
		     STRINGS("add", "std::list<...>::ad", "...add(long) const", "...add (b/list.h)",
			     "...add (list.h:8)", "...add (ist.h)", "...add #0000");
	     *text; text++)
		assert_false(is_printed_name(*text, &code));
}

TEST(fitting_ahead_changes_no_label)
{
	struct fixture self;
	struct pool *pool = pool_create(3);
	size_t tags = 0;

	start(&self);
	for (uint32_t i = 0; i < 600; i++) {
		char name[128];

		snprintf(name, sizeof(name),
			 "table<std::pair<some::long_name_of_a_key, value%" PRIu32
			 ">>::find%" PRIu32,
			 i, i % 4 ? i % 40 : i);
		add_location(&self, name, NULL, 0);
	}
	finish(&self);

	CLEANUP(name_fitter_deinit) struct name_fitter plain = { .profile = self.profile };
	CLEANUP(name_fitter_deinit) struct name_fitter ahead = { .profile = self.profile };
	vec_for_each(function, &self.profile->functions)
		assert_true(name_fitter_expect(&ahead, *function, " (inlined)", 60));
	assert_true(name_fitter_work_ahead(&ahead, pool));
	vec_for_each(function, &self.profile->functions) {
		size_t width = (*function)->index % 50 ? 60 : 40;
		const char *text = fit_function(&plain, *function, " (inlined)", width);

		assert_string_equal(fit_function(&ahead, *function, " (inlined)", width), text);
		tags += strchr(text, '#') != NULL;
	}
	/* The others are told apart by words, or need nothing. */
	assert_true(tags >= 100 && tags <= 400);
	pool_destroy(pool);
	end(&self);
}

TEST(a_shortened_label_names_its_own_function_and_no_other_in_any_width)
{
	static const char *const names[] = {
		"space::table<std::__cxx11::basic_string<char>, int>::eval() const::{lambda(auto:1)#1}::operator()<int>",
		"space::table<std::__cxx11::basic_string<char>, long>::eval() const::{lambda(auto:1)#1}::operator()<int>",
		"space::table<std::__cxx11::basic_string<char>, long>::eval() const::{lambda(auto:1)#1}::operator()<long>",
		"space::table<std::__cxx11::basic_string<char>, int>::operator< <int>",
		"org.example.deeply.nested.Parser.next(java.lang.String, int)",
	};
	struct fixture self;

	start(&self);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		add_location(&self, names[i], NULL, 0);
	finish(&self);
	for (size_t width = 20; width < 110; width++) {
		CLEANUP(name_fitter_deinit) struct name_fitter fitter = { .profile = self.profile };

		vec_for_each(function, &self.profile->functions) {
			const char *text = fit_function(&fitter, *function, " (inlined)", width);

			vec_for_each(other, &self.profile->functions) {
				struct named_code code = named_function(*other);

				if (is_printed_name(text, &code) != (other == function))
					fail_msg("'%s' and %s", text, (*other)->label);
			}
		}
	}
	end(&self);
}
