#include "cli/option_values.h"

#include <ctype.h>
#include <errno.h>

#include "base/lines.h"

#define WORD_SIZE 32

static struct error *expected(const char *what, const char *text)
{
	return error_new(ERROR_ARGUMENT, "expected %s, not '%s'", what, text);
}

static bool take_char(const char **text, char c)
{
	bool is_there = **text == c;

	*text += is_there;
	return is_there;
}

static bool take_integer(const char **text, uint64_t largest, uint64_t *ret)
{
	char *end;

	if (!isdigit((uint8_t) * *text))
		return false;
	errno = 0;
	*ret = strtoull(*text, &end, 10);
	*text = end;
	return !errno && *ret <= largest;
}

/* A decimal number, multiplied by `scale`, a power of ten. Exact, as a double would not be. */
static bool take_decimal(const char **text, uint64_t scale, uint64_t *ret)
{
	*ret = 0;
	if ((**text != '.' || !isdigit((uint8_t)(*text)[1])) &&
	    !take_integer(text, UINT64_MAX / scale - 1, ret))
		return false;
	*ret *= scale;
	if (take_char(text, '.')) {
		for (; isdigit((uint8_t) * *text); ++*text) {
			scale /= 10;
			*ret += scale * (uint64_t)(**text - '0');
		}
	}
	return true;
}

/* Copies the next item of a list to `word`; false at the end. */
static bool take_item(const char **text, char word[static WORD_SIZE])
{
	*text += strspn(*text, ", ");

	size_t length = strcspn(*text, ", ");
	*(char *)mempcpy(word, *text, (size_t)min_u64(length, WORD_SIZE - 1)) = '\0';
	*text += length;
	return length;
}

struct error *parse_count(const char *text, uint32_t smallest, uint32_t *ret)
{
	const char *next = text;
	uint64_t value;

	if (!take_integer(&next, UINT32_MAX, &value) || *next || value < smallest)
		return expected(smallest ? "a positive number" : "a number", text);
	*ret = (uint32_t)value;
	return NULL;
}

static bool take_share(const char **text, uint64_t *ret)
{
	return take_decimal(text, TIME_SHARE_WHOLE / 100, ret) && *ret <= TIME_SHARE_WHOLE;
}

struct error *parse_growth(const char *text, double *ret)
{
	const char *next = text;
	uint64_t share;

	if (!take_decimal(&next, TIME_SHARE_WHOLE / 100, &share) || (*next && !equals(next, "%")))
		return expected("a percentage", text);
	*ret = (double)share * 100 / TIME_SHARE_WHOLE;
	return NULL;
}

struct error *parse_percent(const char *text, double *ret)
{
	struct error *err = parse_growth(text, ret);

	if (!err && *ret <= 100)
		return NULL;
	error_free(err);
	return expected("a percentage from 0 to 100", text);
}

static size_t length_of_name(const char *text, bool is_event)
{
	size_t length = 0, depth = 0;
	bool in_terms = false;

	for (; text[length] && (text[length] != ',' || depth || in_terms); length++) {
		bool is_operator = length >= strlen("operator") &&
				   starts_with(text + length - strlen("operator"), "operator<");

		if (is_operator)
			length += strspn(text + length, "<") - 1;
		else if (strchr("<(", text[length]))
			depth++;
		else if (strchr(">)", text[length]))
			depth -= depth > 0;
		in_terms ^= is_event && text[length] == '/';
	}
	return length;
}

struct error *parse_names(const char *text, bool are_events, struct arena *arena, name_list *names)
{
	const char *next = text;

	do {
		size_t length = length_of_name(next, are_events);
		const char *name = arena_strndup(arena, next, length);

		if (!length)
			return expected("names parted by commas", text);
		if (!name || !vec_push(names, name))
			return error_no_memory();
		next += length;
	} while (take_char(&next, ','));
	return NULL;
}

struct error *parse_path_map(const char *text, struct arena *arena, struct locate_options *locate)
{
	const char *sign = strchr(text, '=');

	if (!sign || sign == text)
		return expected("OLD=NEW", text);

	struct path_map map = { arena_strndup(arena, text, (size_t)(sign - text)), sign + 1 };
	return error_unless_allocated(map.from && vec_push(&locate->path_maps, map));
}

struct error *parse_pe_image(const char *text, struct arena *arena, struct locate_options *locate)
{
	char *copy = arena_strdup(arena, text), *base = copy ? strrchr(copy, '@') : NULL;
	struct given_image image = { .path = copy };

	if (!copy)
		return error_no_memory();
	if (base)
		*base++ = '\0';
	if (!base || !*copy || !take_hex(&base, &image.base) || *base)
		return expected("FILE@BASE, such as game.exe@0x140000000", text);
	return error_unless_allocated(vec_push(&locate->pe_images, image));
}

struct error *parse_perf_map(const char *text, struct locate_options *locate)
{
	char *rest;
	long long pid = strtoll(text, &rest, 10);

	if (pid <= 0 || pid > INT32_MAX || *rest != '=' || !rest[1])
		return expected("PID=FILE, such as 4711=perf-1.map", text);
	return error_unless_allocated(
		vec_push(&locate->perf_maps, (struct given_map){ (int32_t)pid, rest + 1 }));
}

typedef bool range_reader_fn(const char **text, struct id_range *ret);

static struct error *parse_ranges(const char *text, range_reader_fn *take_range, char separator,
				  const char *example, range_list *ranges)
{
	const char *next = text;
	struct id_range range;

	do {
		if (!take_range(&next, &range) || range.first > range.last)
			return expected(example, text);
		if (!vec_push(ranges, range))
			return error_no_memory();
	} while (take_char(&next, separator));
	return *next ? expected(example, text) : NULL;
}

static bool take_id_range(const char **text, struct id_range *ret)
{
	if (!take_integer(text, INT32_MAX, &ret->first))
		return false;
	ret->last = ret->first;
	return !take_char(text, '-') || take_integer(text, INT32_MAX, &ret->last);
}

struct error *parse_ids(const char *text, range_list *ranges)
{
	return parse_ranges(text, take_id_range, ',', "numbers such as 1,4-7", ranges);
}

static bool take_time_range(const char **text, struct id_range *ret)
{
	*ret = (struct id_range){ 0, UINT64_MAX };
	if (**text != ',' && !take_decimal(text, NS_PER_SECOND, &ret->first))
		return false;
	return !take_char(text, ',') || !**text || **text == ' ' ||
	       take_decimal(text, NS_PER_SECOND, &ret->last);
}

static bool take_share_range(const char **text, struct id_range *ret)
{
	uint64_t share, slice = 1;

	if (!take_share(text, &share) || !take_char(text, '%'))
		return false;
	if (take_char(text, '-')) {
		ret->first = share;
		return take_share(text, &ret->last) && take_char(text, '%');
	}
	if (take_char(text, '/') && (!take_integer(text, TIME_SHARE_WHOLE, &slice) || !slice))
		return false;
	*ret = (struct id_range){ (slice - 1) * share, slice * share };
	return ret->last <= TIME_SHARE_WHOLE;
}

struct error *parse_times(const char *text, struct filter *filter)
{
	if (strchr(text, '%'))
		return parse_ranges(text, take_share_range, ',', "shares such as 0%-10% or 10%/2",
				    &filter->time_shares);
	return parse_ranges(text, take_time_range, ' ', "START,STOP in seconds", &filter->times);
}

void append_key_names(struct text *out)
{
	for (const struct key *key = all_keys; key->name; key++) {
		if (key->title)
			text_printf(out, "%s%s", key == all_keys ? "" : ", ", key->name);
	}
}

static struct error *no_such_key(const char *word)
{
	CLEANUP(text_deinit) struct text names = { 0 };

	text_puts(&names, "one of ");
	append_key_names(&names);
	return text_string(&names) ? expected(names.data, word) : error_no_memory();
}

struct error *parse_sort_keys(const char *text, struct report_options *report)
{
	char word[WORD_SIZE];

	report->keys.len = 0;
	while (take_item(&text, word)) {
		const struct key *key = key_named(equals(word, "sym") ? "symbol" : word);

		if (equals(word, "overhead"))
			continue; /* perf's name for what always comes first */
		if (!key || !key->title)
			return no_such_key(word);
		key_list_add(&report->keys, key);
	}
	return report->keys.len ? NULL : error_new(ERROR_ARGUMENT, "expected at least one key");
}

static bool is_one_of(const char *word, const char *const *choices)
{
	while (*choices && !equals(*choices, word))
		choices++;
	return *choices;
}

bool parse_graph(const char *text, struct report_options *report)
{
	static const char *const ignored[] = { "graph",	  "fractal", "flat",   "folded", "function",
					       "address", "percent", "period", "count",	 NULL };
	struct report_options parsed = *report;
	bool is_off = false, has_word = false;
	char word[WORD_SIZE];

	for (parsed.graph = GRAPH_CALLER; take_item(&text, word);) {
		bool is_number = isdigit((uint8_t)word[0]);
		struct error *err = is_number ? parse_percent(word, &parsed.graph_limit) : NULL;

		error_free(err);
		has_word |= !is_number;
		is_off |= equals(word, "none");
		if (equals(word, "callee"))
			parsed.graph = GRAPH_CALLEE;
		else if (err || !(is_number || equals(word, "none") || equals(word, "caller") ||
				  is_one_of(word, ignored)))
			return false;
	}
	if (is_off)
		parsed.graph = GRAPH_NONE;
	if (has_word)
		*report = parsed;
	return has_word;
}

struct error *parse_fields(const char *text, struct script_options *script)
{
	uint64_t *fields = &script->fields;
	char word[WORD_SIZE];

	/* perf can have a list for each type of event. */
	if (starts_with(text, "hw:") || starts_with(text, "sw:") || starts_with(text, "trace:"))
		text = strchr(text, ':') + 1;
	if (*text != '+' && *text != '-')
		*fields = 0;
	while (take_item(&text, word)) {
		const char *name = word + (word[0] == '+' || word[0] == '-');
		enum field field = 0;

		while (field < FIELD_COUNT && !equals(field_name(field), name))
			field++;
		if (field == FIELD_COUNT)
			return error_new(ERROR_ARGUMENT, "there is no field '%s'", name);
		*fields = word[0] == '-' ? *fields & ~BIT(field) : *fields | BIT(field);
		script->names_cpu |= field == FIELD_CPU;
	}
	return *fields ? NULL : error_new(ERROR_ARGUMENT, "expected at least one field");
}
