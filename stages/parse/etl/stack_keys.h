/*
 * Turns keys into pieces of stacks. With stack caching, Windows logs a piece as a key into a cache.
 * The content is logged only when the key is dropped, and the key is then given to another piece.
 *
 * Add all uses and drops, and then resolve them. Memory follows the number of distinct keys.
 */
#pragma once

#include "stages/parse/windows_stacks.h"

/* Set the stacks, and zero the rest. */
struct stack_keys {
	struct stacks *stacks;
	struct time_queue uses;
	struct time_queue drops;
	VECTOR(struct cached_piece) cache;
	struct id_map cache_ids; /* by key, counted from 1 */
};

void stack_keys_deinit(struct stack_keys *keys);

/* `time` is when the use was logged, which is after its owner. */
void stack_keys_use(struct stack_keys *keys, uint64_t key, int64_t time, struct stack_owner owner,
		    bool is_kernel);

/* `list` is what the key meant in the uses since its previous drop, up to `time` itself. */
void stack_keys_drop(struct stack_keys *keys, uint64_t key, int64_t time, uint32_t list);

/* Adds a piece to the stacks for each use. */
void stack_keys_resolve(struct stack_keys *keys);
