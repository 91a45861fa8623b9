/* A private hash table from integers to non-zero ids. A zeroed map is empty. */
#pragma once

#include "stages/base/compiler.h"

struct id_map_slot {
	uint64_t key;
	uint32_t id; /* 0 in a free slot */
} __attribute__((packed, aligned(4)));

struct id_map {
	struct id_map_slot *slots;
	size_t mask;
	size_t used;
};

void id_map_deinit(struct id_map *map);
void id_map_grow(struct id_map *map);

static inline struct id_map_slot *id_map_probe(const struct id_map *map, uint64_t key)
{
	size_t at = hash_integer(key) >> 32;

	while (map->slots[at & map->mask].id && map->slots[at & map->mask].key != key)
		at++;
	return &map->slots[at & map->mask];
}

/* Starts to fetch the slot of a key that is looked up soon. */
static ALWAYS_INLINE void id_map_prefetch(const struct id_map *map, uint64_t key)
{
	if (map->slots)
		__builtin_prefetch(&map->slots[hash_integer(key) >> 32 & map->mask]);
}

/* Returns 0 for an absent key. */
static inline uint32_t id_map_find(const struct id_map *map, uint64_t key)
{
	return map->slots ? id_map_probe(map, key)->id : 0;
}

/* Returns the key's slot. If its id is 0 the key is new, and the caller must set the id now. */
static inline struct id_map_slot *id_map_claim(struct id_map *map, uint64_t key)
{
	if (unlikely(map->used >= map->mask / 2))
		id_map_grow(map);

	struct id_map_slot *slot = id_map_probe(map, key);
	map->used += !slot->id;
	slot->key = key;
	return slot;
}
