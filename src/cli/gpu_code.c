#include "cli/gpu_code.h"

#include "cli/cli.h"
#include "cli/llvm_tool.h"
#include "finalize/amdgcn.h"
#include "finalize/ptx.h"
#include "finalize/spirv.h"

#include <stdio.h>
#include <string.h>

static bool is_ptx(const char *name)
{
    return strcmp(name, "ptx") == 0;
}

static bool is_amdgcn(const char *name, struct amdgcn_processor *processor)
{
    if (strncmp(name, "amdgcn", strlen("amdgcn")) != 0)
        return false;
    const char *rest = name + strlen("amdgcn");
    if (*rest != '-' || !amdgcn_find_processor(rest + 1, processor))
        fail_usage("--target '%s' names no known GPU of AMD's, such as amdgcn-gfx803, amdgcn-gfx90a or "
                   "amdgcn-gfx1100",
                   name);
    return true;
}

bool is_gpu_target(const char *name)
{
    return is_ptx(name) || strcmp(name, "spirv") == 0 || is_amdgcn(name, &(struct amdgcn_processor){0});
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

/* `amdgcn` is NULL for the other targets. */
static void append_kernel(struct arena *arena, const struct hsail_program *program,
                          const struct hsail_kernel *kernel, const struct gpu_request *request,
                          struct amdgcn_module *amdgcn, struct text *file)
{
    struct text ir = {0}, *dump = request->shows_ir ? &ir : NULL;
    struct diag log = {0};
    struct gpu_shape shape = shape_for(kernel, request->group);
    if (amdgcn) {
        check(finalize_amdgcn_kernel(amdgcn, kernel, shape, dump, &log), &log);
    } else if (is_ptx(request->target)) {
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

static void append_kernels(struct arena *arena, const struct hsail_program *program,
                           const struct gpu_request *request, struct amdgcn_module *amdgcn, struct text *file)
{
    bool has_any = false;
    for (uint32_t i = 0; i < program->kernel_count; i++)
        if (!request->kernel || strcmp(request->kernel, program->kernels[i].name) == 0) {
            append_kernel(arena, program, &program->kernels[i], request, amdgcn, file);
            has_any = true;
        }
    if (request->kernel && !has_any)
        fail("%s has no kernel '%s'", request->input, request->kernel);
}

/* Private memory stays out of LDS, where it would take room from dynamic group memory. */
static void run_llc(struct amdgcn_processor processor, const char *file_type, const struct text *ir,
                    struct text *output)
{
    const char *const arguments[] = {"-O2",
                                     "-mcpu",
                                     processor.name,
                                     "-relocation-model=pic",
                                     "-disable-promote-alloca-to-lds",
                                     "-filetype",
                                     file_type,
                                     NULL};
    run_llvm_tool("llc", arguments, ir, output);
}

static void write_amdgcn_code(struct arena *arena, const struct hsail_program *program,
                              const struct gpu_request *request, struct amdgcn_processor processor)
{
    struct text ir = {0}, assembly = {0}, object = {0}, linked = {0};
    struct amdgcn_module module;
    struct diag log = {0};
    check(finalize_amdgcn_begin(arena, program, processor, &ir, &module, &log), &log);
    append_kernels(arena, program, request, &module, &ir);
    finalize_amdgcn_end(&module);
    if (request->shows_asm) {
        run_llc(processor, "asm", &ir, &assembly);
        fputs(text_string(&assembly), stdout);
    }
    if (request->output && has_extension(request->output, ".ll")) {
        write_or_fail(request->output, &ir);
    } else if (request->output) {
        run_llc(processor, "obj", &ir, &object);
        run_llvm_tool("ld.lld", (const char *const[]){"-shared", LLVM_TOOL_INPUT, "-o", "-", NULL}, &object,
                      &linked);
        write_or_fail(request->output, &linked);
    }
    text_free(&ir);
    text_free(&assembly);
    text_free(&object);
    text_free(&linked);
}

void write_gpu_code(struct arena *arena, const struct hsail_program *program,
                    const struct gpu_request *request)
{
    struct amdgcn_processor processor;
    if (is_amdgcn(request->target, &processor)) {
        write_amdgcn_code(arena, program, request, processor);
        return;
    }
    if (!is_ptx(request->target) && request->shows_asm)
        fail_usage("--show-asm cannot show SPIR-V; write it with -o, and use spirv-dis");
    if (!is_ptx(request->target) && !request->kernel && request->output && program->kernel_count != 1)
        fail("a SPIR-V module holds one kernel, but %s has %u%s", request->input, program->kernel_count,
             program->kernel_count ? "; choose one with --kernel" : "");

    struct text file = {0};
    append_kernels(arena, program, request, NULL, &file);
    if (!file.length && is_ptx(request->target))
        ptx_write_header(&file);
    if (request->shows_asm)
        fputs(text_string(&file), stdout);
    if (request->output)
        write_or_fail(request->output, &file);
    text_free(&file);
}
