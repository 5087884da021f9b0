#include "trace/print_format.h"

#ifdef HAVE_TRACEEVENT_EVENT_PARSE_H

#include <ctype.h>

/* Offsets have 16 bits, and items at most 8 bytes. */
#define MAX_COUNT (8 * KIB)
#define MAX_DEPTH 1000

static uint64_t value_of(const struct tep_format_field *field, struct cursor sample)
{
	if (!field)
		return UINT64_MAX;
	cursor_skip(&sample, (uint32_t)field->offset);

	uint64_t value = cursor_uint(&sample, (uint32_t)field->size);
	return cursor_ok(&sample) ? value : UINT64_MAX;
}

struct check {
	const struct tep_event *event;
	struct cursor sample;
	uint32_t depth;
};

/* libtraceevent looks most fields up only when it first prints them. */
static const struct tep_format_field *field_of(const struct check *check, const char *name)
{
	return tep_find_any_field((struct tep_event *)(uintptr_t)check->event, name);
}

/* What the argument's value cannot exceed. */
static uint64_t bound_of(const struct check *check, const struct tep_print_arg *arg)
{
	while (arg && (arg->type == TEP_PRINT_TYPE ||
		       (arg->type == TEP_PRINT_OP &&
			(equals(arg->op.op, "/") || equals(arg->op.op, ">>")))))
		arg = arg->type == TEP_PRINT_TYPE ? arg->typecast.item : arg->op.left;
	if (arg && arg->type == TEP_PRINT_ATOM)
		return strtoull(arg->atom.atom, NULL, 0);
	if (arg && arg->type == TEP_PRINT_FIELD)
		return value_of(field_of(check, arg->field.name), check->sample);
	if (arg && arg->type == TEP_PRINT_DYNAMIC_ARRAY_LEN)
		return value_of(arg->dynarray.field, check->sample) >> 16;
	return UINT64_MAX;
}

static bool is_safe(struct check check, const struct tep_print_arg *arg);

static bool is_count(struct check check, const struct tep_print_arg *arg)
{
	return is_safe(check, arg) && bound_of(&check, arg) <= MAX_COUNT;
}

static bool is_divisor(const struct tep_print_arg *arg)
{
	return arg && arg->type == TEP_PRINT_ATOM && strtoull(arg->atom.atom, NULL, 0);
}

static bool is_inside(const struct check *check, const struct tep_format_field *field)
{
	return !field ||
	       (uint64_t)(uint32_t)field->offset + (uint32_t)field->size <= check->sample.left;
}

static bool is_safe(struct check check, const struct tep_print_arg *arg)
{
	if (!arg || ++check.depth > MAX_DEPTH)
		return !arg;

	enum tep_print_arg_type type = arg->type;
	if (type == TEP_PRINT_FIELD)
		return is_inside(&check, field_of(&check, arg->field.name));
	if (type == TEP_PRINT_STRING || type == TEP_PRINT_BITMASK)
		return is_inside(&check,
				 field_of(&check, type == TEP_PRINT_STRING ? arg->string.string
									   : arg->bitmask.bitmask));
	if (type == TEP_PRINT_DYNAMIC_ARRAY || type == TEP_PRINT_DYNAMIC_ARRAY_LEN)
		return is_inside(&check, arg->dynarray.field);
	if (type == TEP_PRINT_TYPE)
		return is_safe(check, arg->typecast.item);
	if (type == TEP_PRINT_FLAGS || type == TEP_PRINT_SYMBOL)
		return is_safe(check,
			       type == TEP_PRINT_FLAGS ? arg->flags.field : arg->symbol.field);
	if (type == TEP_PRINT_HEX || type == TEP_PRINT_HEX_STR)
		return is_safe(check, arg->hex.field) && is_count(check, arg->hex.size);
	if (type == TEP_PRINT_INT_ARRAY)
		return is_safe(check, arg->int_array.field) &&
		       is_count(check, arg->int_array.count) &&
		       is_safe(check, arg->int_array.el_size) &&
		       bound_of(&check, arg->int_array.el_size) <= 8;
	if (type == TEP_PRINT_OP && (arg->op.op[0] == '/' || arg->op.op[0] == '%'))
		return is_safe(check, arg->op.left) && is_divisor(arg->op.right);
	if (type == TEP_PRINT_OP)
		return is_safe(check, arg->op.left) &&
		       (equals(arg->op.op, "[") ? is_count : is_safe)(check, arg->op.right);
	return type == TEP_PRINT_NULL || type == TEP_PRINT_ATOM;
}

/* Moves `format` to the letter of its conversion, and `arg` past those that give its widths. */
static bool has_modest_widths(struct check check, const char **format,
			      const struct tep_print_arg **arg)
{
	for (char *end; **format && strchr("0123456789*.#+- ", **format); ++*format) {
		if (isdigit((uint8_t) * *format)) {
			if (strtoull(*format, &end, 10) > MAX_COUNT)
				return false;
			*format = end - 1;
		} else if (**format == '*') {
			if (!*arg || !is_count(check, *arg))
				return false;
			*arg = (*arg)->next;
		}
	}
	return true;
}

bool print_format_can_be_run(const struct tep_event *event, struct cursor sample)
{
	struct check check = { event, sample, 0 };
	const struct tep_print_arg *arg = event->print_fmt.args;

	for (const char *format = event->print_fmt.format;
	     format && (format = strchr(format, '%'));) {
		if (*++format == '%') {
			format++;
			continue;
		}
		if (!has_modest_widths(check, &format, &arg) || !is_safe(check, arg))
			return false;
		arg = arg ? arg->next : NULL;
	}
	return true;
}

#endif
