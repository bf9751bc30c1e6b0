/* The free parts of a range of addresses, in order and with no two touching. The first that fits is used. */
#pragma once

#include "base/util.h"

struct hole {
    uint64_t start, end;
};

struct holes {
    struct hole *items;
    size_t count, capacity;
    size_t taken_count;
};

/* Both are false when the host's memory runs out; the second also if no hole is large enough. */
bool holes_start(struct holes *holes, struct hole all);
bool holes_take(struct holes *holes, uint64_t size, uint64_t *start);

/* It needs no memory, and so cannot fail. */
void holes_give_back(struct holes *holes, uint64_t start, uint64_t size);

void holes_free(struct holes *holes);
