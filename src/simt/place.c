/* The arithmetic of addresses. Terms are added in the order in which they become known, so that the
 * early ones leave the loops; constants end up in the displacement, so that slices share a register. */
#include "simt/widener.h"

enum { SMALL_CONSTANT = 1 << 28 };

struct sum {
    ir_ref parts[MAX_TERMS + 1];
    unsigned count;
    uint64_t constant;
};

static void insert(const struct ir_func *fn, struct sum *sum, ir_ref part)
{
    unsigned at = sum->count++;
    for (; at > 0 && ir_at(fn, sum->parts[at - 1])->block > ir_at(fn, part)->block; at--)
        sum->parts[at] = sum->parts[at - 1];
    sum->parts[at] = part;
}

static ir_ref total(struct widener *w, const struct sum *sum, ir_type type)
{
    ir_ref result = ir_const(w->b, type, 0);
    for (unsigned i = 0; i < sum->count; i++)
        result = lanes_binary(w->lanes, OP_ADD, result, sum->parts[i]);
    return result;
}

static ir_ref extend(struct widener *w, ir_ref x, enum extension extension)
{
    return extension == EXTEND_NONE
               ? x
               : lanes_convert(w->lanes, extension == EXTEND_SIGN ? OP_SEXT : OP_ZEXT, IR_I64, x);
}

static ir_ref scaled(struct widener *w, ir_ref x, struct term term)
{
    return lanes_with_const(w->lanes, OP_MUL, extend(w, x, term.extension), (uint64_t)term.scale);
}

/* Adds a scalar, of which a constant addend goes apart if the extension allows. */
static void add_peeled(struct widener *w, struct sum *sum, ir_ref x, struct term term)
{
    const struct ir_func *fn = w->b->fn;
    const struct ir_inst *inst = ir_at(fn, x), *second = ir_at(fn, inst->args[1]);
    bool distributes =
        term.extension == EXTEND_NONE ||
        (inst->flags & (term.extension == EXTEND_SIGN ? IR_NO_SIGNED_WRAP : IR_NO_UNSIGNED_WRAP));
    bool is_constant = inst->op == OP_CONST;
    if (is_constant || (inst->op == OP_ADD && second->op == OP_CONST && distributes)) {
        uint64_t bits = is_constant ? inst->imm : second->imm;
        if (term.extension != EXTEND_ZERO)
            bits = (uint64_t)sign_extend(bits, ir_element_bits(inst->type));
        sum->constant += bits * (uint64_t)term.scale;
        x = inst->args[0];
    }
    if (x)
        insert(fn, sum, scaled(w, x, term));
}

struct place base_of(struct widener *w, ir_ref access, unsigned slice)
{
    const struct linear *base = &w->plan->values[access].address->base;
    enum ir_space space = ir_at(w->item, access)->access.space;
    struct sum sum = {.constant = (uint64_t)base->constant};
    if (space == IR_SPACE_GROUP || space == IR_SPACE_PRIVATE)
        add_peeled(w, &sum, ask(w, space == IR_SPACE_GROUP ? IR_Q_GROUP_BASE : IR_Q_PRIVATE_BASE, slice),
                   (struct term){.scale = 1});
    for (unsigned i = 0; i < base->count; i++)
        add_peeled(w, &sum, value_at(w, base->terms[i].value, slice), base->terms[i]);
    return (struct place){total(w, &sum, IR_I64), (int64_t)sum.constant};
}

static ir_type index_type(const struct address *address)
{
    return address->extension == EXTEND_NONE ? IR_I64 : IR_I32;
}

ir_ref index_of(struct widener *w, ir_ref access, unsigned slice)
{
    const struct address *address = w->plan->values[access].address;
    struct sum scalars = {0}, vectors = {0};
    uint64_t pattern[IR_MAX_LANES];
    for (unsigned lane = 0; lane < w->lanes.count; lane++)
        pattern[lane] = (uint64_t)address->pattern[lane] + (uint64_t)address->index.constant;
    for (const struct term *term = address->index.terms; term < address->index.terms + address->index.count;
         term++) {
        ir_ref part = scaled(w, value_at(w, term->value, slice), *term);
        insert(w->b->fn, ir_is_vector(ir_type_of(w->b->fn, part)) ? &vectors : &scalars, part);
    }
    unsigned lanes = address->varies & BY_LANE ? w->lanes.count : 1;
    ir_ref fixed = ir_lane_consts(w->b, ir_vector(index_type(address), lanes), pattern);
    ir_ref by_lane = lanes_binary(w->lanes, OP_ADD, total(w, &vectors, index_type(address)), fixed);
    return lanes_binary(w->lanes, OP_ADD, by_lane, total(w, &scalars, index_type(address)));
}

ir_ref shared_index(struct widener *w, const struct address *address, unsigned slice, int64_t *peeled)
{
    struct sum sum = {0};
    for (unsigned i = 0; i < address->index.count; i++)
        add_peeled(w, &sum, value_at(w, address->index.terms[i].value, slice), address->index.terms[i]);
    ir_ref shared = total(w, &sum, index_type(address));
    *peeled = sign_extend(sum.constant, 32);
    if (*peeled > -SMALL_CONSTANT && *peeled < SMALL_CONSTANT)
        return shared;
    *peeled = 0;
    return ir_with_const(w->b, OP_ADD, shared, sum.constant);
}

ir_ref add_index(struct widener *w, const struct address *address, ir_ref base, ir_ref index)
{
    return lanes_binary(w->lanes, OP_ADD, base,
                        scaled(w, index, (struct term){IR_NONE, address->extension, address->scale}));
}

struct place scalar_place(struct widener *w, ir_ref access, unsigned slice)
{
    const struct address *address = w->plan->values[access].address;
    struct place place = base_of(w, access, slice);
    int64_t peeled = 0;
    ir_ref index = address->may_wrap ? index_of(w, access, slice) : shared_index(w, address, slice, &peeled);
    return (struct place){add_index(w, address, place.base, index),
                          (int64_t)((uint64_t)place.offset + (uint64_t)peeled)};
}
