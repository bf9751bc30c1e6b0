/* Part of layout.h: slices, tiles, vectors, threads' shares and swizzles. */
#ifndef HALYARD_LAYOUT_H
#include "layout.h"
#elif !defined(HALYARD_LAYOUT_VIEW_H)
#define HALYARD_LAYOUT_VIEW_H

HY_LAYOUT_FN_ hy_layout hy_layout_flatten(hy_layout layout)
{
    if (!hy_is_leaf_(layout.nesting))
        layout.nesting = hy_flat_nesting_(layout.nesting.count);
    return layout;
}

HY_LAYOUT_FN_ hy_layout hy_layout_transpose(hy_layout layout)
{
    hy_layout modes = hy_begin_(layout.error, HY_LAYOUT_OK);
    int rank = hy_layout_rank(layout);
    HY_EACH_ (k, rank)
        hy_push_mode_(&modes, hy_layout_mode(layout, rank - 1 - k));
    return hy_is_leaf_(layout.nesting) ? layout : hy_wrap_(modes);
}

HY_LAYOUT_FN_ hy_layout_view hy_layout_slice(hy_layout layout, hy_tuple coordinate)
{
    hy_parts_ parts = hy_parts_of_(layout.nesting, coordinate.nesting);
    hy_layout freed = hy_begin_(layout.error, coordinate.error);
    hy_refuse_(&freed.error, !parts.fits, HY_LAYOUT_NOT_CONGRUENT);

    hy_index offset = 0, rest = coordinate.leaf[0];
    int part = 0;
    HY_EACH_ (i, layout.nesting.count) {
        hy_index extent = layout.shape[i];
        bool is_last = hy_bit_(parts.ends, i);
        if (hy_bit_(coordinate.is_free, part)) {
            hy_copy_leaf_(&freed, &layout, parts.inner, i);
        } else {
            hy_index here = is_last ? rest : hy_mod_(rest, extent);
            hy_refuse_(&freed.error, rest < 0 || here >= extent, HY_LAYOUT_OUT_OF_RANGE);
            offset = hy_wrapping_mad_(here, layout.stride[i], offset);
        }
        part += is_last;
        rest = is_last ? coordinate.leaf[part % HY_MAX_LEAVES] : hy_div_(rest, extent);
    }
    hy_layout_view view = {hy_wrap_(freed), offset};
    return view;
}

/* The extents of a block for each leaf of the layout. An extent that stands for several leaves fills them
 * from the left, and must follow their boundaries. */
HY_LAYOUT_FN_ hy_tuple hy_block_(hy_layout layout, hy_tuple shape)
{
    hy_parts_ parts = hy_parts_of_(layout.nesting, shape.nesting);
    hy_tuple block = hy_layout_shape(layout);
    hy_inherit_(&block.error, shape.error);
    hy_refuse_(&block.error, !parts.fits, HY_LAYOUT_NOT_CONGRUENT);

    hy_index rest = shape.leaf[0];
    int part = 0;
    HY_EACH_ (i, layout.nesting.count) {
        bool is_last = hy_bit_(parts.ends, i);
        hy_index extent = layout.shape[i], here = is_last ? rest : hy_min_(rest, hy_max_(extent, 1));
        hy_refuse_(&block.error, rest <= 0, rest ? HY_LAYOUT_OUT_OF_RANGE : HY_LAYOUT_EMPTY);
        hy_refuse_(&block.error, !is_last && (hy_mod_(rest, here) || hy_mod_(extent, here)),
                   HY_LAYOUT_DIVISIBILITY);
        block.leaf[i] = here;
        part += is_last;
        rest = is_last ? shape.leaf[part % HY_MAX_LEAVES] : hy_div_(rest, here);
    }
    return block;
}

/* How much of an extent lies at or after `start`. */
HY_LAYOUT_FN_ hy_index hy_remaining_(hy_index extent, hy_index start)
{
    return hy_max_(hy_wrapping_mad_(start, -1, extent), 0);
}

HY_LAYOUT_FN_ hy_layout_view hy_layout_tile(hy_layout layout, hy_tuple shape, hy_tuple coordinate)
{
    hy_tuple block = hy_block_(layout, shape), counts = block;
    HY_EACH_ (i, layout.nesting.count)
        counts.leaf[i] = hy_ceil_div_(layout.shape[i], block.leaf[i]);
    hy_tuple which = hy_split_(counts, coordinate);

    hy_layout_view tile = {layout, 0};
    tile.layout.error = which.error;
    HY_EACH_ (i, layout.nesting.count) {
        hy_index start = hy_mad_(&tile.layout.error, which.leaf[i], block.leaf[i], 0);
        tile.layout.shape[i] = hy_min_(hy_remaining_(layout.shape[i], start), block.leaf[i]);
        tile.offset = hy_mad_(&tile.layout.error, start, layout.stride[i], tile.offset);
    }
    return tile;
}

HY_LAYOUT_FN_ hy_layout_vectors hy_layout_vectorize(hy_layout layout, hy_tuple shape)
{
    hy_tuple block = hy_block_(layout, shape);
    hy_layout_vectors vectors = {layout, layout};
    hy_layout_error error = block.error;
    HY_EACH_ (i, layout.nesting.count) {
        hy_refuse_(&error, hy_mod_(layout.shape[i], block.leaf[i]) != 0, HY_LAYOUT_DIVISIBILITY);
        vectors.outer.shape[i] = hy_div_(layout.shape[i], block.leaf[i]);
        vectors.outer.stride[i] = hy_mad_(&error, block.leaf[i], layout.stride[i], 0);
        vectors.element.shape[i] = block.leaf[i];
    }
    vectors.outer.error = vectors.element.error = error;
    return vectors;
}

/* The threads' extents as `shape`, and the coordinate of one of them as `stride`: for each leaf if they are
 * nested like `target`, and otherwise for each mode. */
HY_LAYOUT_FN_ hy_layout hy_thread_place_(hy_layout threads, hy_index id, hy_nesting target)
{
    bool is_by_leaf = hy_congruent_(threads.nesting, target) || hy_is_leaf_(threads.nesting);
    unsigned ends = is_by_leaf ? ~0U : hy_mode_ends_(threads.nesting);
    hy_layout place = hy_begin_(threads.error, HY_LAYOUT_OK);
    hy_index extent = 1, coordinate = 0, found = 0;
    HY_EACH_ (i, threads.nesting.count) {
        hy_index here = hy_mod_(hy_div_(id, threads.stride[i]), threads.shape[i]);
        hy_refuse_(&place.error, !threads.stride[i] && threads.shape[i] > 1, HY_LAYOUT_NOT_INJECTIVE);
        found = hy_wrapping_mad_(here, threads.stride[i], found);
        coordinate = hy_wrapping_mad_(here, extent, coordinate);
        extent = hy_wrapping_mad_(extent, threads.shape[i], 0);
        if (hy_bit_(ends, i)) {
            hy_push_(&place, extent, coordinate, false);
            extent = 1;
            coordinate = 0;
        }
    }
    hy_refuse_(&place.error, found != id, HY_LAYOUT_OUT_OF_RANGE);
    place.nesting = is_by_leaf ? threads.nesting : hy_flat_nesting_(place.nesting.count);
    return place;
}

HY_LAYOUT_FN_ hy_layout_view hy_layout_distribute(hy_layout layout, hy_layout threads, hy_index id)
{
    hy_layout place = hy_thread_place_(threads, id, layout.nesting);
    hy_tuple block = hy_block_(layout, hy_layout_shape(place));
    hy_tuple start = hy_split_(block, hy_layout_stride(place));

    hy_layout_view share = {layout, 0};
    share.layout.error = start.error;
    HY_EACH_ (i, layout.nesting.count) {
        /* Written so that the extent is a constant where the threads divide it evenly. */
        share.layout.shape[i] = hy_wrapping_mad_(start.leaf[i] < hy_mod_(layout.shape[i], block.leaf[i]), 1,
                                                 hy_div_(layout.shape[i], block.leaf[i]));
        share.layout.stride[i] = hy_mad_(&share.layout.error, block.leaf[i], layout.stride[i], 0);
        share.offset = hy_mad_(&share.layout.error, start.leaf[i], layout.stride[i], share.offset);
    }
    return share;
}

HY_LAYOUT_FN_ hy_swizzle hy_swizzle_make(hy_index bits, hy_index base, hy_index shift)
{
    hy_swizzle swizzle = {0, 0, 0, HY_LAYOUT_OK};
    hy_index distance = shift < 0 ? -hy_max_(shift, -64) : hy_min_(shift, 64);
    hy_refuse_(&swizzle.error, bits < 0 || base < 0, HY_LAYOUT_OUT_OF_RANGE);
    hy_refuse_(&swizzle.error, distance < bits, HY_LAYOUT_OVERLAP);
    hy_refuse_(&swizzle.error, !swizzle.error && base > 63 - bits - distance, HY_LAYOUT_OVERFLOW);
    if (!swizzle.error) {
        swizzle.bits = (int)bits;
        swizzle.base = (int)base;
        swizzle.shift = (int)shift;
    }
    return swizzle;
}

HY_LAYOUT_FN_ hy_index hy_swizzle_apply(hy_swizzle swizzle, hy_index index)
{
    hy_bits_ field = (((hy_bits_)1 << swizzle.bits) - 1) << swizzle.base, bits = (hy_bits_)index;
    int distance = (swizzle.shift < 0 ? -swizzle.shift : swizzle.shift) & 63;
    return (hy_index)(bits ^ (swizzle.shift < 0 ? (bits & field) << distance : bits >> distance & field));
}

#endif
