/* Variables, accesses, synchronization and sub-groups.
 *
 * With the Vulkan memory model, fences make all writes available and visible. With GLSL's they cover only
 * buffers that are declared coherent, so a kernel that synchronizes declares them so.
 */
#include "target/spirv/emit.h"

#include <assert.h>

static bool has_memory_model(const struct emitter *e)
{
    return e->options->features.has_memory_model;
}

static spirv_id pointer_type(struct emitter *e, SpvStorageClass storage, spirv_id target)
{
    return module_declare(&e->m, SpvOpTypePointer, 0, OPERANDS(storage, target));
}

/* Not shared with an equal one, so it may be decorated. */
static spirv_id declare_own(struct emitter *e, SpvOp op, spirv_id type, struct operands operands)
{
    return module_define(&e->m, &e->m.declarations, op, type, operands);
}

static spirv_id declare_variable(struct emitter *e, SpvStorageClass storage, spirv_id type)
{
    spirv_id variable = declare_own(e, SpvOpVariable, pointer_type(e, storage, type), OPERANDS(storage));
    VEC_PUSH(e->m.arena, e->variables, variable);
    return variable;
}

static spirv_id declare_block(struct emitter *e, spirv_id member)
{
    spirv_id block = declare_own(e, SpvOpTypeStruct, 0, OPERANDS(member));
    decorate(e, OPERANDS(block, SpvDecorationBlock));
    module_write(&e->m, &e->m.decorations, SpvOpMemberDecorate, OPERANDS(block, 0, SpvDecorationOffset, 0));
    return block;
}

static spirv_id point_into(struct emitter *e, SpvStorageClass storage, spirv_id target, struct operands path)
{
    return module_define(&e->m, &e->m.code, SpvOpAccessChain, pointer_type(e, storage, target), path);
}

static spirv_id read_field(struct emitter *e, uint32_t offset)
{
    spirv_id word = type_id(e, IR_I32), zero = word_id(e, 0), index = word_id(e, offset / sizeof(uint32_t));
    if (!e->launch) {
        spirv_id length = word_id(e, sizeof(struct gpu_launch) / sizeof(uint32_t));
        spirv_id words = declare_own(e, SpvOpTypeArray, 0, OPERANDS(word, length));
        decorate(e, OPERANDS(words, SpvDecorationArrayStride, sizeof(uint32_t)));
        e->launch = declare_variable(e, SpvStorageClassPushConstant, declare_block(e, words));
    }
    spirv_id pointer = point_into(e, SpvStorageClassPushConstant, word, OPERANDS(e->launch, zero, index));
    return emit(e, SpvOpLoad, IR_I32, OPERANDS(pointer));
}

static spirv_id read_built_in(struct emitter *e, spirv_id *variable, SpvBuiltIn built_in)
{
    if (!*variable) {
        *variable = declare_variable(e, SpvStorageClassInput, type_id(e, IR_I32));
        decorate(e, OPERANDS(*variable, SpvDecorationBuiltIn, built_in));
    }
    return emit(e, SpvOpLoad, IR_I32, OPERANDS(*variable));
}

/* Vulkan does not say which local ids share a sub-group, so work-items take their ids from their lanes. */
static spirv_id read_id_of_lane(struct emitter *e)
{
    module_require(&e->m, SpvCapabilityGroupNonUniform);
    spirv_id sub_group = read_built_in(e, &e->sub_group_id, SpvBuiltInSubgroupId);
    spirv_id lane = read_built_in(e, &e->lane_id, SpvBuiltInSubgroupLocalInvocationId);
    spirv_id size = word_id(e, e->options->features.sub_group_size);
    return emit(e, SpvOpIAdd, IR_I32, OPERANDS(emit(e, SpvOpIMul, IR_I32, OPERANDS(sub_group, size)), lane));
}

static spirv_id read_id(struct emitter *e, uint32_t query)
{
    assert(query == IR_Q_LOCAL_ID || query - IR_Q_GROUP_ID < 3);
    bool is_local = query == IR_Q_LOCAL_ID;
    if (is_local && e->options->has_full_sub_groups)
        return read_id_of_lane(e);
    spirv_id word = type_id(e, IR_I32), *variable = is_local ? &e->local_id : &e->group_id;
    if (!*variable) {
        spirv_id triple = module_declare(&e->m, SpvOpTypeVector, 0, OPERANDS(word, 3));
        *variable = declare_variable(e, SpvStorageClassInput, triple);
        decorate(e, OPERANDS(*variable, SpvDecorationBuiltIn,
                             is_local ? SpvBuiltInLocalInvocationId : SpvBuiltInWorkgroupId));
    }
    spirv_id pointer = point_into(e, SpvStorageClassInput, word, OPERANDS(*variable, word_id(e, query % 3)));
    return emit(e, SpvOpLoad, IR_I32, OPERANDS(pointer));
}

static spirv_id group_cell_count(struct emitter *e)
{
    uint32_t size = MAX(MAX(e->options->group_size, e->fn->kernel->group_size), 1);
    e->shared_size += (uint32_t)round_up(size, e->group_cell_size);
    spirv_id word = type_id(e, IR_I32), slack = word_id(e, e->group_cell_size - 1);
    spirv_id bytes = declare_own(e, SpvOpSpecConstant, word, OPERANDS(size));
    decorate(e, OPERANDS(bytes, SpvDecorationSpecId, SPIRV_CONSTANT_GROUP_SIZE));
    bytes = declare_own(e, SpvOpSpecConstantOp, word, OPERANDS(SpvOpIAdd, bytes, slack));
    return declare_own(e, SpvOpSpecConstantOp, word,
                       OPERANDS(SpvOpUDiv, bytes, word_id(e, e->group_cell_size)));
}

static spirv_id cell_count(struct emitter *e, enum ir_space space)
{
    if (space == IR_SPACE_GROUP)
        return group_cell_count(e);
    if (space == IR_SPACE_SCRATCH)
        e->shared_size += e->scratch_size;
    uint32_t size = space == IR_SPACE_SCRATCH ? e->scratch_size : e->fn->kernel->private_size;
    return word_id(e, (uint32_t)divide_up(MAX(size, 1), sizeof(uint32_t)));
}

/* What an access moves. */
static spirv_id unit_type(struct emitter *e, unsigned size)
{
    if (size == 8)
        return type_id(e, e->options->features.has_int64 ? IR_I64 : WORD_PAIR);
    if (size < 4)
        module_require(&e->m, size == 1 ? SpvCapabilityStorageBuffer8BitAccess
                                        : SpvCapabilityStorageBuffer16BitAccess);
    return module_declare(&e->m, SpvOpTypeInt, 0, OPERANDS(8 * size, false));
}

static spirv_id point_at_cell(struct emitter *e, const struct ir_inst *inst)
{
    enum ir_space space = inst->access.space;
    SpvStorageClass storage = space == IR_SPACE_PRIVATE ? SpvStorageClassPrivate : SpvStorageClassWorkgroup;
    spirv_id cell = unit_type(e, inst->access.size);
    if (!e->arrays[space]) {
        spirv_id array = module_declare(&e->m, SpvOpTypeArray, 0, OPERANDS(cell, cell_count(e, space)));
        e->arrays[space] = declare_variable(e, storage, array);
    }
    return point_into(e, storage, cell, OPERANDS(e->arrays[space], e->ids[inst->args[0]]));
}

static enum buffer_kind buffer_kind_of(const struct emitter *e, const struct ir_inst *inst)
{
    if (inst->op == OP_LOAD && inst->access.space == IR_SPACE_CONSTANT)
        return BUFFER_CONSTANT;
    bool is_shared = e->synchronizes || inst->access.is_volatile || inst->op == OP_ATOMIC;
    return is_shared && !has_memory_model(e) ? BUFFER_COHERENT : BUFFER_PLAIN;
}

/* Only a member can be decorated, so each address points at a block of one. */
static spirv_id point_into_buffer(struct emitter *e, const struct ir_inst *inst)
{
    const SpvStorageClass storage = SpvStorageClassPhysicalStorageBuffer;
    enum buffer_kind kind = buffer_kind_of(e, inst);
    spirv_id unit = unit_type(e, inst->access.size), *type = &e->buffers[kind][log2_floor(inst->access.size)];
    if (!*type) {
        spirv_id block = declare_block(e, unit);
        if (kind != BUFFER_PLAIN)
            module_write(
                &e->m, &e->m.decorations, SpvOpMemberDecorate,
                OPERANDS(block, 0,
                         kind == BUFFER_CONSTANT ? SpvDecorationNonWritable : SpvDecorationCoherent));
        *type = pointer_type(e, storage, block);
    }
    SpvOp cast = e->options->features.has_int64 ? SpvOpConvertUToPtr : SpvOpBitcast;
    spirv_id block = module_define(&e->m, &e->m.code, cast, *type, OPERANDS(e->ids[inst->args[0]]));
    return point_into(e, storage, unit, OPERANDS(block, word_id(e, 0)));
}

static spirv_id point_at(struct emitter *e, const struct ir_inst *inst)
{
    return is_in_array(inst->access) ? point_at_cell(e, inst) : point_into_buffer(e, inst);
}

/* A wavefront may be wider than a sub-group. All our work is in one queue family. */
static spirv_id scope_id(struct emitter *e, enum ir_scope scope)
{
    if (scope <= IR_SCOPE_GROUP)
        return word_id(e, SpvScopeWorkgroup);
    return word_id(e, has_memory_model(e) ? SpvScopeQueueFamily : SpvScopeDevice);
}

static spirv_id widest_scope_id(struct emitter *e, struct ir_access access, enum ir_scope scope)
{
    return scope_id(e, is_in_array(access) ? IR_SCOPE_GROUP : scope);
}

static spirv_id semantics_id(struct emitter *e, enum ir_order order)
{
    static const uint8_t orders[] = {[IR_ACQUIRE] = SpvMemorySemanticsAcquireMask,
                                     [IR_RELEASE] = SpvMemorySemanticsReleaseMask,
                                     [IR_ACQUIRE_RELEASE] = SpvMemorySemanticsAcquireReleaseMask};
    uint32_t mask =
        orders[order] | SpvMemorySemanticsUniformMemoryMask | SpvMemorySemanticsWorkgroupMemoryMask;
    if (has_memory_model(e) && order & IR_ACQUIRE)
        mask |= SpvMemorySemanticsMakeVisibleMask;
    if (has_memory_model(e) && order & IR_RELEASE)
        mask |= SpvMemorySemanticsMakeAvailableMask;
    return word_id(e, mask);
}

/* Appends the memory operands of a load or store to `count` others. */
static struct operands with_access(struct emitter *e, const struct ir_inst *inst, uint32_t words[],
                                   unsigned count)
{
    struct ir_access access = inst->access;
    uint32_t *mask = &words[count++];
    *mask = access.is_volatile ? SpvMemoryAccessVolatileMask : SpvMemoryAccessMaskNone;
    if (!is_in_array(access)) {
        *mask |= SpvMemoryAccessAlignedMask;
        words[count++] = MAX(access.size, access.vector_alignment);
    }
    if (!has_memory_model(e) || access.space == IR_SPACE_PRIVATE || access.space == IR_SPACE_CONSTANT)
        return (struct operands){words, count};
    *mask |= SpvMemoryAccessNonPrivatePointerMask;
    if (access.is_volatile) {
        *mask |= inst->op == OP_LOAD ? SpvMemoryAccessMakePointerVisibleMask
                                     : SpvMemoryAccessMakePointerAvailableMask;
        words[count++] = widest_scope_id(e, access, IR_SCOPE_AGENT);
    }
    return (struct operands){words, count};
}

static spirv_id emit_load(struct emitter *e, const struct ir_inst *inst)
{
    uint32_t words[4] = {point_at(e, inst)};
    spirv_id unit = unit_type(e, inst->access.size);
    spirv_id value = module_define(&e->m, &e->m.code, SpvOpLoad, unit, with_access(e, inst, words, 1));
    return inst->access.size < 4 ? emit(e, SpvOpUConvert, IR_I32, OPERANDS(value)) : value;
}

static void emit_store(struct emitter *e, const struct ir_inst *inst)
{
    uint32_t words[5] = {point_at(e, inst), e->ids[inst->args[2]]};
    if (inst->access.size < 4)
        words[1] = module_define(&e->m, &e->m.code, SpvOpUConvert, unit_type(e, inst->access.size),
                                 OPERANDS(words[1]));
    emit_statement(e, SpvOpStore, with_access(e, inst, words, 2));
}

static spirv_id emit_atomic(struct emitter *e, const struct ir_inst *inst)
{
    static const uint16_t updates[] = {
        [IR_ATOMIC_EXCHANGE] = SpvOpAtomicExchange, [IR_ATOMIC_ADD] = SpvOpAtomicIAdd,
        [IR_ATOMIC_AND] = SpvOpAtomicAnd,           [IR_ATOMIC_OR] = SpvOpAtomicOr,
        [IR_ATOMIC_XOR] = SpvOpAtomicXor,           [IR_ATOMIC_MIN_S] = SpvOpAtomicSMin,
        [IR_ATOMIC_MIN_U] = SpvOpAtomicUMin,        [IR_ATOMIC_MAX_S] = SpvOpAtomicSMax,
        [IR_ATOMIC_MAX_U] = SpvOpAtomicUMax,
    };
    if (inst->access.size == 8)
        module_require(&e->m, SpvCapabilityInt64Atomics);
    spirv_id pointer = point_at(e, inst), scope = widest_scope_id(e, inst->access, inst->access.scope);
    spirv_id relaxed = word_id(e, SpvMemorySemanticsMaskNone), first = e->ids[inst->args[1]];
    switch (inst->access.atomic) {
    case IR_ATOMIC_LOAD: return emit(e, SpvOpAtomicLoad, inst->type, OPERANDS(pointer, scope, relaxed));
    case IR_ATOMIC_STORE:
        emit_statement(e, SpvOpAtomicStore, OPERANDS(pointer, scope, relaxed, first));
        return 0;
    case IR_ATOMIC_COMPARE_SWAP:
        return emit(e, SpvOpAtomicCompareExchange, inst->type,
                    OPERANDS(pointer, scope, relaxed, relaxed, e->ids[inst->args[2]], first));
    default:
        return emit(e, updates[inst->access.atomic], inst->type, OPERANDS(pointer, scope, relaxed, first));
    }
}

static spirv_id from_pair(struct emitter *e, ir_type type, spirv_id pair)
{
    return type == WORD_PAIR ? pair : emit(e, SpvOpBitcast, type, OPERANDS(pair));
}

static spirv_id emit_cross_lane(struct emitter *e, const struct ir_inst *inst)
{
    spirv_id scope = word_id(e, SpvScopeSubgroup), value = e->ids[inst->args[0]];
    if (inst->op == OP_SHUFFLE) {
        module_require(&e->m, SpvCapabilityGroupNonUniformShuffle);
        return emit(e, SpvOpGroupNonUniformShuffle, inst->type,
                    OPERANDS(scope, value, e->ids[inst->args[1]]));
    }
    module_require(&e->m, SpvCapabilityGroupNonUniformBallot);
    if (inst->access.is_volatile) /* it is there to make the lanes meet, and a driver would drop it */
        emit_statement(e, SpvOpControlBarrier, OPERANDS(scope, scope, semantics_id(e, IR_ACQUIRE_RELEASE)));
    spirv_id all = emit(e, SpvOpGroupNonUniformBallot, ir_vector(IR_I32, 4), OPERANDS(scope, value));
    return from_pair(e, inst->type, emit(e, SpvOpVectorShuffle, WORD_PAIR, OPERANDS(all, all, 0, 1)));
}

static spirv_id read_clock(struct emitter *e, ir_type type)
{
    struct spirv_module *m = &e->m;
    if (module_require(m, SpvCapabilityShaderClockKHR))
        module_write_named(m, &m->extensions, SpvOpExtension, NO_OPERANDS, "SPV_KHR_shader_clock",
                           NO_OPERANDS);
    return from_pair(e, type, emit(e, SpvOpReadClockKHR, WORD_PAIR, OPERANDS(word_id(e, SpvScopeDevice))));
}

static void emit_synchronization(struct emitter *e, const struct ir_inst *inst)
{
    spirv_id scope = scope_id(e, inst->op == OP_BARRIER ? IR_SCOPE_GROUP : inst->access.scope);
    if (inst->op == OP_BARRIER)
        emit_statement(e, SpvOpControlBarrier, OPERANDS(scope, scope, semantics_id(e, IR_ACQUIRE_RELEASE)));
    else if (inst->access.order != IR_RELAXED)
        emit_statement(e, SpvOpMemoryBarrier, OPERANDS(scope, semantics_id(e, inst->access.order)));
}

spirv_id emit_outward(struct emitter *e, const struct ir_inst *inst)
{
    switch (inst->op) {
    case OP_FIELD: return read_field(e, (uint32_t)inst->imm);
    case OP_QUERY: return read_id(e, (uint32_t)inst->imm);
    case OP_LOAD: return emit_load(e, inst);
    case OP_STORE: emit_store(e, inst); return 0;
    case OP_ATOMIC: return emit_atomic(e, inst);
    case OP_CLOCK: return read_clock(e, inst->type);
    case OP_BALLOT:
    case OP_SHUFFLE: return emit_cross_lane(e, inst);
    default:
        assert(inst->op == OP_BARRIER || inst->op == OP_FENCE);
        emit_synchronization(e, inst);
        return 0;
    }
}
