#include "stages/base/memory.h"

#include <stdio.h>
#include <string.h>

static void (*exhaustion_handler)(void);

void memory_on_exhaustion(void (*handler)(void))
{
	exhaustion_handler = handler;
}

void memory_exhausted(void)
{
	if (exhaustion_handler)
		exhaustion_handler();
	abort();
}

void *memory_require(void *allocated)
{
	if (!allocated)
		memory_exhausted();
	return allocated;
}

/*
 * jemalloc maps a thread's first memory in small pieces, whose ends cannot be huge pages and fault
 * a thousand times. After one large request, it carves all from one piece.
 */
void memory_expect_growth(void)
{
#ifdef HAVE_JEMALLOC
	void *volatile untouched = malloc((size_t)32 * MIB);

	free(untouched);
#endif
}

void *memory_zeroed(size_t count, size_t size)
{
	return memory_require(calloc(MAX(count, 1), size));
}

void *memory_zeroed_aligned(size_t size, size_t alignment)
{
	return memset(memory_require(aligned_alloc(alignment, size)), 0, size);
}

void *memory_resize(void *old, size_t count, size_t size)
{
	return memory_require(reallocarray(old, MAX(count, 1), size));
}

char *string_copy(const char *string)
{
	return memory_require(strdup(string));
}

char *string_vformat(const char *format, va_list arguments)
{
	char *string;

	return memory_require(vasprintf(&string, format, arguments) < 0 ? NULL : string);
}

char *string_format(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *string = string_vformat(format, arguments);
	va_end(arguments);
	return string;
}
