/* Tensors: typed views of memory, the same in C11, C++17 and kernels. docs/tensors.md is the manual.
 *
 * A tensor is a value that owns nothing. Shapes and indices in parentheses have one number for each axis,
 * as in hy_tile(t, (16, 16), (row, column)). Every macro evaluates each argument once.
 *
 * A request that cannot be met is a compile error in a kernel if constants show it. Otherwise it gives an
 * empty tensor that remembers why. On the host, reading or writing such a tensor, or outside any tensor,
 * stops the program with the file and line. */
#pragma once

#include "tensor_types.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): many arguments are names, types and lists */

/* Types */

/* Declares a variable with the type of its initial value. */
#ifdef __cplusplus
#define hy_let auto
#elif defined(__clang__) && !defined(__OPENCL_VERSION__)
/* clang-format off */
#define hy_let                                                                             \
    _Pragma("clang diagnostic push") _Pragma("clang diagnostic ignored \"-Wgnu-auto-type\"") \
    __auto_type _Pragma("clang diagnostic pop")
/* clang-format on */
#else
#define hy_let __auto_type
#endif

/* A tensor of T, which may be const. In a kernel T names its memory: hy_tensor(local float). */
#define hy_tensor(T) __typeof__(hy__make((T *)0, *(hy__view *)0))

#ifdef __OPENCL_VERSION__
/* A kernel's parameter: a tensor in global memory whose last stride is 1, or one with any strides. */
#define hy_tensor_arg(T, rank) __typeof__(hy__tensor_args((global T *)0).HY__JOIN(dense, rank))
#define hy_strided_tensor_arg(T, rank) __typeof__(hy__tensor_args((global T *)0).HY__JOIN(strided, rank))
/* A vector of 2, 4, 8 or 16 T, which has arithmetic and subscripts. */
#define hy_vector(T, n) __typeof__(T __attribute__((ext_vector_type(n))))
#elif defined(__cplusplus)
template <typename T, int n> struct hy__vector {
    typedef T type __attribute__((vector_size(n * sizeof(T))));
};
#define hy_vector(T, n) typename hy__vector<T, n>::type
#else
#define hy_vector(T, n) __typeof__(T __attribute__((vector_size((n) * sizeof(T)))))
#endif

/* Making tensors. They are row-major unless strides are given. */

/* Over an array, or a buffer of <halyard/device.h>, which must be large enough. */
#define hy_tensor_over(array, ...) HY__ROW_MAJOR(&(array)[0], HY__ARRAY_LENGTH(array), __VA_ARGS__)
#define hy_tensor_of(buffer, ...) HY__OF_BUFFER(HY__NAME, buffer, __VA_ARGS__)

/* Over memory whose size only the caller knows. Strides count elements. */
#define hy_unsafe_tensor(pointer, ...) HY__ROW_MAJOR(pointer, -1, __VA_ARGS__)
#define hy_unsafe_strided_tensor(pointer, shape, strides) \
    hy__make(pointer, hy__strided_view(HY__LIST shape, HY__LIST strides))

/* Declare a tensor with constant extents and uninitialised storage, for each block or for each thread. */
#define hy_local_tensor(name, T, ...) HY__DECLARE(HY__PICK(local, ), name, T, __VA_ARGS__)
#define hy_private_tensor(name, T, ...) HY__DECLARE(, name, T, __VA_ARGS__)

/* Questions */

#define hy_tensor_error(t) HY__WITH(HY__NAME, t, .view.error)
#define hy_rank(t) HY__WITH(HY__NAME, t, .view.rank)
/* The elements that an axis was asked to have, and those that it has: fewer, at an edge. */
#define hy_extent(t, axis) HY__ASK(t, hy__extent, axis)
#define hy_dim(t, axis) HY__ASK(t, hy__dim, axis)
/* The product of the dims. */
#define hy_size(t) HY__ASK(t, HY__SIZE, 0)
#define hy_inside(t, ...) HY__ASK(t, hy__inside, HY__LIST(__VA_ARGS__))
/* How many tiles of that size cover an axis. */
#define hy_tile_count(t, axis, size) HY__ASK(t, hy__tile_count, axis, size)
/* The hy_layout of its dims and strides, counted from its first element. */
#define hy_tensor_layout(t) HY__ASK(t, hy__layout, 0)

/* Elements */

/* A scalar element, which can be assigned and has an address. A kernel does not check the index. */
#define hy_at(t, ...) (*HY__ADDRESS(HY__NAME, HY__NAME, t, __VA_ARGS__))

/* An element of a vectorized tensor, as a hy_vector of its n scalars. Those past an edge are loaded as 0,
 * and are not stored. */
#define hy_load_vector(n, t, ...) HY__LOAD(HY__NAME, HY__NAME, n, t, __VA_ARGS__)
#define hy_store_vector(vector, t, ...) HY__STORE(HY__NAME, HY__NAME, vector, t, __VA_ARGS__)

/* Views of the same memory */

/* All of it. This turns a kernel's parameter into a hy_tensor(global T). */
#define hy_whole(t) HY__PICK(HY__OPEN(HY__NAME, t), (t))
#define hy_read_only(t) HY__READ_ONLY(HY__NAME, t)
/* The tile of that shape whose index, counted in tiles, is given. It may overhang the edge. */
#define hy_tile(t, shape, index) HY__VIEW(t, hy__tile, HY__LIST shape, HY__LIST index)
/* Each block of that shape becomes one element. */
#define hy_vectorize(t, shape) HY__VIEW(t, hy__vectorize, HY__LIST shape)
/* One such element, as a tensor of its scalars. */
#define hy_element(t, ...) HY__VIEW(t, hy__element, HY__LIST(__VA_ARGS__))
/* One thread's fragment when elements are dealt out, like cards, to a box of threads of that shape. */
#define hy_distribute(t, threads, thread) HY__VIEW(t, hy__distribute, HY__LIST threads, HY__LIST thread)
/* The same, for the thread with that id in a hy_layout that has one leaf for each axis. */
#define hy_distribute_by(t, layout, id) HY__VIEW(t, hy__distribute_by, layout, id)
/* From `begin` up to before `end` on one axis. It may overhang the edge. */
#define hy_slice(t, axis, begin, end) HY__VIEW(t, hy__slice, axis, begin, end)
/* Fixes the index on one axis, and removes that axis. */
#define hy_select(t, axis, index) HY__VIEW(t, hy__select, axis, index)
/* Reverses the axes. */
#define hy_transpose(t) HY__VIEW(t, hy__transpose, 0)
/* The elements of a contiguous tensor, in row-major order, under other extents. */
#define hy_reshape(t, ...) HY__VIEW(t, hy__reshape, HY__LIST(__VA_ARGS__))
/* A contiguous tensor's memory through a hy_layout. Each leaf becomes an axis. */
#define hy_with_layout(t, layout) HY__VIEW(t, hy__with_layout, layout)

/* Whole tensors. A copy needs equal shapes, counted in scalars. It writes all that `to` has, with 0 where
 * `from` is past its edge. */

#define hy_tensor_fill(t, value) HY__FILL(HY__NAME, HY__NAME, HY__ALONE, t, value)
#define hy_tensor_copy(to, from) HY__COPY(HY__NAME, HY__NAME, HY__ALONE, to, from)

/* The same, shared among the threads of a block, which all call it. There is no barrier before or after.
 * The host is a block of one thread. */
#define hy_block_fill(t, value) HY__FILL(HY__NAME, HY__NAME, HY__BLOCK, t, value)
#define hy_block_copy(to, from) HY__COPY(HY__NAME, HY__NAME, HY__BLOCK, to, from)

/* A loop that declares `tile` as each tile of that shape, row by row. */
#define hy_for_each_tile(tile, t, shape) HY__FOR_EACH_TILE(HY__NAME, HY__NAME, tile, t, shape)

/* The rest is how these work. A macro takes the names of its variables as arguments, so that uses nest. */

#define HY__JOIN(a, b) HY__JOIN_NOW(a, b)
#define HY__JOIN_NOW(a, b) a##b
#define HY__NAME HY__JOIN(hy__tensor_, __COUNTER__)

#define HY__TOO_MANY a_tensor_has_at_most_6_axes
#define HY__NINTH(a, b, c, d, e, f, g, h, i, ...) i
#define HY__COUNT(...) HY__NINTH(__VA_ARGS__, HY__TOO_MANY, HY__TOO_MANY, 6, 5, 4, 3, 2, 1, 0)
#define HY__SIX(a, b, c, d, e, f, ...) \
    hy__list_of((hy_index)(a), (hy_index)(b), (hy_index)(c), (hy_index)(d), (hy_index)(e), (hy_index)(f))
#define HY__NUMBERS(...) HY__SIX(__VA_ARGS__, 0, 0, 0, 0, 0, 0)
#define HY__LIST(...) HY__COUNT(__VA_ARGS__), HY__NUMBERS(__VA_ARGS__)
#define HY__PRODUCT(a, b, c, d, e, f, ...) ((size_t)(a) * (b) * (c) * (d) * (e) * (f))

/* Neither compiles for a pointer. */
#ifdef __cplusplus
template <typename T, size_t length> constexpr hy_index hy__array_length(T (&)[length])
{
    return length;
}
#define HY__ARRAY_LENGTH(array) hy__array_length(array)
#else
#define HY__ARRAY_LENGTH(array)                                                                   \
    __extension__({                                                                               \
        _Static_assert(!__builtin_types_compatible_p(__typeof__(array), __typeof__(&(array)[0])), \
                       "hy_tensor_over needs an array; hy_unsafe_tensor takes a pointer");        \
        (hy_index)(sizeof(array) / sizeof((array)[0]));                                           \
    })
#endif

#define HY__ROW_MAJOR(pointer, room, ...) hy__make(pointer, hy__row_major_view(room, HY__LIST(__VA_ARGS__)))

#define HY__OF_BUFFER(b, buffer, ...)                                                      \
    __extension__({                                                                        \
        hy_let b = &(buffer);                                                              \
        HY__ROW_MAJOR(hy_buffer_address(*b), (hy_index)hy_buffer_length(*b), __VA_ARGS__); \
    })

#define HY__DECLARE(space, name, T, ...)                 \
    space T name##_storage[HY__PRODUCT_OF(__VA_ARGS__)]; \
    hy_let name = hy_tensor_over(name##_storage, __VA_ARGS__)
#define HY__PRODUCT_OF(...) HY__PRODUCT(__VA_ARGS__, 1, 1, 1, 1, 1, 1)

#define HY__OPEN(x, t)                         \
    __extension__({                            \
        hy_let x = (t);                        \
        hy__make(x.data, hy__view_of(x.view)); \
    })

#define HY__WITH(x, t, member)  \
    __extension__({             \
        hy_let x = hy_whole(t); \
        x member;               \
    })

#define HY__READ_ONLY(x, t)                                    \
    __extension__({                                            \
        hy_let x = hy_whole(t);                                \
        hy__make((const __typeof__(*x.data) *)x.data, x.view); \
    })

#define HY__VIEW(t, change, ...) HY__VIEW_AS(HY__NAME, t, change, __VA_ARGS__)
#define HY__VIEW_AS(x, t, change, ...) \
    __extension__({                    \
        hy_let x = hy_whole(t);        \
        change(&x.view, __VA_ARGS__);  \
        x;                             \
    })

#define HY__SIZE(view, unused) hy__size(view)
#define HY__ASK(t, question, ...) HY__ASK_AS(HY__NAME, HY__NAME, t, question, __VA_ARGS__)
#define HY__ASK_AS(x, answer, t, question, ...)         \
    __extension__({                                     \
        hy_let x = hy_whole(t);                         \
        hy_let answer = question(&x.view, __VA_ARGS__); \
        HY__CHECK(&x.view);                             \
        answer;                                         \
    })

#define HY__ADDRESS(x, index, t, ...)                      \
    __extension__({                                        \
        hy_let x = hy_whole(t);                            \
        hy__list index = HY__NUMBERS(__VA_ARGS__);         \
        hy__require_rank(&x.view, HY__COUNT(__VA_ARGS__)); \
        hy__require_scalars(&x.view);                      \
        HY__CHECK(&x.view);                                \
        HY__CHECK_INDEX(&x.view, &index);                  \
        x.data + hy__scalar_offset(&x.view, &index);       \
    })

#define HY__SCALAR(x) x.data[hy__scalar_offset(&x.view, &hy__scalar)]
#define HY__HAS_SCALAR(x) hy__has_scalar(&x.view, &hy__scalar)

#define HY__FOR_EACH_LANE(x, n, statement, ...)                  \
    hy__vector_element(&x.view, n, HY__LIST(__VA_ARGS__));       \
    HY__CHECK(&x.view);                                          \
    HY__PICK(_Pragma("unroll"), )                                \
    for (int hy__lane = 0; hy__lane < (int)(n); hy__lane++) {    \
        hy__list hy__scalar = hy__nth_scalar(&x.view, hy__lane); \
        if (HY__HAS_SCALAR(x))                                   \
            statement;                                           \
    }

/* A copy of an element has neither its `const` nor its address space. */
#define HY__LOAD(x, vector, n, t, ...)                                         \
    __extension__({                                                            \
        hy_let x = hy_whole(t);                                                \
        typedef __typeof__(({                                                  \
            hy_let hy__copy = *x.data;                                         \
            hy__copy;                                                          \
        })) hy__plain;                                                         \
        hy_vector(hy__plain, n) vector = HY__PICK(0, {0});                     \
        HY__FOR_EACH_LANE(x, n, vector[hy__lane] = HY__SCALAR(x), __VA_ARGS__) \
        vector;                                                                \
    })

#define HY__STORE(x, lanes, vector, t, ...)                                             \
    __extension__({                                                                     \
        hy_let x = hy_whole(t);                                                         \
        hy_let lanes = (vector);                                                        \
        HY__FOR_EACH_LANE(x, HY__PICK(vec_step(lanes), sizeof lanes / sizeof lanes[0]), \
                          HY__SCALAR(x) = lanes[hy__lane], __VA_ARGS__)                 \
    })

/* It tests at the bottom, so that the loop of an axis past the rank vanishes at once. */
#define HY__LOOP(x, k, body) \
    hy__w.round.at[k] = 0;   \
    do {                     \
        body                 \
    } while (k < x.view.rank && hy__walk_on(&hy__w, k));

/* clang-format off */
#define HY__WALK(x, statement)                                                                 \
    HY__LOOP(x, 0, HY__LOOP(x, 1, HY__LOOP(x, 2, HY__LOOP(x, 3, HY__LOOP(x, 4, HY__LOOP(x, 5,  \
        hy__list hy__scalar = hy__walk_scalar(&hy__w);                                         \
        statement;                                                                             \
    ))))))
/* clang-format on */

/* HY__ALONE and HY__BLOCK set each scalar of x to `value`, or to 0 where `has_value` is false. */
#define HY__ALONE(x, has_value, has_all_values, value)                              \
    hy__walk hy__w = hy__start_walk(&x.view, HY__NUMBERS(1, 1, 1), HY__NUMBERS(0)); \
    HY__WALK(x, HY__SET_WITH_CARE(x, has_value, value))
#define HY__SET_WITH_CARE(x, has_value, value) \
    if (HY__HAS_SCALAR(x))                     \
    HY__SCALAR(x) = has_value ? value : 0

#ifdef __OPENCL_VERSION__
/* Most tiles are far from any edge, which one test for the whole block shows. */
#define HY__BLOCK(x, has_value, has_all_values, value)                                                \
    hy__walk hy__w =                                                                                  \
        hy__start_walk(&x.view, HY__NUMBERS(get_local_size(0), get_local_size(1), get_local_size(2)), \
                       HY__NUMBERS(get_local_id(0), get_local_id(1), get_local_id(2)));               \
    if (hy__walk_is_even(&hy__w) && hy__is_whole(&x.view) && has_all_values) {                        \
        HY__BLOCK_WALK(x, HY__SCALAR(x) = value)                                                      \
    } else {                                                                                          \
        HY__BLOCK_WALK(x, HY__SET_WITH_CARE(x, has_value, value))                                     \
    }

/* The finalizer keeps one arm. It would take a loop to make many rounds, and plan for that. */
#define HY__BLOCK_WALK(x, statement)       \
    if (hy__walk_has_one_round(&hy__w)) {  \
        hy__list hy__scalar = hy__w.start; \
        statement;                         \
    } else {                               \
        HY__WALK(x, statement)             \
    }
#else
#define HY__BLOCK HY__ALONE
#endif

#define HY__FILL(x, filler, team, t, value) \
    __extension__({                         \
        hy_let x = hy_whole(t);             \
        hy_let filler = (value);            \
        HY__CHECK(&x.view);                 \
        team(x, true, true, filler)         \
    })

#define HY__COPY(x, y, team, to, from)                                   \
    __extension__({                                                      \
        hy_let x = hy_whole(to);                                         \
        hy_let y = hy_whole(from);                                       \
        hy__require_same_shape(&x.view, &y.view);                        \
        HY__CHECK(&x.view);                                              \
        team(x, HY__HAS_SCALAR(y), hy__is_whole(&y.view), HY__SCALAR(y)) \
    })

#define HY__FOR_EACH_TILE(x, tiling, tile, t, extents)                                                      \
    for (hy__tiling tiling = hy__start_tiling(HY__NUMBERS extents); !tiling.is_done; tiling.is_done = true) \
        for (hy_let x = hy_whole(t);                                                                        \
             hy__next_tile(&tiling, &x.view, HY__COUNT extents) || (HY__CHECK(&x.view), false);)            \
            for (hy_let tile = HY__VIEW(x, hy__tile, HY__COUNT extents, tiling.shape, HY__COUNT extents,    \
                                        tiling.index);                                                      \
                 tiling.is_in_body; tiling.is_in_body = false)

/* NOLINTEND(bugprone-macro-parentheses) */
