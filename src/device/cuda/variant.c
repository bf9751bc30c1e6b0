/* A kernel's code for each shape of group. The driver compiles our PTX, and keeps a disk cache of its own. */
#include "device/cuda/device.h"

#include "base/clock.h"
#include "runtime/float_mode.h"
#include "runtime/report.h"

#include <stdlib.h>
#include <string.h>

enum { SPECIAL_VARIANT_LIMIT = 16 };

static cu_result load_function(const char *ptx, const char *name, struct cuda_variant *variant,
                               struct diag *log)
{
    char errors[1024] = "";
    unsigned options[] = {CU_ERROR_LOG, CU_ERROR_LOG_SIZE};
    void *values[] = {errors, (void *)(sizeof errors - 1)};
    float_mode host = float_mode_enter(); /* the driver's compiler runs on this thread */
    cu_result result = cu.load_module(&variant->module, ptx, COUNT_OF(options), options, values);
    float_mode_leave(host);
    if (result && *errors)
        report(log, HYRT_BAD_PROGRAM, "%s", errors);
    if (!result && (result = cu.find_function(&variant->function, variant->module, name)))
        cu.unload_module(variant->module);
    return result;
}

/* ---- The clock ---- */

static const char timer_reader[] = ".version 6.3\n.target sm_70\n.address_size 64\n"
                                   ".visible .entry read_timer(.param .u64 place)\n{\n"
                                   "\t.reg .b64 %d<2>;\n"
                                   "\tld.param.b64 %d0, [place];\n"
                                   "\tmov.u64 %d1, %globaltimer;\n"
                                   "\tst.global.b64 [%d0], %d1;\n"
                                   "\tret;\n}\n";

/* Relates the device's nanoseconds to the system timestamp, to within the time that a launch takes. */
static cu_result set_clock(struct cuda_device *device, struct diag *log)
{
    __extension__ typedef unsigned __int128 uint128;
    uint64_t scale = (uint64_t)(((uint128)clock_frequency() << 64) / 1000000000);
    struct cuda_variant reader;
    struct cuda_mapping reading = {0};
    void *parameters[] = {&reading.address};
    cu_result result = load_function(timer_reader, "read_timer", &reader, log);
    if (result)
        return result;
    if (!(result = cuda_map(&reading, sizeof(uint64_t))) &&
        !(result = cu.launch(reader.function, 1, 1, 1, 1, 1, 1, 0, device->copies, parameters, NULL)) &&
        !(result = cu.wait_for_stream(device->copies))) {
        device->clock_offset =
            clock_ticks() - (uint64_t)((uint128) * (uint64_t *)reading.memory * scale >> 64);
        device->clock_scale = scale;
    }
    cuda_unmap(&reading);
    cu.unload_module(reader.module);
    return result;
}

/* ---- Variants ---- */

struct generation {
    struct arena arena;
    const struct kernel *kernel;
    struct cuda_variant *variant;
    struct text ptx;
    struct diag messages;
    bool has_succeeded;
};

static void run_finalizer(void *context)
{
    struct generation *g = context;
    g->has_succeeded = finalize_ptx(&g->arena, g->kernel->face.executable->program, g->kernel->hsail,
                                    g->variant->shape, &g->ptx, &g->variant->entry, NULL, &g->messages);
}

/* The caller frees the arena and the PTX. */
static enum hyrt_status generate(struct generation *g, struct diag *log)
{
    float_mode host = float_mode_enter();
    bool had_memory = arena_try(&g->arena, run_finalizer, g) && !g->ptx.failed;
    float_mode_leave(host);
    report_messages(log, &g->messages);
    if (!had_memory)
        return report(log, HYRT_NO_MEMORY, "%s", hyrt_status_text(HYRT_NO_MEMORY));
    return g->has_succeeded ? HYRT_OK : HYRT_BAD_PROGRAM;
}

/* So that what the device cannot do is refused when the program is built. */
bool cuda_load(struct kernel *kernel, struct diag *diag)
{
    struct generation g = {.kernel = kernel, .variant = &(struct cuda_variant){0}};
    enum hyrt_status status = generate(&g, diag);
    text_free(&g.ptx);
    arena_free(&g.arena);
    return !status;
}

static cu_result load_variant(struct cuda_device *device, const char *ptx, struct cuda_variant *variant,
                              struct diag *log)
{
    cu_result result = variant->entry.reads_clock && !device->clock_scale ? set_clock(device, log) : CU_OK;
    if (result || (result = load_function(ptx, variant->entry.name, variant, log)))
        return result;
    if (device->largest_shared_size > device->usual_shared_size &&
        (result =
             cu.set_attribute(variant->function, CU_DYNAMIC_SHARED_LIMIT, (int)device->largest_shared_size)))
        cu.unload_module(variant->module);
    return result;
}

static enum hyrt_status add_variant(struct cuda_device *device, const struct kernel *kernel,
                                    struct gpu_shape shape, struct diag *log)
{
    struct cuda_kernel *state = kernel->state;
    struct generation g = {.kernel = kernel, .variant = malloc(sizeof *g.variant)};
    if (!g.variant)
        return HYRT_NO_MEMORY;
    *g.variant = (struct cuda_variant){.next = state->variants, .shape = shape};
    enum hyrt_status status = generate(&g, log);
    if (!status)
        status = cuda_status(load_variant(device, g.ptx.chars, g.variant, log), log);
    g.variant->entry.name = NULL;
    if (status)
        free(g.variant);
    else
        state->variants = g.variant;
    text_free(&g.ptx);
    arena_free(&g.arena);
    return status;
}

/* Compiling is slow, so partial groups share the code for any shape, as do shapes past the first few. */
static const struct cuda_variant *look_up(const struct cuda_kernel *state, struct gpu_shape *shape)
{
    struct gpu_shape any = {.stack_kib = shape->stack_kib};
    if (memcmp(shape->group, shape->extent, sizeof shape->group) != 0)
        *shape = any;
    unsigned count = 0;
    for (const struct cuda_variant *variant = state->variants; variant; variant = variant->next, count++)
        if (memcmp(&variant->shape, shape, sizeof *shape) == 0)
            return variant;
    if (count < SPECIAL_VARIANT_LIMIT || !shape->extent[0])
        return NULL;
    *shape = any;
    return look_up(state, shape);
}

enum hyrt_status cuda_find_variant(const struct kernel *kernel, struct gpu_shape shape,
                                   const struct cuda_variant **variant, uint64_t *finalize_ns,
                                   struct diag *log)
{
    if ((*variant = look_up(kernel->state, &shape)))
        return HYRT_OK;
    struct cuda_device *device = cuda_device_of(kernel->face.executable->agent);
    uint64_t start_ns = hyrt_now();
    enum hyrt_status status = cuda_status(cuda_enter(device), log);
    if (status)
        return status;
    pthread_mutex_lock(&device->lock);
    if (!look_up(kernel->state, &shape))
        status = add_variant(device, kernel, shape, log);
    *variant = look_up(kernel->state, &shape);
    pthread_mutex_unlock(&device->lock);
    cuda_leave();
    *finalize_ns += hyrt_now() - start_ns;
    return status;
}

void cuda_unload(struct kernel *kernel)
{
    struct cuda_kernel *state = kernel->state;
    if (!state || !state->variants)
        return;
    bool has_entered = cuda_enter(cuda_device_of(kernel->face.executable->agent)) == CU_OK;
    for (struct cuda_variant *variant = state->variants, *next; variant; variant = next) {
        next = variant->next;
        if (has_entered)
            cu.unload_module(variant->module);
        free(variant);
    }
    if (has_entered)
        cuda_leave();
}
