/*
 * A lock-free, insert-only hash index of ids. The keys live with the caller, who says whether an
 * id has the wanted key.
 *
 * A slot is one word, 32 bits of hash and a non-zero id, set once by compare-and-swap. To grow,
 * threads seal the free slots of a table and copy the others into one twice as large. Copying is
 * idempotent, so a thread that meets a seal finishes the job itself and waits for nobody. Outgrown
 * tables stay until the end, for readers that are still in them.
 */
#pragma once

#include <stdatomic.h>

#include "stages/base/compiler.h"

struct index_table {
	size_t mask;
	struct index_table *_Atomic larger;
	_Atomic size_t claimed; /* slots, by the threads that share the copying */
	_Atomic size_t copied;
	_Atomic uint64_t slots[];
};

struct shared_index {
	struct index_table *_Atomic current;
	struct index_table *smallest;
	char keep_used_off_the_line_that_lookups_read[CACHE_LINE];
	_Atomic size_t used;
};

typedef bool index_has_key(const void *key, uint32_t id);

void shared_index_init(struct shared_index *index);
void shared_index_deinit(struct shared_index *index);

/* Returns the id with this key, or 0. Only the high half of `hash` is used. */
static inline uint32_t shared_index_find(const struct shared_index *index, uint64_t hash,
					 index_has_key *has_key, const void *key)
{
	/* Acquire, here and below: what the inserting thread wrote for an id is visible. */
	const struct index_table *table =
		atomic_load_explicit(&index->current, memory_order_acquire);

	for (size_t at = hash >> 32;; at++) {
		uint64_t slot =
			atomic_load_explicit(&table->slots[at & table->mask], memory_order_acquire);

		if (!(uint32_t)slot || (slot >> 32 == hash >> 32 && has_key(key, (uint32_t)slot)))
			return (uint32_t)slot;
	}
}

/* Where a lookup would start. */
static inline const _Atomic uint64_t *shared_index_first_slot(const struct shared_index *index,
							      uint64_t hash)
{
	const struct index_table *table =
		atomic_load_explicit(&index->current, memory_order_acquire);

	return &table->slots[hash >> 32 & table->mask];
}

/* The id that a lookup would try first, or 0. It takes no branch, so many can overlap. */
static inline uint32_t shared_index_guess(const struct shared_index *index, uint64_t hash)
{
	uint64_t slot =
		atomic_load_explicit(shared_index_first_slot(index, hash), memory_order_acquire);

	return (uint32_t)slot & -(uint32_t)(slot >> 32 == hash >> 32);
}

/* Adds `id`, unless another id has this key by now. Returns the one that the index holds. */
uint32_t shared_index_insert(struct shared_index *index, uint64_t hash, index_has_key *has_key,
			     const void *key, uint32_t id);
