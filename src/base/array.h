/* Arrays from malloc that grow. */
#pragma once

#include "base/util.h"

/* Makes the array that `items` points to hold at least `needed`. False without memory, with nothing changed.
 */
#define ARRAY_RESERVE(items, capacity, needed) \
    array_reserve((void *)(items), capacity, needed, sizeof **(items))

bool array_reserve(void *items_address, size_t *capacity, size_t needed, size_t item_size);
