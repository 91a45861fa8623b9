#include "stages/reduce/cutoff.h"

static void swap_keys(struct rank_key *a, struct rank_key *b)
{
	struct rank_key kept = *a;

	*a = *b;
	*b = kept;
}

/* Keeps the best `room` keys, by quickselect. It splits three ways, since most keys are ties. */
static void cutoff_trim(struct cutoff *cutoff)
{
	struct rank_key *keys = cutoff->best.items;

	if (!cutoff->room || cutoff->best.length < cutoff->room)
		return;
	for (size_t low = 0, high = cutoff->best.length; low < high;) {
		struct rank_key pivot = keys[low + (hash_integer(low + high) >> 32) % (high - low)];
		size_t better_end = low, worse_start = high;

		for (size_t i = low; i < worse_start;) {
			int order = rank_keys_compare(keys[i], pivot);

			if (order < 0)
				swap_keys(&keys[i++], &keys[better_end++]);
			else if (order > 0)
				swap_keys(&keys[i], &keys[--worse_start]);
			else
				i++;
		}
		if (cutoff->room <= better_end) {
			high = better_end;
		} else if (cutoff->room > worse_start) {
			low = worse_start;
		} else {
			cutoff->last = pivot;
			break;
		}
	}
	cutoff->best.length = cutoff->room;
	cutoff->is_full = true;
}

void cutoff_expect(struct cutoff *cutoff, const struct census *census)
{
	size_t larger = 0;

	for (size_t bits = ARRAY_LENGTH(census->keys);
	     --bits && cutoff->room && !cutoff->is_full;) {
		larger += census->keys[bits];
		cutoff->is_full = larger >= cutoff->room;
		cutoff->last = (struct rank_key){ (decimal)1 << (bits - 1), UINT32_MAX };
	}
}

void cutoff_offer(struct cutoff *cutoff, struct rank_key key)
{
	if (cutoff_judge(cutoff, key) != KEEP_YES)
		return;
	vector_push(&cutoff->best, key);
	if (cutoff->best.length == 2 * cutoff->room)
		cutoff_trim(cutoff);
}

void cutoff_settle(struct cutoff *cutoff)
{
	cutoff_trim(cutoff);
	vector_for_each(key, &cutoff->best)
		cutoff->room_for_ties += cutoff_judge(cutoff, *key) == KEEP_IF_ROOM;
	vector_deinit(&cutoff->best);
}
