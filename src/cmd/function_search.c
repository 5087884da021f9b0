#include "cmd/function_search.h"

#include "cmd/near_names.h"
#include "debuginfo/demangle.h"
#include "debuginfo/function_name.h"
#include "query/printed_name.h"
#include "render/name_fitter.h"

#define CANDIDATE_WIDTH 100

/* How well a name fits; the higher the better. */
enum match {
	MATCH_NONE,
	MATCH_PART,
	MATCH_UNQUALIFIED,
	MATCH_PRINTED,
	MATCH_WHOLE,
};

static enum match match_of(const struct function *function, const char *text)
{
	struct named_code code = named_function(function);
	const char *name = code.symbol ? code.symbol : function->label;

	if (equals(function->label, text))
		return MATCH_WHOLE;
	if (is_printed_name(text, &code))
		return MATCH_PRINTED;
	if (strlen(name) > strlen(text) && ends_with(name, text) &&
	    name[strlen(name) - strlen(text) - 1] == ':')
		return MATCH_UNQUALIFIED;
	return strstr(name, text) ? MATCH_PART : MATCH_NONE;
}

static enum match best_match(const function_list *functions, const char *text)
{
	enum match best = MATCH_NONE;

	vec_for_each(function, functions)
		best = (enum match)max_u64(best, match_of(function->function, text));
	return best;
}

/* Those that fit so well, each once and the costliest first, as text that names only it. */
static bool list_labels(const struct profile *profile, const function_list *functions,
			const char *text, enum match fit, name_list *labels)
{
	CLEANUP(name_fitter_deinit) struct name_fitter fitter = { .profile = profile };
	CLEANUP(table_deinit) struct table seen = { 0 };

	vec_for_each(entry, functions) {
		const struct function *function = entry->function;

		if (match_of(function, text) != fit || table_get(&seen, (uintptr_t)function->label))
			continue;

		const char *label = fit ? fit_function(&fitter, function, "", CANDIDATE_WIDTH)
					: function->label;
		label = label ? intern(profile->strings, label) : NULL;
		if (!label || !table_put(&seen, (uintptr_t)function->label, entry) ||
		    !vec_push(labels, label))
			return false;
	}
	return true;
}

static struct error *complain(const struct profile *profile, const function_list *functions,
			      const char *text, enum match fit)
{
	CLEANUP(text_deinit) struct text message = { 0 };
	name_list labels = { 0 };

	text_printf(&message,
		    fit ? "several functions match '%s': "
			: "no function in any stack matches '%s'",
		    text);
	message.failed |= !list_labels(profile, functions, text, fit, &labels);
	if (fit)
		append_some_names(&message, &labels);
	else
		append_near_names(&message, &labels, text);
	vec_free(&labels);
	return text_string(&message) ? error_new(ERROR_FORMAT, "%s", message.data)
				     : error_no_memory();
}

/* A symbol as a binary has it, as the name of its function. NULL if memory ran out. */
static const char *name_of_symbol(const struct profile *profile, const char *symbol,
				  struct text *name)
{
	const char *parameters;

	demangle(symbol, name);
	if (!text_string(name) ||
	    !demangle_parameters(&(struct naming){ profile->strings, .demangle = true }, symbol,
				 &parameters))
		return NULL;
	name->len = length_without_clone_marks(name->data);
	text_puts(name, parameters ? parameters : "");
	return text_string(name);
}

/* Debug information may lack the parameters that the user gave. NULL if memory ran out. */
static const char *usual_spelling(const struct profile *profile, const function_list *functions,
				  const char *text, struct text *buffer)
{
	if (best_match(functions, text))
		return text;
	if (!name_of_symbol(profile, text, buffer))
		return NULL;

	const char *parameters = strrchr(buffer->data, '(');
	if (!best_match(functions, buffer->data) && parameters && parameters > buffer->data &&
	    ends_with(parameters, ")"))
		buffer->len = (size_t)(parameters - buffer->data);
	return text_string(buffer);
}

struct error *choose_by_name(const struct profile *profile, function_list *functions,
			     const char *text)
{
	CLEANUP(text_deinit) struct text buffer = { 0 };
	const struct function *first = NULL;
	size_t kept = 0;

	text = usual_spelling(profile, functions, text, &buffer);
	if (!text)
		return error_no_memory();

	enum match best = best_match(functions, text);
	vec_for_each(entry, functions) {
		if (match_of(entry->function, text) != best)
			continue;
		first = first ? first : entry->function;
		if (entry->function->declaration.name != first->declaration.name)
			return complain(profile, functions, text, best);
	}
	if (!best)
		return complain(profile, functions, text, best);
	vec_for_each(entry, functions) {
		if (match_of(entry->function, text) == best)
			functions->data[kept++] = *entry;
	}
	functions->len = kept;
	return NULL;
}
