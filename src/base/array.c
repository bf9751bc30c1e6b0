#include "base/array.h"

#include <stdlib.h>
#include <string.h>

enum { LEAST_CAPACITY = 4 };

bool array_reserve(void *items_address, size_t *capacity, size_t needed, size_t item_size)
{
    if (needed <= *capacity)
        return true;
    size_t grown = MAX(needed, MAX(2 * *capacity, LEAST_CAPACITY));
    void *items;
    memcpy((void *)&items, items_address, sizeof items);
    if (!(items = reallocarray(items, grown, item_size)))
        return false;
    memcpy(items_address, (const void *)&items, sizeof items);
    *capacity = grown;
    return true;
}
