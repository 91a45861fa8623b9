#include "stages/merge/combiner.h"

#include "stages/base/scan.h"
#include "stages/base/table_size.h"

enum { FEWEST_SLOTS = TABLE_SIZE(1 << 11), MOST_SLOTS = TABLE_SIZE(1 << 17) };

void combiner_deinit(struct combiner *combiner)
{
	free(combiner->slots);
	vector_deinit(&combiner->listed);
	for (size_t i = 0; i < COMBINER_QUEUE; i++)
		vector_deinit(&combiner->queue[i].frames);
	for (size_t i = 0; i < COMBINER_DESCENTS; i++) {
		vector_deinit(&combiner->descents[i].frames);
		vector_deinit(&combiner->descents[i].descent.hashes);
	}
}

static void end_descents(struct combiner *combiner, size_t left)
{
	while (combiner->begun - combiner->ended > left) {
		const struct new_stack *stack =
			&combiner->descents[combiner->ended++ % COMBINER_DESCENTS];

		stack->slot->entry.node = grower_end(combiner->grower, &stack->descent);
	}
}

/* Takes the stack's frames, and leaves it other storage. */
static void begin_descent(struct combiner *combiner, struct combiner_slot *slot,
			  struct queued_stack *stack)
{
	struct new_stack *new = &combiner->descents[combiner->begun++ % COMBINER_DESCENTS];
	id_vector spare = new->frames;

	new->slot = slot;
	new->frames = stack->frames;
	stack->frames = spare;
	new->descent.root = stack->entry.node;
	new->descent.frames = new->frames.items;
	new->descent.depth = new->frames.length;
	grower_begin(combiner->grower, &new->descent, stack->thread);
	if (combiner->begun - combiner->ended > 1)
		grower_fetch(
			combiner->grower,
			&combiner->descents[(combiner->begun - 2) % COMBINER_DESCENTS].descent);
}

static NOINLINE void replace(struct combiner *combiner, struct combiner_slot *slot,
			     struct queued_stack *stack)
{
	if (slot->is_listed) {
		if (!slot->entry.node)
			end_descents(combiner, 0);
		tally_add(combiner->tally, slot->entry);
	}
	combiner->replacements++;
	slot->key = stack->key;
	slot->entry = (struct tally_entry){ 0, stack->entry.metric, stack->entry.run_labels };
	begin_descent(combiner, slot, stack);
	end_descents(combiner, 2);
}

static inline void combine(struct combiner *combiner, struct queued_stack *stack)
{
	uint32_t index = stack->key.low64 & (combiner->slot_count - 1);
	struct combiner_slot *slot = &combiner->slots[index];

	if (slot->key.low64 != stack->key.low64 || slot->key.high64 != stack->key.high64)
		replace(combiner, slot, stack);
	cost_add(&slot->entry.cost, stack->entry.cost);
	if (!slot->is_listed)
		vector_push(&combiner->listed, index);
	slot->is_listed = true;
}

/* Fresh memory is dear, so the slots grow only once they have been overwritten several times. */
static NOINLINE void enlarge(struct combiner *combiner)
{
	combiner_flush(combiner);
	free(combiner->slots);
	combiner->slot_count = MAX(4 * combiner->slot_count, (size_t)FEWEST_SLOTS);
	combiner->slots = memory_zeroed_aligned(combiner->slot_count * sizeof(struct combiner_slot),
						CACHE_LINE);
	combiner->replacements = 0;
}

FLATTEN void combiner_add(struct combiner *combiner, const struct tally_entry *entry,
			  const uint32_t *frames, size_t depth, uint64_t thread)
{
	if (unlikely(combiner->replacements >= 2 * combiner->slot_count) &&
	    combiner->slot_count < MOST_SLOTS)
		enlarge(combiner);

	struct queued_stack *stack = &combiner->queue[combiner->queued % COMBINER_QUEUE];
	if (likely(combiner->queued++ >= COMBINER_QUEUE))
		combine(combiner, stack);

	XXH128_hash_t key =
		hash_any((struct text){ (const char *)frames, depth * sizeof(*frames) });
	stack->key.low64 = key.low64 + entry->node;
	stack->key.high64 = key.high64 + entry->run_labels;
	__builtin_prefetch(&combiner->slots[stack->key.low64 & (combiner->slot_count - 1)], 1);
	stack->entry = *entry;
	stack->thread = thread;
	stack->frames.length = 0;
	vector_append(&stack->frames, frames, depth);
}

NOINLINE void combiner_flush(struct combiner *combiner)
{
	for (size_t i = 0; i < MIN(combiner->queued, (size_t)COMBINER_QUEUE); i++)
		combine(combiner, &combiner->queue[i]);
	combiner->queued = 0;
	end_descents(combiner, 0);

	vector_for_each(index, &combiner->listed) {
		struct combiner_slot *slot = &combiner->slots[*index];

		tally_add(combiner->tally, slot->entry);
		slot->entry.cost = (struct cost){ 0 };
		slot->is_listed = false;
	}
	combiner->listed.length = 0;
}
