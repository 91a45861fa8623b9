#include "stages/parse/etl/stack_keys.h"

/* The words of a use, and those of a drop or a refill. An entry is an index in the cache. */
enum { USE_ENTRY, USE_DELAY, USE_TID, USE_CPU_AND_IS_KERNEL };
enum { CHANGE_ENTRY, CHANGE_LIST };

struct cached_piece {
	uint32_t list;
	bool was_dropped;
	int64_t last_drop;
};

void stack_keys_deinit(struct stack_keys *keys)
{
	time_queue_deinit(&keys->uses);
	time_queue_deinit(&keys->drops);
	vector_deinit(&keys->cache);
	id_map_deinit(&keys->cache_ids);
}

static uint32_t entry_of(struct stack_keys *keys, uint64_t key)
{
	struct id_map_slot *slot = id_map_claim(&keys->cache_ids, key);

	slot->id = slot->id ?: keys->cache.length + 1;
	vector_extend_to(&keys->cache, slot->id);
	return slot->id - 1;
}

void stack_keys_use(struct stack_keys *keys, uint64_t key, int64_t time, struct stack_owner owner,
		    bool is_kernel)
{
	struct moment use = { time };

	use.words[USE_ENTRY] = entry_of(keys, key);
	use.words[USE_DELAY] = (uint64_t)(time - owner.time);
	use.words[USE_TID] = owner.tid;
	use.words[USE_CPU_AND_IS_KERNEL] = owner.cpu << 1 | is_kernel;
	time_queue_add(&keys->uses, keys->stacks->spill, &use);
}

static void add_change(struct time_queue *changes, struct spill *spill, int64_t time,
		       uint32_t entry, uint32_t list)
{
	time_queue_add(changes, spill,
		       &(struct moment){ time, { [CHANGE_ENTRY] = entry, [CHANGE_LIST] = list } });
}

void stack_keys_drop(struct stack_keys *keys, uint64_t key, int64_t time, uint32_t list)
{
	add_change(&keys->drops, keys->stacks->spill, time, entry_of(keys, key), list);
}

/* Moves each content back to the drop before it, and leaves the first ones in the cache. */
static void find_refills(struct stack_keys *keys, struct time_queue *refills)
{
	struct spill *spill = keys->stacks->spill;

	for (const struct moment *drop; (drop = time_queue_peek(&keys->drops));
	     time_queue_advance(&keys->drops, spill)) {
		uint32_t entry = drop->words[CHANGE_ENTRY], list = drop->words[CHANGE_LIST];
		struct cached_piece *cached = &keys->cache.items[entry];

		if (cached->was_dropped)
			add_change(refills, spill, cached->last_drop, entry, list);
		else
			cached->list = list;
		cached->was_dropped = true;
		cached->last_drop = drop->time;
	}
	for (uint32_t entry = 0; entry < keys->cache.length; entry++)
		add_change(refills, spill, keys->cache.items[entry].last_drop, entry, 0);
}

void stack_keys_resolve(struct stack_keys *keys)
{
	SCOPED(time_queue_deinit) struct time_queue refills = { 0 };
	struct spill *spill = keys->stacks->spill;

	find_refills(keys, &refills);
	for (const struct moment *use, *refill; (use = time_queue_peek(&keys->uses));
	     time_queue_advance(&keys->uses, spill)) {
		struct stack_owner owner = { use->time - (int64_t)use->words[USE_DELAY],
					     use->words[USE_TID],
					     use->words[USE_CPU_AND_IS_KERNEL] >> 1 };

		for (; (refill = time_queue_peek(&refills)) && refill->time < use->time;
		     time_queue_advance(&refills, spill))
			keys->cache.items[refill->words[CHANGE_ENTRY]].list =
				refill->words[CHANGE_LIST];
		stacks_add_piece(keys->stacks, owner, use->words[USE_CPU_AND_IS_KERNEL] & 1,
				 keys->cache.items[use->words[USE_ENTRY]].list);
	}
}
