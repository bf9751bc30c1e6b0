/* A hash table from byte strings to numbers, in an arena. Zeroed, it is empty. Keys are not copied. */
#pragma once

#include "hsail/brig.h"

struct name_map {
    struct name_slot *slots;
    uint32_t count, capacity;
};

/* The value, or 0 if the key has none. */
uint32_t name_map_get(const struct name_map *map, struct brig_bytes key);

/* Where the key's value is kept, until the next call; a new key starts at 0. */
uint32_t *name_map_at(struct arena *arena, struct name_map *map, struct brig_bytes key);
