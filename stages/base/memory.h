/*
 * Allocation that does not return NULL.
 *
 * No stage can do useful work without memory, so exhaustion goes to one handler instead of through
 * every signature. Sizes that come from input are checked against limits before they get here.
 * Everything is released with free().
 */
#pragma once

#include <stdarg.h>
#include <stdlib.h>

#include "stages/base/compiler.h"

/* `handler` must not return. Without one, exhaustion aborts. Set it before threads start. */
void memory_on_exhaustion(void (*handler)(void));

_Noreturn void memory_exhausted(void);

/* Passes on the result of a library's allocating call, unless that is NULL. */
NEVER_NULL void *memory_require(void *allocated);

/* For a thread that is about to allocate some megabytes. Takes address space only. */
void memory_expect_growth(void);

NEVER_NULL void *memory_zeroed(size_t count, size_t size);
NEVER_NULL void *memory_zeroed_aligned(size_t size, size_t alignment);
NEVER_NULL void *memory_resize(void *old, size_t count, size_t size);
NEVER_NULL char *string_copy(const char *string);
NEVER_NULL PRINTF_LIKE(1) char *string_format(const char *format, ...);
NEVER_NULL char *string_vformat(const char *format, va_list arguments);

#define NEW(type) ((type *)memory_zeroed(1, sizeof(type)))
#define NEW_ALIGNED(type) ((type *)memory_zeroed_aligned(sizeof(type), _Alignof(type)))
#define NEW_ARRAY(type, count) ((type *)memory_zeroed(count, sizeof(type)))

/* Most vectors stay empty, and jemalloc takes its slow path for NULL. */
static inline void memory_free(void *pointer)
{
	if (pointer)
		free(pointer);
}

static inline void memory_release(void *pointer_to_pointer)
{
	memory_free(*(void **)pointer_to_pointer);
}

#define AUTO_FREE SCOPED(memory_release)
