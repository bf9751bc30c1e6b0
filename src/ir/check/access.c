/* Puts each access under a test. One that fails it is recorded and left out, and a load then gives 0. If that
 * value could keep a loop going for ever, the work-item ends instead. */
#include "ir/check/checker.h"
#include "ir/order.h"

static bool leaves_loop(const struct ir_loop_nest *nest, uint32_t number, const struct ir_block *block)
{
    int32_t loop = nest->loop_of[number];
    return block->exit == IR_EXIT_BRANCH && loop != IR_OUTSIDE_LOOPS &&
           (nest->loop_of[block->succs[0]] < loop || nest->loop_of[block->succs[1]] < loop ||
            nest->loop_of[block->succs[0]] != nest->loop_of[block->succs[1]]);
}

/* Loads before the loop do not count: with them it ends as surely as it did. */
bool *find_loop_enders(const struct ir_func *fn)
{
    struct ir_loop_nest nest = ir_find_loops(fn->arena, fn);
    bool *ends = ARENA_ARRAY(fn->arena, bool, fn->insts.count);
    ir_ref_vec work = {0};
    for (uint32_t b = 0; b < fn->blocks.count; b++)
        if (leaves_loop(&nest, b, ir_block_at(fn, b)))
            VEC_PUSH(fn->arena, work, ir_block_at(fn, b)->condition);
    while (work.count) {
        ir_ref ref = VEC_POP(work);
        if (!ref || ends[ref] || nest.loop_of[ir_at(fn, ref)->block] == IR_OUTSIDE_LOOPS)
            continue;
        ends[ref] = true;
        struct ir_operands operands = ir_operands(fn, ref);
        for (unsigned i = 0; i < operands.count; i++)
            VEC_PUSH(fn->arena, work, operands.refs[i]);
    }
    return ends;
}

bool needs_guard(const struct ir_func *fn, const struct ir_inst *inst)
{
    bool is_access = inst->op == OP_LOAD || inst->op == OP_STORE || inst->op == OP_ATOMIC;
    return is_access && !(inst->flags & IR_INVARIANT) && ir_at(fn, inst->args[0])->op != OP_QUERY;
}

static struct site describe_site(struct checker *c, const struct ir_inst *inst, ir_ref address)
{
    struct ir_builder *b = &c->b;
    uint32_t origin = c->origins[inst->args[0]], fallback = b->fn->kernel->objects.count;
    fallback += inst->access.space == IR_SPACE_GROUP     ? CHECK_ANY_GROUP
                : inst->access.space == IR_SPACE_PRIVATE ? CHECK_ANY_PRIVATE
                                                         : CHECK_ANY_GLOBAL;
    bool only_reads = inst->op == OP_LOAD || (inst->op == OP_ATOMIC && inst->access.atomic == IR_ATOMIC_LOAD);
    struct site site = {.facts = {.loc = inst->loc,
                                  .kind = CHECK_ACCESS,
                                  .size = inst->access.size,
                                  .alignment = MAX(inst->access.alignment, inst->access.vector_alignment),
                                  .writes = !only_reads}};
    if (origin == ORIGIN_VARYING) {
        ir_ref number = c->numbers[inst->args[0]], is_unknown = ir_with_const(b, OP_EQ, number, 0);
        site.facts.bounds = CHECK_VARYING_BOUNDS;
        site.bounds = ir_select(b, is_unknown, ir_i32(b, fallback), number);
    } else {
        site.facts.bounds = is_traced(origin) ? origin - ORIGIN_FIRST_OBJECT : fallback;
        site.bounds = ir_i32(b, site.facts.bounds);
    }
    ir_ref low =
        read_bounds_address(c, &site, offsetof(struct check_bounds, low), ir_type_of(b->fn, address));
    site.offset = site.facts.offset = ir_binary(b, OP_SUB, address, low);
    return site;
}

static bool is_multiple(const struct ir_func *fn, ir_ref ref, unsigned alignment)
{
    const struct ir_inst *inst = ir_at(fn, ref), *second = ir_at(fn, inst->args[1]);
    if (inst->op == OP_CONST)
        return inst->imm % alignment == 0;
    if (inst->op == OP_SHL && second->op == OP_CONST)
        return (second->imm & (ir_element_bits(inst->type) - 1)) >= log2_floor(alignment);
    return inst->op == OP_MUL && second->op == OP_CONST && second->imm % alignment == 0;
}

/* Without its scaled indices. What is left is as a rule the same for all work-items, and so cheap to test. */
static ir_ref part_that_may_misalign(const struct ir_func *fn, ir_ref address, unsigned alignment)
{
    for (const struct ir_inst *sum; (sum = ir_at(fn, address))->op == OP_ADD;) {
        bool drops_first = is_multiple(fn, sum->args[0], alignment);
        if (!drops_first && !is_multiple(fn, sum->args[1], alignment))
            break;
        address = sum->args[drops_first];
    }
    return address;
}

static ir_ref is_allowed(struct checker *c, const struct site *site, ir_ref address)
{
    struct ir_builder *b = &c->b;
    ir_ref room = read_bounds(c, site,
                              site->facts.writes ? offsetof(struct check_bounds, writable)
                                                 : offsetof(struct check_bounds, readable));
    unsigned rest = site->facts.size - 1;
    ir_ref starts = ir_with_const(b, OP_SUB, ir_with_const(b, OP_MAX_U, room, rest), rest);
    ir_ref fits =
        ir_binary(b, OP_LT_U, site->offset, ir_convert(b, OP_TRUNC, ir_type_of(b->fn, site->offset), starts));
    if (site->facts.alignment <= 1)
        return fits;
    address = part_that_may_misalign(b->fn, address, site->facts.alignment);
    ir_ref excess =
        ir_with_const(b, OP_AND, ir_convert(b, OP_TRUNC, IR_I32, address), site->facts.alignment - 1);
    return ir_binary(b, OP_AND, fits, ir_with_const(b, OP_EQ, excess, 0));
}

/* The access's own ref becomes the phi of its result, so that its users need no change. */
void guard_access(struct checker *c, ir_ref ref)
{
    struct ir_builder *b = &c->b;
    struct ir_func *fn = b->fn;
    struct ir_inst inst = *ir_at(fn, ref);
    ir_ref address = ir_with_const(b, OP_ADD, inst.args[0], inst.imm), results[2] = {IR_NONE, IR_NONE};
    struct site site = describe_site(c, &inst, address);
    bool is_safe = c->safe_bounds & check_bounds_bit(site.facts.bounds);
    ir_ref allowed = is_safe ? ir_bool(b, true) : is_allowed(c, &site, address);
    uint32_t passes = ir_new_block(fn), fails = ir_new_block(fn), after = ir_new_block(fn);
    ir_branch(fn, b->block, allowed, passes, fails);

    b->block = passes;
    results[0] = c->checks->finds_races ? watch_access(c, &site, ref) : ir_emit(b, inst);
    ir_jump(fn, b->block, after);

    b->block = fails;
    record_failure(c, add_site(c, site.facts), &site, IR_NONE);
    if (inst.type != IR_VOID)
        results[1] = ir_const(b, inst.type, 0);
    if (!c->ends_a_loop[ref])
        ir_jump(fn, b->block, after);

    b->block = after;
    if (inst.type == IR_VOID)
        return;
    *ir_at(fn, ref) = (struct ir_inst){.op = OP_PHI,
                                       .type = inst.type,
                                       .block = after,
                                       .loc = inst.loc,
                                       .inputs = arena_copy(fn->arena, results, sizeof results)};
    VEC_PUSH(fn->arena, ir_block_at(fn, after)->phis, ref);
}
