#include "hsail/map.h"

struct name_slot {
    const char *chars; /* NULL if the slot is free */
    uint32_t length, hash, value;
};

/* FNV-1a, with the high bits folded in because only the low ones choose a slot. */
static uint32_t hash_bytes(struct brig_bytes key)
{
    uint32_t hash = 2166136261U;
    for (uint32_t i = 0; i < key.length; i++)
        hash = (hash ^ (uint8_t)key.chars[i]) * 16777619U;
    return hash ^ hash >> 15;
}

static struct name_slot *find_slot(const struct name_map *map, struct brig_bytes key, uint32_t hash)
{
    for (uint32_t i = hash;; i++) {
        struct name_slot *slot = &map->slots[i & (map->capacity - 1)];
        if (!slot->chars)
            return slot;
        if (slot->hash == hash && brig_bytes_equal(key, (struct brig_bytes){slot->chars, slot->length}))
            return slot;
    }
}

static void grow(struct arena *arena, struct name_map *map)
{
    struct name_map old = *map;
    map->capacity = MAX(2 * old.capacity, 16);
    map->slots = ARENA_ARRAY(arena, struct name_slot, map->capacity);
    for (uint32_t i = 0; i < old.capacity; i++) {
        const struct name_slot *slot = &old.slots[i];
        if (slot->chars)
            *find_slot(map, (struct brig_bytes){slot->chars, slot->length}, slot->hash) = *slot;
    }
}

uint32_t name_map_get(const struct name_map *map, struct brig_bytes key)
{
    return map->count ? find_slot(map, key, hash_bytes(key))->value : 0;
}

uint32_t *name_map_at(struct arena *arena, struct name_map *map, struct brig_bytes key)
{
    if (map->count >= map->capacity / 2)
        grow(arena, map);
    uint32_t hash = hash_bytes(key);
    struct name_slot *slot = find_slot(map, key, hash);
    if (!slot->chars) {
        *slot = (struct name_slot){key.chars, key.length, hash, 0};
        map->count++;
    }
    return &slot->value;
}
