#include "query/printed_name.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/path.h"
#include "debuginfo/function_name.h"
#include "locate/identity.h"

#define TAG_LENGTH strlen(" #0000")
#define REMARK_SIZE 48

struct named_code named_frame(struct code_address code, uint32_t index)
{
	const struct description *description = code.description;
	const struct source_frame *frame = &description->frames[index];
	uint64_t address = description->has_address ? description->address : code.offset;

	return (struct named_code){ code.dso, frame->function, declaration_of(frame),
				    frame->candidates, frame->function ? 0 : address };
}

struct named_code named_function(const struct function *function)
{
	return (struct named_code){ function->module_name, function->declaration.name,
				    function->declaration, function->candidates, 0 };
}

uint32_t name_tag(const char *name, const char *parameters)
{
	uint64_t seed = parameters ? hash_bytes(parameters, strlen(parameters), 0) : 0;

	return (uint16_t)hash_bytes(name, strlen(name), seed);
}

bool fits_ellipses(const char *name, size_t name_length, const char *text, size_t length)
{
	const char *end = text + length, *name_end = name + name_length;

	/* Most names differ at one end. */
	if (!length || !name_length || (text[0] != '.' && text[0] != name[0]) ||
	    (end[-1] != '.' && end[-1] != name_end[-1]))
		return false;

	const char *dots = find_by_rare_byte(text, end, ELLIPSIS, '.');
	size_t size = (size_t)((dots ? dots : end) - text);
	if (size > name_length || memcmp(name, text, size) != 0)
		return false;
	if (!dots)
		return size == name_length;
	for (name += size;; name += size) {
		/* The name may have had a dot of its own beside the cut. */
		for (text = dots; text < end && *text == '.';)
			text++;
		dots = find_by_rare_byte(text, end, ELLIPSIS, '.');
		size = (size_t)((dots ? dots : end) - text);
		if (!dots)
			return size <= (size_t)(name_end - name) &&
			       !memcmp(name_end - size, text, size);
		name = memmem(name, (size_t)(name_end - name), text, size);
		if (!name)
			return false;
	}
}

/* Shortening drops the ABI namespace without a mark. */
static bool is_shortened_to(const char *name, const char *text, size_t length)
{
	CLEANUP(text_deinit) struct text plain = { 0 };

	if (fits_ellipses(name, strlen(name), text, length))
		return true;
	if (!strstr(name, ABI_NAMESPACE))
		return false;
	append_without_abi_namespace(&plain, name, strlen(name));
	return text_string(&plain) && fits_ellipses(plain.data, plain.len, text, length);
}

static bool is_text(const char *text, size_t length, const char *other)
{
	return strlen(other) == length && !memcmp(text, other, length);
}

bool is_dso_named(const char *dso, const char *text)
{
	return path_ends_in(dso, text, strlen(text)) ||
	       (equals(text, JIT_DSO) && starts_with(dso, "/tmp/perf-") && ends_with(dso, ".map"));
}

static bool is_unnamed_label(const char *text, size_t length, const struct named_code *code)
{
	uint64_t addresses[] = { 0, code->declaration.address, code->address };
	CLEANUP(text_deinit) struct text label = { 0 };

	if (code->candidates)
		return is_shortened_to(code->candidates->label, text, length);
	for (size_t i = 0; strchr("[.", text[0]) && i < ARRAY_SIZE(addresses); i++) {
		text_clear(&label);
		append_unnamed_label(&label, code->dso, addresses[i]);
		if (text_string(&label) && is_shortened_to(label.data, text, length))
			return true;
	}
	return false;
}

static bool is_name(const char *text, size_t length, const struct named_code *code)
{
	const struct declaration *declaration = &code->declaration;
	CLEANUP(text_deinit) struct text signature = { 0 };

	if (!code->symbol)
		return is_unnamed_label(text, length, code);
	if (is_shortened_to(declaration->name, text, length) ||
	    (code->symbol != declaration->name && is_shortened_to(code->symbol, text, length)))
		return true;
	/* Folded code is each of its functions. */
	for (uint32_t i = 0; code->candidates && i < code->candidates->listed; i++) {
		if (is_text(text, length, code->candidates->names[i]))
			return true;
	}
	if (!declaration->parameters || !memchr(text, ')', length))
		return false;
	text_puts(&signature, declaration->name);
	text_puts(&signature, declaration->parameters);
	return text_string(&signature) && is_shortened_to(signature.data, text, length);
}

/* Takes `ending` off the first `*length` bytes of `text`, if they have it. */
static bool drop_ending(const char *text, size_t *length, const char *ending)
{
	size_t size = strlen(ending);
	bool has_it = *length >= size && !memcmp(text + *length - size, ending, size);

	*length -= has_it ? size : 0;
	return has_it;
}

/* `text` is what stands in parentheses after a name. */
static bool is_true_remark(const char *text, size_t length, const struct named_code *code)
{
	const struct declaration *declaration = &code->declaration;
	char words[REMARK_SIZE];

	snprintf(words, sizeof(words), "one of %" PRIu32,
		 code->candidates ? code->candidates->count : 0);
	if (is_text(text, length, "inlined") || is_text(text, length, words) ||
	    path_ends_in(code->dso, text, length))
		return true;
	snprintf(words, sizeof(words), "@%#" PRIx64, declaration->address);
	if (drop_ending(text, &length, words) && !length)
		return true;
	snprintf(words, sizeof(words), ":%" PRIu32, declaration->line);
	drop_ending(text, &length, words);
	return declaration->file && path_ends_in(declaration->file, text, length);
}

/* The tag may also be that of the template which the function is an instance of. */
static bool drop_tag(const char *text, size_t *length, const struct declaration *declaration)
{
	CLEANUP(text_deinit) struct text merged = { 0 };
	char tag[REMARK_SIZE];

	if (!declaration->name || *length < TAG_LENGTH || text[*length - TAG_LENGTH + 1] != '#')
		return false;
	snprintf(tag, sizeof(tag), NAME_TAG_FORMAT,
		 name_tag(declaration->name, declaration->parameters));
	if (drop_ending(text, length, tag))
		return true;
	drop_template_arguments(declaration->name, 0, SIZE_MAX, &merged);
	if (!text_string(&merged))
		return false;
	snprintf(tag, sizeof(tag), NAME_TAG_FORMAT, name_tag(merged.data, NULL));
	return drop_ending(text, length, tag);
}

static bool drop_remark(const char *text, size_t *length, const struct named_code *code)
{
	const char *open = text[*length - 1] == ')' ? memrchr(text, '(', *length) : NULL;

	if (!open || open - text < 2 || open[-1] != ' ' ||
	    !is_true_remark(open + 1, *length - (size_t)(open - text) - 2, code))
		return false;
	*length = (size_t)(open - text) - 1;
	return true;
}

bool is_printed_name(const char *text, const struct named_code *code)
{
	for (size_t length = strlen(text); length;) {
		if (is_name(text, length, code))
			return true;
		if (!drop_remark(text, &length, code) &&
		    !drop_tag(text, &length, &code->declaration))
			break;
	}
	return false;
}
