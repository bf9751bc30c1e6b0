#include "finalize/spirv.h"

bool finalize_spirv(struct arena *arena, const struct hsail_program *program,
                    const struct hsail_kernel *kernel, const struct spirv_options *options,
                    struct spirv_code *code, struct diag *diag)
{
    struct gpu_machine machine = {.sub_group_size = options->features.sub_group_size};
    struct gpu_program prepared = finalize_for_gpu(arena, program, kernel, options->wave_size, machine,
                                                   options->shape, options->dump, diag);
    return prepared.fn && spirv_compile(prepared, options, code, diag);
}

struct spirv_features spirv_usual_features(void)
{
    struct spirv_floats exact = {
        .fuses = true, .keeps_subnormals = true, .keeps_specials = true, .rounds_to_nearest = true};
    return (struct spirv_features){.has_int64 = true,
                                   .has_doubles = true,
                                   .has_int64_atomics = true,
                                   .has_group_int64_atomics = true,
                                   .has_8bit_storage = true,
                                   .has_16bit_storage = true,
                                   .has_memory_model = true,
                                   .has_clock = true,
                                   .f32 = exact,
                                   .f64 = exact};
}
