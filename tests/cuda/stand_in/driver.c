/* The driver's functions. Work waits in its stream until someone synchronizes, and the device's addresses are
 * never the host's, so that a missing wait or translation shows. */
#include "device/cuda/driver.h"
#include "machine.h"
#include "stand_in.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define X(field, symbol, ...) cu_result symbol(__VA_ARGS__);
CUDA_FUNCTIONS(X)
#undef X

enum { INVALID_VALUE = 1, NO_DEVICE = 100, NOT_FOUND = 500, ILLEGAL_ADDRESS = 700, ALREADY_REGISTERED = 712 };
enum {
    HANDLE = 7,
    PAGE = 4096,
    LARGEST_SHARED_SIZE = 163 << 10,
    MEMORY_SIZE = 1 << 30,
    RANGE_LIMIT = 1 << 14
};

enum origin { UNUSED, ON_DEVICE, ALLOCATED_ON_HOST, REGISTERED };

/* Range i has the addresses from DEVICE_WINDOW + (i << 32). */
struct range {
    enum origin origin;
    uint8_t *memory;
    size_t lead, size;
};

struct work {
    struct work *next;
    struct grid *grid; /* a launch, an event or a copy */
    cu_event event;
    void *to;
    const void *from;
    size_t size;
};

struct CUstream_st {
    struct work *first, **end;
};

struct CUevent_st {
    uint64_t time; /* 0 until it has happened */
};

struct CUctx_st {
    cu_result fault; /* every call fails once a kernel has */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* LeakSanitizer can crash on the dynamic kind of thread-local storage. */
static _Thread_local unsigned context_depth __attribute__((tls_model("initial-exec")));
static struct CUctx_st primary;
static struct range ranges[RANGE_LIMIT];
static const char *model;
static bool is_coherent;
static long object_count;
static struct {
    const char *symbol;
    unsigned successes;
    cu_result result;
} failure;

#define RULE(condition) ((condition) ? (void)0 : break_rule(__func__, #condition))

static _Noreturn void break_rule(const char *function, const char *rule)
{
    fprintf(stderr, "stand-in: %s requires %s\n", function, rule);
    abort();
}

static void *allocate(size_t size)
{
    void *memory = calloc(1, size);
    RULE(memory);
    return memory;
}

static void unlock(const int *unused)
{
    (void)unused;
    pthread_mutex_unlock(&lock);
}

static cu_result planned_failure(const char *symbol)
{
    if (!failure.result || (failure.symbol && strcmp(failure.symbol, symbol) != 0) || failure.successes-- > 0)
        return CU_OK;
    cu_result result = failure.result;
    failure.result = CU_OK;
    return result;
}

/* Each holds the lock to the end of the function. */
#define LOCKED __attribute__((cleanup(unlock), unused)) const int held = pthread_mutex_lock(&lock)
#define IN_CONTEXT \
    LOCKED;        \
    RULE(context_depth > 0)
#define MAY_FAIL                                                                       \
    IN_CONTEXT;                                                                        \
    const cu_result early = primary.fault ? primary.fault : planned_failure(__func__); \
    if (early)                                                                         \
    return early

void stand_in_fail(const char *symbol, unsigned successes, unsigned result)
{
    LOCKED;
    failure.symbol = symbol;
    failure.successes = successes;
    failure.result = result;
}

int stand_in_cancel_failure(void)
{
    LOCKED;
    bool was_pending = failure.result != CU_OK;
    failure.result = CU_OK;
    return was_pending;
}

long stand_in_object_count(void)
{
    LOCKED;
    return object_count;
}

uint64_t device_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_RAW, &now);
    return ((uint64_t)now.tv_sec + 1000000000) * 1000000000 + (uint64_t)now.tv_nsec;
}

/* ---- The device ---- */

static bool is_model(const char *name)
{
    RULE(model);
    return strcmp(model, name) == 0;
}

cu_result cuInit(unsigned flags)
{
    LOCKED;
    RULE(flags == 0);
    const char *setting = getenv("STAND_IN_CUDA");
    model = setting ? setting : "discrete";
    is_coherent = is_model("coherent");
    return is_model("absent") ? NO_DEVICE : CU_OK;
}

cu_result cuGetErrorString(cu_result result, const char **text)
{
    switch (result) {
    case CU_NO_MEMORY: *text = "out of memory"; break;
    case NO_DEVICE: *text = "no CUDA-capable device is detected"; break;
    case CU_BAD_PTX: *text = "a PTX JIT compilation failed"; break;
    case ILLEGAL_ADDRESS: *text = "an illegal memory access was encountered"; break;
    default: *text = NULL;
    }
    return *text ? CU_OK : INVALID_VALUE;
}

cu_result cuDeviceGetCount(int *count)
{
    *count = !is_model("absent");
    return CU_OK;
}

cu_result cuDeviceGet(int *device, int index)
{
    RULE(index == 0);
    *device = HANDLE;
    return CU_OK;
}

cu_result cuDeviceGetName(char *name, int size, int device)
{
    RULE(device == HANDLE);
    snprintf(name, (size_t)size, "Simulated %s GPU", model);
    return CU_OK;
}

cu_result cuDeviceGetUuid(struct CUuuid_st *uuid, int device)
{
    RULE(device == HANDLE);
    memset(uuid, 0x51, 16);
    return CU_OK;
}

cu_result cuDeviceTotalMem_v2(size_t *size, int device)
{
    RULE(device == HANDLE);
    *size = MEMORY_SIZE;
    return CU_OK;
}

static int attribute(unsigned which)
{
    switch (which) {
    case CU_MOST_GROUPS_X: return is_model("narrow") ? 3 : INT32_MAX;
    case CU_MOST_GROUPS_Y:
    case CU_MOST_GROUPS_Z: return is_model("narrow") ? 3 : 65535;
    case CU_USUAL_SHARED_SIZE: return 48 << 10;
    case CU_LARGEST_SHARED_SIZE: return LARGEST_SHARED_SIZE;
    case CU_CLOCK_KHZ: return 1000000;
    case CU_UNIT_COUNT: return 4;
    case CU_CACHE_SIZE: return 1 << 20;
    case CU_CAPABILITY_MAJOR: return is_model("old") ? 6 : 8;
    case CU_CAPABILITY_MINOR: return 0;
    case CU_IS_INTEGRATED: return is_model("integrated");
    case CU_USES_HOST_PAGE_TABLES: return is_coherent;
    case CU_MAPS_HOST_MEMORY:
    case CU_REGISTERS_HOST_MEMORY:
    case CU_REACHES_PAGEABLE: return 1;
    default: return 0;
    }
}

cu_result cuDeviceGetAttribute(int *value, unsigned which, int device)
{
    RULE(device == HANDLE);
    *value = attribute(which);
    return CU_OK;
}

cu_result cuDevicePrimaryCtxRetain(cu_context *context, int device)
{
    LOCKED;
    RULE(device == HANDLE);
    cu_result result = planned_failure(__func__);
    if (!result)
        *context = &primary;
    return result;
}

cu_result cuCtxPushCurrent_v2(cu_context context)
{
    RULE(context == &primary && context_depth < 4);
    context_depth++;
    return CU_OK;
}

cu_result cuCtxPopCurrent_v2(cu_context *context)
{
    RULE(context_depth > 0);
    context_depth--;
    *context = &primary;
    return CU_OK;
}

/* ---- Memory ---- */

static uint64_t address_of(const struct range *range)
{
    return DEVICE_WINDOW + ((uint64_t)(range - ranges) << 32) + range->lead;
}

static struct range *add_range(enum origin origin, void *memory, size_t size)
{
    struct range *range = ranges;
    while (range->origin)
        RULE(++range < ranges + RANGE_LIMIT);
    if (!memory) {
        RULE(posix_memalign(&memory, origin == ON_DEVICE ? 256 : PAGE, size) == 0);
        memset(memory, 0xa5, size);
    }
    *range = (struct range){origin, memory, origin == ON_DEVICE ? 0 : (uintptr_t)memory % PAGE, size};
    object_count++;
    return range;
}

static cu_result remove_range(struct range *range, enum origin origin)
{
    RULE(range && range->origin == origin);
    if (origin != REGISTERED)
        free(range->memory);
    *range = (struct range){0};
    object_count--;
    return CU_OK;
}

static struct range *range_at(uint64_t address)
{
    return (address - DEVICE_WINDOW) >> 32 < RANGE_LIMIT ? &ranges[(address - DEVICE_WINDOW) >> 32] : NULL;
}

static struct range *range_of_host(const void *memory)
{
    for (struct range *range = ranges; range < ranges + RANGE_LIMIT; range++)
        if (range->origin > ON_DEVICE && range->memory == memory)
            return range;
    return NULL;
}

uint64_t allocate_on_device(size_t size)
{
    return address_of(add_range(ON_DEVICE, NULL, size));
}

void *find_on_device(uint64_t address, size_t size)
{
    const struct range *range = range_at(address);
    if (!range)
        return is_coherent && address >= PAGE && address < SHARED_WINDOW ? (void *)address : NULL;
    uint64_t offset = address - address_of(range);
    return offset < range->size && size <= range->size - offset ? range->memory + offset : NULL;
}

cu_result cuMemAlloc_v2(cu_address *address, size_t size)
{
    MAY_FAIL;
    RULE(size > 0);
    if (size > MEMORY_SIZE)
        return CU_NO_MEMORY;
    *address = allocate_on_device(size);
    return CU_OK;
}

cu_result cuMemFree_v2(cu_address address)
{
    IN_CONTEXT;
    RULE(range_at(address) && address_of(range_at(address)) == address);
    return remove_range(range_at(address), ON_DEVICE);
}

cu_result cuMemHostAlloc(void **memory, size_t size, unsigned flags)
{
    MAY_FAIL;
    RULE(size > 0 && flags == CU_ALLOCATE_MAPPED);
    if (size > MEMORY_SIZE)
        return CU_NO_MEMORY;
    *memory = add_range(ALLOCATED_ON_HOST, NULL, size)->memory;
    return CU_OK;
}

cu_result cuMemFreeHost(void *memory)
{
    IN_CONTEXT;
    return remove_range(range_of_host(memory), ALLOCATED_ON_HOST);
}

/* At its worst: two ranges may not even share a page. */
cu_result cuMemHostRegister_v2(void *memory, size_t size, unsigned flags)
{
    MAY_FAIL;
    RULE(size > 0 && flags == CU_REGISTER_MAPPED);
    uintptr_t first = (uintptr_t)memory / PAGE, last = ((uintptr_t)memory + size - 1) / PAGE;
    for (const struct range *range = ranges; range < ranges + RANGE_LIMIT; range++)
        if (range->origin > ON_DEVICE && (uintptr_t)range->memory / PAGE <= last &&
            ((uintptr_t)range->memory + range->size - 1) / PAGE >= first)
            return ALREADY_REGISTERED;
    add_range(REGISTERED, memory, size);
    return CU_OK;
}

cu_result cuMemHostUnregister(void *memory)
{
    IN_CONTEXT;
    return remove_range(range_of_host(memory), REGISTERED);
}

cu_result cuMemHostGetDevicePointer_v2(cu_address *address, void *memory, unsigned flags)
{
    MAY_FAIL;
    RULE(flags == 0 && range_of_host(memory));
    *address = address_of(range_of_host(memory));
    return CU_OK;
}

/* ---- Streams and events. The default stream is refused, since it would wait for the program's other work.
 * ---- */

static cu_result enqueue(cu_stream stream, struct work work)
{
    RULE(stream);
    *stream->end = memcpy(allocate(sizeof work), &work, sizeof work);
    stream->end = &(*stream->end)->next;
    return CU_OK;
}

cu_result cuMemcpyHtoDAsync_v2(cu_address to, const void *from, size_t size, cu_stream stream)
{
    MAY_FAIL;
    RULE(find_on_device(to, size));
    return enqueue(stream, (struct work){.to = find_on_device(to, size), .from = from, .size = size});
}

cu_result cuMemcpyDtoHAsync_v2(void *to, cu_address from, size_t size, cu_stream stream)
{
    MAY_FAIL;
    RULE(find_on_device(from, size));
    return enqueue(stream, (struct work){.to = to, .from = find_on_device(from, size), .size = size});
}

cu_result cuStreamCreate(cu_stream *stream, unsigned flags)
{
    MAY_FAIL;
    RULE(flags == CU_INDEPENDENT_STREAM);
    *stream = allocate(sizeof **stream);
    (*stream)->end = &(*stream)->first;
    object_count++;
    return CU_OK;
}

cu_result cuStreamDestroy_v2(cu_stream stream)
{
    IN_CONTEXT;
    RULE(stream && !stream->first);
    free(stream);
    object_count--;
    return CU_OK;
}

cu_result cuStreamSynchronize(cu_stream stream)
{
    IN_CONTEXT;
    RULE(stream);
    for (struct work *work; (work = stream->first); free(work)) {
        stream->first = work->next;
        if (work->grid && !primary.fault && !run_grid(work->grid))
            primary.fault = ILLEGAL_ADDRESS;
        if (work->event)
            work->event->time = device_time();
        if (work->size)
            memcpy(work->to, work->from, work->size);
        free(work->grid);
    }
    stream->end = &stream->first;
    return primary.fault ? primary.fault : planned_failure(__func__);
}

cu_result cuEventCreate(cu_event *event, unsigned flags)
{
    MAY_FAIL;
    RULE(flags == 0);
    *event = allocate(sizeof **event);
    object_count++;
    return CU_OK;
}

cu_result cuEventDestroy_v2(cu_event event)
{
    IN_CONTEXT;
    RULE(event);
    free(event);
    object_count--;
    return CU_OK;
}

cu_result cuEventRecord(cu_event event, cu_stream stream)
{
    MAY_FAIL;
    event->time = 0;
    return enqueue(stream, (struct work){.event = event});
}

cu_result cuEventElapsedTime(float *ms, cu_event start, cu_event end)
{
    MAY_FAIL;
    RULE(start->time && end->time >= start->time);
    *ms = (float)(end->time - start->time) * 1e-6F;
    return CU_OK;
}

/* ---- Modules and launches ---- */

static void save(const char *ptx)
{
    static unsigned count;
    const char *folder = getenv("STAND_IN_PTX");
    if (!folder)
        return;
    struct text path = {0};
    text_printf(&path, "%s/%d-%u.ptx", folder, getpid(), count++);
    FILE *file = fopen(text_string(&path), "w");
    RULE(file && fputs(ptx, file) >= 0 && fclose(file) == 0);
    text_free(&path);
}

static void free_module(struct module *module)
{
    VEC_FOR_EACH (address, module->variables)
        remove_range(range_at(*address), ON_DEVICE);
    arena_free(&module->arena);
    free(module);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): as in cuda.h */
cu_result cuModuleLoadDataEx(cu_module *loaded, const void *ptx, unsigned count, unsigned *options,
                             void **values)
{
    MAY_FAIL;
    RULE(count == 0 || (count == 2 && options[0] == CU_ERROR_LOG && options[1] == CU_ERROR_LOG_SIZE));
    struct module *module = allocate(sizeof *module);
    struct text error = {0};
    save(ptx);
    if (parse_module(module, ptx, &error)) {
        *loaded = (cu_module)module;
        object_count++;
        return CU_OK;
    }
    if (count)
        snprintf(values[0], (size_t)values[1], "%s", text_string(&error));
    else
        fprintf(stderr, "stand-in: %s\n", text_string(&error));
    text_free(&error);
    free_module(module);
    return CU_BAD_PTX;
}

cu_result cuModuleUnload(cu_module module)
{
    IN_CONTEXT;
    free_module((struct module *)module);
    object_count--;
    return CU_OK;
}

cu_result cuModuleGetFunction(cu_function *found, cu_module module, const char *name)
{
    MAY_FAIL;
    VEC_FOR_EACH (function, ((struct module *)module)->functions)
        if (strcmp(function->name, name) == 0) {
            *found = (cu_function)function;
            return CU_OK;
        }
    return NOT_FOUND;
}

cu_result cuFuncSetAttribute(cu_function handle, unsigned which, int value)
{
    MAY_FAIL;
    struct function *function = (struct function *)handle;
    RULE(which == CU_DYNAMIC_SHARED_LIMIT &&
         function->static_shared_size + (unsigned)value <= LARGEST_SHARED_SIZE);
    function->dynamic_shared_limit = (uint32_t)value;
    return CU_OK;
}

cu_result cuLaunchKernel(cu_function handle, unsigned blocks_x, unsigned blocks_y, unsigned blocks_z,
                         unsigned x, unsigned y, unsigned z, unsigned shared_size, cu_stream stream,
                         void **parameters, void **extra)
{
    MAY_FAIL;
    const struct function *function = (const struct function *)handle;
    RULE(!extra && shared_size <= function->dynamic_shared_limit);
    RULE(x * y * z > 0 && x * y * z <= function->most_threads && z <= 64);
    RULE(!function->required_threads || (x == function->required_threads && y * z == 1));
    struct grid *grid = allocate(sizeof *grid);
    *grid = (struct grid){function, {blocks_x, blocks_y, blocks_z}, {x, y, z}, shared_size, {0}};
    for (unsigned d = 0; d < 3; d++)
        RULE(grid->blocks[d] > 0 && grid->blocks[d] <= (unsigned)attribute(CU_MOST_GROUPS_X + d));
    VEC_FOR_EACH (parameter, function->parameters)
        memcpy(grid->parameters + parameter->offset, *parameters++, parameter->size);
    return enqueue(stream, (struct work){.grid = grid});
}
