#include "device/cpu/variant.h"

#include "device/cpu/perf_map.h"
#include "runtime/float_mode.h"
#include "runtime/report.h"
#include "runtime/trace.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static bool same_shape(const struct simt_shape *a, const struct simt_shape *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

static struct variant *find(struct variant *chain, const struct simt_shape *shape, uint64_t safe_bounds)
{
    while (chain && !(same_shape(&chain->shape, shape) && chain->safe_bounds == safe_bounds))
        chain = chain->next;
    return chain;
}

/* Each variant has pages of its own, so none is ever writable while it may run. */
static void *map_code(const struct cpu_code *code, struct dispatch *dispatch)
{
    char *pages = mmap(NULL, code->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) {
        dispatch->status = HYRT_NO_MEMORY;
        return NULL;
    }
    memcpy(pages, code->bytes, code->size);
    if (mprotect(pages, code->size, PROT_READ | PROT_EXEC)) {
        dispatch->status =
            errno == ENOMEM
                ? HYRT_NO_MEMORY
                : report(&dispatch->log, HYRT_KERNEL_FAILED,
                         "cannot make code executable: %s; HALYARD_DEVICE=interp needs no such memory",
                         strerror(errno));
        munmap(pages, code->size);
        return NULL;
    }
    __builtin___clear_cache(pages, pages + code->size);
    return pages;
}

static void destroy(struct variant *variant)
{
    munmap((void *)variant->entry, variant->code_size);
    free(variant);
}

static struct variant *install(const struct cpu_code *code, const struct finalize_options *options,
                               struct dispatch *dispatch)
{
    void *pages = map_code(code, dispatch);
    struct variant *variant = pages ? malloc(sizeof *variant) : NULL;
    if (variant) {
        *variant = (struct variant){
            .shape = options->shape,
            .safe_bounds = options->checks.safe_bounds,
            .entry = (simt_entry *)pages,
            .frame_below = code->frame_below,
            .frame_above = code->frame_above,
            .code_size = code->size,
            .rivals = code->rivals,
        };
        perf_map_add(dispatch->kernel->face.name, pages, code->text_size);
    } else if (pages) {
        munmap(pages, code->size);
        dispatch->status = HYRT_NO_MEMORY;
    }
    return variant;
}

static const struct cpu_code *find_saved(const struct kernel *kernel, const struct finalize_options *options)
{
    const struct hyrt_executable *executable = kernel->face.executable;
    const struct code_object *object = &executable->code_object;
    for (uint32_t i = 0; object->target == options->target && i < object->variant_count; i++) {
        const struct code_variant *saved = &object->variants[i];
        if (saved->kernel == kernel - executable->kernels && same_shape(&saved->shape, &options->shape))
            return &saved->code;
    }
    return NULL;
}

struct generation {
    struct arena arena;
    struct dispatch *dispatch;
    struct finalize_options options;
    struct cpu_code code;
};

static void run_finalizer(void *context)
{
    struct generation *work = context;
    const struct kernel *kernel = work->dispatch->kernel;
    if (!finalize_cpu(&work->arena, kernel->face.executable->program, kernel->hsail, &work->options,
                      &work->code, &work->dispatch->log))
        work->dispatch->status = HYRT_KERNEL_FAILED;
}

static struct variant *generate(struct dispatch *dispatch, enum cpu_target target,
                                const struct simt_shape *shape, uint64_t safe_bounds)
{
    struct generation work = {
        .dispatch = dispatch,
        .options = {.target = target,
                    .shape = *shape,
                    .checks = {dispatch->kernel->face.executable->checks, safe_bounds}}};
    const struct cpu_code *saved =
        work.options.checks.kinds ? NULL : find_saved(dispatch->kernel, &work.options);
    if (saved)
        return install(saved, &work.options, dispatch);

    uint64_t start = hyrt_now(), traced = trace_start();
    float_mode host = float_mode_enter();
    if (!arena_try(&work.arena, run_finalizer, &work))
        dispatch->status = HYRT_NO_MEMORY;
    float_mode_leave(host);
    struct variant *variant = dispatch->status ? NULL : install(&work.code, &work.options, dispatch);
    arena_free(&work.arena);
    uint64_t elapsed = hyrt_now() - start;
    dispatch->finalize_ns += elapsed;
    if (variant)
        variant->finalize_ns = elapsed;
    trace_span(traced, NULL, "finalize", dispatch->kernel->face.name);
    return variant;
}

struct variant *variant_get(struct variant_table *table, struct dispatch *dispatch, enum cpu_target target,
                            const struct simt_shape *shape, uint64_t safe_bounds)
{
    unsigned hash = shape->tile[0] + 3U * shape->tile[1] + 5U * shape->tile[2] + 7U * shape->extent[0];
    struct variant *_Atomic *chain = &table->chains[hash % 251 % COUNT_OF(table->chains)];
    struct variant *head = *chain, *variant = find(head, shape, safe_bounds);
    if (variant || !(variant = generate(dispatch, target, shape, safe_bounds)))
        return variant;

    /* Two queues may generate the same variant at once; the loser's is dropped. */
    for (variant->next = head; !atomic_compare_exchange_strong(chain, &variant->next, variant);) {
        struct variant *twin = find(variant->next, shape, safe_bounds);
        if (twin) {
            destroy(variant);
            return twin;
        }
    }
    return variant;
}

void variant_table_free(struct variant_table *table)
{
    for (size_t i = 0; i < COUNT_OF(table->chains); i++)
        for (struct variant *variant = table->chains[i], *next; variant; variant = next) {
            next = variant->next;
            destroy(variant);
        }
}
