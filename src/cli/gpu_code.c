#include "cli/gpu_code.h"

#include "cli/cli.h"
#include "finalize/ptx.h"
#include "finalize/spirv.h"

#include <stdio.h>
#include <string.h>

static bool is_ptx(const char *name)
{
    return strcmp(name, "ptx") == 0;
}

bool is_gpu_target(const char *name)
{
    return is_ptx(name) || strcmp(name, "spirv") == 0;
}

static struct gpu_shape shape_for(const struct hsail_kernel *kernel, const uint64_t *group)
{
    const uint32_t *required = kernel->abi.required_group;
    struct gpu_shape shape = {0};
    if (!group)
        return shape;
    if (group[0] * group[1] * group[2] > GPU_MAX_GROUP_ITEMS)
        fail("a work-group on a GPU must have from 1 to %d work-items", GPU_MAX_GROUP_ITEMS);
    for (int d = 0; d < 3; d++) {
        if (required[0] && group[d] != required[d])
            fail("kernel '%s' requires work-groups of %u x %u x %u", kernel->name, required[0], required[1],
                 required[2]);
        shape.group[d] = shape.extent[d] = (uint16_t)group[d];
    }
    return shape;
}

static void append_kernel(struct arena *arena, const struct hsail_program *program,
                          const struct hsail_kernel *kernel, const struct gpu_request *request,
                          struct text *file)
{
    struct text ir = {0}, *dump = request->shows_ir ? &ir : NULL;
    struct diag log = {0};
    struct gpu_shape shape = shape_for(kernel, request->group);
    if (is_ptx(request->target)) {
        struct ptx_entry entry;
        check(finalize_ptx(arena, program, kernel, shape, file, &entry, dump, &log), &log);
    } else {
        struct spirv_options options = {.features = spirv_usual_features(), .shape = shape, .dump = dump};
        struct spirv_code code;
        check(finalize_spirv(arena, program, kernel, &options, &code, &log), &log);
        text_append(file, code.words, code.word_count * sizeof *code.words);
    }
    if (ir.failed || file->failed)
        fail("out of memory");
    if (dump)
        printf("; kernel %s for %s\n%s", kernel->name, request->target, text_string(&ir));
    text_free(&ir);
}

void write_gpu_code(struct arena *arena, const struct hsail_program *program,
                    const struct gpu_request *request)
{
    if (!is_ptx(request->target) && request->shows_asm)
        fail_usage("--show-asm cannot show SPIR-V; write it with -o, and use spirv-dis");
    if (!is_ptx(request->target) && !request->kernel && request->output && program->kernel_count != 1)
        fail("a SPIR-V module holds one kernel, but %s has %u%s", request->input, program->kernel_count,
             program->kernel_count ? "; choose one with --kernel" : "");

    struct text file = {0};
    for (uint32_t i = 0; i < program->kernel_count; i++)
        if (!request->kernel || strcmp(request->kernel, program->kernels[i].name) == 0)
            append_kernel(arena, program, &program->kernels[i], request, &file);
    if (request->kernel && !file.length)
        fail("%s has no kernel '%s'", request->input, request->kernel);
    if (!file.length && is_ptx(request->target))
        ptx_write_header(&file);
    if (request->shows_asm)
        fputs(text_string(&file), stdout);
    if (request->output)
        write_or_fail(request->output, &file);
    text_free(&file);
}
