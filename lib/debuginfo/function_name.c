#include "debuginfo/function_name.h"

#include <ctype.h>

/* The length of the first `length` bytes without a last mark such as ".cold" or ".isra.0". */
static size_t without_last_mark(const char *name, size_t length)
{
	static const struct {
		const char *text;
		bool needs_number;
	} marks[] = {
		{ ".cold", false }, { ".argelim", false },    { ".constprop", true },
		{ ".isra", true },  { ".part", true },	      { ".lto_priv", true },
		{ ".llvm", true },  { ".specialized", true },
	};
	size_t end = length;

	while (end && isdigit((uint8_t)name[end - 1]))
		end--;
	end = end < length && end && name[end - 1] == '.' ? end - 1 : length;
	for (size_t i = 0; i < ARRAY_SIZE(marks); i++) {
		size_t size = strlen(marks[i].text);

		if (end > size && (end < length || !marks[i].needs_number) &&
		    starts_with(name + end - size, marks[i].text))
			return end - size;
	}
	return length;
}

size_t length_without_clone_marks(const char *name)
{
	if (!strchr(name, '.'))
		return strlen(name);

	const char *clone = strstr(name, " [clone ");
	size_t length = clone ? (size_t)(clone - name) : strlen(name);

	for (size_t shorter; (shorter = without_last_mark(name, length)) < length;)
		length = shorter;
	return length;
}

/* V8 writes "JS:*f file:1:2", with a sign for the tier. Old versions varied the prefix too. */
static const char *after_v8_tier(const char *name)
{
	static const char *const prefixes[] = { "JS:", "LazyCompile:", "Function:",
						"InterpretedFunction:" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		if (!starts_with(name, prefixes[i]))
			continue;
		name += strlen(prefixes[i]);
		name += *name && strchr("~^+*", *name);
		return name + (*name == '\''); /* The code is specialized to one closure. */
	}
	return NULL;
}

/* .NET writes "void [App] Program::Main()[OptimizedTier1]". */
static size_t length_before_dotnet_tier(const char *name)
{
	const char *tier = strrchr(name, '[');

	return tier && tier > name && tier[-1] == ')' && ends_with(tier, "]") &&
			       (strstr(tier, "Tier") || strstr(tier, "Jitted") ||
				strstr(tier, "Optimized") || equals(tier, "[PreJIT]"))
		       ? (size_t)(tier - name)
		       : strlen(name);
}

void append_without_tier(const char *name, struct text *out)
{
	const char *rest = after_v8_tier(name);

	if (rest)
		text_printf(out, "JS:%s", rest);
	else
		text_append(out, name, length_before_dotnet_tier(name));
}

size_t operator_length(const char *name, const char *at)
{
	static const char *const operators[] = { "<=>", "<<", ">>", "<", ">" };
	size_t before = (size_t)(at - name);

	if (before && at[-1] == '-')
		return 1;
	if (before < strlen("operator") || at[-1] != 'r' ||
	    !starts_with(at - strlen("operator"), "operator"))
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(operators); i++) {
		if (starts_with(at, operators[i]))
			return strlen(operators[i]);
	}
	return 0;
}

void append_without_abi_namespace(struct text *out, const char *name, size_t length)
{
	const char *end = name + length;

	for (const char *noise; (noise = find_by_rare_byte(name, end, ABI_NAMESPACE, '1'));
	     name = noise + strlen(ABI_NAMESPACE))
		text_append(out, name, (size_t)(noise - name));
	text_append(out, name, (size_t)(end - name));
}

void drop_template_arguments(const char *name, size_t shown, size_t limit, struct text *out)
{
	const char *unwritten = name;
	size_t depth = 0;

	/* In Rust's `<Type as Trait>::method` the outer brackets hold what matters most. */
	shown += name[0] == '<';
	text_clear(out);
	for (const char *at = name; out->len <= limit && (at = strpbrk(at, "<>"));) {
		size_t sign = operator_length(name, at);

		if (!sign && *at == '<' && depth++ == shown) {
			append_without_abi_namespace(out, unwritten, (size_t)(at + 1 - unwritten));
			text_puts(out, ELLIPSIS);
		} else if (!sign && *at == '>' && depth && --depth == shown) {
			unwritten = at;
		}
		at += sign ? sign : 1;
	}
	if (depth <= shown)
		append_without_abi_namespace(out, unwritten, strlen(unwritten));
}
