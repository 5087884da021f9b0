/* The names that the user may have meant. */
#pragma once

#include "base/text.h"
#include "locate/locate.h"

/* Appends "; near it are A, B" for those that are few edits from `text`, the nearest first. */
void append_near_names(struct text *message, const name_list *names, const char *text);

/* Appends the first few, parted by commas. */
void append_some_names(struct text *message, const name_list *names);
