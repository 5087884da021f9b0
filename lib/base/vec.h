/* Growable arrays. A zeroed one is empty. The macros evaluate `vec` more than once. */
#pragma once

#include "base/util.h"

#define VEC(type)                                                                                  \
	struct {                                                                                   \
		type *data;                                                                        \
		size_t len, cap;                                                                   \
	}

/* Makes room for `extra` more items. False if memory ran out, with the vector unchanged. */
#define vec_reserve(vec, extra)                                                                    \
	(likely((vec)->cap - (vec)->len >= (extra)) ||                                             \
	 vec_grow(&(vec)->data, &(vec)->cap, (vec)->len, (extra),                                  \
		  sizeof(__typeof__(*(vec)->data))))

/* Appends one item. False if memory ran out. */
#define vec_push(vec, ...)                                                                         \
	(vec_reserve(vec, 1) && ((vec)->data[(vec)->len++] = (__VA_ARGS__), true))

/* Appends zeroed items until there are at least `count`. False if memory ran out. */
#define vec_extend_zeroed(vec, count)                                                              \
	(likely((vec)->len >= (count)) ||                                                          \
	 (vec_reserve(vec, (count) - (vec)->len) &&                                                \
	  (memset((vec)->data + (vec)->len, 0,                                                     \
		  ((count) - (vec)->len) * sizeof(__typeof__(*(vec)->data))),                      \
	   (vec)->len = (count), true)))

/* Appends all items of another vector of the same type. False if memory ran out. */
#define vec_append(vec, other)                                                                     \
	(!(other)->len || (vec_reserve(vec, (other)->len) &&                                       \
			   (memcpy((vec)->data + (vec)->len, (other)->data,                        \
				   (other)->len * sizeof(__typeof__(*(vec)->data))),               \
			    (vec)->len += (other)->len, true)))

#define vec_last(vec) (&(vec)->data[(vec)->len - 1])

#define vec_for_each(item, vec)                                                                    \
	for (__typeof__(*(vec)->data) *item = (vec)->data;                                         \
	     item && item < (vec)->data + (vec)->len; item++)

#define vec_sort(vec, compare)                                                                     \
	((vec)->len > 1                                                                            \
		 ? qsort((vec)->data, (vec)->len, sizeof(__typeof__(*(vec)->data)), compare)       \
		 : (void)0)

/* The same with a comparison that takes `context` as its third argument. */
#define vec_sort_with(vec, compare, context)                                                       \
	((vec)->len > 1 ? qsort_r((vec)->data, (vec)->len, sizeof(__typeof__(*(vec)->data)),       \
				  compare, context)                                                \
			: (void)0)

#define vec_free(vec) (free((vec)->data), (vec)->data = NULL, (vec)->len = (vec)->cap = 0)

/* For vec_reserve() only. */
MUST_CHECK bool vec_grow(void *data_pointer, size_t *cap, size_t len, size_t extra,
			 size_t item_size);
