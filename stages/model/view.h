/*
 * One metric of a summary as a single tree of display names: what drawn and folded outputs show.
 *
 * Node 0 is the whole. Below it come the label values of each bucket, then the frames. Siblings
 * with equal names are one node, and nodes without cost in the chosen states are left out.
 */
#pragma once

#include "stages/model/alignment.h"

/* What users choose to see. */
struct view_choice {
	uint32_t metric; /* an index into the summary's metrics, if it has any */
	unsigned int states;
	enum cost_value value;
	bool modules;
};

/* Whether the node has cost of its own in the chosen states. */
static inline bool view_choice_takes(const struct view_choice *choice,
				     const struct summary *summary, const struct bucket *bucket,
				     size_t node)
{
	return !cost_is_zero(bucket->nodes.items[node].self) &&
	       choice->states & 1U << bucket_node_state(summary, bucket, node);
}

/* For each node, 1 if it or a node below it is taken, else 0. The caller frees the result. */
uint32_t *view_choice_reach(const struct view_choice *choice, const struct summary *summary,
			    const struct bucket *bucket);

/* Appends what --metric takes for a metric: its name, with its unit if the name is shared. */
void metric_append_name(struct buffer *buffer, const struct summary *summary, size_t index);

/* What the values of a view are counted in. */
struct text view_choice_unit(const struct view_choice *choice, const struct summary *summary);

unsigned int states_with_cost(const struct bucket_totals *totals);
void states_append(struct buffer *buffer, unsigned int states, const char *separator);

/* Appends `time, running + ready`, safe for a terminal. */
void view_choice_append_title(struct buffer *buffer, const struct view_choice *choice,
			      const struct summary *summary);

struct view_node {
	uint32_t parent; /* comes earlier */
	uint32_t name;
	uint32_t first_child; /* 0 for none; the order of siblings is arbitrary but repeatable */
	uint32_t next_sibling;
	struct cost self;
};

struct view {
	struct interner names;
	VECTOR(struct view_node) nodes;
	decimal *baseline; /* in a view of two sides, the baseline's self value of each node */
};

/* Rewrites a name that an output cannot hold. Names that it makes equal are merged. */
typedef void view_speller(struct buffer *name);

/* `spell` may be NULL. The view does not refer to the summary. */
struct view *view_create(const struct summary *summary, const struct view_choice *choice,
			 view_speller *spell);

/*
 * The union of both sides' trees, for a choice among the candidate's metrics. Its values are means
 * for one run: a node's self weight is the candidate's, whichever value was chosen.
 */
struct view *view_create_aligned(const struct alignment *alignment,
				 const struct view_choice *choice, view_speller *spell);

/* Accepts NULL. */
void view_destroy(struct view *view);

static inline struct text view_name(const struct view *view, uint32_t node)
{
	return interner_text(&view->names, view->nodes.items[node].name);
}

/* The inclusive cost of every node, which the caller frees. */
struct cost *view_inclusive(const struct view *view);
