/* Operations that the host and a kernel both compute. `i` and `n` are known only at run time. */
#include <halyard/layout.h>

/* Two numbers that tell layouts apart. */
#define SAMPLE(out, layout, i)                                \
    do {                                                      \
        hy_layout sample = layout;                            \
        *(out)++ = hy_layout_at(sample, i);                   \
        *(out)++ = sample.error * 100 + sample.nesting.count; \
    } while (0)

enum { MOST_SAMPLES = 16 };

static inline void algebra(hy_index *out, hy_index i, hy_index n)
{
    hy_layout a = hy_layout_ordered(HY_NEST(HY_TUPLE(2, 4), hy_int(8)), HY_NEST(HY_TUPLE(1, 2), hy_int(0)));
    SAMPLE(out, hy_layout_composition(a, HY_ROW_MAJOR(4, 16)), i);
    SAMPLE(out, hy_layout_tiled_divide_by(a, HY_TILER(hy_layout_leaf(2, 2), hy_layout_leaf(4, 1))), i);
    SAMPLE(out, hy_layout_left_inverse(hy_layout_raked_product(HY_ROW_MAJOR(2, 4), HY_COL_MAJOR(4, 2))), i);
    SAMPLE(out, hy_layout_right_inverse(hy_layout_tile_to_shape(HY_ROW_MAJOR(2, 2), HY_TUPLE(8, 8))), i);
    SAMPLE(out, hy_layout_coalesce_modes(hy_layout_transpose(a)), i);
    *out++ = hy_layout_composition(HY_ROW_MAJOR(4, 2), hy_layout_make(HY_TUPLE(2, 4), HY_TUPLE(1, 1))).error;
    *out++ = hy_layout_idx2crd(a, i).leaf[1];
    *out = hy_swizzle_apply(hy_swizzle_make(2, 0, 3), i + n);
}

static inline void views(hy_index *out, hy_index i, hy_index n)
{
    hy_layout_view tile = hy_layout_tile(HY_ROW_MAJOR(n, n), HY_TUPLE(16, 16), HY_TUPLE(i / 32, 1));
    hy_layout_view share = hy_layout_distribute(tile.layout, HY_ROW_MAJOR(4, 8), i % 32);
    hy_layout_view row = hy_layout_slice(HY_COL_MAJOR(64, 4, n), HY_NEST(hy_int(i), hy_all(), hy_all()));
    *out++ = tile.offset + share.offset + hy_layout_crd2idx(share.layout, HY_TUPLE(1, 0));
    *out++ = hy_layout_size(share.layout);
    *out++ = row.offset;
    SAMPLE(out, row.layout, i);
    SAMPLE(out, hy_layout_vectorize(HY_ROW_MAJOR(8, n), HY_TUPLE(1, 4)).outer, i);
    *out = HY_ROW_MAJOR(n << 27, i << 27).error;
}

static inline void runtime_leaves(hy_index *out, hy_index i, hy_index n)
{
    hy_layout matrix = hy_layout_runtime(HY_ROW_MAJOR(n, n), 3);
    SAMPLE(out, hy_layout_zipped_divide_by(matrix, HY_TILER(hy_layout_leaf(2, 1), hy_layout_leaf(4, 1))), i);
    SAMPLE(out, hy_layout_composition(matrix, hy_layout_leaf(8, 4)), i);
    SAMPLE(out, hy_layout_left_inverse(matrix), i);
}

/* Without the mark the nesting is a run-time value too: slow, but right. */
static inline void unmarked_leaves(hy_index *out, hy_index i, hy_index n)
{
    SAMPLE(out, hy_layout_coalesce(hy_layout_make(HY_TUPLE(i % 4 + 1, n), HY_TUPLE(1, 2))), i);
}
