/* Tensors to and from DLPack, with no copy. This needs DLPack's own header (Debian's libdlpack-dev). */
#pragma once

#include "device.h"
#include "tensor.h"

#include <dlpack/dlpack.h>

/* A tensor of T over a DLTensor's memory, which it borrows. It has an error if the element type differs, the
 * rank is above HY_MAX_RANK or the memory is not the host's. Rank 0 gives one axis of extent 1. */
#define hy_dlpack_view(T, dl_tensor) HY__DLPACK_VIEW(HY__NAME, T, dl_tensor)

/* The same for a DLManagedTensor, which this takes over even if it fails. `buffer` points to a
 * hy_host_buffer(T), which becomes the owner: the deleter runs once, on any thread, when that buffer has been
 * dropped and no queued work uses it. Kernels can take the tensor. */
#define hy_from_dlpack(context, T, managed, buffer) HY__FROM_DLPACK(HY__NAME, context, T, managed, buffer)

/* A DLManagedTensor for a tensor in a host buffer, which it keeps alive until its deleter is called. It does
 * not wait for queued work. On failure it gives NULL, and sets *error unless `error` is NULL. */
#define hy_to_dlpack(t, buffer, error) \
    hy__to_dlpack(hy_tensor_facts_of(t), HY_BUFFER_(buffer), sizeof *(buffer).item_, error, HY_HERE)

/* The rest is how these work. */

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types */
#define HY__DLPACK_VIEW(x, T, dl_tensor)                                        \
    __extension__({                                                             \
        const DLTensor *HY__JOIN(x, _dl) = (dl_tensor);                         \
        hy_let x = hy_unsafe_tensor((T *)hy__dlpack_data(HY__JOIN(x, _dl)), 0); \
        hy__view_dlpack(&x.view, HY__JOIN(x, _dl), hy_tensor_facts_of(x));      \
        x;                                                                      \
    })

#define HY__FROM_DLPACK(x, context, T, managed, buffer)                                                   \
    __extension__({                                                                                       \
        DLManagedTensor *hy__managed = (managed);                                                         \
        hy_host_buffer_##T *hy__owner = (buffer);                                                         \
        hy_let x = hy_dlpack_view(T, hy__managed ? &hy__managed->dl_tensor : NULL);                       \
        hy_drop(*hy__owner);                                                                              \
        *hy__owner = hy_as_host_buffer_##T(                                                               \
            hy__own_dlpack(context, hy__managed, &x.view, hy_tensor_facts_of(x), HY_TYPE_(T), HY_SITE_)); \
        x;                                                                                                \
    })
/* NOLINTEND(bugprone-macro-parentheses) */

static inline DLDataType hy__dlpack_type(const hy_tensor_facts *t)
{
    bool is_float = strcmp(t->element, "float") == 0 || strcmp(t->element, "double") == 0;
    DLDataTypeCode code = is_float ? kDLFloat : t->element[0] == 'u' ? kDLUInt : kDLInt;
    DLDataType type = {(uint8_t)code, (uint8_t)(8 * t->element_size), 1};
    return type;
}

static inline void *hy__dlpack_data(const DLTensor *dl)
{
    return dl ? (void *)((uintptr_t)dl->data + dl->byte_offset) : NULL;
}

static inline const char *hy__dlpack_fault(const DLTensor *dl, const hy_tensor_facts *wanted)
{
    DLDataType type = hy__dlpack_type(wanted);

    if (!dl)
        return "the DLPack tensor is NULL";
    if (dl->device.device_type != kDLCPU && dl->device.device_type != kDLCUDAHost &&
        dl->device.device_type != kDLROCMHost)
        return "the DLPack tensor is not in the host's memory";
    if (dl->dtype.code != type.code || dl->dtype.bits != type.bits || dl->dtype.lanes != type.lanes)
        return "the DLPack tensor has another element type";
    if (dl->ndim < 0 || dl->ndim > HY_MAX_RANK)
        return "the DLPack tensor's rank is not between 0 and 6";
    if (dl->ndim > 0 && !dl->shape)
        return "the DLPack tensor has no shape";
    if ((uintptr_t)hy__dlpack_data(dl) % wanted->element_size != 0)
        return "the DLPack tensor's data is not aligned for its elements";
    return NULL;
}

static inline void hy__view_dlpack(hy__view *v, const DLTensor *dl, hy_tensor_facts wanted)
{
    const char *fault = hy__dlpack_fault(dl, &wanted);
    hy__list extents = HY__NUMBERS(1), strides = HY__NUMBERS(1);

    hy__spoil_if(v, fault != NULL, fault);
    if (fault)
        return;
    int rank = dl->ndim ? dl->ndim : 1;
    for (int k = 0; k < dl->ndim; k++) {
        extents.at[k] = dl->shape[k];
        strides.at[k] = dl->strides ? dl->strides[k] : 0;
    }
    *v = dl->strides ? hy__strided_view(rank, extents, rank, strides) : hy__row_major_view(-1, rank, extents);
    HY__REQUIRE(v, dl->data || hy__size(v) == 0, "the DLPack tensor has no data");
}

static inline void hy__release_dlpack(void *data)
{
    DLManagedTensor *managed = (DLManagedTensor *)data;
    if (managed && managed->deleter)
        managed->deleter(managed);
}

static inline struct hy_pointer hy__own_dlpack(hy_context context, DLManagedTensor *managed, hy__view *v,
                                               hy_tensor_facts t, struct hy_type type, struct hy_site site)
{
    struct hy_pointer buffer = {NULL, 0};
    size_t length = ((uintptr_t)t.end - (uintptr_t)t.first) / t.element_size;

    hy__spoil_if(v, t.error != NULL, t.error);
    if (t.error) {
        hy__release_dlpack(managed);
        return buffer;
    }
    buffer =
        hy_buffer_wrap(context, type, (void *)(uintptr_t)t.first, length, hy__release_dlpack, managed, site);
    HY__REQUIRE(v, buffer.address, "the context could not wrap the DLPack tensor's memory");
    return buffer;
}

struct hy__dlpack_export {
    DLManagedTensor managed;
    hy_tensor_facts facts; /* holds the shape and the strides */
    struct hy_pointer buffer;
};

static inline void hy__delete_export(DLManagedTensor *managed)
{
    struct hy__dlpack_export *whole = (struct hy__dlpack_export *)managed->manager_ctx;
    hy_pointer_drop(&whole->buffer, false, HY_HERE, HY_EVENT_("dropped"));
    free(whole);
}

static inline const char *hy__export_fault(const hy_tensor_facts *t, const struct hy_span *span,
                                           size_t element_size)
{
    uintptr_t start = (uintptr_t)span->address, end = start + span->length * element_size;

    if (t->error)
        return t->error;
    if (t->is_const)
        return "the tensor is read-only, which a DLManagedTensor cannot say";
    if (!span->address || (t->first != t->end && ((uintptr_t)t->first < start || (uintptr_t)t->end > end)))
        return "the tensor is not inside the buffer";
    return NULL;
}

static inline DLManagedTensor *hy__to_dlpack(hy_tensor_facts t, struct hy_pointer buffer, size_t element_size,
                                             const char **error, const char *checked)
{
    struct hy_span span = hy_span_(buffer, checked);
    const char *fault = hy__export_fault(&t, &span, element_size);
    struct hy__dlpack_export *whole = fault ? NULL : (struct hy__dlpack_export *)calloc(1, sizeof *whole);

    if (error)
        *error = fault || whole ? fault : "out of memory";
    if (!whole)
        return NULL;
    whole->facts = t;
    whole->buffer = hy_pointer_clone(buffer, false, checked);
    whole->managed.manager_ctx = whole;
    whole->managed.deleter = hy__delete_export;

    DLTensor *dl = &whole->managed.dl_tensor;
    dl->data = (void *)(uintptr_t)t.data; /* consumers expect the first element here, and no byte offset */
    dl->device.device_type = kDLCPU;
    dl->ndim = t.rank;
    dl->dtype = hy__dlpack_type(&t);
    dl->shape = whole->facts.extent;
    dl->strides = whole->facts.stride;
    return &whole->managed;
}
