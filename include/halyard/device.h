/* Devices, buffers, kernels and launches.
 *
 *     hy_shared(hy_context) context = hy_open(NULL);
 *     hy_shared(hy_function) scale = hy_compile(context, "scale.cl", "scale");
 *     hy_host_buffer(float) x = hy_host_buffer_new(context, float, 1000);
 *     hy_launch(context, scale, hy_grid_for(1000), hy_block(256), x, 1000, 2.5f);
 *     return hy_report(hy_synchronize(context));
 *
 * Handles are shared pointers: one declared as above is dropped at the end of its scope, and hy_clone,
 * hy_move, hy_drop and hy_is_empty work on all. Calls only borrow them. A field, parameter or result is spelt
 * hy_context, hy_function, hy_buffer_float and so on.
 *
 * Errors: a context keeps its first error and runs no later work, so one check at hy_synchronize covers all
 * calls before it. What could not be made is empty, and is safe to pass on.
 *
 * Threads: any number may use one context, module, function, event or buffer at once. A buffer's elements,
 * and a handle variable that is moved or dropped, need a lock like other data.
 */
#pragma once

#include "device_impl.h"

/* ---- Errors ---- */

typedef enum hy_status {
    HY_NO_MEMORY = 1,
    HY_NO_DEVICE,
    HY_NO_FILE,      /* it cannot be read */
    HY_NO_COMPILER,  /* it is missing, or has crashed */
    HY_BAD_SOURCE,   /* the source or a build option */
    HY_BAD_MODULE,   /* damaged, invalid, or beyond the device */
    HY_NO_FUNCTION,  /* the module has no kernel of that name */
    HY_BAD_ARGUMENT, /* of a call or of a kernel */
    HY_BAD_LAUNCH,   /* the grid, the block or the amount of local memory */
    HY_KERNEL_FAILED,
    HY_DEVICE_LOST, /* with the buffers that only it held */
} hy_status;

/* Only the library makes one, and a later release may add fields. NULL means success. */
typedef struct hy_error {
    hy_status status;
    const char *message; /* one or more lines, with no final newline */
    const char *site;    /* "file:line" of the call that failed */
} hy_error;

/* ---- Devices ---- */

typedef enum hy_feature {
    HY_HAS_DOUBLES = 1 << 0,
    HY_HAS_64_BIT_ATOMICS = 1 << 1,
    HY_HAS_SUBNORMAL_FLOATS = 1 << 2,
    HY_HAS_SHARED_BUFFERS = 1 << 3, /* kernels use buffers where the host has them, with no copy */
    HY_HAS_HOST_ADDRESSES = 1 << 4, /* and may follow the host's pointers into host buffers */
    HY_HAS_SYSTEM_MEMORY = 1 << 5,  /* or anywhere, with atomics, while the host works there too */
} hy_feature;

/* Likewise the library's own. It lasts as long as the process. */
typedef struct hy_device {
    const char *id;     /* for hy_open: "cpu", "interp", "vulkan:0", "cuda:0" */
    const char *name;   /* of the processor */
    const char *target; /* what runs kernels: "x86-avx512", "interpreter" */
    uint32_t unit_count, warp_size, max_block_threads;
    uint64_t local_memory_size, memory_size; /* bytes */
    uint32_t features;                       /* hy_feature flags */
    bool is_gpu;
} hy_device;

/* ---- Contexts. Each is one stream: its work runs in order, beside that of other contexts. ---- */

/* Opens the device with that id, the first of a driver ("cuda"), or the default one for NULL. Dropping a
 * context waits for its work, and prints an error that nobody has seen. */
#define hy_open(id) hy_context_open(id, HY_SITE_)

/* Another stream on the same device, with an error of its own. Buffers, functions and events work in both. */
#define hy_new_stream(context) hy_context_new_stream(context, HY_SITE_)

/* Waits for all work so far. The error lasts until it is cleared, or the context is dropped. */
#define hy_synchronize(context) hy_context_synchronize(context, HY_SITE_)

/* Waits likewise and forgets the error, so that the context runs work again. */
#define hy_clear_error(context) hy_context_clear_error(context, HY_SITE_)

enum hy_checking { HY_CHECK_NOTHING, HY_CHECK_BOUNDS, HY_CHECK_RACES };

/* The kernels that this context builds from now on are checked wherever they are launched, as by
 * HALYARD_CHECK=1 or HALYARD_CHECK=races. It is an error on a GPU. */
#define hy_check_kernels(context, checking) hy_context_check_kernels(context, checking, HY_SITE_)

/* NULL if none could be opened. */
#define hy_device_of(context) hy_context_device(context, HY_SITE_)

/* ---- Buffers. Queued work keeps them alive, and they work in any context, on any device. ---- */

/* Like hy_shared, these declare a local variable. Kernels take both; the host can index only a host buffer.
 * T is one identifier, and HY_BUFFERS(T) makes both kinds for a plain type of yours. */
#define hy_buffer(T) HY_SCOPED_(hy_end_buffer_##T) hy_buffer_##T
#define hy_host_buffer(T) HY_SCOPED_(hy_end_host_buffer_##T) hy_host_buffer_##T
#define HY_BUFFERS(T) HY_BUFFER_TYPES_(T, _##T)

/* Zeros, or a copy of an array, which is taken before the call returns. */
#define hy_buffer_new(context, T, length) \
    hy_as_buffer_##T(hy_buffer_create_for_devices(context, HY_TYPE_(T), length, HY_SITE_))
#define hy_host_buffer_new(context, T, length) \
    hy_as_host_buffer_##T(hy_buffer_create(context, HY_TYPE_(T), length, HY_SITE_))
#define hy_buffer_from(context, T, array, length) \
    hy_as_buffer_##T(hy_buffer_create_from(context, HY_TYPE_(T), hy_const_array_##T(array), length, HY_SITE_))

/* A host buffer over your memory, with no copy. Its last drop waits for the work that uses it. With a
 * `release` it does not wait: release(data) is called once, on any thread, when the memory is free again,
 * even if wrapping fails. That function must not wait for a context. */
#define hy_wrap(context, T, array, length) hy_wrap_with(context, T, array, length, NULL, NULL)
#define hy_wrap_with(context, T, array, length, release, data) \
    hy_as_host_buffer_##T(                                     \
        hy_buffer_wrap(context, HY_TYPE_(T), hy_array_##T(array), length, release, data, HY_SITE_))

/* Views, which keep the memory alive: `length` elements from `first`; the same bytes as a buffer of T; and a
 * host buffer, after waiting for the context's work. Drop a map before queueing more work on its buffer. */
#define hy_sub_buffer(context, buffer, first, length) \
    HY_AS_(*(buffer).self_, hy_buffer_part(context, HY_BUFFER_(buffer), first, length, HY_SITE_))
#define hy_buffer_cast(context, T, buffer) \
    hy_as_buffer_##T(hy_buffer_retype(context, HY_BUFFER_(buffer), HY_TYPE_(T), HY_SITE_))
#define hy_map(context, buffer) \
    HY_AS_(*(buffer).to_host_, hy_buffer_map(context, HY_BUFFER_(buffer), HY_SITE_))

/* In elements; 0 for an empty handle. */
#define hy_buffer_length(buffer) (hy_span_(HY_BUFFER_(buffer), HY_HERE).length)

/* An element of a host buffer, as an lvalue. A checked build checks the index. */
#define hy_item(buffer, index) \
    (*(__typeof__((buffer).item_))hy_item_(HY_BUFFER_(buffer), index, sizeof(HY_ELEMENT_(buffer)), HY_HERE))

/* The first element's address, for making a tensor. The host may follow it only for a host buffer, while that
 * lives. */
#define hy_buffer_address(buffer) ((HY_ELEMENT_(buffer) *)hy_span_(HY_BUFFER_(buffer), HY_HERE).address)

/* Queued. The two sides of a copy have one type and one length, and do not partly overlap. */
#define hy_copy(context, to, from) \
    (HY_SAME_ELEMENT_(to, from), hy_enqueue_copy(context, HY_BUFFER_(to), HY_BUFFER_(from), HY_SITE_))
#define hy_fill(context, buffer, ...)                                       \
    __extension__({                                                         \
        HY_ELEMENT_(buffer) hy_value_ = (__VA_ARGS__);                      \
        hy_enqueue_fill(context, HY_BUFFER_(buffer), &hy_value_, HY_SITE_); \
    })

/* ---- Modules and functions ---- */

/* A file whose name ends in .cl is source; any other is HSAIL, BRIG or a code object. `options` is
 * NULL or OpenCL's build options, for source only. */
#define hy_load(context, path, options) hy_module_from_file(context, path, options, HY_SITE_)

/* From memory, which is copied: OpenCL C in a string; or HSAIL, BRIG or a code object. */
#define hy_load_source(context, text, options) hy_module_from_source(context, text, options, HY_SITE_)
#define hy_load_bytes(context, bytes, size) hy_module_from_bytes(context, bytes, size, HY_SITE_)

/* The compiler's warnings, or "". They last as long as the module. */
#define hy_warnings(module) hy_module_warnings(module, HY_SITE_)

/* A kernel, which keeps its module's code alive; and hy_load with hy_find in one step. */
#define hy_find(context, module, name) hy_function_find(context, module, name, HY_SITE_)
#define hy_compile(context, path, name) hy_function_from_file(context, path, name, HY_SITE_)

/* For hy_load and hy_compile: a file beside this C file, as the compiler was given it. Where that path is
 * relative, define HY_SOURCE_FOLDER so that the current folder does not matter. */
#ifdef HY_SOURCE_FOLDER
#define HY_BESIDE(name) HY_SOURCE_FOLDER "/" name
#else
#define HY_BESIDE(name) __FILE__ HY_BESIDE_MARK_ name
#endif

/* ---- Launches ---- */

/* One to three extents, x first: blocks in the grid; threads that the grid must cover; threads in a block. */
#define hy_grid(...) hy_grid_size_(HY_XYZ_(__VA_ARGS__), false)
#define hy_grid_for(...) hy_grid_size_(HY_XYZ_(__VA_ARGS__), true)
#define hy_block(...) hy_block_size_(HY_XYZ_(__VA_ARGS__))

/* hy_launch(context, function, grid, block, up to 32 arguments...) queues a kernel. An argument is a number,
 * a buffer, a tensor or one of the two below, and is checked against the kernel's parameter. */
#define hy_launch(context, function, grid, ...)                                   \
    hy_launch_args(context, function, grid, HY_FIRST_(__VA_ARGS__, ~),            \
                   HY_ARRAY_(hy_arg, hy_no_arg_() HY_EACH_ARG_(__VA_ARGS__)) + 1, \
                   HY_ARG_COUNT_(__VA_ARGS__) - 1)

/* For a `local T *` parameter: memory that the threads of each block share. */
#define hy_local_memory(T, length) hy_arg_(HY_ARG_LOCAL, HY_TYPE_(T), (uint64_t)(length), NULL)

/* For a struct or vector parameter: a value of the same size and layout. */
#define hy_value(...) hy_arg_(HY_ARG_VALUE, HY_TYPE_(void *), sizeof(__VA_ARGS__), HY_COPY_((__VA_ARGS__)))

/* For a list that is made at run time: an array of hy_arg_of(argument). Each one borrows its argument. */
#define hy_launch_args(context, function, grid, block, args, count) \
    hy_enqueue_launch(context, function, grid, block, args, count, HY_SITE_)

/* ---- Events ---- */

/* An event that is done when the context's work so far is. It carries the error of that work. */
#define hy_record(context) hy_event_record(context, HY_SITE_)

/* Makes the context's later work wait for the event. The host does not wait. */
#define hy_wait_for(context, event) hy_enqueue_wait(context, event, HY_SITE_)

/* Makes the host wait. The error lasts as long as the event. */
#define hy_wait(event) hy_event_wait(event, HY_SITE_)
#define hy_is_done(event) hy_event_is_done(event, HY_SITE_)

/* Waits for both, and gives the seconds between them; NaN if either has failed. */
#define hy_elapsed(start, end) hy_event_elapsed(start, end, HY_SITE_)

#ifdef __cplusplus
extern "C" {
#endif

/* The devices, the default first; NULL past the last. */
const hy_device *hy_device_at(size_t index);

/* Prints an error to standard error and returns 1; for NULL, returns 0. */
int hy_report(const hy_error *error);

#ifdef __cplusplus
}
#endif

HY_BUFFERS(char);
HY_BUFFERS(short);
HY_BUFFERS(int);
HY_BUFFERS(unsigned);
HY_BUFFERS(long);
HY_BUFFERS(float);
HY_BUFFERS(double);
HY_BUFFERS(size_t);
HY_BUFFERS(int8_t);
HY_BUFFERS(int16_t);
HY_BUFFERS(int32_t);
HY_BUFFERS(int64_t);
HY_BUFFERS(uint8_t);
HY_BUFFERS(uint16_t);
HY_BUFFERS(uint32_t);
HY_BUFFERS(uint64_t);
