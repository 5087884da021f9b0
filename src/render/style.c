#include "render/style.h"

#include <langinfo.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "render/utf8.h"

#define WIDTH_WITHOUT_TERMINAL 120
#define NARROWEST 40

static const char *variable(const char *name)
{
	const char *value = getenv(name);

	return value ? value : "";
}

struct style style_of(int fd)
{
	struct style style = { .is_terminal = isatty(fd),
			       .has_unicode = equals(nl_langinfo(CODESET), "UTF-8") };
	struct winsize window;

	style.has_color =
		style.is_terminal && !*variable("NO_COLOR") && !equals(variable("TERM"), "dumb");
	style.width = (uint16_t)strtoul(variable("COLUMNS"), NULL, 10);
	if (!style.width && style.is_terminal && ioctl(fd, TIOCGWINSZ, &window) == 0)
		style.width = window.ws_col;
	style.width =
		style.width ? (size_t)max_u64(style.width, NARROWEST) : WIDTH_WITHOUT_TERMINAL;
	return style;
}

static const char *const codes[] = {
	[COLOR_NONE] = "",	   [COLOR_BOLD] = "\033[1m",  [COLOR_DIM] = "\033[2m",
	[COLOR_HOT] = "\033[31m",  [COLOR_WARM] = "\033[33m", [COLOR_KERNEL] = "\033[36m",
	[COLOR_GOOD] = "\033[32m",
};

void begin_color(struct writer *out, const struct style *style, enum color color)
{
	if (style->has_color)
		put(out, codes[color]);
}

void end_color(struct writer *out, const struct style *style, enum color color)
{
	if (style->has_color && color != COLOR_NONE)
		put(out, "\033[m");
}

enum color take_color(const char **text)
{
	enum color color = ARRAY_SIZE(codes) - 1;

	while (color && !starts_with(*text, codes[color]))
		color--;
	*text += strcspn(*text, "m");
	*text += **text != '\0';
	return color;
}

void put_paragraph(struct writer *out, const struct style *style, size_t indent, const char *text)
{
	char *copy = strdup(text), *rest = copy;
	size_t column = indent;

	if (!copy)
		writer_fail(out);
	for (const char *word; (word = strsep(&rest, " "));) {
		size_t width = display_width(word);

		if (word != copy) {
			bool fits = column + 1 + width <= style->width;

			put_char(out, fits ? ' ' : '\n');
			put_repeated(out, ' ', fits ? 0 : indent);
			column = fits ? column + 1 : indent;
		}
		column += width;
		put_safe(out, word);
	}
	put_char(out, '\n');
	free(copy);
}

void put_title(struct writer *out, const struct style *style, const char *title)
{
	begin_color(out, style, COLOR_BOLD);
	put(out, title);
	end_color(out, style, COLOR_BOLD);
	put_char(out, '\n');
}
