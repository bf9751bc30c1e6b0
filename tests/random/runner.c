#include "runner.h"

#include "device/interp/interp.h"
#include "foresight.h"
#include "ir/lift.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

struct fenced_memory fenced_map(size_t size)
{
    size = round_up(size, page_size());
    char *base = mmap(NULL, size + 2 * page_size(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (base == MAP_FAILED || (size && mprotect(base + page_size(), size, PROT_READ | PROT_WRITE))) {
        perror("cannot map memory");
        abort();
    }
    return (struct fenced_memory){base + page_size(), size};
}

void fenced_unmap(struct fenced_memory memory)
{
    munmap(memory.bytes - page_size(), memory.size + 2 * page_size());
}

bool runner_build(struct runner *runner, const char *text)
{
    const struct brig_module **module = ARENA_NEW(runner->arena, const struct brig_module *);
    runner->text = text;
    *module = hsail_assemble(runner->arena, "kernel.hsail", text, strlen(text), runner->diag);
    runner->program = *module ? hsail_link(runner->arena, module, 1, runner->diag) : NULL;
    return runner->program && finalize_survey(runner->arena, runner->program, runner->program->kernels,
                                              &runner->survey, runner->diag);
}

struct fenced_memory runner_complete_launch(const struct runner *runner, struct launch *launch)
{
    struct fenced_memory data = fenced_map(runner->program->data_size);
    hsail_write_data(runner->program, data.bytes, (uintptr_t)data.bytes);
    launch->data = data.bytes;
    static _Atomic uint32_t idle_flag;
    launch->idle_flag = &idle_flag;
    launch->unit_count = 1;
    for (unsigned d = 0; d < 3; d++)
        launch->group_count[d] = (uint32_t)divide_up(launch->grid[d], launch->group[d]);
    return data;
}

bool runner_interpret(const struct runner *runner, struct launch launch)
{
    struct ir_func *fn = ir_lift(runner->arena, runner->program, runner->program->kernels,
                                 (struct lift_options){.wave_size = runner->wave_size}, runner->diag);
    if (!fn)
        return false;
    struct fenced_memory data = runner_complete_launch(runner, &launch);
    uint64_t count = (uint64_t)launch.group_count[0] * launch.group_count[1] * launch.group_count[2];
    uint64_t first = runner->first_item / launch.group[0];
    uint32_t surprise = 0;
    if (runner->tests_foresight)
        watch_for_surprises(fn, &launch, &surprise);
    bool has_run = interp_run_groups(fn, &launch, 0, first, count - first);
    if (runner->fault)
        *runner->fault = launch.fault;
    fenced_unmap(data);
    if (surprise)
        return diag_error(runner->diag, NO_LOC, "value %d was not foreseen", (int)surprise);
    return has_run || diag_error(runner->diag, NO_LOC, "the interpreter ran out of memory");
}

/* Native code for one shape of tile. */
struct variant {
    struct simt_shape shape;
    struct fenced_memory code, scratch;
    char *frame;
};

struct execution {
    const struct runner *runner;
    struct launch launch;
    enum cpu_target target;
    struct simt_shape whole;
    struct variant variants[8];
    unsigned variant_count;
};

static bool load_variant(const struct execution *run, struct variant *variant)
{
    const struct runner *runner = run->runner;
    struct finalize_options options = {
        .target = run->target, .shape = variant->shape, .verify = true, .dump = runner->dump};
    struct cpu_code code;
    if (!finalize_cpu(runner->arena, runner->program, runner->program->kernels, &options, &code,
                      runner->diag))
        return false;

    variant->code = fenced_map(code.size);
    memcpy(variant->code.bytes, code.bytes, code.size);
    mprotect(variant->code.bytes, variant->code.size, PROT_READ | PROT_EXEC);
    __builtin___clear_cache(variant->code.bytes, variant->code.bytes + code.size);

    size_t above = round_up(code.frame_above + run->launch.group_size, SIMT_FRAME_ALIGNMENT);
    variant->scratch = fenced_map(code.frame_below + above);
    memset(variant->scratch.bytes, 0xa5, variant->scratch.size);
    variant->frame = variant->scratch.bytes + variant->scratch.size - above;
    memset(variant->frame, 0, sizeof(uint32_t));
    return true;
}

static bool run_tiles(struct execution *run, unsigned edges, uint32_t x, uint32_t y, uint32_t z,
                      uint32_t count)
{
    struct simt_shape shape =
        edges ? finalize_edge_shape(&run->runner->survey, &run->launch, run->whole, edges) : run->whole;
    struct variant *variant = run->variants, *end = run->variants + run->variant_count;
    while (variant < end && memcmp(&variant->shape, &shape, sizeof shape) != 0)
        variant++;
    if (variant == end) {
        variant->shape = shape;
        if (!load_variant(run, variant))
            return false;
        run->variant_count++;
    }

    simt_entry *entry;
    memcpy((void *)&entry, (const void *)&variant->code.bytes, sizeof entry);
    entry(&run->launch, variant->frame, x, y, z, count);
    return true;
}

/* Up to three tiles a call, so that calls both start and go on in the middle of a row. */
static bool run_row(struct execution *run, uint32_t y, uint32_t z)
{
    const uint32_t *grid = run->launch.grid;
    const uint16_t *tile = run->whole.tile;
    unsigned edges = (y == grid[1] / tile[1] ? 2 : 0) | (z == grid[2] / tile[2] ? 4 : 0);
    uint32_t whole = grid[0] / tile[0];

    for (uint64_t x = run->runner->first_item / tile[0]; x < whole; x += 3)
        if (!run_tiles(run, edges, (uint32_t)x, y, z, (uint32_t)MIN(3, whole - x)))
            return false;
    return grid[0] % tile[0] == 0 || run_tiles(run, edges | 1, whole, y, z, 1);
}

bool runner_execute(const struct runner *runner, struct launch launch, struct cpu_setting setting)
{
    struct fenced_memory data = runner_complete_launch(runner, &launch);
    launch.cache_size = setting.width.slices > 1; /* with so small a cache, every output is streamed */
    struct execution run = {.runner = runner, .launch = launch, .target = setting.target};
    run.whole = finalize_shape(&runner->survey, &launch, setting.width);

    bool has_run = true;
    for (uint32_t z = 0; z < divide_up(launch.grid[2], run.whole.tile[2]); z++)
        for (uint32_t y = 0; y < divide_up(launch.grid[1], run.whole.tile[1]); y++)
            has_run = has_run && run_row(&run, y, z);
    if (runner->fault)
        *runner->fault = run.launch.fault;

    for (unsigned i = 0; i < run.variant_count; i++) {
        fenced_unmap(run.variants[i].code);
        fenced_unmap(run.variants[i].scratch);
    }
    fenced_unmap(data);
    return has_run;
}
