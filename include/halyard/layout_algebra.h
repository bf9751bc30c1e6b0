/* Part of layout.h: coalescing, composition, complements, inverses, division and products. */
#ifndef HALYARD_LAYOUT_H
#include "layout.h"
#elif !defined(HALYARD_LAYOUT_ALGEBRA_H)
#define HALYARD_LAYOUT_ALGEBRA_H

/* Adds a leaf to a flat row, unless it has extent 1 or merely continues the one before. */
HY_LAYOUT_FN_ void hy_merge_(hy_layout *row, hy_index extent, hy_index stride, bool is_runtime)
{
    int last = row->nesting.count ? row->nesting.count - 1 : 0;
    hy_layout_error overflow = HY_LAYOUT_OK;
    hy_index next = hy_mad_(&overflow, row->shape[last], row->stride[last], 0);
    if (!is_runtime && extent == 1)
        return;
    if (!is_runtime && row->nesting.count && !hy_bit_(row->runtime, last) && !overflow && stride == next)
        row->shape[last] = hy_mad_(&row->error, row->shape[last], extent, 0);
    else
        hy_push_(row, extent, stride, is_runtime);
}

/* Makes one mode of the leaves from `first` on: 1:0 if there are none, and a tuple if there are several. */
HY_LAYOUT_FN_ void hy_close_row_(hy_layout *row, int first)
{
    int count = row->nesting.count - first, brackets = count > 1 ? 1 : 0;
    if (!count)
        hy_push_(row, 1, 0, false);
    hy_bracket_(row, first, brackets, brackets);
}

HY_LAYOUT_FN_ hy_layout hy_layout_coalesce(hy_layout layout)
{
    hy_layout row = hy_begin_(layout.error, HY_LAYOUT_OK);
    HY_EACH_ (i, layout.nesting.count)
        hy_merge_(&row, layout.shape[i], layout.stride[i], hy_bit_(layout.runtime, i));
    hy_close_row_(&row, 0);
    return row;
}

HY_LAYOUT_FN_ hy_layout hy_layout_coalesce_modes(hy_layout layout)
{
    hy_layout modes = hy_begin_(layout.error, HY_LAYOUT_OK);
    HY_EACH_ (k, hy_layout_rank(layout))
        hy_push_mode_(&modes, hy_layout_coalesce(hy_layout_mode(layout, k)));
    return hy_is_leaf_(layout.nesting) ? modes : hy_wrap_(modes);
}

/* Adds the leaves of `a` composed with extent:step. Think of the leaves of `a` as the digits of a number,
 * the last one unbounded: `digits` sums how far each has been driven, which tells whether they carry. */
HY_LAYOUT_FN_ void hy_compose_leaf_(hy_layout *to, const hy_layout *a, hy_tuple *digits, hy_index extent,
                                    hy_index step, bool is_runtime)
{
    int first = to->nesting.count;
    HY_EACH_ (j, a->nesting.count) {
        bool is_last = j == a->nesting.count - 1;
        hy_index radix = a->shape[j];
        bool fits = is_last || !step || hy_last_(extent) <= hy_div_(hy_last_(radix), step);
        bool skips = !fits && !hy_mod_(step, radix);
        hy_index taken = fits ? extent : skips ? 1 : hy_div_(radix, step);
        hy_refuse_(&to->error, !fits && !skips && (hy_mod_(radix, step) || hy_mod_(extent, taken)),
                   HY_LAYOUT_DIVISIBILITY);

        is_runtime |= hy_bit_(a->runtime, j);
        if (is_runtime || taken != 1)
            hy_push_(to, taken, hy_mad_(&to->error, taken == 1 ? 0 : step, a->stride[j], 0), is_runtime);
        digits->leaf[j] = hy_mad_(&to->error, hy_last_(taken), step, digits->leaf[j]);
        extent = fits ? 1 : hy_div_(extent, taken);
        step = skips ? hy_div_(step, radix) : 1;
    }
    hy_close_row_(to, first);
}

HY_LAYOUT_FN_ hy_layout hy_layout_composition(hy_layout a, hy_layout b)
{
    hy_layout result = hy_begin_(a.error, b.error), flat = hy_layout_coalesce(a);
    hy_refuse_(&result.error, !hy_layout_size(a), HY_LAYOUT_EMPTY);

    hy_tuple digits = hy_tuple_empty();
    HY_EACH_ (i, b.nesting.count) {
        int first = result.nesting.count;
        hy_compose_leaf_(&result, &flat, &digits, b.shape[i], b.stride[i], hy_bit_(b.runtime, i));
        hy_bracket_(&result, first, hy_brackets_(b.nesting.opens, i), hy_brackets_(b.nesting.closes, i));
    }
    HY_EACH_ (j, flat.nesting.count - 1)
        hy_refuse_(&result.error, digits.leaf[j] >= flat.shape[j], HY_LAYOUT_CARRY);
    return hy_checked_(result);
}

HY_LAYOUT_FN_ hy_layout hy_begin_unless_empty_(hy_layout layout)
{
    return hy_begin_(layout.error, hy_layout_size(layout) ? HY_LAYOUT_OK : HY_LAYOUT_EMPTY);
}

/* `size` is a run-time value if `is_size_runtime`. */
HY_LAYOUT_FN_ hy_layout hy_complement_(hy_layout layout, hy_index size, bool is_size_runtime)
{
    hy_layout gaps = hy_begin_unless_empty_(layout);
    hy_refuse_(&gaps.error, size < 0, HY_LAYOUT_OUT_OF_RANGE);

    hy_tuple sorted = hy_sorted_(hy_layout_stride(layout));
    hy_index covered = 1;
    HY_EACH_ (k, layout.nesting.count) {
        hy_index extent = layout.shape[sorted.leaf[k]], stride = layout.stride[sorted.leaf[k]];
        bool moves = extent > 1 && stride > 0;
        hy_refuse_(&gaps.error, moves && hy_mod_(stride, covered), HY_LAYOUT_NO_COMPLEMENT);
        hy_merge_(&gaps, moves ? hy_div_(stride, covered) : 1, covered, layout.runtime != 0);
        covered = moves ? hy_mad_(&gaps.error, extent, stride, 0) : covered;
    }
    hy_merge_(&gaps, hy_ceil_div_(size, covered), covered, layout.runtime || is_size_runtime);
    hy_close_row_(&gaps, 0);
    return hy_checked_(gaps);
}

HY_LAYOUT_FN_ hy_layout hy_layout_complement(hy_layout layout, hy_index size)
{
    return hy_complement_(layout, size, false);
}

HY_LAYOUT_FN_ hy_layout hy_layout_right_inverse(hy_layout layout)
{
    hy_layout inverse = hy_begin_unless_empty_(layout), places = hy_dense_(hy_layout_shape(layout), false);
    hy_tuple sorted = hy_sorted_(hy_layout_stride(layout));
    hy_index covered = 1;
    HY_EACH_ (k, layout.nesting.count) {
        hy_index i = sorted.leaf[k], extent = layout.stride[i] == covered ? layout.shape[i] : 1;
        hy_merge_(&inverse, extent, places.stride[i], layout.runtime != 0);
        covered = hy_wrapping_mad_(covered, extent, 0);
    }
    hy_close_row_(&inverse, 0);
    return inverse;
}

/* Each leaf of the inverse reaches from one stride of the layout to the next, over any gap. */
HY_LAYOUT_FN_ hy_layout hy_layout_left_inverse(hy_layout layout)
{
    hy_layout inverse = hy_begin_unless_empty_(layout), places = hy_dense_(hy_layout_shape(layout), false);
    hy_tuple sorted = hy_sorted_(hy_layout_stride(layout));
    hy_index extent = 1, stride = 1, place = 0; /* of the leaf before */
    HY_EACH_ (k, layout.nesting.count) {
        hy_index i = sorted.leaf[k], ratio = hy_div_(layout.stride[i], stride);
        bool counts = layout.shape[i] > 1;
        hy_refuse_(&inverse.error, counts && ratio < extent, HY_LAYOUT_NOT_INJECTIVE);
        hy_refuse_(&inverse.error, counts && hy_mod_(layout.stride[i], stride), HY_LAYOUT_DIVISIBILITY);
        hy_merge_(&inverse, counts ? ratio : 1, place, layout.runtime != 0);
        extent = counts ? layout.shape[i] : extent;
        stride = counts ? layout.stride[i] : stride;
        place = counts ? places.stride[i] : place;
    }
    hy_merge_(&inverse, extent, place, layout.runtime != 0);
    hy_close_row_(&inverse, 0);
    return hy_checked_(inverse);
}

/* ---- Division ---- */

HY_LAYOUT_FN_ hy_layout hy_layout_logical_divide(hy_layout a, hy_layout b)
{
    hy_layout rest = hy_complement_(b, hy_layout_size(a), a.runtime != 0);
    return hy_layout_composition(a, hy_pair_(b, rest));
}

/* (a,(b,c)) becomes (a,b,c). */
HY_LAYOUT_FN_ hy_layout hy_unpack_rest_(hy_layout zipped)
{
    return hy_pair_(hy_layout_mode(zipped, 0), hy_unwrap_(hy_layout_mode(zipped, 1)));
}

HY_LAYOUT_FN_ hy_layout hy_layout_tiled_divide(hy_layout a, hy_layout b)
{
    return hy_unpack_rest_(hy_layout_logical_divide(a, b));
}

HY_LAYOUT_FN_ hy_layout hy_by_mode_(hy_layout a, hy_tiler tiler, bool divides)
{
    hy_layout modes = hy_begin_(a.error, tiler.modes.error);
    int rank = hy_layout_rank(a), tiled = hy_layout_rank(tiler.modes);
    hy_refuse_(&modes.error, tiled > rank, HY_LAYOUT_NOT_CONGRUENT);
    HY_EACH_ (k, rank) {
        hy_layout mode = hy_layout_mode(a, k);
        if (k < tiled) {
            hy_layout tile = hy_layout_mode(tiler.modes, k);
            mode = divides ? hy_layout_logical_divide(mode, tile) : hy_layout_composition(mode, tile);
        }
        hy_push_mode_(&modes, mode);
    }
    return hy_checked_(hy_wrap_(modes));
}

HY_LAYOUT_FN_ hy_layout hy_layout_composition_by(hy_layout a, hy_tiler tiler)
{
    return hy_by_mode_(a, tiler, false);
}

HY_LAYOUT_FN_ hy_layout hy_layout_logical_divide_by(hy_layout a, hy_tiler tiler)
{
    return hy_by_mode_(a, tiler, true);
}

HY_LAYOUT_FN_ hy_layout hy_layout_zipped_divide_by(hy_layout a, hy_tiler tiler)
{
    hy_layout divided = hy_layout_logical_divide_by(a, tiler);
    hy_layout tiles = hy_begin_(divided.error, HY_LAYOUT_OK), rests = hy_layout_empty();
    int tiled = hy_layout_rank(tiler.modes);
    HY_EACH_ (k, hy_layout_rank(a)) {
        hy_layout mode = hy_layout_mode(divided, k);
        if (k < tiled) {
            hy_push_mode_(&tiles, hy_layout_mode(mode, 0));
            mode = hy_layout_mode(mode, 1);
        }
        hy_push_mode_(&rests, mode);
    }
    return hy_checked_(hy_pair_(hy_wrap_(tiles), hy_wrap_(rests)));
}

HY_LAYOUT_FN_ hy_layout hy_layout_tiled_divide_by(hy_layout a, hy_tiler tiler)
{
    return hy_unpack_rest_(hy_layout_zipped_divide_by(a, tiler));
}

/* ---- Products ---- */

/* Where the copies of `a` start, nested like `b`. */
HY_LAYOUT_FN_ hy_layout hy_copies_(hy_layout a, hy_layout b)
{
    hy_inherit_(&a.error, b.error);
    hy_index size = hy_mad_(&a.error, hy_layout_size(a), hy_layout_cosize(b), 0);
    return hy_layout_composition(hy_complement_(a, size, b.runtime != 0), b);
}

HY_LAYOUT_FN_ hy_layout hy_layout_logical_product(hy_layout a, hy_layout b)
{
    return hy_checked_(hy_pair_(a, hy_copies_(a, b)));
}

HY_LAYOUT_FN_ hy_layout hy_zipped_product_(hy_layout a, hy_layout b, bool is_raked)
{
    hy_layout modes = hy_begin_(a.error, b.error), copies = hy_copies_(a, hy_wrap_(hy_unwrap_(b)));
    int rank = hy_layout_rank(a);
    hy_refuse_(&modes.error, rank != hy_layout_rank(b), HY_LAYOUT_NOT_CONGRUENT);
    HY_EACH_ (k, rank)
        hy_push_mode_(&modes, hy_pair_(hy_layout_mode(is_raked ? copies : a, k),
                                       hy_layout_mode(is_raked ? a : copies, k)));
    return hy_checked_(hy_wrap_(modes));
}

HY_LAYOUT_FN_ hy_layout hy_layout_blocked_product(hy_layout a, hy_layout b)
{
    return hy_zipped_product_(a, b, false);
}

HY_LAYOUT_FN_ hy_layout hy_layout_raked_product(hy_layout a, hy_layout b)
{
    return hy_zipped_product_(a, b, true);
}

HY_LAYOUT_FN_ hy_layout hy_layout_tile_to_shape(hy_layout tile, hy_tuple shape)
{
    hy_layout whole = hy_checked_(hy_without_strides_(shape)), counts = hy_begin_(tile.error, whole.error);
    int rank = hy_layout_rank(whole);
    hy_refuse_(&counts.error, rank != hy_layout_rank(tile), HY_LAYOUT_NOT_CONGRUENT);
    HY_EACH_ (k, rank) {
        hy_index extent = hy_layout_size(hy_layout_mode(whole, k));
        hy_index part = hy_layout_size(hy_layout_mode(tile, k));
        hy_refuse_(&counts.error, hy_mod_(extent, part) != 0, HY_LAYOUT_DIVISIBILITY);
        hy_push_(&counts, hy_div_(extent, part), 0, false);
    }
    hy_layout order = hy_dense_(hy_layout_shape(hy_wrap_(counts)), false);
    return hy_layout_blocked_product(tile, hy_layout_runtime(order, tile.runtime ? ~0U : 0U));
}

#endif
