/* The types behind <halyard/tensor.h>, and how a tensor travels to a kernel. Include that header instead. */
#pragma once

#include "tensor_view.h"

/* Calls X with the name in OpenCL C and the type of each element that a tensor may have. */
#ifdef __OPENCL_VERSION__
#define HY__PICK(kernel_type, host_type) kernel_type
#else
#define HY__PICK(kernel_type, host_type) host_type
#endif
/* clang-format off */
#define HY_ELEMENT_TYPES(X)                                                    \
    X(char, HY__PICK(char, int8_t))    X(uchar, HY__PICK(uchar, uint8_t))      \
    X(short, short)                    X(ushort, unsigned short)               \
    X(int, int)                        X(uint, unsigned)                       \
    X(long, HY__PICK(long, int64_t))   X(ulong, HY__PICK(ulong, uint64_t))     \
    X(float, float)                    X(double, double)
/* clang-format on */

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */
#define HY__TENSOR_TYPE(name, T, make)                                 \
    struct hy_tensor_##name {                                          \
        T *data;                                                       \
        hy__view view;                                                 \
    };                                                                 \
    static inline struct hy_tensor_##name make(T *data, hy__view view) \
    {                                                                  \
        struct hy_tensor_##name tensor = {data, view};                 \
        return tensor;                                                 \
    }

#ifdef __OPENCL_VERSION__

#define HY__OVERLOAD __attribute__((overloadable))
#define HY__EACH_RANK(X, ...) \
    X(1, __VA_ARGS__)         \
    X(2, __VA_ARGS__) X(3, __VA_ARGS__) X(4, __VA_ARGS__) X(5, __VA_ARGS__) X(6, __VA_ARGS__)

static inline HY__OVERLOAD hy__view hy__view_of(hy__view view)
{
    return view;
}

/* A parameter's type carries what must be constant in the kernel: the rank, and a last stride of 1. */
#define HY__ARG_VIEW(rank, kind, is_dense)                                       \
    struct hy__##kind##rank {                                                    \
        long extent[rank], stride[rank];                                         \
    };                                                                           \
    static inline HY__OVERLOAD hy__view hy__view_of(struct hy__##kind##rank arg) \
    {                                                                            \
        return hy__arg_view(rank, arg.extent, arg.stride, is_dense);             \
    }

static inline hy__view hy__arg_view(int rank, const long *extent, const long *stride, bool is_dense)
{
    hy__list extents, strides;
#define HY__X(k)                                \
    extents.at[k] = (k) < rank ? extent[k] : 1; \
    strides.at[k] = (k) < rank - is_dense ? stride[k] : 1;
    HY__EACH_AXIS(HY__X)
#undef HY__X
    return hy__trusted_view(rank, extents, strides);
}

HY__EACH_RANK(HY__ARG_VIEW, dense, true)
HY__EACH_RANK(HY__ARG_VIEW, strided, false)

#define HY__ARG_MEMBER(rank, name, kind)         \
    struct hy_tensor_arg_##name##_##kind##rank { \
        struct hy__address_##name data;          \
        struct hy__##kind##rank view;            \
    } kind##rank;

/* OpenCL C 1.2 allows no pointer in a struct parameter, so the address travels as a number. */
#define HY__KERNEL_TYPES(name, T)                                                                    \
    HY__TENSOR_TYPE(global_##name, global T, HY__OVERLOAD hy__make)                                  \
    HY__TENSOR_TYPE(local_##name, local T, HY__OVERLOAD hy__make)                                    \
    HY__TENSOR_TYPE(private_##name, private T, HY__OVERLOAD hy__make)                                \
    struct hy__address_##name {                                                                      \
        ulong bits;                                                                                  \
    };                                                                                               \
    static inline HY__OVERLOAD struct hy_tensor_global_##name hy__make(struct hy__address_##name at, \
                                                                       hy__view view)                \
    {                                                                                                \
        return hy__make((global T *)at.bits, view);                                                  \
    }                                                                                                \
    struct hy__tensor_args_##name {                                                                  \
        HY__EACH_RANK(HY__ARG_MEMBER, name, dense)                                                   \
        HY__EACH_RANK(HY__ARG_MEMBER, name, strided)                                                 \
    };                                                                                               \
    HY__OVERLOAD struct hy__tensor_args_##name hy__tensor_args(global T *);

#define HY__X(name, T) HY__KERNEL_TYPES(name, T) HY__KERNEL_TYPES(const_##name, const T)
HY_ELEMENT_TYPES(HY__X)
#undef HY__X

#else /* the host */

#include <string.h>

#ifdef __cplusplus
#define HY__X(name, T) HY__TENSOR_TYPE(name, T, hy__make) HY__TENSOR_TYPE(const_##name, const T, hy__make)
#else
#define HY__X(name, T) \
    HY__TENSOR_TYPE(name, T, hy__make_##name) HY__TENSOR_TYPE(const_##name, const T, hy__make_const_##name)
#define HY__MAKER(name, T) , T * : hy__make_##name, const T * : hy__make_const_##name
#define hy__make(data, view) _Generic((data)HY_ELEMENT_TYPES(HY__MAKER))(data, view)
#endif
HY_ELEMENT_TYPES(HY__X)
#undef HY__X

/* A tensor with its type as data: what a launch or a conversion needs to know. Edges are cut off. */
typedef struct hy_tensor_facts {
    const char *error;       /* NULL, or why the tensor cannot leave this program's hands */
    const void *data;        /* element (0, 0, ...) */
    const void *first, *end; /* the bytes that it can reach; equal if it is empty */
    const char *element;     /* its name in OpenCL C */
    size_t element_size;
    bool is_const;
    int rank;
    hy_index extent[HY_MAX_RANK], stride[HY_MAX_RANK];
} hy_tensor_facts;

static inline const void *hy__moved(hy__view *v, const void *data, hy_index scalars, size_t size)
{
    return (const void *)((uintptr_t)data + (uintptr_t)hy__mad(v, scalars, (hy_index)size, 0));
}

static inline hy_tensor_facts hy__facts(const void *data, hy__view v, const char *element, size_t size,
                                        bool is_const)
{
    hy_tensor_facts facts = {NULL, data, data, data, element, size, is_const, v.rank, {0}, {0}};
    hy_index start = v.offset, below = 0, above = 1;

    hy__require_scalars(&v);
    for (int k = 0; k < v.rank; k++) {
        const hy__axis *a = &v.axes[k];
        facts.extent[k] = hy__axis_dim(&v, a);
        facts.stride[k] = hy__mad(&v, a->pitch, a->stride, 0);
        start = hy__mad(&v, a->origin, a->stride, start);
        hy_index *reach = facts.stride[k] < 0 ? &below : &above;
        *reach = hy__mad(&v, facts.extent[k] - 1, facts.stride[k], *reach);
    }
    if (hy__size(&v) > 0) {
        facts.data = hy__moved(&v, data, start, size);
        facts.first = hy__moved(&v, facts.data, below, size);
        facts.end = hy__moved(&v, facts.data, above, size);
    }
    facts.error = v.error;
    return facts;
}

#ifdef __cplusplus
#define HY__FACTS_NAME(name) hy_tensor_facts_of
#else
#define HY__FACTS_NAME(name) hy__facts_##name
#define HY__DESCRIBER(name, T) \
    , struct hy_tensor_##name : hy__facts_##name, struct hy_tensor_const_##name : hy__facts_const_##name
#define hy_tensor_facts_of(t) _Generic((t)HY_ELEMENT_TYPES(HY__DESCRIBER))(t)
#endif
#define HY__FACTS(name, element, is_const)                                        \
    static inline hy_tensor_facts HY__FACTS_NAME(name)(struct hy_tensor_##name t) \
    {                                                                             \
        return hy__facts(t.data, t.view, element, sizeof *t.data, is_const);      \
    }
#define HY__X(name, T) HY__FACTS(name, #name, false) HY__FACTS(const_##name, #name, true)
HY_ELEMENT_TYPES(HY__X)
#undef HY__X

static inline bool hy__skip_word(const char **text, const char *word)
{
    bool is_there = strncmp(*text, word, strlen(word)) == 0;
    *text += is_there ? strlen(word) : 0;
    return is_there;
}

/* Writes the `size` bytes of a kernel parameter of that type. Returns NULL, or why the tensor does not fit.
 */
static inline const char *hy_tensor_pack(const hy_tensor_facts *t, const char *type, void *bytes, size_t size)
{
    size_t list_size = (size_t)t->rank * sizeof(hy_index);
    uint64_t address = (uintptr_t)t->data;

    if (t->error)
        return t->error;
    hy__skip_word(&type, "struct ");
    if (!hy__skip_word(&type, "hy_tensor_arg_"))
        return "the parameter is not a tensor";
    if (!hy__skip_word(&type, "const_") && t->is_const)
        return "the tensor is read-only, but the parameter is not const";
    if (!hy__skip_word(&type, t->element) || !hy__skip_word(&type, "_"))
        return "the tensor's element type is not the parameter's";
    if (size != sizeof address + 2 * list_size)
        return "the tensor's rank is not the parameter's";
    bool is_dense = t->stride[t->rank - 1] == 1 || t->extent[t->rank - 1] == 1 || t->first == t->end;
    if (hy__skip_word(&type, "dense") && !is_dense)
        return "the tensor's last stride is not 1, so the parameter must be a hy_strided_tensor_arg";

    memcpy(bytes, &address, sizeof address);
    memcpy((char *)bytes + sizeof address, t->extent, list_size);
    memcpy((char *)bytes + sizeof address + list_size, t->stride, list_size);
    return NULL;
}

#endif
/* NOLINTEND(bugprone-macro-parentheses) */
