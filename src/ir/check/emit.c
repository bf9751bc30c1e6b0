/* The small pieces of code that every kind of check is made of. */
#include "ir/check/checker.h"

static struct ir_inst access_of(enum ir_op op, enum ir_space space, ir_type type, ir_ref address,
                                uint64_t offset)
{
    uint8_t size = (uint8_t)(ir_element_bits(type) / 8);
    return (struct ir_inst){.op = op,
                            .type = op == OP_STORE ? IR_VOID : type,
                            .args = {address},
                            .imm = offset,
                            .access = {.space = space, .size = size, .alignment = size}};
}

ir_ref load_from(struct ir_builder *b, enum ir_space space, ir_type type, ir_ref address, uint64_t offset)
{
    return ir_emit(b, access_of(OP_LOAD, space, type, address, offset));
}

void store_to(struct ir_builder *b, enum ir_space space, ir_ref address, uint64_t offset, ir_ref value)
{
    struct ir_inst store = access_of(OP_STORE, space, ir_type_of(b->fn, value), address, offset);
    store.args[2] = value;
    ir_emit(b, store);
}

ir_ref read_kernarg(struct ir_builder *b, ir_type type, uint64_t offset)
{
    struct ir_inst load = access_of(OP_LOAD, IR_SPACE_CONSTANT, type, ir_query(b, IR_Q_KERNARG_BASE), offset);
    load.flags = IR_INVARIANT;
    return ir_emit(b, load);
}

ir_ref read_bounds(struct checker *c, const struct site *site, size_t field)
{
    struct ir_builder *b = &c->b;
    uint64_t offset = c->checks->bounds_at + field;
    if (site->facts.bounds != CHECK_VARYING_BOUNDS)
        return read_kernarg(b, IR_I64, offset + site->facts.bounds * sizeof(struct check_bounds));
    ir_ref index =
        ir_with_const(b, OP_MUL, ir_convert(b, OP_ZEXT, IR_I64, site->bounds), sizeof(struct check_bounds));
    return load_from(b, IR_SPACE_CONSTANT, IR_I64,
                     ir_binary(b, OP_ADD, ir_query(b, IR_Q_KERNARG_BASE), index), offset);
}

ir_ref read_bounds_address(struct checker *c, const struct site *site, size_t field, ir_type type)
{
    struct ir_builder *b = &c->b;
    ir_ref address = read_bounds(c, site, field);
    for (unsigned space = 0; type == IR_I64 && space < COUNT_OF(c->segment_bases); space++)
        if (c->segment_bases[space]) {
            ir_ref is_there =
                ir_with_const(b, OP_EQ, read_bounds(c, site, offsetof(struct check_bounds, space)), space);
            address = ir_select(b, is_there, ir_binary(b, OP_ADD, address, c->segment_bases[space]), address);
        }
    return ir_convert(b, OP_TRUNC, type, address);
}

uint32_t add_site(struct checker *c, struct check_site facts)
{
    VEC_PUSH(c->b.fn->arena, c->checks->sites, facts);
    return c->checks->sites.count - 1;
}

void record_failure(struct checker *c, uint32_t number, const struct site *site, ir_ref other)
{
    struct ir_builder *b = &c->b;
    ir_ref base = ir_query(b, IR_Q_KERNARG_BASE);
    uint64_t at = c->checks->records_at + number * sizeof(struct check_record);
    struct ir_inst count =
        access_of(OP_ATOMIC, IR_SPACE_GLOBAL, IR_I64, base, at + offsetof(struct check_record, count));
    count.args[1] = ir_const(b, IR_I64, 1);
    count.flags = IR_IS_RARE;
    count.access.atomic = IR_ATOMIC_ADD;
    count.access.scope = IR_SCOPE_AGENT;
    ir_ref earlier = c->checks->sites.items[number].failure = ir_emit(b, count);
    uint32_t join = ir_only_if(b, ir_with_const(b, OP_EQ, earlier, 0));
    store_to(b, IR_SPACE_GLOBAL, base, at + offsetof(struct check_record, work_item), c->work_item);
    store_to(b, IR_SPACE_GLOBAL, base, at + offsetof(struct check_record, offset),
             ir_convert(b, OP_SEXT, IR_I64, site->offset));
    if (site->bounds)
        store_to(b, IR_SPACE_GLOBAL, base, at + offsetof(struct check_record, bounds),
                 ir_convert(b, OP_ZEXT, IR_I64, site->bounds));
    if (other)
        store_to(b, IR_SPACE_GLOBAL, base, at + offsetof(struct check_record, other), other);
    ir_rejoin(b, join);
}
