#include "finalize/gpu.h"

#include "ir/lift.h"

#include <string.h>

struct gpu_program finalize_for_gpu(struct arena *arena, const struct hsail_program *program,
                                    const struct hsail_kernel *kernel, unsigned wave_size,
                                    struct gpu_machine machine, struct gpu_shape shape, struct text *dump,
                                    struct diag *diag)
{
    struct lift_options options = {.wave_size = wave_size, .schedules_itself = true};
    struct ir_func *lifted = ir_lift(arena, program, kernel, options, diag);
    struct gpu_program prepared =
        lifted ? gpu_prepare(lifted, machine, shape, diag) : (struct gpu_program){0};
    if (prepared.fn && dump)
        ir_print(prepared.fn, dump);
    return prepared;
}

static void start_launch(const struct kernel_survey *survey, const struct launch *launch,
                         struct gpu_piece *piece)
{
    struct simt_shape facts = finalize_shape(survey, launch, (struct simt_width){0});
    piece->shape.is_small = !facts.is_large;
    piece->shape.lacks_offset = !facts.has_offset;
    if (survey->has_call_stack && launch->private_size > survey->private_size)
        piece->shape.stack_kib = (uint16_t)divide_up(launch->private_size - survey->private_size, 1024);
    piece->launch = (struct gpu_launch){.data = (uintptr_t)launch->data,
                                        .packet_id = launch->packet_id,
                                        .completion_signal = launch->completion_signal,
                                        .dimensions = launch->dimensions,
                                        .group_size = launch->group_size,
                                        .unit_count = launch->unit_count};
    memcpy(piece->launch.grid, launch->grid, sizeof launch->grid);
    memcpy(piece->launch.group, launch->group, sizeof launch->group);
    memcpy(piece->launch.group_count, launch->group_count, sizeof launch->group_count);
}

/* Steps x first, so that groups start in rising order where one dimension is enough. */
static bool step(struct gpu_piece *piece)
{
    for (unsigned d = 0; d < 3; d++) {
        if ((piece->launch.first_group[d] += piece->group_count[d]) < piece->launch.group_count[d])
            return true;
        piece->launch.first_group[d] = 0;
    }
    return false;
}

bool gpu_next_piece(const struct kernel_survey *survey, const struct launch *launch,
                    const uint32_t most_groups[3], struct gpu_piece *piece)
{
    if (!piece->group_count[0])
        start_launch(survey, launch, piece);
    else if (!step(piece))
        return false;
    for (unsigned d = 0; d < 3; d++) {
        uint32_t whole_left = launch->grid[d] / launch->group[d] - piece->launch.first_group[d];
        piece->group_count[d] = whole_left ? MIN(whole_left, most_groups[d]) : 1;
        piece->launch.extent[d] = whole_left ? launch->group[d] : launch->grid[d] % launch->group[d];
        piece->shape.group[d] = (uint16_t)launch->group[d];
        piece->shape.extent[d] = (uint16_t)piece->launch.extent[d];
    }
    return true;
}
