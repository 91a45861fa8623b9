/*
 * One worker's way into the shared forest: finds the node of a stack, and adds what is missing.
 *
 * Lookups take no lock. The missing tail of a stack is built in private, with consecutive ids, and
 * hung into the tree by one compare-and-swap.
 */
#pragma once

#include "stages/base/vector.h"
#include "stages/model/forest.h"

/* Node ids that are reserved and unused. */
struct id_stock {
	uint32_t first;
	uint32_t end;
};

/* A thread's next stack mostly starts as its last one did. */
struct recent_path {
	uint32_t root; /* these three are of the last descent that began */
	id_vector frames;
	VECTOR(uint64_t) hashes;
	id_vector nodes; /* of the last that ended */
};

/* A stack on its way to its node. Zero it to start; it can be used again. */
struct descent {
	uint32_t root;
	const uint32_t *frames; /* outermost first; borrowed until the end */
	size_t depth;

	struct recent_path *path;
	size_t shared; /* with the descent before it on that path */
	VECTOR(uint64_t) hashes;
};

/* Set `forest` and zero the rest. */
struct grower {
	struct forest *forest;
	struct recent_path recent[8 + 1]; /* by thread, and for grower_descend() */
	struct descent descent;
	id_vector last_seen; /* by frame: the number of the last tail whose stack has it */
	uint32_t tails;
	struct id_stock stock;
};

void grower_deinit(struct grower *grower);

uint32_t grower_root(struct grower *grower, struct bucket_key bucket);

/* The node of `frames`, outermost first. */
uint32_t grower_descend(struct grower *grower, uint32_t root, const uint32_t *frames, size_t depth);

/*
 * The same in three steps, each of which starts to fetch what the next needs. Set the descent's
 * first three members. `thread` is a hint that groups similar stacks. Descents must end in the
 * order in which they began.
 */
void grower_begin(struct grower *grower, struct descent *descent, uint64_t thread);
void grower_fetch(const struct grower *grower, const struct descent *descent);
uint32_t grower_end(struct grower *grower, const struct descent *descent);
