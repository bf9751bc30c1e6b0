/* How a launch is cut into tiles, and what its code is specialised on. */
#include "finalize/finalize.h"

#include <string.h>

enum {
    SMALL_GRID = 1 << 30,
    TILE_ITEMS = 256, /* enough for the widest wavefront */
    TILE_ROW = 64,    /* of a tile with several rows */
    LEAST_ROW = 16,
    WIDTH_LIMIT = 64,
    WANTED_TILES = 16, /* for threads to share, where each work-item may be long */
};

bool finalize_read_width(const char *text, struct simt_width *width, struct diag *diag)
{
    *width = (struct simt_width){0};
    if (!text || !*text)
        return true;
    const char *rest = text;
    width->lanes = (uint8_t)parse_count(&rest, WIDTH_LIMIT);
    if (width->lanes && *rest++ == 'x')
        width->slices = (uint8_t)parse_count(&rest, WIDTH_LIMIT);
    return (width->slices && !*rest) ||
           diag_error(diag, NO_LOC,
                      "HALYARD_WIDTH is '%s', but must be LANESxSLICES, such as 1x1 or 16x4, each at most %d",
                      text, WIDTH_LIMIT);
}

/* A power of two up to `most`. One that divides the grid saves the code for edges, if it is not much smaller.
 */
static uint16_t tile_along(uint32_t grid, uint32_t most)
{
    uint32_t fitting = MIN(1U << log2_floor(grid), most), dividing = MIN(1U << __builtin_ctz(grid), most);
    return (uint16_t)(2 * dividing >= fitting ? dividing : fitting);
}

/* For a kernel that cannot tell what shape its groups have. */
static void choose_tile(const struct kernel_survey *survey, const uint32_t grid[3], uint16_t tile[3])
{
    uint32_t items = TILE_ITEMS;
    uint64_t total = (uint64_t)grid[0] * grid[1] * MIN(grid[2], WANTED_TILES * TILE_ITEMS);
    while (survey->has_loop && items > LEAST_ROW && total / items < WANTED_TILES)
        items /= 2;
    /* Rows are worth having side by side only in a loop, where they may share loads; or to fill the lanes. */
    bool wants_rows = survey->has_loop && grid[1] > 1;
    tile[0] = grid[0] <= LEAST_ROW ? (uint16_t)grid[0]
                                   : tile_along(grid[0], wants_rows ? MIN(items, TILE_ROW) : items);
    uint32_t rows = wants_rows || tile[0] < TILE_ROW ? 1U << log2_floor(items / tile[0]) : 1;
    tile[1] = tile_along(grid[1], rows);
    tile[2] = tile[0] * tile[1] < LEAST_ROW ? tile_along(grid[2], MAX(rows / tile[1], 1)) : 1;
}

struct simt_shape finalize_shape(const struct kernel_survey *survey, const struct launch *launch,
                                 struct simt_width width)
{
    struct simt_shape shape = {.width = width};
    uint64_t offsets[3] = {0};
    if (survey->global_offset_at >= 0 && launch->kernarg)
        memcpy(offsets, (const char *)launch->kernarg + survey->global_offset_at, sizeof offsets);
    for (unsigned i = 0; launch->kernarg && i < survey->strides.count; i++) {
        uint64_t stride = 0;
        memcpy(&stride, (const char *)launch->kernarg + survey->strides.offsets[i], survey->strides.sizes[i]);
        shape.unit_strides |= (uint16_t)((stride == 1) << i);
    }
    if (!survey->observes_group)
        choose_tile(survey, launch->grid, shape.tile);
    for (unsigned d = 0; d < 3; d++) {
        if (survey->observes_group)
            shape.tile[d] = (uint16_t)launch->group[d];
        shape.extent[d] = shape.tile[d];
        shape.has_offset |= offsets[d] != 0;
        shape.is_large |= offsets[d] >= SMALL_GRID || launch->grid[d] >= SMALL_GRID;
    }
    if (survey->has_call_stack)
        shape.private_log2 = (uint8_t)private_size_log2(launch, survey->private_size);
    double output = (double)survey->output_size * launch->grid[0] * launch->grid[1] * launch->grid[2];
    shape.streams = launch->cache_size && output > 0.75 * (double)launch->cache_size;
    return shape;
}

/* One variant serves every remainder, unless the kernel can see how its wavefronts cross the rows. */
struct simt_shape finalize_edge_shape(const struct kernel_survey *survey, const struct launch *launch,
                                      struct simt_shape whole, unsigned edges)
{
    for (unsigned d = 0; d < 3; d++)
        if (edges >> d & 1)
            whole.extent[d] = survey->observes_wave ? (uint16_t)(launch->grid[d] % whole.tile[d]) : 0;
    return whole;
}
