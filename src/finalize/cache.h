/* The disk cache of the HLC's output. It never fails: at worst it misses, or stores nothing. */
#pragma once

#include "base/text.h"

#include <time.h>

struct cache_key {
    uint64_t low, high;
};

struct cache_key cache_key(const void *bytes, size_t size);

/* False if source that holds these bytes may compile differently with every input the same. */
bool cache_is_repeatable(const char *bytes, size_t size);

/* Appends a sound entry's module and log, provided that its inputs are as they were. */
bool cache_load(struct cache_key key, struct text *module, struct text *log);

/* `inputs` is a word list of paths whose contents, or absence, the module depends on. If one has changed
 * since the compiler `started`, nothing is stored. */
void cache_store(struct cache_key key, const struct text *module, const struct text *log,
                 const struct text *inputs, struct timespec started);
