/* Short names for the compiler features that the whole project uses. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/param.h>

#define MUST_CHECK __attribute__((warn_unused_result))
#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#define NEVER_NULL __attribute__((returns_nonnull))
#define NOINLINE __attribute__((noinline))

/* Also for a function that only prefetches, whose calls GCC would drop as having no effect. */
#define ALWAYS_INLINE inline __attribute__((always_inline))

/* Inlines all that a hot function calls, which link-time limits on growth would not. */
#define FLATTEN __attribute__((flatten))

/* Calls `release(&variable)` when the variable leaves its scope. */
#define SCOPED(release) __attribute__((cleanup(release)))

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

#define ARRAY_LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

/* Like MIN and MAX, it evaluates its arguments twice. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

enum { KIB = 1 << 10, MIB = 1 << 20, CACHE_LINE = 64 };

/* Spreads an integer key over the high bits of the result. */
static inline uint64_t hash_integer(uint64_t key)
{
	return (key ^ (key >> 31)) * 0x9e3779b97f4a7c15;
}

static inline uint64_t pair_key(uint32_t high, uint32_t low)
{
	return (uint64_t)high << 32 | low;
}
