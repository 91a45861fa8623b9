/* The earliest event of each thread, among events that come in no order. Starts zeroed. */
#pragma once

#include "stages/base/id_map.h"
#include "stages/parse/jfr/chunk.h"

struct jfr_debuts {
	struct id_map places; /* from a thread's key to 1 + an index in `ticks` */
	VECTOR(uint64_t) ticks;
};

static inline void jfr_debuts_deinit(struct jfr_debuts *debuts)
{
	id_map_deinit(&debuts->places);
	vector_deinit(&debuts->ticks);
}

/* Returns whether no earlier event of its thread was noted so far. */
static inline bool jfr_debuts_note(struct jfr_debuts *debuts, const struct jfr_record *event)
{
	struct id_map_slot *slot = id_map_claim(&debuts->places, jfr_number(event, ROLE_THREAD));

	if (!slot->id) {
		vector_push(&debuts->ticks, UINT64_MAX);
		slot->id = (uint32_t)debuts->ticks.length;
	}

	uint64_t *first = &debuts->ticks.items[slot->id - 1];
	*first = MIN(*first, jfr_number(event, ROLE_START));
	return *first == jfr_number(event, ROLE_START);
}
