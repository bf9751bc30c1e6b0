#include "finalize/ptx.h"

#include <string.h>

/* Kernels with module linkage may share a name. */
static uint32_t earlier_namesakes(const struct hsail_program *program, const struct hsail_kernel *kernel)
{
    uint32_t count = 0;
    for (const struct hsail_kernel *other = program->kernels; other->entry != kernel->entry; other++)
        count += strcmp(other->name, kernel->name) == 0;
    return count;
}

bool finalize_ptx(struct arena *arena, const struct hsail_program *program, const struct hsail_kernel *kernel,
                  struct gpu_shape shape, struct text *module, struct ptx_entry *entry, struct text *dump,
                  struct diag *diag)
{
    struct gpu_machine machine = {.sub_group_size = PTX_WARP_SIZE, .has_loose_barriers = true};
    struct gpu_program prepared =
        finalize_for_gpu(arena, program, kernel, PTX_WARP_SIZE, machine, shape, NULL, diag);
    if (prepared.fn && ptx_needs_whole_barriers(prepared.fn)) {
        machine.has_loose_barriers = false;
        prepared = finalize_for_gpu(arena, program, kernel, PTX_WARP_SIZE, machine, shape, NULL, diag);
    }
    if (!prepared.fn)
        return false;
    const struct ir_kernel *facts = prepared.fn->kernel;
    if (facts->private_size > PTX_MAX_LOCAL_SIZE)
        return diag_error(diag, ir_first_line(facts),
                          "kernel '%s' needs %u bytes of private memory, but NVIDIA's GPUs have at most %d",
                          kernel->name, facts->private_size, PTX_MAX_LOCAL_SIZE);
    if (dump)
        ir_print(prepared.fn, dump);

    /* A kernel with no arguments counts as described, whatever its language. */
    struct ptx_options options = {.name = kernel->name,
                                  .name_number = earlier_namesakes(program, kernel),
                                  .kernarg_size = kernel->abi.kernarg_size,
                                  .group_items = shape.extent[0] ? gpu_group_items(shape) : 0,
                                  .has_whole_barriers = !machine.has_loose_barriers,
                                  .is_exact_about_nans = !kernel->abi.is_described || !kernel->abi.arg_count};
    if (!module->length)
        ptx_write_header(module);
    *entry = ptx_write_entry(prepared, &options, module);
    return true;
}
