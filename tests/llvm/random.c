/* To the random kernels' trials, the target that EMULATE_TARGET names is one more GPU: it has its own memory.
 */
#include "emulator.h"
#include "finalize/llvm_entry.h"
#include "random/generate.h"
#include "random/gpu_runner.h"

#include <stdlib.h>
#include <string.h>

bool gpu_is_named(void)
{
    return true;
}

const struct hyrt_agent *named_gpu(void)
{
    static const struct hyrt_agent agent = {.wave_size = ABI_WAVE_SIZE};
    return &agent;
}

static void add_module(struct emulation *e, const struct runner *runner)
{
    const char *text = runner->text;
    if (runner->survey.observes_wave && !runner->program->kernels->abi.required_wave) {
        const char *body = strchr(strstr(text, "kernel &"), '{') + 1;
        text = arena_printf(runner->arena, "%.*s pragma \"halyard.wave\", %u;%s", (int)(body - text), text,
                            runner->wave_size, body);
    }
    write_file(add_word(e, "%s/kernel.hsail", e->folder), text, strlen(text));
}

/* If the value is an address in a region, that gets a file. */
static void add_argument(struct emulation *e, const void *value, uint32_t size, const struct region *regions,
                         unsigned region_count, const char **paths)
{
    uintptr_t address = 0;
    if (size == sizeof address)
        memcpy(&address, value, size);
    for (unsigned i = 0; i < region_count; i++) {
        uintptr_t offset = address - (uintptr_t)regions[i].bytes;
        if (offset <= regions[i].size) {
            paths[i] = strchr(add_word(e, "at:%zu:%s/%u", offset, e->folder, i) + strlen("at:"), ':') + 1;
            write_file(paths[i], regions[i].bytes, regions[i].size);
            return;
        }
    }
    add_bytes(e, value, size);
}

enum gpu_result runner_launch_on_gpu(const struct runner *runner, struct launch launch,
                                     const struct region *regions, unsigned region_count)
{
    const struct hsail_kernel *kernel = runner->program->kernels;
    const char *target = getenv("EMULATE_TARGET");
    const char **paths = (const char **)arena_alloc(runner->arena, region_count, sizeof *paths);
    for (unsigned d = 0; d < 3; d++)
        if (((const struct random_arguments *)launch.kernarg)->global_offset[d] >= LLVM_GRID_LIMIT) {
            diag_error(runner->diag, NO_LOC, "a global offset is past the limit");
            return GPU_BEYOND_DEVICE;
        }
    if (strstr(runner->text, "packetid") || strstr(runner->text, "packetcompletionsig")) {
        diag_error(runner->diag, NO_LOC, "no packet starts the kernel");
        return GPU_BEYOND_DEVICE;
    }
    struct emulation e = emulation_open(target ? target : "");
    add_module(&e, runner);
    add_word(&e, "%s", kernel->name);
    add_sizes(&e, launch.dimensions, launch.grid[0], launch.grid[1], launch.grid[2]);
    setenv("EMULATE_FOR", runner->survey.observes_wave ? e.words[e.word_count - 1] : "", 1);
    add_sizes(&e, launch.dimensions, launch.group[0], launch.group[1], launch.group[2]);
    for (uint32_t i = 0; i < kernel->abi.arg_count; i++) {
        const struct kernel_arg *arg = &kernel->abi.args[i];
        if (arg->offset == offsetof(struct random_arguments, dynamic_group_at))
            add_word(&e, "local:%zu", (size_t)(launch.group_size - round_up(runner->survey.group_size, 16)));
        else
            add_argument(&e, (const char *)launch.kernarg + arg->offset, arg->size, regions, region_count,
                         paths);
    }

    int status = run_program(e.words);
    for (unsigned i = 0; i < region_count; i++)
        if (paths[i])
            read_file(paths[i], regions[i].bytes, regions[i].size);
    emulation_close(&e);
    if (status)
        diag_error(runner->diag, NO_LOC, "emulate ended with status %d", status);
    return !status ? GPU_RAN : status == EXIT_SKIPPED ? GPU_BEYOND_DEVICE : GPU_FAILED;
}
