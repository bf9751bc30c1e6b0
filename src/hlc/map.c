#include "hlc/hlc.h"

struct map_entry {
    const void *key;
    void *value;
};

static struct map_entry *find(const struct map *map, const void *key)
{
    uint32_t index = (uint32_t)((uintptr_t)key * UINT64_C(0x9e3779b97f4a7c15) >> 32);
    for (;; index++) {
        struct map_entry *entry = &map->entries[index & (map->capacity - 1)];
        if (!entry->key || entry->key == key)
            return entry;
    }
}

void *map_get(const struct map *map, const void *key)
{
    return map->count ? find(map, key)->value : NULL;
}

void map_put(struct arena *arena, struct map *map, const void *key, void *value)
{
    if (map->count >= map->capacity / 2) {
        struct map old = *map;
        map->capacity = MAX(old.capacity * 2, 64);
        map->entries = ARENA_ARRAY(arena, struct map_entry, map->capacity);
        for (uint32_t i = 0; i < old.capacity; i++)
            if (old.entries[i].key)
                *find(map, old.entries[i].key) = old.entries[i];
    }
    struct map_entry *entry = find(map, key);
    map->count += !entry->key;
    *entry = (struct map_entry){key, value};
}
