/* The geometry behind <halyard/tensor.h>: which scalar of memory each index of a tensor names.
 * Nothing here but HY_MAX_RANK is for users.
 *
 * A view remembers the coordinates of the tensor that it was cut from. So an access folds to what one
 * writes by hand, `(origin + i * pitch) * stride`, and an edge test to `origin + i * pitch < limit`.
 * Axes are unrolled by the preprocessor: with constant subscripts alone, a view dissolves into registers. */
#pragma once

#include "layout.h"

#ifdef __OPENCL_VERSION__
#define HY__TEXT constant char *
void __hy_static_error(constant char *reason);
#define HY__REFUSE_STATIC(is_bad, reason) \
    (__builtin_constant_p(is_bad) && (is_bad) ? __hy_static_error(reason) : (void)0)
#else
#include <stdio.h>
#include <stdlib.h>
#define HY__TEXT const char *
#define HY__REFUSE_STATIC(is_bad, reason) ((void)0)
#endif

#define HY_MAX_RANK 6
#define HY__EACH_AXIS(HY__X) HY__X(0) HY__X(1) HY__X(2) HY__X(3) HY__X(4) HY__X(5)

/* Lane l of element i is at coordinate origin + i * pitch + l * lane_pitch, and exists if that is below
 * limit. An axis that is not vectorized has one lane, and one past the rank has one element. */
typedef struct hy__axis {
    hy_index extent, lanes;
    hy_index origin, pitch, lane_pitch, limit;
    hy_index stride; /* scalars of memory for each coordinate */
} hy__axis;

typedef struct hy__view {
    hy__axis axes[HY_MAX_RANK];
    hy_index offset;
    int rank;
    bool is_empty;
    HY__TEXT error;
} hy__view;

/* One number for each axis. Its count travels beside it, where the inliner can see it. */
typedef struct hy__list {
    hy_index at[HY_MAX_RANK];
} hy__list;

static inline hy__list hy__list_of(hy_index a, hy_index b, hy_index c, hy_index d, hy_index e, hy_index f)
{
    hy__list list = {{a, b, c, d, e, f}};
    return list;
}

static inline void hy__spoil_if(hy__view *v, bool is_bad, HY__TEXT reason)
{
    v->error = is_bad && !v->error ? reason : v->error;
    v->is_empty |= is_bad;
}

/* A compile error if a kernel's constants break the rule. Otherwise the view becomes empty, and says why. */
#define HY__REQUIRE(v, condition, reason)      \
    do {                                       \
        bool hy__is_bad = !(condition);        \
        HY__REFUSE_STATIC(hy__is_bad, reason); \
        hy__spoil_if(v, hy__is_bad, reason);   \
    } while (0)

/* a * b + c. Only the host looks for overflow. */
static inline hy_index hy__mad(hy__view *v, hy_index a, hy_index b, hy_index c)
{
#ifdef __OPENCL_VERSION__
    (void)v;
    return a * b + c;
#else
    hy_index result;
    bool overflows = __builtin_mul_overflow(a, b, &result) || __builtin_add_overflow(result, c, &result);
    hy__spoil_if(v, overflows, "the tensor's size overflows 64 bits");
    return overflows ? 0 : result;
#endif
}

/* For n >= 0 and size > 0. */
static inline hy_index hy__divide_up(hy_index n, hy_index size)
{
    return (hy_index)(((size_t)n + (size_t)size - 1) / (size_t)size);
}

/* Making views */

static inline void hy__set_axis(hy__axis *a, hy_index extent, hy_index stride)
{
    a->extent = a->limit = extent;
    a->lanes = a->pitch = a->lane_pitch = 1;
    a->origin = 0;
    a->stride = stride;
}

static inline void hy__set_axes(hy__view *v, int rank, hy__list extents, hy__list strides)
{
    v->rank = rank;
#define HY__X(k) hy__set_axis(&v->axes[k], (k) < rank ? extents.at[k] : 1, (k) < rank ? strides.at[k] : 0);
    HY__EACH_AXIS(HY__X)
#undef HY__X
}

static inline hy__view hy__trusted_view(int rank, hy__list extents, hy__list strides)
{
    hy__view v;
    hy__set_axes(&v, rank, extents, strides);
    v.offset = 0;
    v.is_empty = false;
    v.error = 0;
    return v;
}

static inline void hy__check_extent(hy__view *v, hy__axis *a)
{
    HY__REQUIRE(v, a->extent >= 0, "a tensor's extent is negative");
    if (a->extent < 0)
        a->extent = a->limit = 0;
}

static inline void hy__check_extents(hy__view *v)
{
#define HY__X(k) hy__check_extent(v, &v->axes[k]);
    HY__EACH_AXIS(HY__X)
#undef HY__X
}

static inline hy__view hy__strided_view(int rank, hy__list extents, int stride_count, hy__list strides)
{
    hy__view v = hy__trusted_view(rank, extents, strides);
    hy__check_extents(&v);
    HY__REQUIRE(&v, stride_count == rank, "a tensor needs one stride for each extent");
    return v;
}

/* Returns the number of elements. */
static inline hy_index hy__set_row_major(hy__view *v, int rank, hy__list extents)
{
    hy_index size = 1;
    hy__set_axes(v, rank, extents, extents);
    hy__check_extents(v);
#define HY__X(k)                                  \
    v->axes[HY_MAX_RANK - 1 - (k)].stride = size; \
    size = hy__mad(v, size, v->axes[HY_MAX_RANK - 1 - (k)].extent, 0);
    HY__EACH_AXIS(HY__X)
#undef HY__X
    return size;
}

/* A negative `room` is unknown. */
static inline hy__view hy__row_major_view(hy_index room, int rank, hy__list extents)
{
    hy__view v = hy__trusted_view(0, extents, extents);
    hy_index size = hy__set_row_major(&v, rank, extents);
    HY__REQUIRE(&v, room < 0 || size <= room, "the tensor is larger than its storage");
    return v;
}

/* Asking */

static inline hy__axis *hy__axis_of(hy__view *v, int axis)
{
    bool exists = axis >= 0 && axis < v->rank;
    HY__REQUIRE(v, exists, "the tensor has no such axis");
    return &v->axes[axis >= 0 && axis < HY_MAX_RANK ? axis : 0];
}

static inline hy_index hy__axis_dim(const hy__view *v, const hy__axis *a)
{
    if (v->is_empty || a->limit <= a->origin)
        return 0;
    hy_index before_limit = hy__divide_up(a->limit - a->origin, a->pitch);
    return before_limit < a->extent ? before_limit : a->extent;
}

static inline hy_index hy__dim(hy__view *v, int axis)
{
    const hy__axis *a = hy__axis_of(v, axis);
    return hy__axis_dim(v, a);
}

static inline hy_index hy__extent(hy__view *v, int axis)
{
    return hy__axis_of(v, axis)->extent;
}

static inline hy_index hy__size(hy__view *v)
{
    hy_index size = 1;
#define HY__X(k) size = hy__mad(v, size, hy__axis_dim(v, &v->axes[k]), 0);
    HY__EACH_AXIS(HY__X)
#undef HY__X
    return size;
}

static inline hy_index hy__lane_count(hy__view *v)
{
    hy_index count = 1;
#define HY__X(k) count = hy__mad(v, count, v->axes[k].lanes, 0);
    HY__EACH_AXIS(HY__X)
#undef HY__X
    return count;
}

static inline void hy__require_rank(hy__view *v, int count)
{
    HY__REQUIRE(v, count == v->rank, "the number of indices is not the tensor's rank");
}

static inline void hy__require_scalars(hy__view *v)
{
    HY__REQUIRE(v, hy__lane_count(v) == 1, "the tensor is vectorized, but this needs scalar elements");
}

/* Scalars. Along an axis they are numbered element by element, lane by lane. */

static inline hy_index hy__coordinate(const hy__axis *a, hy_index scalar)
{
    size_t element = (size_t)scalar / (size_t)a->lanes, lane = (size_t)scalar % (size_t)a->lanes;
    return a->origin + (hy_index)element * a->pitch + (hy_index)lane * a->lane_pitch;
}

static inline bool hy__axis_has(const hy__axis *a, hy_index scalar)
{
    return scalar >= 0 && scalar < a->extent * a->lanes && hy__coordinate(a, scalar) < a->limit;
}

static inline bool hy__has_scalar(const hy__view *v, const hy__list *scalar)
{
    bool has = !v->is_empty;
#define HY__X(k) has &= hy__axis_has(&v->axes[k], scalar->at[k]);
    HY__EACH_AXIS(HY__X)
#undef HY__X
    return has;
}

static inline hy_index hy__scalar_offset(const hy__view *v, const hy__list *scalar)
{
    hy_index offset = v->offset;
#define HY__X(k) offset += hy__coordinate(&v->axes[k], scalar->at[k]) * v->axes[k].stride;
    HY__EACH_AXIS(HY__X)
#undef HY__X
    return offset;
}

static inline bool hy__inside(hy__view *v, int count, hy__list index)
{
    hy__require_rank(v, count);
#define HY__X(k) index.at[k] = hy__mad(v, index.at[k], v->axes[k].lanes, 0);
    HY__EACH_AXIS(HY__X)
#undef HY__X
    return hy__has_scalar(v, &index);
}

/* Scalar number n, counted row by row. */
static inline hy__list hy__nth_scalar(const hy__view *v, hy_index n)
{
    hy__list scalar;
#define HY__X(k)                                                                  \
    scalar.at[HY_MAX_RANK - 1 - (k)] = n % v->axes[HY_MAX_RANK - 1 - (k)].extent; \
    n /= v->axes[HY_MAX_RANK - 1 - (k)].extent;
    HY__EACH_AXIS(HY__X)
#undef HY__X
    return scalar;
}

/* Cutting */

/* Lowers the limit to the axis's end, so that a part which overhangs it is an edge. */
static inline void hy__clip(hy__view *v, hy__axis *a)
{
    hy_index end = hy__mad(v, a->extent, a->pitch, a->origin);
    a->limit = end < a->limit ? end : a->limit;
}

static inline void hy__narrow(hy__view *v, hy__axis *a, hy_index first, hy_index count)
{
    hy__clip(v, a);
    a->origin = hy__mad(v, first, a->pitch, a->origin);
    a->extent = count;
    (void)hy__mad(v, count, a->pitch, a->origin);
}

static inline hy_index hy__part_size(hy__view *v, hy_index size)
{
    HY__REQUIRE(v, size > 0, "the extents of a tile, a vector or a thread shape must be positive");
    return size > 0 ? size : 1;
}

/* Makes an element of every `size` elements. */
static inline void hy__group(hy__view *v, hy__axis *a, hy_index size)
{
    if ((size_t)a->extent % (size_t)size != 0)
        hy__clip(v, a);
    a->extent = hy__divide_up(a->extent, size);
    a->pitch = hy__mad(v, a->pitch, size, 0);
    a->pitch += a->pitch == 0; /* after an overflow */
}

static inline void hy__require_shape(hy__view *v, int count)
{
    HY__REQUIRE(v, count == v->rank, "the shape does not have the tensor's rank");
}

static inline void hy__tile_axis(hy__view *v, hy__axis *a, hy_index size, hy_index index)
{
    size = hy__part_size(v, size);
    HY__REQUIRE(v, index >= 0, "a tile's index is negative");
    hy__narrow(v, a, hy__mad(v, index, size, 0), size);
}

static inline void hy__tile(hy__view *v, int rank, hy__list shape, int count, hy__list index)
{
    hy__require_shape(v, rank);
    hy__require_rank(v, count);
#define HY__X(k)    \
    if ((k) < rank) \
        hy__tile_axis(v, &v->axes[k], shape.at[k], index.at[k]);
    HY__EACH_AXIS(HY__X)
#undef HY__X
}

static inline hy_index hy__tile_count(hy__view *v, int axis, hy_index size)
{
    size = hy__part_size(v, size);
    return hy__divide_up(hy__dim(v, axis), size);
}

static inline void hy__vectorize_axis(hy__view *v, hy__axis *a, hy_index lanes)
{
    a->lanes = hy__part_size(v, lanes);
    a->lane_pitch = a->pitch;
    hy__group(v, a, a->lanes);
}

static inline void hy__vectorize(hy__view *v, int rank, hy__list shape)
{
    hy__require_shape(v, rank);
    hy__require_scalars(v);
#define HY__X(k)    \
    if ((k) < rank) \
        hy__vectorize_axis(v, &v->axes[k], shape.at[k]);
    HY__EACH_AXIS(HY__X)
#undef HY__X
}

static inline void hy__distribute_axis(hy__view *v, hy__axis *a, hy_index threads, hy_index thread)
{
    hy_index pitch = a->pitch;
    threads = hy__part_size(v, threads);
    hy__group(v, a, threads);
    a->origin = hy__mad(v, thread, pitch, a->origin);
    v->is_empty |= thread < 0 || thread >= threads;
}

static inline void hy__distribute(hy__view *v, int rank, hy__list threads, int count, hy__list thread)
{
    hy__require_shape(v, rank);
    hy__require_rank(v, count);
#define HY__X(k)    \
    if ((k) < rank) \
        hy__distribute_axis(v, &v->axes[k], threads.at[k], thread.at[k]);
    HY__EACH_AXIS(HY__X)
#undef HY__X
}

static inline void hy__element_axis(hy__view *v, hy__axis *a, hy_index index)
{
    v->is_empty |= index < 0 || index >= a->extent;
    a->origin = hy__mad(v, index, a->pitch, a->origin);
    a->extent = a->lanes;
    a->pitch = a->lane_pitch;
    a->lanes = 1;
}

static inline void hy__element(hy__view *v, int count, hy__list index)
{
    hy__require_rank(v, count);
#define HY__X(k)     \
    if ((k) < count) \
        hy__element_axis(v, &v->axes[k], index.at[k]);
    HY__EACH_AXIS(HY__X)
#undef HY__X
}

static inline void hy__vector_element(hy__view *v, hy_index lanes, int count, hy__list index)
{
    HY__REQUIRE(v, lanes == hy__lane_count(v), "the vector's length is not that of the tensor's elements");
    hy__element(v, count, index);
}

static inline void hy__slice(hy__view *v, int axis, hy_index begin, hy_index end)
{
    bool is_range = begin >= 0 && begin <= end;
    HY__REQUIRE(v, is_range, "a slice needs 0 <= begin <= end");
    hy__narrow(v, hy__axis_of(v, axis), begin, is_range ? end - begin : 0);
}

static inline void hy__select(hy__view *v, int axis, hy_index index)
{
    const hy__axis *a = hy__axis_of(v, axis);
    hy_index coordinate = hy__mad(v, index, a->pitch, a->origin);

    HY__REQUIRE(v, a->lanes == 1, "a vectorized axis cannot be removed");
    HY__REQUIRE(v, v->rank > 1, "a tensor's only axis cannot be removed");
    v->is_empty |= !hy__axis_has(a, index);
    v->offset = hy__mad(v, coordinate, a->stride, v->offset);
#define HY__X(k)                              \
    if ((k) >= axis && (k) + 1 < HY_MAX_RANK) \
        v->axes[k] = v->axes[((k) + 1) % HY_MAX_RANK];
    HY__EACH_AXIS(HY__X)
#undef HY__X
    hy__set_axis(&v->axes[HY_MAX_RANK - 1], 1, 0);
    v->rank -= v->rank > 1;
}

static inline void hy__swap_axes_if(hy__view *v, bool condition, int i, int j)
{
    hy__axis first = v->axes[i], second = v->axes[j];
    if (condition) {
        v->axes[i] = second;
        v->axes[j] = first;
    }
}

static inline void hy__transpose(hy__view *v, int unused)
{
    (void)unused;
#define HY__X(k)                                             \
    if ((k) > 0)                                             \
        hy__swap_axes_if(v, v->rank == (k) + 1, 0, k);       \
    if ((k) > 2)                                             \
        hy__swap_axes_if(v, v->rank == (k) + 1, 1, (k) - 1); \
    if ((k) > 4)                                             \
        hy__swap_axes_if(v, v->rank == (k) + 1, 2, (k) - 2);
    HY__EACH_AXIS(HY__X)
#undef HY__X
}

/* `size` is that of the axes after this one. Returns it with this one. */
static inline hy_index hy__flatten_axis(hy__view *v, const hy__axis *a, hy_index size)
{
    HY__REQUIRE(v, a->extent <= 1 || size == 0 || hy__mad(v, a->pitch, a->stride, 0) == size,
                "the tensor is not contiguous in row-major order");
    HY__REQUIRE(v, a->extent == 0 || a->origin + (a->extent - 1) * a->pitch < a->limit,
                "the tensor is cut by an edge, so it is not contiguous");
    v->offset = hy__mad(v, a->origin, a->stride, v->offset);
    return hy__mad(v, size, a->extent, 0);
}

/* Moves the offset to the start of a contiguous view, whose axes must then be set. Returns its size. */
static inline hy_index hy__flatten(hy__view *v)
{
    hy_index size = 1;
    hy__require_scalars(v);
#define HY__X(k) size = hy__flatten_axis(v, &v->axes[HY_MAX_RANK - 1 - (k)], size);
    HY__EACH_AXIS(HY__X)
#undef HY__X
    return size;
}

static inline void hy__reshape(hy__view *v, int rank, hy__list extents)
{
    hy_index size = hy__flatten(v), new_size = hy__set_row_major(v, rank, extents);
    HY__REQUIRE(v, new_size == size, "the new shape has another number of elements");
}

/* Layouts. Each leaf is an axis. */

static inline hy__view hy__layout_view(hy__view *v, const hy_layout *layout)
{
    hy__list extents, strides;
    int count = layout->nesting.count;
    bool fits = count >= 1 && count <= HY_MAX_RANK;

    HY__REQUIRE(v, layout->error == HY_LAYOUT_OK, "the layout is impossible");
    HY__REQUIRE(v, fits, "a tensor's layout must have 1 to 6 leaves");
#define HY__X(k)                      \
    extents.at[k] = layout->shape[k]; \
    strides.at[k] = layout->stride[k];
    HY__EACH_AXIS(HY__X)
#undef HY__X
    return hy__trusted_view(fits ? count : 1, extents, strides);
}

static inline hy_index hy__cosize(hy__view *v)
{
    hy_index cosize = 1;
#define HY__X(k) cosize = hy__mad(v, v->axes[k].extent - 1, v->axes[k].stride, cosize);
    HY__EACH_AXIS(HY__X)
#undef HY__X
    return hy__size(v) ? cosize : 0;
}

static inline void hy__with_layout(hy__view *v, hy_layout layout)
{
    hy_index size = hy__flatten(v);
    hy__view through = hy__layout_view(v, &layout);

    HY__REQUIRE(v, hy__cosize(&through) <= size && !through.error,
                "the layout reaches past the tensor's end");
    v->rank = through.rank;
#define HY__X(k) v->axes[k] = through.axes[k];
    HY__EACH_AXIS(HY__X)
#undef HY__X
}

static inline hy_layout hy__layout(hy__view *v, int unused)
{
    hy_layout layout = hy_layout_empty();
    (void)unused;
#define HY__X(k)                                                                  \
    if ((k) < v->rank)                                                            \
        layout =                                                                  \
            hy_layout_append(layout, hy_layout_leaf(hy__axis_dim(v, &v->axes[k]), \
                                                    hy__mad(v, v->axes[k].pitch, v->axes[k].stride, 0)));
    HY__EACH_AXIS(HY__X)
#undef HY__X
    return layout;
}

/* A thread's place on one axis. If ids are dense, the axes with smaller strides just fill this one's. */
static inline hy_index hy__thread_place(hy__view *v, hy__view *threads, const hy__axis *a, hy_index id)
{
    hy_index below = 1;
    if (a->extent <= 1)
        return 0;
#define HY__X(k) \
    below = hy__mad(v, below, threads->axes[k].stride <= a->stride ? threads->axes[k].extent : 1, 0);
    HY__EACH_AXIS(HY__X)
#undef HY__X
    bool is_dense = a->stride > 0 && below == hy__mad(v, a->stride, a->extent, 0);
    HY__REQUIRE(v, is_dense, "the thread layout must give each id from 0 up exactly one place");
    return is_dense ? (hy_index)((size_t)id / (size_t)a->stride % (size_t)a->extent) : 0;
}

static inline void hy__distribute_by(hy__view *v, hy_layout layout, hy_index id)
{
    hy__view threads = hy__layout_view(v, &layout);
    hy__list shape, place;

    hy__require_shape(v, threads.rank);
#define HY__X(k)                          \
    shape.at[k] = threads.axes[k].extent; \
    place.at[k] = hy__thread_place(v, &threads, &threads.axes[k], id);
    HY__EACH_AXIS(HY__X)
#undef HY__X
    hy__distribute(v, threads.rank, shape, threads.rank, place);
    v->is_empty |= id < 0 || id >= hy__size(&threads);
}

/* Walking */

/* A walk over a view's scalars by one thread of a team. Its loops count from 0 in every thread. */
typedef struct hy__walk {
    hy__list round, end, step, start;
} hy__walk;

/* The team is a box of threads, with x along the last axis. The first axis takes the sides that are left. */
static inline hy__walk hy__start_walk(const hy__view *v, hy__list team, hy__list thread)
{
    hy__walk w;
    if (v->rank < 3) {
        thread.at[1] += thread.at[2] * team.at[1];
        team.at[1] *= team.at[2];
    }
    if (v->rank < 2) {
        thread.at[0] += thread.at[1] * team.at[0];
        team.at[0] *= team.at[1];
    }
#define HY__SIDE(list, k, otherwise)     \
    (v->rank == (k) + 1   ? (list).at[0] \
     : v->rank == (k) + 2 ? (list).at[1] \
     : v->rank == (k) + 3 ? (list).at[2] \
                          : (otherwise))
#define HY__X(k)                                        \
    w.round.at[k] = 0;                                  \
    w.end.at[k] = v->axes[k].extent * v->axes[k].lanes; \
    w.step.at[k] = HY__SIDE(team, k, 1);                \
    w.start.at[k] = HY__SIDE(thread, k, 0);
    HY__EACH_AXIS(HY__X)
#undef HY__X
#undef HY__SIDE
    return w;
}

static inline hy__list hy__walk_scalar(const hy__walk *w)
{
    hy__list scalar;
#define HY__X(k) scalar.at[k] = w->round.at[k] + w->start.at[k];
    HY__EACH_AXIS(HY__X)
#undef HY__X
    return scalar;
}

/* The finalizer knows the block's size, so it folds the first test here, and the next two functions. */
static inline bool hy__walk_on(hy__walk *w, int k)
{
    w->round.at[k] += w->step.at[k];
    return (w->step.at[k] < w->end.at[k]) & (w->round.at[k] < w->end.at[k]);
}

static inline bool hy__walk_has_one_round(const hy__walk *w)
{
    bool has_one = true;
#define HY__X(k) has_one &= w->step.at[k] >= w->end.at[k];
    HY__EACH_AXIS(HY__X)
#undef HY__X
    return has_one;
}

static inline bool hy__walk_is_even(const hy__walk *w)
{
    bool is_even = true;
#define HY__X(k) is_even &= w->end.at[k] > 0 && (size_t)w->end.at[k] % (size_t)w->step.at[k] == 0;
    HY__EACH_AXIS(HY__X)
#undef HY__X
    return is_even;
}

/* No edge cuts it. */
static inline bool hy__is_whole(const hy__view *v)
{
    hy__list last;
#define HY__X(k) last.at[k] = v->axes[k].extent * v->axes[k].lanes - 1;
    HY__EACH_AXIS(HY__X)
#undef HY__X
    return hy__has_scalar(v, &last);
}

static inline void hy__require_same_shape(hy__view *to, const hy__view *from)
{
    bool is_same = to->rank == from->rank;
#define HY__X(k) \
    is_same &= to->axes[k].extent * to->axes[k].lanes == from->axes[k].extent * from->axes[k].lanes;
    HY__EACH_AXIS(HY__X)
#undef HY__X
    hy__spoil_if(to, from->error != 0, from->error);
    HY__REQUIRE(to, is_same, "the two tensors of a copy have different shapes");
}

typedef struct hy__tiling {
    hy__list shape, index;
    bool has_started, is_in_body, is_done;
} hy__tiling;

static inline hy__tiling hy__start_tiling(hy__list shape)
{
    hy__tiling tiling = {shape, {{0}}, false, false, false};
    return tiling;
}

/* Steps like an odometer, last axis first. A body that never finished has left by `break`. */
static inline bool hy__next_tile(hy__tiling *t, hy__view *v, int rank)
{
    bool carries = t->has_started, exists = !t->is_in_body;
    hy__require_shape(v, rank);
#define HY__STEP(k)                                            \
    if ((k) < rank) {                                          \
        hy_index count = hy__tile_count(v, k, t->shape.at[k]); \
        t->index.at[k] += carries;                             \
        carries = t->index.at[k] == count;                     \
        t->index.at[k] = carries ? 0 : t->index.at[k];         \
        exists &= count > 0;                                   \
    }
#define HY__X(k) HY__STEP(HY_MAX_RANK - 1 - (k))
    HY__EACH_AXIS(HY__X)
#undef HY__X
#undef HY__STEP
    t->has_started = t->is_in_body = true;
    return exists && !carries;
}

/* Misuse. Reading or writing has no way to return an error, so on the host it stops as `assert` does. */

#ifdef __OPENCL_VERSION__
#define HY__CHECK(v) ((void)0)
#define HY__CHECK_INDEX(v, index) ((void)0)
#else
static inline void hy__stop_on(const char *error, const char *file, int line)
{
    if (!error)
        return;
    fprintf(stderr, "%s:%d: error: %s\n", file, line, error);
    abort();
}

#define HY__CHECK(v) hy__stop_on((v)->error, __FILE__, __LINE__)
#define HY__CHECK_INDEX(v, index) \
    hy__stop_on(hy__has_scalar(v, index) ? NULL : "the index is outside the tensor", __FILE__, __LINE__)
#endif
