/*
 * Remembers what a piece of raw text was parsed into, so that a distinct piece is parsed about
 * once. Text is known by its 128-bit hash alone. The size is fixed: a full set forgets its oldest.
 *
 * A zeroed memo is empty. Threads: one for each worker.
 */
#pragma once

#include "stages/base/scan.h"
#include "stages/base/table_size.h"
#include "stages/base/text.h"

enum { MEMO_WAYS = 3, MEMO_SETS = TABLE_SIZE(1 << 14) };

struct memo_set {
	XXH128_hash_t keys[MEMO_WAYS];
	uint32_t values[MEMO_WAYS];
	uint32_t oldest;
} __attribute__((aligned(CACHE_LINE)));

struct memo {
	struct memo_set sets[MEMO_SETS];
};

static inline struct memo_set *memo_set_of(struct memo *memo, XXH128_hash_t key)
{
	return &memo->sets[key.high64 % MEMO_SETS];
}

/* Hashes `text` and starts to fetch its set, so that several lookups can overlap. */
FLATTEN static inline XXH128_hash_t memo_prepare(struct memo *memo, struct text text)
{
	XXH128_hash_t key = hash_any(text);

	__builtin_prefetch(memo_set_of(memo, key));
	return key;
}

FLATTEN static inline XXH128_hash_t memo_key_of_pair(struct text first, struct text second)
{
	XXH128_hash_t key = hash_any(first), other = hash_any(second);

	/* Crosswise, so that the two cannot change places. */
	key.low64 += other.high64;
	key.high64 += other.low64;
	return key;
}

/* Returns 0 for text that is not remembered. */
static inline uint32_t memo_find(struct memo *memo, XXH128_hash_t key)
{
	const struct memo_set *set = memo_set_of(memo, key);
	/* Which way holds the key cannot be predicted, so there is no branch on it. */
	size_t way = 0;

#pragma GCC unroll MEMO_WAYS
	for (size_t i = 1; i < MEMO_WAYS; i++)
		way = set->keys[i].low64 == key.low64 ? i : way;

	return likely(set->keys[way].low64 == key.low64 && set->keys[way].high64 == key.high64)
		       ? set->values[way]
		       : 0;
}

/* For a key that was just not found. Returns `value`. */
static inline uint32_t memo_store(struct memo *memo, XXH128_hash_t key, uint32_t value)
{
	struct memo_set *set = memo_set_of(memo, key);

	set->keys[set->oldest] = key;
	set->values[set->oldest] = value;
	set->oldest = (set->oldest + 1) % MEMO_WAYS;
	return value;
}
