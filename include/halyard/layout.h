/* Layouts: functions from coordinates to indices, and CuTe's algebra of them. See docs/layouts.md.
 *
 * This header is the same in C11, C++17 and OpenCL C. Everything is a value: nothing is allocated, and any
 * thread may call anything. A refusal is kept in the result's `error` and passes to whatever is computed
 * from it, so one check at the end is enough. Names that end in an underscore are private.
 */
#ifndef HALYARD_LAYOUT_H
#define HALYARD_LAYOUT_H

#define HY_MAX_LEAVES 16
#define HY_MAX_DEPTH 15

#if defined(__OPENCL_C_VERSION__) || defined(__OPENCL_CPP_VERSION__)
#define HY_LAYOUT_IN_KERNEL_ 1
typedef long hy_index;
typedef unsigned long hy_bits_;
/* A vector is one value to the compiler, which folds it where it would leave an array in memory. */
typedef long hy_leaves __attribute__((ext_vector_type(HY_MAX_LEAVES), aligned(8)));
#define HY_EACH_(i, n) _Pragma("clang loop unroll(full)") for (int i = 0, i##_end = (n); i < i##_end; i++)
#else
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
typedef int64_t hy_index;
typedef uint64_t hy_bits_;
typedef int64_t hy_leaves[HY_MAX_LEAVES];
#define HY_EACH_(i, n) for (int i = 0, i##_end = (n); i < i##_end; i++) /* NOLINT(bugprone-macro-*) */
#endif

#define HY_LAYOUT_FN_ static inline __attribute__((unused))

#define HY_LAYOUT_ERRORS(X)                                                                      \
    X(OK, "ok: no error")                                                                        \
    X(DIVISIBILITY, "divisibility: an extent or a stride does not divide the one that it cuts")  \
    X(CARRY, "carry: each leaf composes, but their sum runs from one leaf into the next")        \
    X(NO_COMPLEMENT, "no-complement: shifted copies of the layout cannot fill its gaps exactly") \
    X(NOT_INJECTIVE, "not-injective: two coordinates share an index, or two leaves interleave")  \
    X(OVERLAP, "overlap: the two bit fields of the swizzle overlap")                             \
    X(NOT_CONGRUENT, "not-congruent: the ranks or the nestings do not match")                    \
    X(OUT_OF_RANGE, "out-of-range: a number is negative, or lies outside what it selects from")  \
    X(EMPTY, "empty: an extent is 0, or a tuple has no parts")                                   \
    X(OVERFLOW, "overflow: a size or an index does not fit in a signed 64-bit integer")          \
    X(TOO_LARGE, "too-large: there are more than 16 leaves, or more than 15 levels of nesting")  \
    X(SYNTAX, "syntax: the text is not in the notation of layouts")

#define HY_LAYOUT_ENUMERATOR_(id, reason) HY_LAYOUT_##id,
typedef enum hy_layout_error { HY_LAYOUT_ERRORS(HY_LAYOUT_ENUMERATOR_) } hy_layout_error;

/* How `count` leaves are bracketed. Four bits for each leaf count the brackets before it and after it. */
typedef struct hy_nesting {
    hy_bits_ opens, closes;
    int count;
} hy_nesting;

/* An integer, or a tuple of tuples. Zeroed, it is the empty tuple. */
typedef struct hy_tuple {
    hy_leaves leaf;
    hy_nesting nesting;
    unsigned is_free; /* a bit for each leaf: see hy_all */
    hy_layout_error error;
} hy_tuple;

typedef struct hy_layout {
    hy_leaves shape, stride;
    hy_nesting nesting;
    unsigned runtime; /* a bit for each leaf: see hy_layout_runtime */
    hy_layout_error error;
} hy_layout;

/* One layout for each leading mode of whatever it is applied to: the modes of `modes`. */
typedef struct hy_tiler {
    hy_layout modes;
} hy_tiler;

/* A layout that starts at an offset. Its error is the layout's. */
typedef struct hy_layout_view {
    hy_layout layout;
    hy_index offset;
} hy_layout_view;

/* Where each vector starts, and the layout inside one. Both have the same error. */
typedef struct hy_layout_vectors {
    hy_layout outer, element;
} hy_layout_vectors;

typedef struct hy_swizzle {
    int bits, base, shift;
    hy_layout_error error;
} hy_swizzle;

/* ---- Tuples ---- */

/* HY_TUPLE(2, 3) is (2,3), and HY_NEST(HY_TUPLE(2, 2), hy_int(3)) is ((2,2),3). */
#define HY_TUPLE(...)                                                                                      \
    HY_TUPLE_(HY_COUNT_(__VA_ARGS__), __VA_ARGS__, 0L, 0L, 0L, 0L, 0L, 0L, 0L, 0L, 0L, 0L, 0L, 0L, 0L, 0L, \
              0L, 0L, 0L)
#define HY_NEST(...) HY_FOLD_(hy_tuple_append, hy_tuple_empty(), __VA_ARGS__)

HY_LAYOUT_FN_ hy_tuple hy_int(hy_index value);
/* In a coordinate for hy_layout_slice, a part that stays free. It is written `_`. */
HY_LAYOUT_FN_ hy_tuple hy_all(void);
HY_LAYOUT_FN_ hy_tuple hy_tuple_empty(void);
HY_LAYOUT_FN_ hy_tuple hy_tuple_append(hy_tuple tuple, hy_tuple mode);
HY_LAYOUT_FN_ hy_tuple hy_tuple_mode(hy_tuple tuple, int k);
HY_LAYOUT_FN_ int hy_tuple_rank(hy_tuple tuple);
HY_LAYOUT_FN_ bool hy_tuple_equal(hy_tuple a, hy_tuple b);
/* A coordinate (flat, per mode or mixed) nested like `shape`, the leftmost leaf fastest. */
HY_LAYOUT_FN_ hy_tuple hy_tuple_natural(hy_tuple shape, hy_tuple coordinate);

/* ---- Making layouts ---- */

#define HY_ROW_MAJOR(...) hy_layout_row_major(HY_TUPLE(__VA_ARGS__))
#define HY_COL_MAJOR(...) hy_layout_col_major(HY_TUPLE(__VA_ARGS__))
/* The layout, or the tiler, whose modes are up to eight layouts. */
#define HY_MODES(...) HY_FOLD_(hy_layout_append, hy_layout_empty(), __VA_ARGS__)
#define HY_TILER(...) hy_tiler_make(HY_MODES(__VA_ARGS__))

HY_LAYOUT_FN_ hy_layout hy_layout_make(hy_tuple shape, hy_tuple stride);
HY_LAYOUT_FN_ hy_layout hy_layout_leaf(hy_index extent, hy_index stride);
HY_LAYOUT_FN_ hy_layout hy_layout_empty(void);
HY_LAYOUT_FN_ hy_layout hy_layout_row_major(hy_tuple shape);
HY_LAYOUT_FN_ hy_layout hy_layout_col_major(hy_tuple shape);
HY_LAYOUT_FN_ hy_layout hy_layout_ordered(hy_tuple shape, hy_tuple order);
HY_LAYOUT_FN_ hy_layout hy_layout_append(hy_layout layout, hy_layout mode);
HY_LAYOUT_FN_ hy_tiler hy_tiler_make(hy_layout modes);
/* Marks leaves (bit i for leaf i) whose extent or stride a kernel learns only as it runs. The algebra
 * never drops or merges those, so the nesting of its results is still known when the kernel is compiled. */
HY_LAYOUT_FN_ hy_layout hy_layout_runtime(hy_layout layout, unsigned leaves);

/* ---- Asking. Numbers mean nothing if the layout has an error. ---- */

HY_LAYOUT_FN_ hy_tuple hy_layout_shape(hy_layout layout);
HY_LAYOUT_FN_ hy_tuple hy_layout_stride(hy_layout layout);
HY_LAYOUT_FN_ int hy_layout_rank(hy_layout layout);
HY_LAYOUT_FN_ hy_layout hy_layout_mode(hy_layout layout, int k);
HY_LAYOUT_FN_ hy_index hy_layout_size(hy_layout layout);
HY_LAYOUT_FN_ hy_index hy_layout_cosize(hy_layout layout);
/* The strides of leaves of extent 1 do not count. */
HY_LAYOUT_FN_ bool hy_layout_equal(hy_layout a, hy_layout b);
/* The index of coordinate number i, and of any coordinate. Neither checks; hy_layout_slice does. */
HY_LAYOUT_FN_ hy_index hy_layout_at(hy_layout layout, hy_index i);
HY_LAYOUT_FN_ hy_index hy_layout_crd2idx(hy_layout layout, hy_tuple coordinate);
HY_LAYOUT_FN_ hy_tuple hy_layout_idx2crd(hy_layout layout, hy_index index);

/* ---- Views ---- */

HY_LAYOUT_FN_ hy_layout hy_layout_flatten(hy_layout layout);
/* Reverses the top-level modes. */
HY_LAYOUT_FN_ hy_layout hy_layout_transpose(hy_layout layout);
HY_LAYOUT_FN_ hy_layout_view hy_layout_slice(hy_layout layout, hy_tuple coordinate);
/* These three keep the layout's nesting. At an edge, tiles and shares are clipped, down to extent 0. */
HY_LAYOUT_FN_ hy_layout_view hy_layout_tile(hy_layout layout, hy_tuple shape, hy_tuple coordinate);
HY_LAYOUT_FN_ hy_layout_view hy_layout_distribute(hy_layout layout, hy_layout threads, hy_index id);
HY_LAYOUT_FN_ hy_layout_vectors hy_layout_vectorize(hy_layout layout, hy_tuple shape);

HY_LAYOUT_FN_ hy_swizzle hy_swizzle_make(hy_index bits, hy_index base, hy_index shift);
HY_LAYOUT_FN_ hy_index hy_swizzle_apply(hy_swizzle swizzle, hy_index index);

/* ---- The algebra ---- */

HY_LAYOUT_FN_ hy_layout hy_layout_coalesce(hy_layout layout);
HY_LAYOUT_FN_ hy_layout hy_layout_coalesce_modes(hy_layout layout);
HY_LAYOUT_FN_ hy_layout hy_layout_composition(hy_layout a, hy_layout b);
HY_LAYOUT_FN_ hy_layout hy_layout_complement(hy_layout layout, hy_index size);
HY_LAYOUT_FN_ hy_layout hy_layout_right_inverse(hy_layout layout);
HY_LAYOUT_FN_ hy_layout hy_layout_left_inverse(hy_layout layout);
/* By one layout, the zipped division is the logical one. */
HY_LAYOUT_FN_ hy_layout hy_layout_logical_divide(hy_layout a, hy_layout b);
HY_LAYOUT_FN_ hy_layout hy_layout_tiled_divide(hy_layout a, hy_layout b);
HY_LAYOUT_FN_ hy_layout hy_layout_logical_product(hy_layout a, hy_layout b);
HY_LAYOUT_FN_ hy_layout hy_layout_blocked_product(hy_layout a, hy_layout b);
HY_LAYOUT_FN_ hy_layout hy_layout_raked_product(hy_layout a, hy_layout b);
HY_LAYOUT_FN_ hy_layout hy_layout_tile_to_shape(hy_layout tile, hy_tuple shape);

HY_LAYOUT_FN_ hy_layout hy_layout_composition_by(hy_layout a, hy_tiler tiler);
HY_LAYOUT_FN_ hy_layout hy_layout_logical_divide_by(hy_layout a, hy_tiler tiler);
HY_LAYOUT_FN_ hy_layout hy_layout_zipped_divide_by(hy_layout a, hy_tiler tiler);
HY_LAYOUT_FN_ hy_layout hy_layout_tiled_divide_by(hy_layout a, hy_tiler tiler);

/* ---- Text, on the host ---- */

#ifndef HY_LAYOUT_IN_KERNEL_
/* "name: explanation" */
HY_LAYOUT_FN_ const char *hy_layout_reason(hy_layout_error error)
{
#define HY_LAYOUT_REASON_(id, reason) reason,
    static const char *const reasons[] = {HY_LAYOUT_ERRORS(HY_LAYOUT_REASON_)};
    return (size_t)error < sizeof reasons / sizeof *reasons ? reasons[error]
                                                            : "unknown: not a layout's error";
}

/* Why a text was refused, and where. Columns count bytes from 1. */
typedef struct hy_layout_syntax {
    size_t column;
    const char *message; /* static; NULL if all is well */
} hy_layout_syntax;

/* Large enough for any tuple or layout. Returned by value: puts(hy_layout_print(layout).chars). */
typedef struct hy_layout_text {
    char chars[1664];
} hy_layout_text;

#ifdef __cplusplus
extern "C" {
#endif
/* These are in libhalyard.so. `syntax` may be NULL. A value with an error prints as its reason. */
hy_tuple hy_tuple_parse(const char *text, hy_layout_syntax *syntax);
hy_layout hy_layout_parse(const char *text, hy_layout_syntax *syntax);
hy_tiler hy_tiler_parse(const char *text, hy_layout_syntax *syntax);
hy_layout_text hy_tuple_print(hy_tuple tuple);
hy_layout_text hy_layout_print(hy_layout layout);
#ifdef __cplusplus
}
#endif
#endif

#include "layout_core.h"

#include "layout_algebra.h"
#include "layout_view.h"

#endif
