#include "stages/merge/tabulator.h"

#include "stages/base/id_map.h"
#include "stages/base/sort.h"

void tabulator_deinit(struct tabulator *tabulator)
{
	vector_deinit(&tabulator->waiting);
	vector_deinit(&tabulator->waiting_places);
	vector_deinit(&tabulator->kinds);
	vector_deinit(&tabulator->waiting_nodes);
	vector_deinit(&tabulator->waiting_words);
	vector_deinit(&tabulator->places);
	vector_deinit(&tabulator->rows);
}

static inline struct function_row *row_of(struct tabulator *tabulator, uint32_t frame)
{
	if (!tabulator->places.items[frame]) {
		vector_push(&tabulator->rows, (struct function_row){ .frame = frame });
		tabulator->places.items[frame] = (uint32_t)tabulator->rows.length;
	}
	return &tabulator->rows.items[tabulator->places.items[frame] - 1];
}

static inline bool is_waiting(const struct tabulator *tabulator, uint32_t node)
{
	return tabulator->waiting_nodes.items[node / 64] >> node % 64 & 1;
}

static inline void leave_waiting(struct tabulator *tabulator, uint32_t node, struct cost cost)
{
	if (is_waiting(tabulator, node)) {
		cost_add(&tabulator->waiting.items[tabulator->waiting_places.items[node]], cost);
		return;
	}
	__builtin_prefetch(forest_node(tabulator->forest, node));
	tabulator->waiting_places.items[node] = (uint32_t)tabulator->waiting.length;
	vector_push(&tabulator->waiting, cost);
	tabulator->waiting_nodes.items[node / 64] |= UINT64_C(1) << node % 64;
	tabulator->waiting_words.items[node / 64 / 64] |= UINT64_C(1) << node / 64 % 64;
}

/* Passes a node's cost up its chain of consecutive ids, and leaves it where others may join. */
static void carry_up(struct tabulator *tabulator, uint32_t id)
{
	struct cost cost = tabulator->waiting.items[tabulator->waiting_places.items[id]];

	for (;; id--) {
		const struct forest_node *node = forest_node(tabulator->forest, id);

		if (!node->parent)
			return;
		if (!node->recursive)
			cost_add(&row_of(tabulator, node->frame)->inclusive, cost);
		if (node->parent != id - 1 || is_waiting(tabulator, node->parent)) {
			leave_waiting(tabulator, node->parent, cost);
			return;
		}
	}
}

static unsigned int highest_bit(uint64_t bits)
{
	return 63 - (unsigned int)__builtin_clzll(bits);
}

static void carry_all_up(struct tabulator *tabulator)
{
	for (size_t top = tabulator->waiting_words.length; top--;) {
		uint64_t *words = &tabulator->waiting_words.items[top];

		while (*words) {
			size_t word = top * 64 + highest_bit(*words);
			uint64_t *nodes = &tabulator->waiting_nodes.items[word];

			while (*nodes) {
				unsigned int bit = highest_bit(*nodes);

				*nodes ^= UINT64_C(1) << bit;
				carry_up(tabulator, (uint32_t)(word * 64 + bit));
			}
			*words ^= UINT64_C(1) << word % 64;
		}
	}
	tabulator->waiting.length = 0;
}

/* The wait or pruned frame that the entry's stack ends in, or 0. */
static uint32_t state_leaf(const struct tabulator *tabulator, const struct tally_entry *entry)
{
	if (!tabulator->catalog->has_state_frames)
		return 0;

	const struct forest_node *node = forest_node(tabulator->forest, entry->node);
	if (!node->parent)
		return 0;

	uint8_t *kind = &tabulator->kinds.items[node->frame];
	if (unlikely(!*kind))
		*kind = 1 + catalog_frame(tabulator->catalog, node->frame).kind;
	return *kind == 1 + FRAME_FUNCTION ? 0 : node->frame;
}

static void add_entry(struct tabulator *tabulator, const struct tally_entry *entry, bool is_wait,
		      struct function_table *table)
{
	uint32_t id = is_wait ? forest_node(tabulator->forest, entry->node)->parent : entry->node;
	const struct forest_node *node = forest_node(tabulator->forest, id);

	cost_add(&table->total, entry->cost);
	if (node->parent) {
		cost_add(&row_of(tabulator, node->frame)->self, entry->cost);
		leave_waiting(tabulator, id, entry->cost);
	}
}

static void finish_table(struct tabulator *tabulator, struct function_table *table)
{
	carry_all_up(tabulator);
	function_table_set_rows(table, &tabulator->rows);
	vector_for_each(row, &tabulator->rows)
		tabulator->places.items[row->frame] = 0;
	tabulator->rows.length = 0;
}

/* Counts distinct keys from 0. */
static uint32_t number_of(struct id_map *numbers, uint64_t key)
{
	struct id_map_slot *slot = id_map_claim(numbers, key);

	slot->id = slot->id ?: (uint32_t)numbers->used;
	return slot->id - 1;
}

/* Pairs of a table's number and an entry's index, with those of each table together. */
static uint64_t *group_by_table(const struct tabulator *tabulator, const struct tally *tally)
{
	enum { AHEAD = 16 };
	uint64_t *pairs = NEW_ARRAY(uint64_t, tally->entries.length);
	SCOPED(id_map_deinit) struct id_map kinds = { 0 };
	SCOPED(id_map_deinit) struct id_map numbers = { 0 };

	for (uint32_t i = 0; i < tally->entries.length; i++) {
		const struct tally_entry *entry = &tally->entries.items[i];

		if (i + AHEAD < tally->entries.length)
			__builtin_prefetch(forest_node(tabulator->forest, entry[AHEAD].node));

		uint32_t kind =
			number_of(&kinds, pair_key(entry->metric, state_leaf(tabulator, entry)));

		pairs[i] = pair_key(number_of(&numbers, pair_key(kind, entry->run_labels)), i);
	}
	sort_by_rank(pairs, tally->entries.length);
	return pairs;
}

void tabulator_run(struct tabulator *tabulator, struct tally *tally, table_vector *tables)
{
	enum { NODES_IN_CACHE = 1 << 14 };
	size_t nodes = shared_array_length(&tabulator->forest->nodes);
	size_t frames = interner_id_limit(&tabulator->catalog->frames);

	/* In the order of nodes, a large forest is read from end to end. */
	if (tally->absorbed.length || tally->entries.length > NODES_IN_CACHE)
		tally_sum(tally);
	vector_reserve(&tabulator->waiting_places, nodes);
	vector_extend_to(&tabulator->places, frames);
	vector_extend_to(&tabulator->kinds, frames);
	vector_extend_to(&tabulator->waiting_nodes, nodes / 64 + 1);
	vector_extend_to(&tabulator->waiting_words, nodes / 64 / 64 + 1);

	AUTO_FREE uint64_t *pairs = group_by_table(tabulator, tally);
	for (size_t start = 0, i = 0; start < tally->entries.length; start = i) {
		const struct tally_entry *first = &tally->entries.items[(uint32_t)pairs[start]];
		struct function_table table = { .metric = first->metric,
						.reason = TEXT(""),
						.run_labels = first->run_labels };
		uint32_t leaf = state_leaf(tabulator, first);

		if (leaf) {
			struct frame frame = catalog_frame(tabulator->catalog, leaf);

			table.state = frame.state;
			table.reason = frame_wait_reason(frame);
		}
		for (; i < tally->entries.length && pairs[i] >> 32 == pairs[start] >> 32; i++)
			add_entry(tabulator, &tally->entries.items[(uint32_t)pairs[i]], leaf,
				  &table);
		finish_table(tabulator, &table);
		vector_push(tables, table);
	}
}
