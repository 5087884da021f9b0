#include "cli/option_values.h"

#include <ctype.h>
#include <errno.h>

#include "base/lines.h"
#include "cli/perf_only.h"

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

static bool take_seconds(const char **text, bool is_offset, uint64_t *ret)
{
	return (!is_offset || take_char(text, '+')) && take_decimal(text, NS_PER_SECOND, ret);
}

static bool take_seconds_range(const char **text, bool is_offset, struct id_range *ret)
{
	*ret = (struct id_range){ 0, UINT64_MAX };
	if (**text != ',' && !take_seconds(text, is_offset, &ret->first))
		return false;
	return !take_char(text, ',') || !**text || **text == ' ' ||
	       take_seconds(text, is_offset, &ret->last);
}

static bool take_time_range(const char **text, struct id_range *ret)
{
	return take_seconds_range(text, false, ret);
}

static bool take_offset_range(const char **text, struct id_range *ret)
{
	return take_seconds_range(text, true, ret);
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
	if (strchr(text, '+'))
		return parse_ranges(text, take_offset_range, ' ', "+START,+STOP in seconds",
				    &filter->time_offsets);
	return parse_ranges(text, take_time_range, ' ', "START,STOP in seconds", &filter->times);
}

void append_key_names(struct text *out)
{
	for (const struct key *key = all_keys; key->name; key++) {
		if (key->title)
			text_printf(out, "%s%s", key == all_keys ? "" : ", ", key->name);
	}
}

void append_field_names(struct text *out)
{
	for (enum field field = 0; field < FIELD_COUNT; field++)
		text_printf(out, "%s%s", field ? ", " : "", field_name(field));
}

/* That of the NULL if it is none of them. */
static uint32_t index_of(const char *word, const char *const *choices)
{
	uint32_t index = 0;

	while (choices[index] && !equals(choices[index], word))
		index++;
	return index;
}

struct error *parse_choice(const char *text, const char *const *choices, uint32_t *ret)
{
	CLEANUP(text_deinit) struct text list = { 0 };

	*ret = index_of(text, choices);
	if (choices[*ret])
		return NULL;
	for (size_t i = 0; choices[i]; i++)
		text_printf(&list, "%s%s", !i ? "" : choices[i + 1] ? ", " : " or ", choices[i]);
	return text_string(&list) ? expected(list.data, text) : error_no_memory();
}

struct error *explain_option(const char *name, struct error *err)
{
	if (!err || error_is_fatal(err))
		return err;

	struct error *explained = error_new(ERROR_ARGUMENT, "--%s: %s", name, err->message);
	error_free(err);
	return explained;
}

struct error *parse_duration(const char *text, uint64_t *ret)
{
	static const uint64_t scales[] = { 1, 1000, 1000000, NS_PER_SECOND, 0 };
	const char *unit = text + strspn(text, "0123456789."), *next = text;
	uint64_t scale = scales[index_of(unit, STRINGS("ns", "us", "ms", "s"))];

	return scale && take_decimal(&next, scale, ret) && next == unit && *ret
		       ? NULL
		       : expected("a time such as 100ms, in s, ms, us or ns", text);
}

/* The first number is the least percentage, and the second the most chains. */
static bool take_graph_word(const char *word, struct report_options *report, size_t *numbers)
{
	static const enum measure measures[] = { MEASURE_NONE, MEASURE_SAMPLES, MEASURE_PERIOD };
	uint32_t style = index_of(word, STRINGS("graph", "fractal", "flat", "folded")),
		 order = index_of(word, STRINGS("none", "caller", "callee")),
		 measure = index_of(word, STRINGS("percent", "count", "period"));

	if (isdigit((uint8_t)word[0])) {
		struct error *err = (*numbers)++ ? parse_count(word, 0, &report->most_chains)
						 : parse_percent(word, &report->graph_limit);
		bool is_sound = !err;

		error_free(err);
		return is_sound;
	}
	if (style <= STYLE_FOLDED) {
		report->graph_style = style;
	} else if (order <= GRAPH_CALLEE) {
		report->graph = report->graph == GRAPH_NONE ? GRAPH_NONE : order;
		report->has_graph_order = true;
	} else if (measure < ARRAY_SIZE(measures)) {
		report->graph_measure = measures[measure];
	} else {
		report->graph_has_addresses |= !equals(word, "function");
		return equals(word, "function") || equals(word, "address") ||
		       equals(word, "branch") || equals(word, "srcline");
	}
	return true;
}

bool parse_graph(const char *text, struct report_options *report)
{
	struct report_options parsed = *report;
	size_t words = 0, numbers = 0;
	char word[WORD_SIZE];

	for (parsed.graph = GRAPH_CALLER; take_item(&text, word); words++) {
		if (!take_graph_word(word, &parsed, &numbers))
			return false;
	}
	if (words > numbers)
		*report = parsed;
	return words > numbers;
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
		if (field == FIELD_COUNT) {
			struct error *err = refuse_perf_field(name);

			return err ? err
				   : error_new(ERROR_ARGUMENT, "there is no field '%s'", name);
		}
		*fields = word[0] == '-' ? *fields & ~BIT(field) : *fields | BIT(field);
		script->names_cpu |= field == FIELD_CPU;
	}
	return *fields ? NULL : error_new(ERROR_ARGUMENT, "expected at least one field");
}
