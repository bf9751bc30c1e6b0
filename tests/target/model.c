/* The meaning of a widened function, lane by lane, to compare machine code with. */
#include "harness.h"

#include <stdlib.h>
#include <string.h>

struct lanes {
    uint64_t bits[IR_MAX_LANES];
};

struct model {
    const struct rig *rig;
    struct lanes *values;
    uint8_t memory[MEMORY_SIZE];
    ir_type stored[MEMORY_SIZE]; /* the element that starts at each byte, if the function wrote one */
};

static uint64_t read_bytes(const uint8_t *at, unsigned size)
{
    uint64_t bits = 0;
    memcpy(&bits, at, size);
    return bits;
}

static uint64_t access_lane(struct model *m, const struct ir_inst *inst, unsigned lane)
{
    const struct lanes *v = m->values;
    unsigned size = inst->access.size;
    uint64_t offset = v[inst->args[0]].bits[0] + inst->imm - (uintptr_t)m->rig->memory;
    ir_ref index = inst->op == OP_GATHER ? inst->args[2] : inst->args[3];
    if (index)
        offset += (uint64_t)sign_extend(v[index].bits[lane], ir_element_bits(ir_type_of(m->rig->fn, index))) *
                  inst->access.scale;
    else
        offset += (uint64_t)lane * size;
    assert_true(offset <= MEMORY_SIZE - size);
    uint64_t old = read_bytes(m->memory + offset, size);
    if (ir_has_flag(inst, OPF_WRITES)) {
        uint64_t stored = v[inst->args[2]].bits[lane];
        if (inst->op == OP_ATOMIC)
            stored = ir_eval_atomic((enum ir_atomic)inst->access.atomic, 8 * size, old,
                                    v[inst->args[1]].bits[0], stored);
        memcpy(m->memory + offset, &stored, size);
        memset(m->stored + offset, IR_VOID, size);
        m->stored[offset] =
            inst->op == OP_ATOMIC ? IR_VOID : ir_element(ir_type_of(m->rig->fn, inst->args[2]));
    }
    return inst->access.is_signed ? (uint32_t)sign_extend(old, 8 * size) : old;
}

static uint64_t mask_bits(const struct lanes *mask, unsigned count)
{
    uint64_t bits = 0;
    for (unsigned i = 0; i < count; i++)
        bits |= mask->bits[i] << i;
    return bits;
}

static uint64_t eval_lane(struct model *m, const struct ir_inst *inst, unsigned i)
{
    const struct lanes *a = &m->values[inst->args[0]], *b = &m->values[inst->args[1]],
                       *c = &m->values[inst->args[2]];
    ir_type source = ir_type_of(m->rig->fn, inst->args[0]);
    unsigned count = ir_lanes(source);
    switch (inst->op) {
    case OP_PARAM: return (uintptr_t)m->rig->memory;
    case OP_UNDEF:
    case OP_FENCE:
    case OP_PREFETCH: return 0;
    case OP_CONST: return inst->imm;
    case OP_VCONST: return inst->lane_bits[i];
    case OP_SPLAT: return a->bits[0];
    case OP_EXTRACT: return a->bits[inst->imm];
    case OP_HALF: return a->bits[inst->imm * count / 2 + i];
    case OP_CONCAT: return (i < count ? a : b)->bits[i & (count - 1)];
    case OP_PERMUTE: return a->bits[b->bits[i]];
    case OP_PERMUTE2: return (c->bits[i] < count ? a : b)->bits[c->bits[i] & (count - 1)];
    case OP_MASK_BITS: return mask_bits(a, count);
    case OP_BITS_MASK: return a->bits[0] >> i & 1;
    case OP_ANY: return mask_bits(a, count) != 0;
    case OP_ALL: return mask_bits(a, count) == low_bits(count);
    case OP_ATOMIC: return access_lane(m, inst, 0);
    default:
        if (!ir_has_flag(inst, OPF_PURE))
            return !inst->args[1] || b->bits[i] ? access_lane(m, inst, i) : 0;
        return ir_eval(inst->op, ir_element(inst->type), ir_element(source), inst->imm,
                       (uint64_t[]){a->bits[i], b->bits[i], c->bits[i]});
    }
}

static void enter_block(struct model *m, const struct ir_block *block, uint32_t from)
{
    struct lanes *incoming = calloc(block->phis.count + 1, sizeof *incoming);
    for (uint32_t i = 0; i < block->phis.count; i++)
        incoming[i] = m->values[ir_at(m->rig->fn, block->phis.items[i])->inputs[ir_pred_index(block, from)]];
    for (uint32_t i = 0; i < block->phis.count; i++)
        m->values[block->phis.items[i]] = incoming[i];
    free(incoming);
}

static void run_model(struct model *m)
{
    const struct ir_func *fn = m->rig->fn;
    for (uint32_t b = 0;;) {
        const struct ir_block *block = ir_block_at(fn, b);
        VEC_FOR_EACH (ref, block->insts) {
            const struct ir_inst *inst = ir_at(fn, *ref);
            unsigned count = ir_lanes(inst->type ? inst->type : ir_type_of(fn, inst->args[2]));
            for (unsigned i = 0; i < count; i++)
                m->values[*ref].bits[i] = eval_lane(m, inst, i);
        }
        if (block->exit == IR_EXIT_RETURN)
            return;
        uint32_t next = block->succs[block->exit == IR_EXIT_BRANCH && !m->values[block->condition].bits[0]];
        enter_block(m, ir_block_at(fn, next), b);
        b = next;
    }
}

static bool are_alike(ir_type type, uint64_t a, uint64_t b, unsigned ulps)
{
    if (!ir_is_float(type))
        return a == b;
    bool a_is_nan = ir_eval(OP_FCMP, IR_BOOL, type, IR_UNORDERED, (uint64_t[]){a, a});
    bool b_is_nan = ir_eval(OP_FCMP, IR_BOOL, type, IR_UNORDERED, (uint64_t[]){b, b});
    return a_is_nan || b_is_nan ? a_is_nan == b_is_nan : MAX(a, b) - MIN(a, b) <= ulps;
}

static void report(const struct rig *rig, unsigned offset, uint64_t expected, uint64_t actual)
{
    struct text listing = {0};
    ir_print(rig->fn, &listing);
    rig_disassemble(rig, &listing);
    for (const char *line = text_string(&listing); *line; line += strcspn(line, "\n") + 1)
        print_message("%.*s\n", (int)strcspn(line, "\n"), line);
    text_free(&listing);
    fail_msg("at offset %u: expected %#llx, found %#llx", offset, (unsigned long long)expected,
             (unsigned long long)actual);
}

void rig_compare(struct rig *rig, unsigned ulps)
{
    static struct model m;
    m.rig = rig;
    m.values = calloc(rig->fn->insts.count, sizeof *m.values);
    memcpy(m.memory, rig->memory, MEMORY_SIZE);
    memset(m.stored, IR_VOID, sizeof m.stored);
    run_model(&m);
    free(m.values);
    rig_run(rig);
    if (!memcmp(m.memory, rig->memory, MEMORY_SIZE))
        return;
    for (unsigned at = 0, size; at < MEMORY_SIZE; at += size) {
        size = ir_is_float(m.stored[at]) ? ir_element_bits(m.stored[at]) / 8 : 1;
        uint64_t expected = read_bytes(m.memory + at, size), actual = read_bytes(rig->memory + at, size);
        if (!are_alike(m.stored[at], expected, actual, ulps))
            report(rig, at, expected, actual);
    }
}
