#include "render/cells.h"

#include <inttypes.h>

#include "render/shorten.h"

static const char *checked(struct cells *cells, const char *text)
{
	if (!text)
		writer_fail(cells->out);
	return text ? text : "";
}

const char *cells_fit(struct cells *cells, const char *text, size_t width)
{
	return cells->keeps_names_whole ? text : shorten(text, width, &cells->shortened);
}

static const char *remark_on(struct cells *cells, const struct place *place, bool has_image)
{
	const struct function *function = place->function;
	struct text *remark = &cells->text;

	text_clear(remark);
	if (function->has_namesake_elsewhere && !has_image)
		text_printf(remark, " (%s)", function->module_name);
	if (place->is_inlined)
		text_puts(remark, " (inlined)");
	return checked(cells, text_string(remark));
}

const char *cells_function(struct cells *cells, const struct place *place, bool has_image,
			   size_t width)
{
	return checked(cells, fit_function(&cells->fitter, place->function,
					   remark_on(cells, place, has_image),
					   cells->keeps_names_whole ? SIZE_MAX : width));
}

bool cells_expect_function(struct cells *cells, const struct place *place, bool has_image,
			   size_t width)
{
	return cells->keeps_names_whole ||
	       name_fitter_expect(&cells->fitter, place->function,
				  remark_on(cells, place, has_image), width);
}

const char *cells_value(struct cells *cells, struct cell cell, size_t width)
{
	const struct places *places = cells->places;
	struct key_value value = value_of_key(places, cell.key, cell.origin, cell.place);
	enum key_type type = places->keys.data[cell.key]->type;
	struct text *text = &cells->text;

	if (type == KEY_TYPE_FUNCTION)
		return cells_function(cells, cell.place, cell.has_image, width);
	text_clear(text);
	if (type == KEY_TYPE_ID && value.number == ID_UNKNOWN)
		text_putc(text, '-');
	else if (type == KEY_TYPE_ID)
		text_printf(text, "%" PRId64, value.number);
	else if (!value.text)
		text_puts(text, is_key_of_waits(places->keys.data[cell.key]) ? "-" : "[unknown]");
	else if (type == KEY_TYPE_TEXT || type == KEY_TYPE_DETAIL ||
		 (cells->keeps_paths_whole && !equals(places->keys.data[cell.key]->name, "dso")))
		text_puts(text, value.text);
	else
		text_puts(text, places_path_tail(places, value.text));
	if (type == KEY_TYPE_LINE && value.text)
		text_printf(text, ":%" PRId64, value.number);
	return cells_fit(cells, checked(cells, text_string(text)), width);
}

void cells_deinit(struct cells *cells)
{
	name_fitter_deinit(&cells->fitter);
	text_deinit(&cells->text);
	text_deinit(&cells->shortened);
}
