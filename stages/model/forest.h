/*
 * The call trees of all buckets while they are merged: the data, and how to read it. The merge
 * stage writes it and the reduce stage turns it into a summary.
 *
 * Node 0 is the ground, and its children are the roots of the buckets. A node's id is larger than
 * its parent's, so one pass over the ids visits a tree top-down or bottom-up without recursion.
 * Nodes that no counted sample passes through are spare, or debris of races and dropped inputs.
 */
#pragma once

#include "stages/base/interner.h"
#include "stages/model/cost.h"

#define HAS_LATER_CHILDREN (UINT32_C(1) << 31)

struct forest_node {
	uint32_t parent;
	uint32_t frame : 31;	      /* for a root, its bucket */
	uint32_t recursive : 1;	      /* an ancestor has the same frame */
	_Atomic uint32_t first_child; /* with HAS_LATER_CHILDREN; most nodes have no other */
	_Atomic uint32_t counter;     /* 0 until a sample ends here */
};

/* A 128-bit atomic would take a lock, so the weight is two words and the carry is passed on. */
struct forest_counter {
	_Atomic uint64_t count;
	_Atomic uint64_t weight_low;
	_Atomic uint64_t weight_high;
};

/* Catalog ids. */
struct bucket_key {
	uint32_t metric;
	uint32_t labels;
};

struct forest {
	struct shared_array nodes;
	struct shared_array counters;
	struct shared_index later_children; /* by the hash of their whole paths */
	struct interner buckets;
};

struct forest *forest_create(void);

/* Accepts NULL. */
void forest_destroy(struct forest *forest);

/* Only for when no thread adds any more. */
void forest_clear_costs(struct forest *forest);

static inline struct forest_node *forest_node(const struct forest *forest, uint32_t id)
{
	return shared_array_at(&forest->nodes, id, sizeof(struct forest_node));
}

static inline struct forest_counter *forest_counter(const struct forest *forest, uint32_t id)
{
	return shared_array_at(&forest->counters, id, sizeof(struct forest_counter));
}

struct bucket_key forest_bucket(const struct forest *forest, uint32_t root);

/* The node's self cost. Only for when no thread adds any more. */
static inline struct cost forest_self(const struct forest *forest, const struct forest_node *node)
{
	const struct forest_counter *counter = forest_counter(forest, node->counter);

	return (struct cost){ counter->count,
			      (decimal)((unsigned __int128)counter->weight_high << 64 |
					counter->weight_low) };
}

/* The error bound that a merged summary brings to the bucket with this root. */
struct inherited_error {
	uint32_t root;
	struct cost bound;
};
