/*
 * Sums equal stacks on their way into a tally. Most stacks have been seen before, and then cost one
 * cache line instead of a lookup at each fork of the tree and an entry in the tally. A stack waits
 * in a short queue while that line is fetched, and a new one in another while its way in the tree
 * is. It is known by its 128-bit hash.
 *
 * Threads: one for each worker.
 */
#pragma once

#include "stages/base/hash.h"
#include "stages/merge/grower.h"
#include "stages/merge/tally.h"

enum { COMBINER_QUEUE = 4, COMBINER_DESCENTS = 4 };

struct combiner_slot {
	XXH128_hash_t key;
	struct tally_entry entry; /* its node is 0 during the descent */
	bool is_listed;
} __attribute__((aligned(CACHE_LINE)));

struct queued_stack {
	XXH128_hash_t key;
	struct tally_entry entry; /* its node is the root */
	uint64_t thread;
	id_vector frames;
};

struct new_stack {
	struct combiner_slot *slot;
	id_vector frames;
	struct descent descent;
};

/* Set the first two members and zero the rest. */
struct combiner {
	struct grower *grower;
	struct tally *tally;

	struct combiner_slot *slots; /* their nodes stay useful from one input to the next */
	size_t slot_count;	     /* a power of two */
	size_t replacements;	     /* since the slots were made */
	id_vector listed;	     /* the slots that may hold cost */
	struct queued_stack queue[COMBINER_QUEUE];
	size_t queued; /* since the last flush */
	struct new_stack descents[COMBINER_DESCENTS];
	size_t begun;
	size_t ended;
};

void combiner_deinit(struct combiner *combiner);

/* `entry.node` is the root of the bucket. `thread` is as for grower_begin(). */
void combiner_add(struct combiner *combiner, const struct tally_entry *entry,
		  const uint32_t *frames, size_t depth, uint64_t thread);

/* Brings the tally up to date. */
void combiner_flush(struct combiner *combiner);
