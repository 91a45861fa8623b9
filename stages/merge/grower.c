#include "stages/merge/grower.h"

struct edge {
	const struct forest *forest;
	uint32_t parent;
	uint32_t frame;
	uint64_t hash; /* of the child's whole path, so that it is known before the parent is */
};

void grower_deinit(struct grower *grower)
{
	for (size_t i = 0; i < ARRAY_LENGTH(grower->recent); i++) {
		vector_deinit(&grower->recent[i].frames);
		vector_deinit(&grower->recent[i].nodes);
		vector_deinit(&grower->recent[i].hashes);
	}
	vector_deinit(&grower->descent.hashes);
	vector_deinit(&grower->last_seen);
}

static inline bool is_edge(const void *key, uint32_t id)
{
	const struct edge *edge = key;
	const struct forest_node *node = forest_node(edge->forest, id);

	return node->parent == edge->parent && node->frame == edge->frame;
}

static inline uint64_t path_hash(uint64_t of_parent, uint32_t frame)
{
	return hash_integer(of_parent + frame);
}

static inline uint32_t find_child(struct edge edge)
{
	/* Acquire: pairs with the exchange that published the child. */
	uint32_t children = atomic_load_explicit(
		&forest_node(edge.forest, edge.parent)->first_child, memory_order_acquire);
	uint32_t first = children & ~HAS_LATER_CHILDREN;

	if (!first || forest_node(edge.forest, first)->frame == edge.frame)
		return first;
	if (children == first)
		return 0;
	return shared_index_find(&edge.forest->later_children, edge.hash, is_edge, &edge);
}

/* Makes `child` reachable, unless another thread was first. Returns the child that is. */
static uint32_t publish_child(struct forest *forest, struct edge edge, uint32_t child)
{
	_Atomic uint32_t *children = &forest_node(forest, edge.parent)->first_child;
	uint32_t found = *children;

	if (!found && atomic_compare_exchange_strong(children, &found, child))
		return child;
	if (is_edge(&edge, found & ~HAS_LATER_CHILDREN))
		return found & ~HAS_LATER_CHILDREN;
	/* A plain store will do: from now on, every thread stores this same value. */
	if (!(found & HAS_LATER_CHILDREN))
		atomic_store_explicit(children, found | HAS_LATER_CHILDREN, memory_order_release);
	return shared_index_insert(&forest->later_children, edge.hash, is_edge, &edge, child);
}

uint32_t grower_root(struct grower *grower, struct bucket_key bucket)
{
	struct forest *forest = grower->forest;
	struct text key = { (const char *)&bucket, sizeof(bucket) };
	uint32_t id = interner_add(&forest->buckets, key);
	struct edge edge = { forest, 0, id, path_hash(0, id) };
	uint32_t root = find_child(edge);
	if (root)
		return root;

	root = shared_array_append(&forest->nodes, 1, sizeof(struct forest_node));
	forest_node(forest, root)->frame = edge.frame;
	return publish_child(forest, edge, root);
}

/* Whether the stack of the current tail had this frame already. */
static inline bool seen_before(struct grower *grower, uint32_t frame)
{
	vector_extend_to(&grower->last_seen, (size_t)frame + 1);

	bool seen = grower->last_seen.items[frame] == grower->tails;
	grower->last_seen.items[frame] = grower->tails;
	return seen;
}

/*
 * Ids come from a private stock, since the shared counter and neighbouring nodes would bounce
 * between cores. Ids below the parent's will not do, and stay for later.
 */
static uint32_t take_ids(struct grower *grower, uint32_t parent, uint32_t count)
{
	enum { STOCK = 512, MOST_FROM_STOCK = STOCK / 16 };
	struct shared_array *nodes = &grower->forest->nodes;

	if (count <= MOST_FROM_STOCK && count > grower->stock.end - grower->stock.first) {
		grower->stock.first = shared_array_append(nodes, STOCK, sizeof(struct forest_node));
		grower->stock.end = grower->stock.first + STOCK;
	}
	if (count > MOST_FROM_STOCK || grower->stock.first < parent)
		return shared_array_append(nodes, count, sizeof(struct forest_node));
	grower->stock.first += count;
	return grower->stock.first - count;
}

/* Builds a chain for frames[from] to the leaf, and returns its first node. */
static uint32_t build_tail(struct grower *grower, uint32_t parent, const uint32_t *frames,
			   size_t from, size_t depth)
{
	uint32_t head = take_ids(grower, parent, (uint32_t)(depth - from));

	if (unlikely(!++grower->tails)) {
		grower->tails = 1;
		grower->last_seen.length = 0;
	}
	for (size_t i = 0; i < from; i++)
		seen_before(grower, frames[i]);
	for (uint32_t id = head; from < depth; from++, parent = id++) {
		struct forest_node *node = forest_node(grower->forest, id);

		node->parent = parent;
		node->frame = frames[from];
		node->recursive = seen_before(grower, frames[from]);
		atomic_init(&node->first_child, from + 1 < depth ? id + 1 : 0);
	}
	return head;
}

/* Which nodes are forks is not known yet, so all the lookups that may follow are begun at once. */
static size_t fetched_until(const struct descent *descent)
{
	enum { FETCHED_AHEAD = 24 };

	return MIN(descent->depth, descent->shared + FETCHED_AHEAD);
}

static void begin_on(const struct forest *forest, struct recent_path *path, struct descent *descent)
{
	const uint32_t *frames = descent->frames;
	size_t depth = descent->depth, shared = 0;
	size_t limit = path->root == descent->root ? MIN(depth, path->frames.length) : 0;

	while (shared < limit && path->frames.items[shared] == frames[shared])
		shared++;
	vector_reserve(&path->frames, depth);
	vector_reserve(&path->hashes, depth);
	vector_reserve(&descent->hashes, depth);
	path->root = descent->root;
	path->frames.length = depth;
	descent->path = path;
	descent->shared = shared;

	uint64_t hash =
		shared ? path->hashes.items[shared - 1] : hash_integer(~(uint64_t)path->root);
	for (size_t i = shared, until = fetched_until(descent); i < depth; i++) {
		hash = descent->hashes.items[i] = path->hashes.items[i] =
			path_hash(hash, frames[i]);
		path->frames.items[i] = frames[i];
		if (i < until)
			__builtin_prefetch(shared_index_first_slot(&forest->later_children, hash));
	}
}

void grower_begin(struct grower *grower, struct descent *descent, uint64_t thread)
{
	begin_on(grower->forest, &grower->recent[thread % (ARRAY_LENGTH(grower->recent) - 1)],
		 descent);
}

void grower_fetch(const struct grower *grower, const struct descent *descent)
{
	const struct forest *forest = grower->forest;

	for (size_t i = descent->shared, until = fetched_until(descent); i < until; i++)
		__builtin_prefetch(
			forest_node(forest, shared_index_guess(&forest->later_children,
							       descent->hashes.items[i])));
}

uint32_t grower_end(struct grower *grower, const struct descent *descent)
{
	id_vector *nodes = &descent->path->nodes;
	const uint32_t *frames = descent->frames;
	const uint64_t *hashes = descent->hashes.items;
	size_t at = descent->shared, depth = descent->depth;

	vector_reserve(nodes, depth);
	uint32_t node = at ? nodes->items[at - 1] : descent->root;
	for (; at < depth; at++) {
		struct edge edge = { grower->forest, node, frames[at], hashes[at] };

		node = find_child(edge);
		if (!node)
			node = publish_child(grower->forest, edge,
					     build_tail(grower, edge.parent, frames, at, depth));
		nodes->items[at] = node;
	}
	return node;
}

NOINLINE uint32_t grower_descend(struct grower *grower, uint32_t root, const uint32_t *frames,
				 size_t depth)
{
	struct descent *descent = &grower->descent;

	descent->root = root;
	descent->frames = frames;
	descent->depth = depth;
	begin_on(grower->forest, &grower->recent[ARRAY_LENGTH(grower->recent) - 1], descent);
	grower_fetch(grower, descent);
	return grower_end(grower, descent);
}
