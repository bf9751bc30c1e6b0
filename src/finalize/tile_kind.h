/* The kinds of tile in a grid. Bit d of a kind: the tile is the last and smaller one along dimension d. */
#pragma once

#include "simt/simt.h"

enum { TILE_KINDS = 8 };

static inline bool tile_kind_occurs(const struct launch *launch, const struct simt_shape *whole,
                                    unsigned kind)
{
    for (int d = 0; d < 3; d++)
        if (kind >> d & 1 ? launch->grid[d] % whole->tile[d] == 0 : launch->grid[d] < whole->tile[d])
            return false;
    return true;
}
