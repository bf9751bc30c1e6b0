/* Part of layout.h: nesting, tuples, and making and reading layouts.
 *
 * Three habits let a kernel's compiler fold all of these headers. Loops run over leaves or modes alone. No
 * nesting depends on an error, nor on the value of a run-time leaf. And a refusal does not return early: the
 * work goes on, with arithmetic that is defined for any input.
 */
#ifndef HALYARD_LAYOUT_H
#include "layout.h"
#elif !defined(HALYARD_LAYOUT_CORE_H)
#define HALYARD_LAYOUT_CORE_H

#define HY_17TH_(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, ...) q
#define HY_COUNT_(...) HY_17TH_(__VA_ARGS__, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)
/* HY_TUPLE pads its arguments with zeros. One with more than 16 fails to compile at the 17th. */
#define HY_TUPLE_(count, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, ...) \
    hy_tuple_of_((count) + HY_AT_MOST_16_LEAVES_##q, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p)
#define HY_AT_MOST_16_LEAVES_0L 0

#define HY_PASTE_(a, b) a##b
#define HY_FOLD_BY_(count) HY_PASTE_(HY_FOLD_, count)
#define HY_FOLD_(f, first, ...) HY_FOLD_BY_(HY_COUNT_(__VA_ARGS__))(f, first, __VA_ARGS__)
#define HY_FOLD_1(f, x, a) f(x, a)
#define HY_FOLD_2(f, x, a, ...) HY_FOLD_1(f, f(x, a), __VA_ARGS__)
#define HY_FOLD_3(f, x, a, ...) HY_FOLD_2(f, f(x, a), __VA_ARGS__)
#define HY_FOLD_4(f, x, a, ...) HY_FOLD_3(f, f(x, a), __VA_ARGS__)
#define HY_FOLD_5(f, x, a, ...) HY_FOLD_4(f, f(x, a), __VA_ARGS__)
#define HY_FOLD_6(f, x, a, ...) HY_FOLD_5(f, f(x, a), __VA_ARGS__)
#define HY_FOLD_7(f, x, a, ...) HY_FOLD_6(f, f(x, a), __VA_ARGS__)
#define HY_FOLD_8(f, x, a, ...) HY_FOLD_7(f, f(x, a), __VA_ARGS__)

#ifdef HY_LAYOUT_IN_KERNEL_
#define HY_NO_LEAVES_ 0
#else
#define HY_NO_LEAVES_ {0}
#endif

/* ---- Errors and arithmetic ---- */

/* The first error stays. */
HY_LAYOUT_FN_ void hy_inherit_(hy_layout_error *error, hy_layout_error other)
{
    *error = *error ? *error : other;
}

HY_LAYOUT_FN_ void hy_refuse_(hy_layout_error *error, bool is_wrong, hy_layout_error reason)
{
    hy_inherit_(error, is_wrong ? reason : HY_LAYOUT_OK);
}

HY_LAYOUT_FN_ hy_index hy_wrapping_mad_(hy_index a, hy_index b, hy_index c)
{
    return (hy_index)((hy_bits_)a * (hy_bits_)b + (hy_bits_)c);
}

/* a * b + c */
HY_LAYOUT_FN_ hy_index hy_mad_(hy_layout_error *error, hy_index a, hy_index b, hy_index c)
{
    hy_index product, sum;
    hy_refuse_(error, __builtin_mul_overflow(a, b, &product), HY_LAYOUT_OVERFLOW);
    hy_refuse_(error, __builtin_add_overflow(product, c, &sum), HY_LAYOUT_OVERFLOW);
    return hy_wrapping_mad_(a, b, c);
}

HY_LAYOUT_FN_ hy_index hy_min_(hy_index a, hy_index b)
{
    return a < b ? a : b;
}

HY_LAYOUT_FN_ hy_index hy_max_(hy_index a, hy_index b)
{
    return a > b ? a : b;
}

/* The largest coordinate of an extent. */
HY_LAYOUT_FN_ hy_index hy_last_(hy_index extent)
{
    return hy_max_(extent, 1) - 1;
}

/* Unsigned, so that a power of two costs a shift. Dividing by 0 is dividing by 1. */
HY_LAYOUT_FN_ hy_index hy_div_(hy_index a, hy_index b)
{
    return (hy_index)((hy_bits_)a / (hy_bits_)hy_max_(b, 1));
}

HY_LAYOUT_FN_ hy_index hy_mod_(hy_index a, hy_index b)
{
    return (hy_index)((hy_bits_)a % (hy_bits_)hy_max_(b, 1));
}

HY_LAYOUT_FN_ hy_index hy_ceil_div_(hy_index a, hy_index b)
{
    return a > 0 ? hy_div_(a - 1, b) + 1 : 0;
}

/* ---- Nesting ---- */

HY_LAYOUT_FN_ bool hy_bit_(unsigned bits, int i)
{
    return (bits >> i & 1) != 0;
}

HY_LAYOUT_FN_ int hy_brackets_(hy_bits_ counts, int leaf)
{
    return (int)(counts >> (4 * leaf & 63) & 15);
}

HY_LAYOUT_FN_ hy_bits_ hy_brackets_at_(int count, int leaf)
{
    return (hy_bits_)count << (4 * leaf & 63);
}

/* The change of depth across a leaf. */
HY_LAYOUT_FN_ int hy_descent_(hy_nesting nesting, int leaf)
{
    return hy_brackets_(nesting.opens, leaf) - hy_brackets_(nesting.closes, leaf);
}

HY_LAYOUT_FN_ hy_nesting hy_flat_nesting_(int count)
{
    hy_nesting flat = {count ? 1U : 0U, hy_brackets_at_(count ? 1 : 0, count - 1), count};
    return flat;
}

HY_LAYOUT_FN_ bool hy_is_leaf_(hy_nesting nesting)
{
    return nesting.count == 1 && !nesting.opens;
}

HY_LAYOUT_FN_ bool hy_congruent_(hy_nesting a, hy_nesting b)
{
    return a.count == b.count && a.opens == b.opens && a.closes == b.closes;
}

/* A bit for the last leaf of each top-level mode. */
HY_LAYOUT_FN_ unsigned hy_mode_ends_(hy_nesting nesting)
{
    unsigned ends = 0;
    int depth = 0;
    HY_EACH_ (i, nesting.count) {
        depth += hy_descent_(nesting, i);
        ends |= (depth <= 1 ? 1U : 0U) << i;
    }
    return ends;
}

/* The parts of a nesting that stand where a coarser one, the profile, has its leaves. */
typedef struct hy_parts_ {
    hy_nesting inner; /* without the profile's brackets */
    unsigned ends;    /* a bit for the last leaf of each part */
    bool fits;
} hy_parts_;

HY_LAYOUT_FN_ hy_parts_ hy_parts_of_(hy_nesting nesting, hy_nesting profile)
{
    hy_parts_ parts = {nesting, (1U << nesting.count) - 1, true};
    if (hy_congruent_(nesting, profile)) {
        parts.inner.opens = parts.inner.closes = 0;
        return parts;
    }
    int part = 0, depth = 0;
    HY_EACH_ (i, nesting.count) {
        int outer_opens = depth ? 0 : hy_brackets_(profile.opens, part);
        parts.fits &= outer_opens <= hy_brackets_(nesting.opens, i);
        parts.inner.opens -= hy_brackets_at_(outer_opens, i);
        depth += hy_descent_(nesting, i) - outer_opens;
        if (depth > 0) {
            parts.ends &= ~(1U << i);
            continue;
        }
        parts.fits &= -depth == hy_brackets_(profile.closes, part++);
        parts.inner.closes -= hy_brackets_at_(-depth, i);
        depth = 0;
    }
    parts.fits &= part == profile.count;
    return parts;
}

/* ---- Building a layout from left to right ---- */

HY_LAYOUT_FN_ hy_layout hy_layout_empty(void)
{
    hy_layout empty = {HY_NO_LEAVES_, HY_NO_LEAVES_, {0, 0, 0}, 0, HY_LAYOUT_OK};
    return empty;
}

HY_LAYOUT_FN_ hy_layout hy_begin_(hy_layout_error first, hy_layout_error second)
{
    hy_layout layout = hy_layout_empty();
    layout.error = first ? first : second;
    return layout;
}

HY_LAYOUT_FN_ void hy_push_(hy_layout *to, hy_index extent, hy_index stride, bool is_runtime)
{
    int i = to->nesting.count;
    hy_refuse_(&to->error, i >= HY_MAX_LEAVES, HY_LAYOUT_TOO_LARGE);
    i = i < HY_MAX_LEAVES ? i : HY_MAX_LEAVES - 1;
    to->shape[i] = extent;
    to->stride[i] = stride;
    to->runtime |= (is_runtime ? 1U : 0U) << i;
    to->nesting.count = i + 1;
}

/* Adds brackets before leaf `first`, and after the last leaf so far. */
HY_LAYOUT_FN_ void hy_bracket_(hy_layout *to, int first, int opens, int closes)
{
    int last = to->nesting.count - 1;
    hy_refuse_(&to->error,
               hy_brackets_(to->nesting.opens, first) + opens > HY_MAX_DEPTH ||
                   hy_brackets_(to->nesting.closes, last) + closes > HY_MAX_DEPTH,
               HY_LAYOUT_TOO_LARGE);
    to->nesting.opens += hy_brackets_at_(opens, first);
    to->nesting.closes += hy_brackets_at_(closes, last);
}

HY_LAYOUT_FN_ void hy_copy_leaf_(hy_layout *to, const hy_layout *from, hy_nesting brackets, int i)
{
    hy_push_(to, from->shape[i], from->stride[i], hy_bit_(from->runtime, i));
    hy_bracket_(to, to->nesting.count - 1, hy_brackets_(brackets.opens, i), hy_brackets_(brackets.closes, i));
}

/* Adds a mode to a row of them, which hy_wrap_ then makes a tuple. */
HY_LAYOUT_FN_ void hy_push_mode_(hy_layout *to, hy_layout mode)
{
    hy_inherit_(&to->error, mode.error);
    hy_refuse_(&to->error, !mode.nesting.count, HY_LAYOUT_EMPTY);
    HY_EACH_ (i, mode.nesting.count)
        hy_copy_leaf_(to, &mode, mode.nesting, i);
}

HY_LAYOUT_FN_ hy_layout hy_wrap_(hy_layout modes)
{
    int brackets = modes.nesting.count ? 1 : 0;
    hy_bracket_(&modes, 0, brackets, brackets);
    return modes;
}

HY_LAYOUT_FN_ hy_layout hy_unwrap_(hy_layout layout)
{
    int brackets = layout.nesting.opens ? 1 : 0;
    layout.nesting.opens -= hy_brackets_at_(brackets, 0);
    layout.nesting.closes -= hy_brackets_at_(brackets, layout.nesting.count - 1);
    return layout;
}

HY_LAYOUT_FN_ hy_layout hy_pair_(hy_layout first, hy_layout second)
{
    hy_refuse_(&first.error, !first.nesting.count, HY_LAYOUT_EMPTY);
    hy_push_mode_(&first, second);
    return hy_wrap_(first);
}

/* Whatever can enlarge a layout ends with this, so that reading one cannot overflow. */
HY_LAYOUT_FN_ hy_layout hy_checked_(hy_layout layout)
{
    hy_layout_error error = layout.error;
    hy_index size = 1, cosize = 1;
    int depth = 0;
    HY_EACH_ (i, layout.nesting.count) {
        hy_refuse_(&error, (layout.shape[i] | layout.stride[i]) < 0, HY_LAYOUT_OUT_OF_RANGE);
        hy_refuse_(&error, depth + hy_brackets_(layout.nesting.opens, i) > HY_MAX_DEPTH, HY_LAYOUT_TOO_LARGE);
        size = hy_mad_(&error, size, hy_max_(layout.shape[i], 1), 0);
        cosize = hy_mad_(&error, hy_last_(layout.shape[i]), layout.stride[i], cosize);
        depth += hy_descent_(layout.nesting, i);
    }
    layout.error = error;
    return layout;
}

/* ---- Tuples, which borrow the layouts' code ---- */

HY_LAYOUT_FN_ hy_tuple hy_tuple_empty(void)
{
    hy_tuple empty = {HY_NO_LEAVES_, {0, 0, 0}, 0, HY_LAYOUT_OK};
    return empty;
}

#ifdef HY_LAYOUT_IN_KERNEL_
#define HY_COPY_LEAVES_(to, from) ((to) = (from))
#else
#define HY_COPY_LEAVES_(to, from) __builtin_memcpy(to, from, sizeof(hy_leaves))
#endif

HY_LAYOUT_FN_ hy_tuple hy_layout_shape(hy_layout layout)
{
    hy_tuple shape = {HY_NO_LEAVES_, layout.nesting, 0, layout.error};
    HY_COPY_LEAVES_(shape.leaf, layout.shape);
    return shape;
}

HY_LAYOUT_FN_ hy_tuple hy_layout_stride(hy_layout layout)
{
    hy_tuple stride = {HY_NO_LEAVES_, layout.nesting, 0, layout.error};
    HY_COPY_LEAVES_(stride.leaf, layout.stride);
    return stride;
}

/* The marks of free parts travel as those of run-time leaves, and hy_as_tuple_ brings them back. */
HY_LAYOUT_FN_ hy_layout hy_without_strides_(hy_tuple shape)
{
    hy_layout layout = {HY_NO_LEAVES_, HY_NO_LEAVES_, shape.nesting, shape.is_free, shape.error};
    HY_COPY_LEAVES_(layout.shape, shape.leaf);
    return layout;
}

HY_LAYOUT_FN_ hy_tuple hy_as_tuple_(hy_layout layout)
{
    hy_tuple tuple = hy_layout_shape(layout);
    tuple.is_free = layout.runtime;
    return tuple;
}

HY_LAYOUT_FN_ hy_tuple hy_tuple_of_(int count, hy_index a, hy_index b, hy_index c, hy_index d, hy_index e,
                                    hy_index f, hy_index g, hy_index h, hy_index i, hy_index j, hy_index k,
                                    hy_index l, hy_index m, hy_index n, hy_index o, hy_index p)
{
    hy_tuple tuple = {
        {a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p}, hy_flat_nesting_(count), 0, HY_LAYOUT_OK};
    return tuple;
}

HY_LAYOUT_FN_ hy_tuple hy_int(hy_index value)
{
    hy_tuple tuple = {HY_NO_LEAVES_, {0, 0, 1}, 0, HY_LAYOUT_OK};
    tuple.leaf[0] = value;
    return tuple;
}

HY_LAYOUT_FN_ hy_tuple hy_all(void)
{
    hy_tuple all = hy_int(-1); /* out of range for all but a slice */
    all.is_free = 1;
    return all;
}

HY_LAYOUT_FN_ hy_layout hy_append_(hy_layout layout, hy_layout mode)
{
    layout = hy_unwrap_(layout);
    hy_push_mode_(&layout, mode);
    return hy_wrap_(layout);
}

HY_LAYOUT_FN_ hy_tuple hy_tuple_append(hy_tuple tuple, hy_tuple mode)
{
    return hy_as_tuple_(hy_append_(hy_without_strides_(tuple), hy_without_strides_(mode)));
}

HY_LAYOUT_FN_ hy_tuple hy_tuple_mode(hy_tuple tuple, int k)
{
    return hy_as_tuple_(hy_layout_mode(hy_without_strides_(tuple), k));
}

HY_LAYOUT_FN_ int hy_tuple_rank(hy_tuple tuple)
{
    return __builtin_popcount(hy_mode_ends_(tuple.nesting));
}

HY_LAYOUT_FN_ bool hy_tuple_equal(hy_tuple a, hy_tuple b)
{
    return a.is_free == b.is_free && hy_layout_equal(hy_without_strides_(a), hy_without_strides_(b));
}

/* Splits each leaf of a coordinate over its part of the shape. The last leaf of a part takes what is left,
 * however much that is. */
HY_LAYOUT_FN_ hy_tuple hy_split_(hy_tuple shape, hy_tuple coordinate)
{
    hy_parts_ parts = hy_parts_of_(shape.nesting, coordinate.nesting);
    hy_tuple split = shape;
    hy_inherit_(&split.error, coordinate.error);
    hy_refuse_(&split.error, !parts.fits, HY_LAYOUT_NOT_CONGRUENT);

    hy_index rest = coordinate.leaf[0];
    int part = 0;
    HY_EACH_ (i, shape.nesting.count) {
        bool is_last = hy_bit_(parts.ends, i);
        hy_refuse_(&split.error, rest < 0, HY_LAYOUT_OUT_OF_RANGE);
        split.leaf[i] = is_last ? rest : hy_mod_(rest, shape.leaf[i]);
        part += is_last;
        rest = is_last ? coordinate.leaf[part % HY_MAX_LEAVES] : hy_div_(rest, shape.leaf[i]);
    }
    return split;
}

HY_LAYOUT_FN_ hy_tuple hy_tuple_natural(hy_tuple shape, hy_tuple coordinate)
{
    hy_tuple natural = hy_split_(shape, coordinate);
    HY_EACH_ (i, shape.nesting.count)
        hy_refuse_(&natural.error, natural.leaf[i] >= shape.leaf[i], HY_LAYOUT_OUT_OF_RANGE);
    return natural;
}

/* ---- Making layouts ---- */

HY_LAYOUT_FN_ hy_layout hy_layout_make(hy_tuple shape, hy_tuple stride)
{
    hy_layout layout = hy_without_strides_(shape);
    HY_COPY_LEAVES_(layout.stride, stride.leaf);
    hy_inherit_(&layout.error, stride.error);
    hy_refuse_(&layout.error, !hy_congruent_(shape.nesting, stride.nesting), HY_LAYOUT_NOT_CONGRUENT);
    return hy_checked_(layout);
}

HY_LAYOUT_FN_ hy_layout hy_layout_leaf(hy_index extent, hy_index stride)
{
    return hy_layout_make(hy_int(extent), hy_int(stride));
}

HY_LAYOUT_FN_ hy_layout hy_dense_(hy_tuple shape, bool is_last_fastest)
{
    hy_layout layout = hy_without_strides_(shape);
    hy_index size = 1;
    HY_EACH_ (k, shape.nesting.count) {
        int i = is_last_fastest ? shape.nesting.count - 1 - k : k;
        layout.stride[i] = size;
        size = hy_wrapping_mad_(size, shape.leaf[i], 0);
    }
    return layout;
}

/* A shape that is sound has sound dense strides. */
HY_LAYOUT_FN_ hy_tuple hy_checked_shape_(hy_tuple shape)
{
    return hy_layout_shape(hy_checked_(hy_without_strides_(shape)));
}

HY_LAYOUT_FN_ hy_layout hy_layout_row_major(hy_tuple shape)
{
    return hy_dense_(hy_checked_shape_(shape), true);
}

HY_LAYOUT_FN_ hy_layout hy_layout_col_major(hy_tuple shape)
{
    return hy_dense_(hy_checked_shape_(shape), false);
}

/* The numbers of the leaves from the lowest key to the highest; of equal keys, the leftmost first. */
HY_LAYOUT_FN_ hy_tuple hy_sorted_(hy_tuple keys)
{
    hy_tuple sorted = keys;
    HY_EACH_ (i, keys.nesting.count) {
        int place = 0;
        HY_EACH_ (j, keys.nesting.count)
            place += j < i ? keys.leaf[j] <= keys.leaf[i] : keys.leaf[j] < keys.leaf[i];
        sorted.leaf[place] = i;
    }
    return sorted;
}

HY_LAYOUT_FN_ hy_layout hy_layout_ordered(hy_tuple shape, hy_tuple order)
{
    hy_layout layout = hy_checked_(hy_without_strides_(shape));
    hy_inherit_(&layout.error, order.error);
    hy_refuse_(&layout.error, !hy_congruent_(shape.nesting, order.nesting), HY_LAYOUT_NOT_CONGRUENT);

    hy_tuple sorted = hy_sorted_(order);
    hy_index size = 1;
    HY_EACH_ (k, order.nesting.count) {
        layout.stride[sorted.leaf[k]] = size;
        size = hy_wrapping_mad_(size, shape.leaf[sorted.leaf[k]], 0);
    }
    return layout;
}

HY_LAYOUT_FN_ hy_layout hy_layout_append(hy_layout layout, hy_layout mode)
{
    return hy_checked_(hy_append_(layout, mode));
}

HY_LAYOUT_FN_ hy_tiler hy_tiler_make(hy_layout modes)
{
    hy_tiler tiler = {modes};
    return tiler;
}

HY_LAYOUT_FN_ hy_layout hy_layout_runtime(hy_layout layout, unsigned leaves)
{
    layout.runtime |= leaves & ((1U << layout.nesting.count) - 1);
    return layout;
}

/* ---- Reading layouts ---- */

HY_LAYOUT_FN_ int hy_layout_rank(hy_layout layout)
{
    return __builtin_popcount(hy_mode_ends_(layout.nesting));
}

HY_LAYOUT_FN_ hy_layout hy_layout_mode(hy_layout layout, int k)
{
    hy_layout mode = hy_begin_(layout.error, HY_LAYOUT_OK);
    hy_nesting inner = hy_unwrap_(layout).nesting;
    int current = 0, depth = 0;
    HY_EACH_ (i, inner.count) {
        if (current == k)
            hy_copy_leaf_(&mode, &layout, inner, i);
        depth += hy_descent_(inner, i);
        current += depth == 0;
    }
    hy_refuse_(&mode.error, !mode.nesting.count, HY_LAYOUT_OUT_OF_RANGE);
    return mode;
}

HY_LAYOUT_FN_ hy_index hy_layout_size(hy_layout layout)
{
    hy_index size = 1;
    HY_EACH_ (i, layout.nesting.count)
        size = hy_wrapping_mad_(size, layout.shape[i], 0);
    return size;
}

HY_LAYOUT_FN_ hy_index hy_layout_cosize(hy_layout layout)
{
    hy_index cosize = 1;
    HY_EACH_ (i, layout.nesting.count)
        cosize = hy_wrapping_mad_(hy_last_(layout.shape[i]), layout.stride[i], cosize);
    return hy_layout_size(layout) ? cosize : 0;
}

HY_LAYOUT_FN_ bool hy_layout_equal(hy_layout a, hy_layout b)
{
    bool is_equal = !a.error && !b.error && hy_congruent_(a.nesting, b.nesting);
    HY_EACH_ (i, a.nesting.count)
        is_equal &= a.shape[i] == b.shape[i] && (a.shape[i] == 1 || a.stride[i] == b.stride[i]);
    return is_equal;
}

HY_LAYOUT_FN_ hy_index hy_dot_(hy_layout layout, hy_tuple natural)
{
    hy_index index = 0;
    HY_EACH_ (i, layout.nesting.count)
        index = hy_wrapping_mad_(natural.leaf[i], layout.stride[i], index);
    return index;
}

HY_LAYOUT_FN_ hy_index hy_layout_crd2idx(hy_layout layout, hy_tuple coordinate)
{
    return hy_dot_(layout, hy_split_(hy_layout_shape(layout), coordinate));
}

HY_LAYOUT_FN_ hy_index hy_layout_at(hy_layout layout, hy_index i)
{
    return hy_layout_crd2idx(layout, hy_int(i));
}

/* The largest strides take all that they can, which finds the coordinate unless leaves interleave. */
HY_LAYOUT_FN_ hy_tuple hy_layout_idx2crd(hy_layout layout, hy_index index)
{
    hy_tuple coordinate = hy_layout_shape(layout), sorted = hy_sorted_(hy_layout_stride(layout));
    hy_refuse_(&coordinate.error, index < 0 || index >= hy_layout_cosize(layout), HY_LAYOUT_OUT_OF_RANGE);

    hy_index reach = hy_layout_cosize(layout); /* of the leaves that are still to come */
    bool interleaves = false;
    HY_EACH_ (k, layout.nesting.count) {
        hy_index i = sorted.leaf[layout.nesting.count - 1 - k];
        hy_index last = hy_last_(layout.shape[i]), stride = layout.stride[i];
        coordinate.leaf[i] = stride ? hy_min_(hy_div_(index, stride), last) : 0;
        index = (hy_index)((hy_bits_)index - (hy_bits_)coordinate.leaf[i] * (hy_bits_)stride);
        reach = hy_wrapping_mad_(-last, stride, reach);
        interleaves |= last && stride && reach > stride;
    }
    hy_refuse_(&coordinate.error, index != 0, interleaves ? HY_LAYOUT_NOT_INJECTIVE : HY_LAYOUT_OUT_OF_RANGE);
    return coordinate;
}

#endif
