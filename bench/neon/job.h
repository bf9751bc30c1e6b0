/* What neon_job leaves for the guest: an image of memory, which starts with this, and code. */
#pragma once

#include <stdint.h>

enum { CODE_ADDRESS = 0x30000000, IMAGE_ADDRESS = 0x40000000 };

struct job {
    uint64_t launch, frame;
    uint32_t y, z;            /* of a row in the middle of the grid, where it starts */
    uint32_t row_tiles, rows; /* whole ones */
};
