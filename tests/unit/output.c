#include "render/quantity.h"
#include "render/shorten.h"
#include "render/utf8.h"
#include "unit.h"

TEST(names_lose_inner_arguments_first_and_their_start_last)
{
	const char *name = "std::__cxx11::list<pair<key, value<x> > >::operator<<<long_argument>";
	struct text buffer = { 0 };

	assert_string_equal(shorten(name, 68, &buffer), name);
	assert_string_equal(shorten(name, 55, &buffer),
			    "std::list<pair<...> >::operator<<<long_argument>");
	assert_string_equal(shorten(name, 40, &buffer), "std::list<...>::operator<<<...>");
	assert_string_equal(shorten(name, 20, &buffer), "...::operator<<<...>");
	assert_string_equal(shorten("<Map<fn() -> u8, Other> as Iterator>::next", 35, &buffer),
			    "<Map<...> as Iterator>::next");
	text_deinit(&buffer);
}

TEST(only_valid_utf8_decodes)
{
	static const char *const invalid[] = { "\x80", "\xc0\x80", "\xe2\x82", "\xed\xa0\x80",
					       "\xf4\x90\x80\x80" };
	uint32_t code;

	assert_int_equal(utf8_decode("\xe2\x82\xac", 3, &code), 3);
	assert_int_equal(code, 0x20ac);
	for (size_t i = 0; i < ARRAY_SIZE(invalid); i++)
		assert_int_equal(utf8_decode(invalid[i], strlen(invalid[i]), &code), 0);
}

TEST(the_plain_prefix_ends_at_every_special_byte)
{
	for (uint32_t byte = 1; byte < 256; byte++) {
		for (size_t at = 0; at < 20; at++) {
			char string[] = "aaaaaaaaaaaaaaaaaaaa";
			bool is_plain = byte >= ' ' && byte <= '~' && byte != '"' && byte != ';';

			string[at] = (char)byte;
			assert_int_equal(plain_prefix(string, 20, '"', ';'), is_plain ? 20 : at);
		}
	}
}

TEST(shares_are_whole_only_if_exact)
{
	char buffer[QUANTITY_SIZE];

	assert_string_equal(format_share(99999, 100000, buffer), "99.9%");
	assert_string_equal(format_share(1, 100000, buffer), "<0.1%");
	assert_string_equal(format_share(3, 3, buffer), "100%");
	assert_string_equal(format_count(1234567, buffer), "1,234,567");
	assert_string_equal(format_duration(45600000, buffer), "45.6 ms");
}

TEST(a_shortened_name_keeps_what_names_the_function)
{
	CLEANUP(text_deinit) struct text buffer = { 0 };
	const char *java = "int com.example.Parser.next(java.lang.String, java.util.List, int)",
		   *script = "JS:render /home/someone/project/node_modules/view/index.js:10:3";

	assert_string_equal(shorten(java, 40, &buffer), "int com.example.Parser.next(...)");
	assert_string_equal(shorten(java, 20, &buffer), "...Parser.next(...)");
	assert_string_equal(shorten(script, 40, &buffer), "JS:render .../index.js:10:3");
	assert_string_equal(shorten(script, 20, &buffer), "JS:render ...");
}
