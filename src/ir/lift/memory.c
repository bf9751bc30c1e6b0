/* Loads, stores, atomics, fences and segment addresses (PRM 5.16, 5.17, 6). */
#include "ir/lift/lifter.h"

static enum ir_space space_of(BrigSegment8_t segment)
{
    switch (segment) {
    case BRIG_SEGMENT_FLAT: return IR_SPACE_FLAT;
    case BRIG_SEGMENT_GLOBAL: return IR_SPACE_GLOBAL;
    case BRIG_SEGMENT_GROUP: return IR_SPACE_GROUP;
    case BRIG_SEGMENT_READONLY:
    case BRIG_SEGMENT_KERNARG: return IR_SPACE_CONSTANT;
    default: return IR_SPACE_PRIVATE;
    }
}

static bool has_short_addresses(BrigSegment8_t segment)
{
    return space_of(segment) == IR_SPACE_GROUP || space_of(segment) == IR_SPACE_PRIVATE;
}

struct address read_address(struct lifter *l, unsigned index, BrigSegment8_t segment)
{
    const BrigOperandAddress *operand = (const BrigOperandAddress *)operand_at(l, index);
    BrigType16_t type = has_short_addresses(segment) ? BRIG_TYPE_U32 : BRIG_TYPE_U64;
    struct address address = {.offset =
                                  (uint64_t)sign_extend(brig_u64(operand->offset), hsail_type_bits(type)),
                              .object = operand->symbol ? object_of(l, operand->symbol) : 0,
                              .is_indexed = operand->reg != 0};
    if (address.object)
        address.base = address_of_object(l, address.object);
    /* These are only names for memory that has others too. */
    if (l->storage.items[address.object].reference || l->storage.items[address.object].is_imported)
        address.object = 0;
    if (address.is_indexed) {
        ir_ref reg = read_operand(l, brig_operand(l->frame->module, operand->reg), type).low;
        address.base = address.base ? ir_binary(&l->b, OP_ADD, address.base, reg) : reg;
    }
    if (!address.base)
        address.base = ir_const(&l->b, register_type(type), 0);
    return address;
}

/* A load or store of the first element, with no value yet. */
static struct ir_inst describe_access(struct lifter *l, const BrigInstMem *mem, struct address address)
{
    unsigned size = MIN(hsail_type_bits(mem->base.type) / 8, 8);
    struct ir_inst inst = {.args = {address.base}, .imm = address.offset};
    inst.access = (struct ir_access){.space = mem->modifier & BRIG_MEMORY_CONST ? IR_SPACE_CONSTANT
                                                                                : space_of(mem->segment),
                                     .size = (uint8_t)size,
                                     .alignment = (uint8_t)MIN(1U << (MAX(mem->align, 1) - 1), size),
                                     .alias_class = mem->equivClass,
                                     .object = (uint16_t)address.object,
                                     .is_signed = size < 4 && type_is_signed(mem->base.type),
                                     .is_volatile = (l->hints & HINT_VOLATILE) != 0};
    if (has_short_addresses(mem->segment))
        inst.access.space = space_of(mem->segment);
    return inst;
}

static ir_ref load_word(struct lifter *l, struct ir_inst inst, struct address address)
{
    const struct ir_object *object = &l->kernel->objects.items[address.object];
    if (l->storage.items[address.object].sampler && l->inst->type == BRIG_TYPE_SAMP)
        return ir_const(&l->b, IR_I64, l->storage.items[address.object].sampler);
    inst.op = OP_LOAD;
    inst.type = register_type(l->inst->type);
    if (object->argument >= 0 && !address.is_indexed && inst.imm < object->size &&
        inst.imm + inst.access.size <= object->size) {
        if (l->source->abi.args[object->argument].kind == ARG_GLOBAL_OFFSET && inst.imm % 8 == 0 &&
            inst.type == IR_I64)
            return ir_query(&l->b, IR_Q_GLOBAL_OFFSET + (unsigned)inst.imm / 8);
        inst.args[0] = ir_query(&l->b, IR_Q_KERNARG_BASE);
        inst.imm += object->offset;
        inst.flags = IR_INVARIANT;
    }
    return ir_emit(&l->b, inst);
}

static void lift_load_or_store(struct lifter *l)
{
    const BrigInstMem *mem = (const BrigInstMem *)l->inst;
    struct address address = read_address(l, 1, mem->segment);
    struct ir_inst inst = describe_access(l, mem, address);
    const BrigBase *values = operand_at(l, 0);
    bool is_load = mem->base.opcode == BRIG_OPCODE_LD;

    for (unsigned i = 0; i < element_count(l, values); i++) {
        struct pair value =
            is_load ? (struct pair){0} : read_operand(l, element_at(l, values, i), mem->base.type);
        ir_ref *words[2] = {&value.low, &value.high};
        for (unsigned word = 0; word < (hsail_type_bits(mem->base.type) == 128 ? 2 : 1); word++) {
            uint64_t known = (inst.imm - address.offset) | alignment_bytes(MAX(mem->align, 1)) | 16;
            inst.access.vector_alignment = (uint8_t)(known & -known);
            note_access(l, address.object, address.is_indexed, inst.imm, inst.access.size);
            if (is_load) {
                *words[word] = load_word(l, inst, address);
            } else {
                inst.op = OP_STORE;
                inst.args[2] = *words[word];
                ir_emit(&l->b, inst);
            }
            inst.imm += inst.access.size;
        }
        if (is_load)
            write_operand(l, element_at(l, values, i), value);
    }
}

static struct ir_access ordering(BrigMemoryOrder8_t order, BrigMemoryScope8_t scope)
{
    static const uint8_t orders[] = {[BRIG_MEMORY_ORDER_SC_ACQUIRE] = IR_ACQUIRE,
                                     [BRIG_MEMORY_ORDER_SC_RELEASE] = IR_RELEASE,
                                     [BRIG_MEMORY_ORDER_SC_ACQUIRE_RELEASE] = IR_ACQUIRE_RELEASE};
    static const uint8_t scopes[] = {[BRIG_MEMORY_SCOPE_WORKGROUP] = IR_SCOPE_GROUP,
                                     [BRIG_MEMORY_SCOPE_AGENT] = IR_SCOPE_AGENT,
                                     [BRIG_MEMORY_SCOPE_SYSTEM] = IR_SCOPE_SYSTEM};
    return (struct ir_access){.order = orders[order] & 3, .scope = scopes[scope] & 3};
}

struct ir_inst describe_atomic(struct lifter *l, BrigAtomicOperation8_t operation, BrigMemoryOrder8_t order,
                               BrigMemoryScope8_t scope, unsigned first)
{
    static const uint8_t atomics[][2] = {
        [BRIG_ATOMIC_LD] = {IR_ATOMIC_LOAD, IR_ATOMIC_LOAD},
        [BRIG_ATOMIC_ST] = {IR_ATOMIC_STORE, IR_ATOMIC_STORE},
        [BRIG_ATOMIC_EXCH] = {IR_ATOMIC_EXCHANGE, IR_ATOMIC_EXCHANGE},
        [BRIG_ATOMIC_CAS] = {IR_ATOMIC_COMPARE_SWAP, IR_ATOMIC_COMPARE_SWAP},
        [BRIG_ATOMIC_ADD] = {IR_ATOMIC_ADD, IR_ATOMIC_ADD},
        [BRIG_ATOMIC_SUB] = {IR_ATOMIC_ADD, IR_ATOMIC_ADD},
        [BRIG_ATOMIC_AND] = {IR_ATOMIC_AND, IR_ATOMIC_AND},
        [BRIG_ATOMIC_OR] = {IR_ATOMIC_OR, IR_ATOMIC_OR},
        [BRIG_ATOMIC_XOR] = {IR_ATOMIC_XOR, IR_ATOMIC_XOR},
        [BRIG_ATOMIC_MIN] = {IR_ATOMIC_MIN_U, IR_ATOMIC_MIN_S},
        [BRIG_ATOMIC_MAX] = {IR_ATOMIC_MAX_U, IR_ATOMIC_MAX_S},
        [BRIG_ATOMIC_WRAPINC] = {IR_ATOMIC_WRAP_INC, IR_ATOMIC_WRAP_INC},
        [BRIG_ATOMIC_WRAPDEC] = {IR_ATOMIC_WRAP_DEC, IR_ATOMIC_WRAP_DEC},
    };
    BrigType16_t type = l->inst->type;
    struct ir_inst inst = {.op = OP_ATOMIC,
                           .type = operation == BRIG_ATOMIC_ST ? IR_VOID : register_type(type)};
    inst.access = ordering(order, scope);
    inst.access.size = inst.access.alignment = (uint8_t)type_bytes(type);
    inst.access.atomic = atomics[operation][type_is_signed(type)] & 15;
    for (unsigned i = first; i < count_operands(l); i++)
        inst.args[1 + i - first] = read_source(l, i, type);
    if (operation == BRIG_ATOMIC_SUB)
        inst.args[1] = ir_binary(&l->b, OP_SUB, ir_const(&l->b, inst.type, 0), inst.args[1]);
    return inst;
}

static void lift_atomic(struct lifter *l)
{
    const BrigInstAtomic *atomic = (const BrigInstAtomic *)l->inst;
    unsigned first = atomic->base.opcode == BRIG_OPCODE_ATOMIC;
    struct address address = read_address(l, first, atomic->segment);
    struct ir_inst inst =
        describe_atomic(l, atomic->atomicOperation, atomic->memoryOrder, atomic->memoryScope, first + 1);
    inst.args[0] = address.base;
    inst.imm = address.offset;
    inst.access.space = space_of(atomic->segment);
    inst.access.alias_class = atomic->equivClass;
    inst.access.object = (uint16_t)address.object;
    ir_ref old = ir_emit(&l->b, inst);
    if (first)
        write_result(l, old);
}

static void lift_fence(struct lifter *l)
{
    const BrigInstMemFence *fence = (const BrigInstMemFence *)l->inst;
    BrigMemoryScope8_t group = MIN(fence->groupSegmentMemoryScope, BRIG_MEMORY_SCOPE_WORKGROUP);
    struct ir_access access = ordering(fence->memoryOrder, MAX(fence->globalSegmentMemoryScope, group));
    ir_emit(&l->b, (struct ir_inst){.op = OP_FENCE, .access = access});
}

static void lift_address_of(struct lifter *l)
{
    struct address address = read_address(l, 1, ((const BrigInstAddr *)l->inst)->segment);
    l->storage.items[address.object].needs_memory = true;
    write_result(l, ir_with_const(&l->b, OP_ADD, address.base, address.offset));
}

static ir_ref segment_base(struct lifter *l, BrigSegment8_t segment)
{
    return ir_query(&l->b, segment == BRIG_SEGMENT_GROUP ? IR_Q_GROUP_BASE : IR_Q_PRIVATE_BASE);
}

static ir_ref lies_in(struct lifter *l, ir_ref flat, BrigSegment8_t segment)
{
    struct ir_builder *b = &l->b;
    ir_ref offset = ir_binary(b, OP_SUB, flat, segment_base(l, segment));
    ir_ref size = ir_query(b, segment == BRIG_SEGMENT_GROUP ? IR_Q_GROUP_BYTES : IR_Q_PRIVATE_BYTES);
    return ir_binary(b, OP_LT_U, offset, ir_convert(b, OP_ZEXT, IR_I64, size));
}

static ir_ref lies_in_segment(struct lifter *l, ir_ref flat, BrigSegment8_t segment)
{
    if (segment != BRIG_SEGMENT_GLOBAL)
        return lies_in(l, flat, segment);
    ir_ref in_group = lies_in(l, flat, BRIG_SEGMENT_GROUP);
    return ir_not(&l->b, ir_binary(&l->b, OP_OR, in_group, lies_in(l, flat, BRIG_SEGMENT_PRIVATE)));
}

/* stof, ftos and segmentp. Null belongs to every segment. */
static void lift_segment_conversion(struct lifter *l)
{
    struct ir_builder *b = &l->b;
    const BrigInstSegCvt *cvt = (const BrigInstSegCvt *)l->inst;
    ir_ref x = read_source(l, 1, cvt->sourceType), result, if_null;
    if (cvt->base.opcode == BRIG_OPCODE_SEGMENTP) {
        result = lies_in_segment(l, x, cvt->segment);
        if_null = ir_bool(b, true);
    } else if (cvt->base.opcode == BRIG_OPCODE_STOF) {
        ir_ref base = segment_base(l, cvt->segment);
        result = ir_binary(b, OP_ADD, base, ir_convert(b, OP_ZEXT, IR_I64, x));
        if_null = ir_const(b, IR_I64, 0);
    } else {
        result = ir_word(b, ir_binary(b, OP_SUB, x, segment_base(l, cvt->segment)), 0);
        if_null = ir_i32(b, SEGMENT_NULL);
    }
    if (!(cvt->modifier & BRIG_SEG_CVT_NONULL))
        result =
            ir_select(b, ir_with_const(b, OP_EQ, x, cvt->base.opcode == BRIG_OPCODE_STOF ? SEGMENT_NULL : 0),
                      if_null, result);
    write_result(l, result);
}

bool lift_memory(struct lifter *l)
{
    switch (l->inst->opcode) {
    case BRIG_OPCODE_LD:
    case BRIG_OPCODE_ST: lift_load_or_store(l); break;
    case BRIG_OPCODE_ATOMIC:
    case BRIG_OPCODE_ATOMICNORET: lift_atomic(l); break;
    case BRIG_OPCODE_MEMFENCE: lift_fence(l); break;
    case BRIG_OPCODE_LDA: lift_address_of(l); break;
    case BRIG_OPCODE_SEGMENTP:
    case BRIG_OPCODE_STOF:
    case BRIG_OPCODE_FTOS: lift_segment_conversion(l); break;
    case BRIG_OPCODE_GROUPBASEPTR: write_result(l, ir_i32(&l->b, 0)); break;
    case BRIG_OPCODE_KERNARGBASEPTR: write_result(l, ir_query(&l->b, IR_Q_KERNARG_BASE)); break;
    case BRIG_OPCODE_NULLPTR: {
        bool is_short = has_short_addresses(((const BrigInstSeg *)l->inst)->segment);
        write_result(l, ir_const(&l->b, register_type(l->inst->type), is_short ? SEGMENT_NULL : 0));
        break;
    }
    default: return false;
    }
    return true;
}
