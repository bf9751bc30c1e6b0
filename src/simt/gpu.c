#include "simt/gpu.h"

#include "ir/cfg.h"
#include "ir/structure.h"
#include "simt/plan.h"

enum { SMALL_GRID = 1 << 30, COROUTINE_SCRATCH = 8 };

struct preparation {
    struct gpu_machine machine;
    struct gpu_shape shape;
    bool emulates_wavefronts;
};

static ir_ref field(struct ir_builder *b, ir_type type, size_t offset)
{
    return ir_emit(b, (struct ir_inst){.op = OP_FIELD, .type = type, .imm = offset});
}

#define FIELD(b, name) \
    field(b, sizeof((struct gpu_launch){0}.name) == 8 ? IR_I64 : IR_I32, offsetof(struct gpu_launch, name))
#define FIELD_ALONG(b, name, d) field(b, IR_I32, offsetof(struct gpu_launch, name) + sizeof(uint32_t) * (d))

static ir_ref at_most(struct ir_builder *b, ir_ref x, int64_t most)
{
    return ir_assume(b, x, (struct ir_range){0, most, 0});
}

static ir_ref flat_id(const struct preparation *p, struct ir_builder *b)
{
    return at_most(b, ir_query(b, IR_Q_LOCAL_ID), gpu_group_items(p->shape) - 1);
}

static ir_ref extent(const struct preparation *p, struct ir_builder *b, unsigned d)
{
    return p->shape.extent[d] ? ir_i32(b, p->shape.extent[d]) : FIELD_ALONG(b, extent, d);
}

static ir_ref group_size(const struct preparation *p, struct ir_builder *b, unsigned d)
{
    return p->shape.group[d] ? ir_i32(b, p->shape.group[d]) : FIELD_ALONG(b, group, d);
}

static ir_ref local_id(const struct preparation *p, struct ir_builder *b, unsigned d)
{
    if (p->machine.has_shaped_groups)
        return at_most(b, ir_query(b, IR_Q_SLICE_ORIGIN + d),
                       (p->shape.group[d] ? p->shape.group[d] : GPU_MAX_GROUP_ITEMS) - 1);
    ir_ref id = flat_id(p, b);
    for (unsigned below = 0; below < d; below++)
        id = ir_binary(b, OP_DIV_U, id, extent(p, b, below));
    bool is_last = d == 2 || (p->shape.extent[2] == 1 && (d == 1 || p->shape.extent[1] == 1));
    return is_last ? id : ir_binary(b, OP_REM_U, id, extent(p, b, d));
}

static ir_ref group_id(const struct preparation *p, struct ir_builder *b, unsigned d)
{
    ir_ref hardware = ir_query(b, IR_Q_GROUP_ID + d),
           id = ir_binary(b, OP_ADD, hardware, FIELD_ALONG(b, first_group, d));
    return p->shape.is_small ? at_most(b, id, (SMALL_GRID - 1) / MAX(p->shape.group[d], 1)) : id;
}

static ir_ref global_offset(const struct preparation *p, struct ir_builder *b, unsigned d)
{
    if (p->shape.lacks_offset)
        return ir_const(b, IR_I64, 0);
    struct ir_inst load = {.op = OP_LOAD,
                           .type = IR_I64,
                           .flags = IR_INVARIANT,
                           .args = {ir_query(b, IR_Q_KERNARG_BASE)},
                           .imm = (uint64_t)b->fn->kernel->global_offset_at + 8 * (uint64_t)d,
                           .access = {.space = IR_SPACE_CONSTANT, .size = 8, .alignment = 8}};
    return ir_emit(b, load);
}

static ir_ref answer(const struct preparation *p, struct ir_builder *b, unsigned query)
{
    unsigned d = query < IR_Q_DIMENSIONS ? query % 3 : 0;
    switch (query - d) {
    case IR_Q_LOCAL_ID: return local_id(p, b, d);
    case IR_Q_GROUP_ID: return group_id(p, b, d);
    case IR_Q_GROUP_SIZE: return group_size(p, b, d);
    case IR_Q_CURRENT_SIZE: return extent(p, b, d);
    case IR_Q_GRID_SIZE: return FIELD_ALONG(b, grid, d);
    case IR_Q_GROUP_COUNT: return FIELD_ALONG(b, group_count, d);
    case IR_Q_GLOBAL_OFFSET: return global_offset(p, b, d);
    case IR_Q_DIMENSIONS: return FIELD(b, dimensions);
    case IR_Q_LANE_ID: return ir_with_const(b, OP_AND, flat_id(p, b), b->fn->kernel->wave_size - 1);
    case IR_Q_PACKET_ID: return FIELD(b, packet_id);
    case IR_Q_COMPLETION_SIGNAL: return FIELD(b, completion_signal);
    case IR_Q_UNIT_ID:
    case IR_Q_SCRATCH_WORD: return ir_i32(b, 0);
    case IR_Q_LAST_UNIT_ID: return ir_with_const(b, OP_SUB, FIELD(b, unit_count), 1);
    case IR_Q_GROUP_BYTES: return FIELD(b, group_size);
    case IR_Q_PRIVATE_BYTES: return ir_i32(b, b->fn->kernel->private_size);
    case IR_Q_DATA_BASE: return FIELD(b, data);
    case IR_Q_FAULT: return FIELD(b, fault);
    case IR_Q_ABSOLUTE_ID: {
        ir_ref id = group_id(p, b, d), first = ir_binary(b, OP_MUL, id, group_size(p, b, d));
        return ir_binary(b, OP_ADD, first, local_id(p, b, d));
    }
    default: return ir_query(b, query);
    }
}

/* A sub-group that is wider than a wavefront holds several. */
static ir_ref within_sub_group(const struct preparation *p, struct ir_builder *b, struct ir_inst inst)
{
    unsigned wave_size = b->fn->kernel->wave_size;
    ir_ref first_lane = ir_with_const(b, OP_AND, flat_id(p, b), p->machine.sub_group_size - wave_size);
    if (inst.op == OP_SHUFFLE) {
        inst.args[1] = ir_binary(b, OP_OR, inst.args[1], first_lane);
        return ir_emit(b, inst);
    }
    ir_ref all = ir_emit(b, inst),
           own = ir_binary(b, OP_SHR_U, all, ir_convert(b, OP_ZEXT, IR_I64, first_lane));
    return ir_with_const(b, OP_AND, own, low_bits(wave_size));
}

static ir_ref rewrite(const void *context, struct ir_builder *b, struct ir_inst inst)
{
    const struct preparation *p = context;
    if (inst.op == OP_QUERY)
        return answer(p, b, (unsigned)inst.imm);
    if ((inst.op == OP_BALLOT || inst.op == OP_SHUFFLE) && !p->emulates_wavefronts)
        return within_sub_group(p, b, inst);
    return ir_emit(b, inst);
}

static ir_ref copy(const void *context, struct ir_builder *b, struct ir_inst inst)
{
    (void)context;
    return ir_emit(b, inst);
}

/* NULL if it nests too deeply. */
static struct ir_func *structured(const struct ir_func *fn, struct ir_rewriter rewriter)
{
    struct ir_builder b = ir_start(fn->arena, fn->kernel);
    if (!ir_structure(fn, &b, rewriter))
        return NULL;
    ir_clean(b.fn);
    return b.fn;
}

/* Asks the analysis that the CPU uses, about a group in which every id varies. */
static bool all_reach_each_barrier(const struct ir_func *lifted)
{
    struct plan plan = {.machine = {.lanes = 8}, .shape = {.tile = {16, 2, 2}}, .is_any_shape = true};
    plan.slicing = slice_rows(plan.shape, plan.machine.lanes, plan.machine.lanes);
    if (!specialize(&plan, lifted))
        return false;
    find_regions(&plan);
    analyse_divergence(&plan);
    return barriers_are_uniform(&plan);
}

static const struct ir_inst *find_op(const struct ir_func *fn, enum ir_op op)
{
    VEC_FOR_EACH (block, fn->blocks)
        VEC_FOR_EACH (ref, block->insts)
            if (ir_at(fn, *ref)->op == op)
                return ir_at(fn, *ref);
    return NULL;
}

struct gpu_program gpu_prepare(struct ir_func *lifted, struct gpu_machine machine, struct gpu_shape shape,
                               struct diag *diag)
{
    struct ir_kernel *kernel = lifted->kernel;
    struct gpu_program program = {0};
    if (kernel->has_yield) {
        diag_error(diag, kernel->locs.items[find_op(lifted, OP_YIELD)->loc],
                   "kernel '%s' waits at a fine-grained barrier, which a GPU does not have", kernel->name);
        return program;
    }
    if (kernel->has_call_stack)
        kernel->private_size =
            (uint32_t)round_up(kernel->private_size, 256) + 1024U * MAX(shape.stack_kib, GPU_LEAST_STACK_KIB);
    bool crosses_lanes = find_op(lifted, OP_BALLOT) || find_op(lifted, OP_SHUFFLE);
    struct preparation p = {machine, shape, crosses_lanes && machine.sub_group_size < kernel->wave_size};

    ir_make_reducible(lifted);
    bool needs_uniform_barriers = !machine.has_loose_barriers || p.emulates_wavefronts;
    if (kernel->has_barrier && needs_uniform_barriers && !all_reach_each_barrier(lifted)) {
        yield_at_barriers(lifted);
        program.scratch_size = COROUTINE_SCRATCH;
    }
    program.fn = structured(lifted, (struct ir_rewriter){rewrite, &p});
    if (program.fn && p.emulates_wavefronts) {
        program.scratch_size =
            gpu_emulate_wavefronts(program.fn, program.scratch_size, gpu_group_items(shape));
        program.fn = structured(program.fn, (struct ir_rewriter){copy, NULL});
    }
    if (!program.fn)
        diag_error(diag, ir_first_line(kernel), "branches and loops in kernel '%s' nest past the limit of %d",
                   kernel->name, IR_MAX_NESTING);
    return program;
}
