/* Typed growable arrays. A zeroed vector is empty; growth moves the items. */
#pragma once

#include <string.h>

#include "stages/base/memory.h"

#define VECTOR(type)             \
	struct {                 \
		type *items;     \
		size_t length;   \
		size_t capacity; \
	}

typedef VECTOR(uint32_t) id_vector;

static inline void reverse_ids(uint32_t *ids, size_t count)
{
	for (size_t i = 0; i < count / 2; i++) {
		uint32_t id = ids[i];

		ids[i] = ids[count - 1 - i];
		ids[count - 1 - i] = id;
	}
}

NEVER_NULL void *vector_grow(void *items, size_t needed, size_t item_size, size_t *capacity);

static inline void vector_zero_tail(void *items, size_t item_size, size_t count, size_t *length)
{
	if (unlikely(count > *length)) {
		memset((char *)items + *length * item_size, 0, (count - *length) * item_size);
		*length = count;
	}
}

/* Makes room for `count` items in all. */
#define vector_reserve(vector, count)                                                           \
	(unlikely((size_t)(count) > (vector)->capacity || !(vector)->items)                     \
		 ? (void)((vector)->items =                                                     \
				  vector_grow((vector)->items, count, sizeof(*(vector)->items), \
					      &(vector)->capacity))                             \
		 : (void)0)

#define vector_push(vector, ...)                       \
	(vector_reserve(vector, (vector)->length + 1), \
	 (void)((vector)->items[(vector)->length] = (__VA_ARGS__)), (void)(vector)->length++)

/* Appends zeroed items until there are at least `count`. */
#define vector_extend_to(vector, count) \
	(vector_reserve(vector, count), \
	 vector_zero_tail((vector)->items, sizeof(*(vector)->items), count, &(vector)->length))

/* Appends `count` items, which do not lie in the vector. */
#define vector_append(vector, first, count)                                \
	(vector_reserve(vector, (vector)->length + (count)),               \
	 (count) ? (void)memcpy((vector)->items + (vector)->length, first, \
				(count) * sizeof(*(vector)->items))        \
		 : (void)0,                                                \
	 (void)((vector)->length += (count)))

#define vector_last(vector) (&(vector)->items[(vector)->length - 1])

/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is declared here. */
#define vector_for_each(item, vector)                              \
	for (__typeof__(*(vector)->items) *item = (vector)->items; \
	     item && item < (vector)->items + (vector)->length; item++)

/* Binary search: how many items lead for which `is_before` holds, an expression in `item`. */
#define vector_partition_point(vector, item, is_before)                                       \
	({                                                                                    \
		size_t low_ = 0, high_ = (vector)->length;                                    \
		while (low_ < high_) {                                                        \
			size_t middle_ = low_ + (high_ - low_) / 2;                           \
			const __typeof__(*(vector)->items) *item = &(vector)->items[middle_]; \
			if (is_before)                                                        \
				low_ = middle_ + 1;                                           \
			else                                                                  \
				high_ = middle_;                                              \
		}                                                                             \
		low_;                                                                         \
	})
/* NOLINTEND(bugprone-macro-parentheses) */

#define vector_sort(vector, compare)                                                           \
	((vector)->length > 1                                                                  \
		 ? qsort((vector)->items, (vector)->length, sizeof(*(vector)->items), compare) \
		 : (void)0)

#define vector_deinit(vector) \
	(memory_free((vector)->items), (void)memset(vector, 0, sizeof(*(vector))))

/* Appends the items of `from`, and leaves it empty. */
#define vector_move_all(into, from)                \
	do {                                       \
		vector_for_each(moved, from)       \
			vector_push(into, *moved); \
		vector_deinit(from);               \
	} while (0)

/* For a vector on the stack: its first member is the allocation. */
#define AUTO_VECTOR SCOPED(memory_release)
