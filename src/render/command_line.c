#include "render/command_line.h"

#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./:,%@="

static void append_quoted(struct text *line, const char *word)
{
	if (*word && !word[strspn(word, PLAIN)]) {
		text_puts(line, word);
		return;
	}
	text_putc(line, '\'');
	for (; *word; word++) {
		if (*word == '\'')
			text_puts(line, "'\\'");
		text_putc(line, *word);
	}
	text_putc(line, '\'');
}

void append_word(struct text *line, const char *word)
{
	text_putc(line, ' ');
	append_quoted(line, word);
}

void append_option(struct text *line, const char *name, const char *value)
{
	text_printf(line, " --%s%s", name, value ? "=" : "");
	if (value)
		append_quoted(line, value);
}

void append_exact_pattern(struct text *pattern, const char *name)
{
	text_putc(pattern, '^');
	for (; *name; name++) {
		if (strchr(".[\\()*+?{|^$", *name))
			text_putc(pattern, '\\');
		text_putc(pattern, *name);
	}
	text_putc(pattern, '$');
}

void append_function_pattern(struct text *pattern, const struct function *function)
{
	if (function->label == function->declaration.name)
		append_exact_pattern(pattern, function->label);
	else
		text_puts(pattern, function->label);
}
