#include "finalize/llvm.h"

#include "finalize/llvm_entry.h"
#include "finalize/tile_kind.h"

#include <inttypes.h>
#include <string.h>

const struct llvm_processor llvm_processors[] = {
    {
        .name = "hexagon",
        .triple = "hexagon-unknown-elf",
        .cpu = "hexagonv66",
        .features = "+hvxv66,+hvx-length128b,-compound",
        .passes = "early-cse,dce", /* instcombine makes operations on masks that llc cannot select */
        /* With these passes of LLVM 19, or compound instructions, some kernels go wrong under qemu 7.2.
           Splitting register pairs (hsdr) can lose the upper half of a 64-bit select. */
        .llc_options = {"-rdf-opt=0", "-enable-pipeliner=0", "-hexagon-insert=0", "-disable-hsdr",
                        "-disable-hexagon-peephole"},
        .machine = {.lanes = 16, .vector_registers = 32}, /* the low half of each register */
        .pointer_bits = 32,
        .access = LLVM_ACCESS_HVX,
        .lacks_float_vectors = true,
    },
    {
        .name = "riscv64",
        .triple = "riscv64-unknown-elf",
        .cpu = "generic-rv64",
        .features = "+m,+a,+f,+d,+c,+v",
        .abi = "lp64d",
        .machine = {.lanes = 8, .vector_registers = 16}, /* pairs of registers, which may have 128 bits */
        .pointer_bits = 64,
    },
    {0},
};

const struct llvm_processor *llvm_processor_find(const char *name)
{
    for (const struct llvm_processor *processor = llvm_processors; processor->name; processor++)
        if (strcmp(processor->name, name) == 0)
            return processor;
    return NULL;
}

/* Every function has the attributes #0. */
static struct llvm_writer begin_module(struct arena *arena, const struct llvm_processor *processor,
                                       struct text *out)
{
    text_printf(out, "target triple = \"%s\"\n", processor->triple);
    text_printf(
        out,
        "attributes #0 = { nounwind noinline null_pointer_is_valid \"no-builtins\" \"target-cpu\"=\"%s\" "
        "\"target-features\"=\"%s\" }\n",
        processor->cpu, processor->features);
    if (processor->abi)
        text_printf(out, "!llvm.module.flags = !{!0}\n!0 = !{i32 1, !\"target-abi\", !\"%s\"}\n",
                    processor->abi);
    return llvm_wide_writer(arena, processor->pointer_bits, processor->access, out);
}

static bool refuse(const struct hsail_kernel *kernel, const struct llvm_processor *processor,
                   const char *what, struct diag *diag)
{
    return diag_error(diag, brig_origin(kernel->module, &kernel->entry->base),
                      "kernel '%s' %s, which the target %s does not support", kernel->name, what,
                      processor->name);
}

static bool reads_clock(const struct ir_func *fn, const struct ir_inst *inst)
{
    (void)fn;
    return inst->op == OP_CLOCK;
}

/* Moving their bits about does not count. */
static bool computes_with_floats(const struct ir_func *fn, const struct ir_inst *inst)
{
    bool moves = !ir_has_flag(inst, OPF_PURE) || ir_has_flag(inst, OPF_WIDE) || inst->op == OP_BITCAST ||
                 inst->op == OP_SELECT;
    return !moves && inst->args[0] && ir_is_vector(inst->type) &&
           (ir_is_float(inst->type) || ir_is_float(ir_type_of(fn, inst->args[0])));
}

static bool has_any(const struct ir_func *fn, bool (*test)(const struct ir_func *, const struct ir_inst *))
{
    VEC_FOR_EACH (block, fn->blocks)
        VEC_FOR_EACH (ref, block->insts)
            if (test(fn, ir_at(fn, *ref)))
                return true;
    return false;
}

static struct simt_program lower(struct arena *arena, const struct hsail_program *program,
                                 const struct hsail_kernel *kernel, const struct llvm_processor *processor,
                                 const struct finalize_options *options, struct diag *diag)
{
    struct simt_program wide = finalize_widen(arena, program, kernel, processor->machine, options, diag);
    if (wide.fn && processor->lacks_float_vectors && !options->shape.width.lanes &&
        !wide.fn->kernel->observes_wave && has_any(wide.fn, computes_with_floats)) {
        struct finalize_options alone = *options;
        alone.shape.width = (struct simt_width){1, 1};
        wide = finalize_widen(arena, program, kernel, processor->machine, &alone, diag);
    }
    if (wide.fn && has_any(wide.fn, reads_clock)) {
        refuse(kernel, processor, "reads the system clock", diag);
        wide.fn = NULL;
    }
    return wide;
}

bool finalize_llvm(struct arena *arena, const struct hsail_program *program,
                   const struct hsail_kernel *kernel, const struct llvm_processor *processor,
                   struct simt_shape shape, const char *symbol, struct text *out, uint64_t *frame_size,
                   struct diag *diag)
{
    struct finalize_options options = {.shape = shape, .verify = true};
    struct simt_program wide = lower(arena, program, kernel, processor, &options, diag);
    if (!wide.fn)
        return false;
    struct llvm_writer w = begin_module(arena, processor, out);
    llvm_write_wide(&w, wide.fn, "", llvm_symbol(&w, symbol), "#0");
    llvm_end_module(&w);
    if (frame_size)
        *frame_size = wide.frame_size;
    return true;
}

bool llvm_object_begin(struct llvm_object *object, struct arena *arena, const struct hsail_program *program,
                       const struct llvm_processor *processor, struct text *out, struct diag *diag)
{
    if (program->data_size > LLVM_MAX_BLOCK_SIZE)
        return diag_error(diag, NO_LOC,
                          "the program's variables take %" PRIu64 " bytes, but the limit for %s is %d",
                          program->data_size, processor->name, LLVM_MAX_BLOCK_SIZE);
    *object = (struct llvm_object){program, processor, .writer = begin_module(arena, processor, out)};
    llvm_write_variables(&object->writer, program);
    return true;
}

static bool can_add(const struct llvm_object *object, const struct hsail_kernel *kernel,
                    const struct llvm_kernel_options *options, struct diag *diag)
{
    VEC_FOR_EACH (name, object->kernel_names)
        if (strcmp(*name, kernel->name) == 0)
            return refuse(kernel, object->processor, "has the name of another", diag);
    for (uint32_t i = 0; i < kernel->abi.arg_count; i++)
        if (abi_is_handle(kernel->abi.args[i].kind))
            return refuse(kernel, object->processor, "takes an image or a sampler", diag);
    for (unsigned d = 0; d < 3; d++)
        if (options->launch->grid[d] >= LLVM_GRID_LIMIT)
            return refuse(kernel, object->processor, "is given 2^30 or more work-items in a dimension", diag);
    return true;
}

/* Whole groups come first. Returns how many shapes there are. */
static unsigned choose_shapes(const struct llvm_kernel_options *options, struct simt_shape shapes[TILE_KINDS])
{
    /* The caller counts in work-groups, so they are the tiles. */
    struct kernel_survey survey = *options->survey;
    survey.observes_group = true;
    struct simt_shape whole = finalize_shape(&survey, options->launch, options->width);
    whole.has_offset = survey.global_offset_at >= 0;

    unsigned count = 0, cut = 0;
    if (!options->is_for_any_grid) {
        for (unsigned edges = 0; edges < TILE_KINDS; edges++)
            if (tile_kind_occurs(options->launch, &whole, edges))
                shapes[count++] = finalize_edge_shape(&survey, options->launch, whole, edges);
        return count;
    }
    shapes[count++] = whole;
    for (unsigned d = 0; d < 3; d++)
        cut |= (unsigned)(whole.tile[d] > 1) << d;
    if (cut && !survey.observes_wave)
        shapes[count++] = finalize_edge_shape(&survey, options->launch, whole, cut);
    return count;
}

bool llvm_object_add(struct llvm_object *object, const struct hsail_kernel *kernel,
                     const struct llvm_kernel_options *options, struct diag *diag)
{
    struct llvm_writer *w = &object->writer;
    if (!can_add(object, kernel, options, diag))
        return false;
    VEC_PUSH(w->arena, object->kernel_names, kernel->name);

    struct llvm_entry entry = {.kernel = kernel, .survey = options->survey};
    entry.variant_count = choose_shapes(options, entry.shapes);
    for (unsigned i = 0; i < entry.variant_count; i++) {
        struct finalize_options lowering = {.shape = entry.shapes[i], .verify = true, .dump = options->dump};
        struct simt_program wide =
            lower(w->arena, object->program, kernel, object->processor, &lowering, diag);
        if (!wide.fn)
            return false;
        if (wide.frame_size > LLVM_MAX_BLOCK_SIZE)
            return refuse(kernel, object->processor, "needs a frame of more than 1 GiB", diag);
        entry.frame_sizes[i] = (uint32_t)wide.frame_size;
        entry.symbols[i] = llvm_symbol(w, arena_printf(w->arena, "groups%u.%s", i, kernel->name));
        llvm_write_wide(w, wide.fn, "internal", entry.symbols[i], "#0");
    }
    llvm_write_entry(w, &entry);
    return true;
}

void llvm_object_end(struct llvm_object *object)
{
    llvm_end_module(&object->writer);
}
