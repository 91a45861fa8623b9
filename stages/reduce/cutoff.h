/* Finds where an order of nodes ends when only so many have room, in one pass over them. */
#pragma once

#include "stages/base/decimal.h"
#include "stages/base/vector.h"

enum keep {
	KEEP_NO,
	KEEP_IF_ROOM, /* ties with the last node of a budget, so that content decides */
	KEEP_YES,
};

struct rank_key {
	decimal value;	/* larger first */
	uint32_t level; /* then smaller first */
};

typedef VECTOR(struct rank_key) key_vector;

/* Set `room` and zero the rest. */
struct cutoff {
	size_t room;
	key_vector best;      /* trimmed to `room` when there are twice as many */
	bool is_full;	      /* and then: */
	struct rank_key last; /* none that is worse has room */
	size_t room_for_ties;
};

/* Negative when `a` ranks first. */
static inline int rank_keys_compare(struct rank_key a, struct rank_key b)
{
	return COMPARE(b.value, a.value) ?: COMPARE(a.level, b.level);
}

static inline enum keep cutoff_judge(const struct cutoff *cutoff, struct rank_key key)
{
	if (!cutoff->is_full)
		return cutoff->room ? KEEP_YES : KEEP_NO;

	int order = rank_keys_compare(key, cutoff->last);
	return order < 0 ? KEEP_YES : order > 0 ? KEEP_NO : KEEP_IF_ROOM;
}

/* How many keys there will be, by the number of bits in their values. A zeroed one is empty. */
struct census {
	uint32_t keys[128];
};

static inline void census_add(struct census *census, decimal value, uint32_t keys)
{
	uint64_t high = (uint64_t)(value >> 64), low = (uint64_t)value;

	census->keys[high  ? 128 - __builtin_clzll(high)
		     : low ? 64 - __builtin_clzll(low)
			   : 0] += keys;
}

/* May come before the first offer, so that keys far too small are refused from the start. */
void cutoff_expect(struct cutoff *cutoff, const struct census *census);

void cutoff_offer(struct cutoff *cutoff, struct rank_key key);

/* After the last offer. The cutoff then owns no memory. */
void cutoff_settle(struct cutoff *cutoff);
