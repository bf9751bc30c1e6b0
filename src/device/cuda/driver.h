/* The little that we use of NVIDIA's driver API, so that building needs no cuda.h. Types and numbers are the
 * same as there, which tests/cuda/declarations.h checks. Every symbol has been there since CUDA 10. */
#pragma once

#include "base/text.h"

typedef unsigned cu_result;
typedef unsigned long long cu_address;
typedef struct CUctx_st *cu_context;
typedef struct CUmod_st *cu_module;
typedef struct CUfunc_st *cu_function;
typedef struct CUstream_st *cu_stream;
typedef struct CUevent_st *cu_event;
struct CUuuid_st; /* 16 bytes */

/* clang-format off */
/*    ours                      in cuda.h                                                        value */
#define CUDA_NUMBERS(X)                                                                                  \
    X(CU_OK,                    CUDA_SUCCESS,                                                    0)      \
    X(CU_NO_MEMORY,             CUDA_ERROR_OUT_OF_MEMORY,                                        2)      \
    X(CU_BAD_PTX,               CUDA_ERROR_INVALID_PTX,                                          218)    \
    X(CU_NO_COMPILER,           CUDA_ERROR_JIT_COMPILER_NOT_FOUND,                               221)    \
    X(CU_COMPILER_IS_OFF,       CUDA_ERROR_JIT_COMPILATION_DISABLED,                             223)    \
    X(CU_NO_RESOURCES,          CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES,                              701)    \
    X(CU_MOST_GROUPS_X,         CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X,                              5)      \
    X(CU_MOST_GROUPS_Y,         CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y,                              6)      \
    X(CU_MOST_GROUPS_Z,         CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z,                              7)      \
    X(CU_USUAL_SHARED_SIZE,     CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK,                 8)      \
    X(CU_CLOCK_KHZ,             CU_DEVICE_ATTRIBUTE_CLOCK_RATE,                                  13)     \
    X(CU_UNIT_COUNT,            CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,                        16)     \
    X(CU_IS_INTEGRATED,         CU_DEVICE_ATTRIBUTE_INTEGRATED,                                  18)     \
    X(CU_MAPS_HOST_MEMORY,      CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY,                         19)     \
    X(CU_COMPUTE_MODE,          CU_DEVICE_ATTRIBUTE_COMPUTE_MODE,                                20)     \
    X(CU_CACHE_SIZE,            CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE,                               38)     \
    X(CU_CAPABILITY_MAJOR,      CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,                    75)     \
    X(CU_CAPABILITY_MINOR,      CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,                    76)     \
    X(CU_REACHES_PAGEABLE,      CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS,                      88)     \
    X(CU_LARGEST_SHARED_SIZE,   CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,           97)     \
    X(CU_REGISTERS_HOST_MEMORY, CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED,                     99)     \
    X(CU_USES_HOST_PAGE_TABLES, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES, 100)   \
    X(CU_MODE_PROHIBITED,       CU_COMPUTEMODE_PROHIBITED,                                       2)      \
    X(CU_DYNAMIC_SHARED_LIMIT,  CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,                 8)      \
    X(CU_ERROR_LOG,             CU_JIT_ERROR_LOG_BUFFER,                                         5)      \
    X(CU_ERROR_LOG_SIZE,        CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,                              6)      \
    X(CU_ALLOCATE_MAPPED,       CU_MEMHOSTALLOC_DEVICEMAP,                                       2)      \
    X(CU_REGISTER_MAPPED,       CU_MEMHOSTREGISTER_DEVICEMAP,                                    2)      \
    X(CU_INDEPENDENT_STREAM,    CU_STREAM_NON_BLOCKING,                                          1)

/*    field             symbol                        parameters */
#define CUDA_FUNCTIONS(X)                                                                                \
    X(init,             cuInit,                       unsigned)                                          \
    X(error_text,       cuGetErrorString,             cu_result, const char **)                          \
    X(device_count,     cuDeviceGetCount,             int *)                                             \
    X(device_at,        cuDeviceGet,                  int *, int)                                        \
    X(device_name,      cuDeviceGetName,              char *, int, int)                                  \
    X(device_uuid,      cuDeviceGetUuid,              struct CUuuid_st *, int)                           \
    X(device_memory,    cuDeviceTotalMem_v2,          size_t *, int)                                     \
    X(device_attribute, cuDeviceGetAttribute,         int *, unsigned, int)                              \
    X(retain_context,   cuDevicePrimaryCtxRetain,     cu_context *, int)                                 \
    X(push_context,     cuCtxPushCurrent_v2,          cu_context)                                        \
    X(pop_context,      cuCtxPopCurrent_v2,           cu_context *)                                      \
    X(allocate,         cuMemAlloc_v2,                cu_address *, size_t)                              \
    X(release,          cuMemFree_v2,                 cu_address)                                        \
    X(allocate_host,    cuMemHostAlloc,               void **, size_t, unsigned)                         \
    X(release_host,     cuMemFreeHost,                void *)                                            \
    X(register_host,    cuMemHostRegister_v2,         void *, size_t, unsigned)                          \
    X(unregister_host,  cuMemHostUnregister,          void *)                                            \
    X(address_of_host,  cuMemHostGetDevicePointer_v2, cu_address *, void *, unsigned)                    \
    X(upload,           cuMemcpyHtoDAsync_v2,         cu_address, const void *, size_t, cu_stream)       \
    X(download,         cuMemcpyDtoHAsync_v2,         void *, cu_address, size_t, cu_stream)             \
    X(create_stream,    cuStreamCreate,               cu_stream *, unsigned)                             \
    X(destroy_stream,   cuStreamDestroy_v2,           cu_stream)                                         \
    X(wait_for_stream,  cuStreamSynchronize,          cu_stream)                                         \
    X(create_event,     cuEventCreate,                cu_event *, unsigned)                              \
    X(destroy_event,    cuEventDestroy_v2,            cu_event)                                          \
    X(record_event,     cuEventRecord,                cu_event, cu_stream)                               \
    X(time_between,     cuEventElapsedTime,           float *, cu_event, cu_event)                       \
    X(load_module,      cuModuleLoadDataEx,           cu_module *, const void *, unsigned, unsigned *, void **) \
    X(unload_module,    cuModuleUnload,               cu_module)                                         \
    X(find_function,    cuModuleGetFunction,          cu_function *, cu_module, const char *)            \
    X(set_attribute,    cuFuncSetAttribute,           cu_function, unsigned, int)                        \
    X(launch,           cuLaunchKernel,               cu_function, unsigned, unsigned, unsigned, unsigned, \
                                                      unsigned, unsigned, unsigned, cu_stream, void **, void **)
/* clang-format on */

#define X(ours, theirs, value) ours = (value),
enum { CUDA_NUMBERS(X) };
#undef X

struct cuda_api {
#define X(field, symbol, ...) cu_result (*field)(__VA_ARGS__); /* NOLINT(bugprone-macro-parentheses) */
    CUDA_FUNCTIONS(X)
#undef X
};

extern struct cuda_api cu;

/* Fills in `cu` and starts the driver. If it cannot, `why` says so. */
bool cuda_load_driver(struct text *why);

const char *cuda_error_text(cu_result result);
