/* An image made of the symbols that a capture carries. It has no code. */
#pragma once

#include "base/symbol_list.h"
#include "format/image.h"

/* A mapping's offset plus `bias` is an address of the list, which is borrowed. */
struct error *symbol_list_image(const struct symbol_list *list, uint64_t bias, struct image **ret);
