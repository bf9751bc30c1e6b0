/* The CPU device. The grid is cut into tiles, numbered with x varying fastest; each is a piece of the job. */
#include "device/cpu/doubts.h"
#include "device/cpu/frame.h"
#include "device/cpu/processor.h"
#include "device/cpu/variant.h"
#include "device/devices.h"
#include "finalize/tile_kind.h"
#include "runtime/float_mode.h"
#include "runtime/report.h"

enum {
    /* Work of less than this is over before other threads could be of use. */
    SHORT_NS = 5000,
    SHORT_INSTRUCTIONS = 20000, /* summed over work-items */
    LONGEST_RUN = 1024,         /* tiles between looks at whether the launch has failed or been stopped */
    GUARDED_TILES = 128,        /* fewer are not worth asking the guard about */
};

/* Fixed once the device is open. */
static struct {
    enum cpu_target target;
    struct simt_width width;
} cpu;

struct cpu_kernel {
    struct variant_table variants;
    _Atomic uint64_t short_items; /* how many work-items would be short work, going by the last launch */
    struct doubts doubts;
};

struct tiling {
    uint64_t items;
    uint32_t tile[3], count[3];
    uint32_t whole_count[3]; /* one less where the last tile is smaller */
    simt_entry *entries[TILE_KINDS];
    uint64_t frame_below, frame_above;
    uint64_t safe_bounds;
    bool streams;
    struct trial *trial;                          /* of the code for whole tiles */
    simt_entry *contestants[1 + SIMT_MAX_RIVALS]; /* if it is under way */
    unsigned contestant_count;
};

static void run_with(struct dispatch *dispatch, simt_entry *whole, uint64_t first, uint64_t count,
                     uint32_t unit)
{
    const struct tiling *tiling = dispatch->state;
    uint32_t *frame = frame_get(tiling->frame_below, tiling->frame_above);
    if (!frame)
        dispatch->status = HYRT_NO_MEMORY;
    if (!frame || dispatch->status)
        return;
    *frame = unit;

    uint64_t row = first / tiling->count[0];
    uint32_t x = first % tiling->count[0], y = row % tiling->count[1], z = (uint32_t)(row / tiling->count[1]);
    float_mode host = float_mode_enter();
    while (count && !dispatch->status &&
           !atomic_load_explicit(&dispatch->launch.fault, memory_order_relaxed)) {
        unsigned edges = (x == tiling->whole_count[0]) | (y == tiling->whole_count[1]) << 1 |
                         (z == tiling->whole_count[2]) << 2;
        uint32_t run = edges & 1 ? 1 : (uint32_t)MIN(MIN(count, LONGEST_RUN), tiling->whole_count[0] - x);
        (edges ? tiling->entries[edges] : whole)(&dispatch->launch, frame, x, y, z, run);
        count -= run;
        if ((x += run) < tiling->count[0])
            continue;
        x = 0;
        if (++y == tiling->count[1]) {
            y = 0;
            z++;
        }
    }
    float_mode_leave(host);
}

/* For the smallest box of work-items that holds the tiles. */
static enum guard_verdict ask_guard(const struct dispatch *dispatch, uint64_t first, uint64_t last)
{
    const struct tiling *tiling = dispatch->state;
    uint32_t from[3], to[3];
    for (unsigned d = 0; d < 3; d++) {
        uint64_t count = tiling->count[d], low = first % count, high = last % count;
        first /= count;
        last /= count;
        from[d] = first == last ? (uint32_t)(low * tiling->tile[d]) : 0;
        to[d] =
            (uint32_t)(MIN((first == last ? high + 1 : count) * tiling->tile[d], dispatch->launch.grid[d]) -
                       1);
    }
    return ir_guard_verdict(&dispatch->kernel->survey.guard, &dispatch->launch, from, to);
}

/* Leaves out, by halving, the stretches in which every work-item would return at once. */
static void run_live_tiles(struct dispatch *dispatch, uint64_t first, uint64_t count, uint32_t unit)
{
    enum guard_verdict verdict = count >= GUARDED_TILES && dispatch->kernel->survey.guard.count
                                     ? ask_guard(dispatch, first, first + count - 1)
                                     : GUARD_STOPS_NONE;
    if (verdict == GUARD_STOPS_NONE) {
        run_with(dispatch, ((const struct tiling *)dispatch->state)->entries[0], first, count, unit);
    } else if (verdict == GUARD_MAY_STOP_SOME) {
        run_live_tiles(dispatch, first, count / 2, unit);
        run_live_tiles(dispatch, first + count / 2, count - count / 2, unit);
    }
}

/* In a trial the contestants take equal parts, there and back, so that none gains by its place. */
static void run_tiles(struct job *job, uint64_t first, uint64_t count, uint32_t unit)
{
    struct dispatch *dispatch = (struct dispatch *)job;
    const struct tiling *tiling = dispatch->state;
    processor_forget_fetched_code();
    unsigned turns = 2 * tiling->contestant_count;
    if (turns && count >= turns && !tiling->trial->verdict) {
        uint64_t ns[1 + SIMT_MAX_RIVALS] = {0}, part = count / turns;
        for (unsigned turn = 0; turn < turns; turn++, first += part, count -= part) {
            unsigned who = MIN(turn, turns - 1 - turn);
            uint64_t start = hyrt_now();
            run_with(dispatch, tiling->contestants[who], first, part, unit);
            ns[who] += hyrt_now() - start;
        }
        trial_record(tiling->trial, ns, tiling->contestant_count);
    }
    run_live_tiles(dispatch, first, count, unit);
    /* Here and not in the code, where a fence after each short row would cost more than streaming gains. */
    if (tiling->streams)
        processor_end_streaming();
}

/* NULL if the dispatch has failed. */
static struct variant *use_variant(struct dispatch *dispatch, const struct simt_shape *shape)
{
    struct cpu_kernel *kernel = dispatch->kernel->state;
    struct tiling *tiling = dispatch->state;
    struct variant *variant =
        variant_get(&kernel->variants, dispatch, cpu.target, shape, tiling->safe_bounds);
    if (variant) {
        tiling->streams |= variant->shape.streams;
        tiling->frame_below = MAX(tiling->frame_below, variant->frame_below);
        tiling->frame_above = MAX(tiling->frame_above, variant->frame_above + dispatch->launch.group_size);
    }
    return variant;
}

static simt_entry *contestant(struct dispatch *dispatch, struct variant *chosen, unsigned who)
{
    if (!who)
        return chosen->entry;
    struct simt_shape shape = chosen->shape;
    shape.width = chosen->rivals.widths[who - 1];
    const struct variant *rival = use_variant(dispatch, &shape);
    if (rival)
        return rival->entry;
    /* The launch can do without it. */
    dispatch->status = HYRT_OK;
    diag_free(&dispatch->log);
    chosen->trial.verdict = 1;
    return chosen->entry;
}

/* Takes the winner for whole tiles, or holds the trial if it is time to. */
static void consider_rivals(struct dispatch *dispatch, struct variant *chosen)
{
    struct tiling *tiling = dispatch->state;
    uint32_t verdict = chosen->trial.verdict;
    if (verdict) {
        tiling->entries[0] = contestant(dispatch, chosen, verdict - 1);
        return;
    }
    tiling->trial = &chosen->trial;
    if (chosen->trial.busy_ns < TRIAL_PATIENCE * chosen->finalize_ns ||
        dispatch->job.count < TRIAL_LEAST_TILES)
        return;
    tiling->contestant_count = 1 + chosen->rivals.count;
    for (unsigned who = 0; who < tiling->contestant_count; who++)
        tiling->contestants[who] = contestant(dispatch, chosen, who);
}

/* Cuts the grid, and finds the code for each kind of tile that occurs. False if the dispatch has failed. */
static bool plan_tiles(struct dispatch *dispatch)
{
    const struct launch *launch = &dispatch->launch;
    const struct kernel_survey *survey = &dispatch->kernel->survey;
    struct cpu_kernel *kernel = dispatch->kernel->state;
    struct tiling *tiling = dispatch->state;
    struct simt_shape whole = finalize_shape(survey, launch, cpu.width);

    unsigned last_kind = 0;
    *tiling = (struct tiling){.items = 1, .safe_bounds = find_safe_bounds(&kernel->doubts, launch)};
    dispatch->job.count = 1;
    for (int d = 0; d < 3; d++) {
        bool has_edge = launch->grid[d] % whole.tile[d];
        tiling->tile[d] = whole.tile[d];
        tiling->whole_count[d] = launch->grid[d] / whole.tile[d];
        tiling->count[d] = tiling->whole_count[d] + has_edge;
        tiling->items *= launch->grid[d];
        dispatch->job.count *= tiling->count[d];
        last_kind |= (unsigned)has_edge << d;
    }
    for (unsigned edges = 0; edges <= last_kind; edges++) {
        if (!tile_kind_occurs(launch, &whole, edges))
            continue;
        struct simt_shape shape = edges ? finalize_edge_shape(survey, launch, whole, edges) : whole;
        struct variant *variant = use_variant(dispatch, &shape);
        if (!variant)
            return false;
        tiling->entries[edges] = variant->entry;
        if (!edges && variant->rivals.count)
            consider_rivals(dispatch, variant);
    }
    return true;
}

static void remember_time(struct dispatch *dispatch)
{
    struct cpu_kernel *kernel = dispatch->kernel->state;
    const struct tiling *tiling = dispatch->state;
    /* A launch much larger than the one measured may behave quite differently. */
    enum { GROWTH_LIMIT = 4 };
    uint64_t busy_ns = dispatch->job.busy_ns;
    if (tiling->trial)
        tiling->trial->busy_ns += busy_ns;
    uint64_t items = MIN(tiling->items, UINT32_MAX) * SHORT_NS / MAX(busy_ns, SHORT_NS / GROWTH_LIMIT);
    atomic_store_explicit(&kernel->short_items, items, memory_order_relaxed);
}

static void finished(struct dispatch *dispatch)
{
    remember_time(dispatch);
    check_for_fault(dispatch);
}

/* Other arguments may make the same kernel slow, so it takes growing bites and watches the clock.
 * False if it has left some tiles for the pool. */
static bool run_while_short(struct job *job)
{
    uint64_t start = hyrt_now(), elapsed = 0;
    for (uint64_t bite = divide_up(job->count, 8); job->count && elapsed < 2 * SHORT_NS; bite *= 2) {
        bite = MIN(bite, job->count);
        run_tiles(job, job->first, bite, 0);
        job->first += bite;
        job->count -= bite;
        elapsed = hyrt_now() - start;
    }
    atomic_store_explicit(&job->busy_ns, elapsed, memory_order_relaxed);
    return !job->count;
}

static bool start(struct dispatch *dispatch)
{
    if (!plan_tiles(dispatch))
        return false;
    const struct kernel_survey *survey = &dispatch->kernel->survey;
    const struct cpu_kernel *kernel = dispatch->kernel->state;
    uint64_t items = ((const struct tiling *)dispatch->state)->items;
    struct job *job = &dispatch->job;
    if (!survey->can_wait && !survey->has_loop && items <= SHORT_INSTRUCTIONS &&
        items * survey->instruction_count <= SHORT_INSTRUCTIONS) {
        run_tiles(job, 0, job->count, 0);
        check_for_fault(dispatch);
        return false;
    }

    atomic_store_explicit(&job->busy_ns, 0, memory_order_relaxed);
    job->run = run_tiles;
    bool is_over = !survey->can_wait && items <= kernel->short_items && run_while_short(job);
    if (!is_over && dispatch_post(dispatch))
        return true;
    finished(dispatch);
    return false;
}

static bool load(struct kernel *kernel, struct diag *diag)
{
    struct hyrt_executable *executable = kernel->face.executable;
    if (!executable->checks)
        return true;
    const struct ir_func *fn =
        finalize_lift_for_cpu(&executable->arena, executable->program, kernel->hsail,
                              (struct check_request){.kinds = executable->checks}, diag);
    ((struct cpu_kernel *)kernel->state)->doubts.checked = fn;
    kernel->checked = fn ? fn->kernel : NULL;
    return fn != NULL;
}

static void unload(struct kernel *kernel)
{
    variant_table_free(&((struct cpu_kernel *)kernel->state)->variants);
}

enum hyrt_status cpu_open(struct hyrt_agent *agent, struct diag *log)
{
    static const struct device_ops ops = {
        .kernel_state_size = sizeof(struct cpu_kernel),
        .dispatch_state_size = sizeof(struct tiling),
        .load = load,
        .unload = unload,
        .start = start,
        .finished = finished,
    };
    const char *wanted = setting("HALYARD_CPU"), *width = setting("HALYARD_WIDTH");
    cpu.target = processor_best_target(wanted);
    if (cpu.target == CPU_TARGET_COUNT && wanted)
        return report(log, HYRT_NO_DEVICE,
                      "HALYARD_CPU is '%s', but must be " CPU_SETTINGS ", and one that this processor has",
                      wanted);
    if (cpu.target == CPU_TARGET_COUNT)
        return HYRT_OK;
    struct diag problem = {0};
    if (!finalize_read_width(width, &cpu.width, &problem)) {
        report_messages(log, &problem);
        return HYRT_NO_DEVICE;
    }
    if (!frame_start())
        return report(log, HYRT_NO_DEVICE, "the process has run out of thread-local keys");

    agent->id = "cpu";
    agent->target = cpu_target_name(cpu.target);
    agent->vector_bytes = cpu_lanes(cpu.target) * sizeof(uint32_t);
    agent->ops = &ops;
    return HYRT_OK;
}
