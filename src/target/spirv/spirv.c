/* The pipeline: refuse what the device cannot do, lower, emit. */
#include "target/spirv/emit.h"
#include "target/spirv/lower.h"

static bool is_long_atomic(const struct ir_inst *inst)
{
    return inst->op == OP_ATOMIC && inst->access.size == 8;
}

static bool may_be_in_group(const struct lowering *l, struct ir_access access)
{
    return access.space == IR_SPACE_GROUP || (access.space == IR_SPACE_FLAT && l->flat_reaches_group);
}

bool spirv_needs_doubles(const struct ir_func *fn, const struct ir_inst *inst)
{
    bool only_moves = inst->op == OP_SELECT || inst->op == OP_BITCAST;
    if (!ir_has_flag(inst, OPF_PURE) || !ir_op_info[inst->op].arg_count || only_moves)
        return false;
    return ir_type_of(fn, inst->args[0]) == IR_F64 || (inst->type == IR_F64 && inst->op != OP_F_TO_F);
}

static const char *missing_feature(const struct lowering *l, const struct ir_func *fn,
                                   const struct ir_inst *inst)
{
    const struct spirv_features *features = &l->features;
    if (!features->has_doubles && spirv_needs_doubles(fn, inst))
        return "doubles (shaderFloat64)";
    if (!features->has_clock && inst->op == OP_CLOCK)
        return "a clock (shaderDeviceClock)";
    if (!is_long_atomic(inst))
        return NULL;
    if (!features->has_group_int64_atomics && may_be_in_group(l, inst->access))
        return "64-bit atomics on group memory (shaderSharedInt64Atomics)";
    if (!features->has_int64_atomics && inst->access.space != IR_SPACE_GROUP &&
        !is_fault_address(fn, inst->args[0]))
        return "64-bit atomics (shaderBufferInt64Atomics)";
    return NULL;
}

static bool plan_lowering(struct lowering *l, const struct ir_func *fn, struct diag *diag)
{
    l->features.has_int64_atomics &= l->features.has_int64;
    l->features.has_group_int64_atomics &= l->features.has_int64;
    VEC_FOR_EACH (ref, ir_block_at(fn, 0)->insts) {
        const struct ir_inst *inst = ir_at(fn, *ref);
        l->flat_reaches_group |= inst->op == OP_QUERY && inst->imm == IR_Q_GROUP_BASE;
        l->flat_reaches_private |= inst->op == OP_QUERY && inst->imm == IR_Q_PRIVATE_BASE;
    }
    VEC_FOR_EACH (block, fn->blocks)
        VEC_FOR_EACH (ref, block->insts) {
            const struct ir_inst *inst = ir_at(fn, *ref);
            const char *feature = missing_feature(l, fn, inst);
            if (feature)
                return diag_error(diag, fn->kernel->locs.items[inst->loc],
                                  "kernel '%s' needs %s, which this device lacks", fn->kernel->name, feature);
            if (is_long_atomic(inst) && may_be_in_group(l, inst->access))
                l->group_cell_size = 8;
        }
    return true;
}

static ir_ref choose_extreme(struct ir_builder *b, struct ir_inst inst)
{
    ir_ref x = inst.args[0], y = inst.args[1];
    ir_ref wins = ir_fcmp(b, inst.op == OP_FMIN ? IR_LESS : IR_GREATER, x, y);
    return ir_select(b, ir_binary(b, OP_OR, wins, ir_fcmp(b, IR_UNORDERED, y, y)), x, y);
}

static ir_ref lower(const void *context, struct ir_builder *b, struct ir_inst inst)
{
    const struct lowering *l = context;
    if (inst.type == IR_F64 && !l->features.has_doubles)
        inst.type = IR_I64;
    switch (inst.op) {
    case OP_QUERY:
    case OP_FIELD: return lower_address_source(b, inst);
    case OP_LOAD:
    case OP_STORE:
    case OP_ATOMIC: return lower_memory(l, b, inst);
    case OP_DIV_S:
    case OP_DIV_U:
    case OP_REM_S:
    case OP_REM_U: return lower_division(l, b, inst);
    case OP_FDIV:
    case OP_FSQRT:
    case OP_FRCP:
    case OP_FRSQRT: return lower_quotient(l, b, inst);
    case OP_FMA: return lower_fma(l, b, inst);
    case OP_FROUND: return lower_rounding(b, inst);
    case OP_FMIN:
    case OP_FMAX: return choose_extreme(b, inst);
    case OP_SHL:
    case OP_SHR_S:
    case OP_SHR_U:
        inst.args[1] = ir_with_const(b, OP_AND, inst.args[1], ir_element_bits(inst.type) - 1);
        break;
    default: break;
    }
    return ir_has_flag(&inst, OPF_CONVERTS) ? lower_conversion(l, b, inst) : ir_emit(b, inst);
}

struct ir_func *lower_function(const struct lowering *l, const struct ir_func *fn)
{
    return copy_rewriting(copy_rewriting(fn, (struct ir_rewriter){lower, l}),
                          (struct ir_rewriter){lower_to_pairs, l});
}

bool spirv_compile(struct gpu_program program, const struct spirv_options *options, struct spirv_code *code,
                   struct diag *diag)
{
    struct lowering l = {.features = options->features, .group_cell_size = 4};
    if (!plan_lowering(&l, program.fn, diag))
        return false;
    program.fn = lower_function(&l, program.fn);
    if (options->dump) {
        text_puts(options->dump, "; after lowering\n");
        ir_print(program.fn, options->dump);
    }
    *code = emit_module(program, options, l.group_cell_size);
    return true;
}
