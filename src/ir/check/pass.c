/* Walks a function, and hands each access and barrier to its check.
 *
 * Where an address's object depends on the path, its number travels beside it, in phis and selects of its
 * own.
 */
#include "ir/cfg.h"
#include "ir/check/checker.h"

static ir_ref number_of(const struct checker *c, ir_ref value)
{
    uint32_t origin = c->origins[value];
    return origin == ORIGIN_VARYING ? c->numbers[value]
                                    : c->constants[is_traced(origin) ? origin - ORIGIN_FIRST_OBJECT : 0];
}

static void follow_origin(struct checker *c, ir_ref ref)
{
    struct ir_inst inst = *ir_at(c->b.fn, ref);
    if (inst.op == OP_SELECT)
        c->numbers[ref] =
            ir_select(&c->b, inst.args[0], number_of(c, inst.args[1]), number_of(c, inst.args[2]));
    else
        c->numbers[ref] = number_of(c, inst.args[!is_traced(c->origins[inst.args[0]])]);
}

static ir_ref_vec add_number_phis(struct checker *c)
{
    struct ir_func *fn = c->b.fn;
    ir_ref_vec varying = {0};
    VEC_FOR_EACH (block, fn->blocks)
        VEC_FOR_EACH (phi, block->phis)
            if (c->origins[*phi] == ORIGIN_VARYING)
                VEC_PUSH(fn->arena, varying, *phi);
    VEC_FOR_EACH (phi, varying) {
        ir_ref *inputs = ARENA_ARRAY(fn->arena, ir_ref, ir_operands(fn, *phi).count);
        c->numbers[*phi] = ir_append(fn, ir_at(fn, *phi)->block,
                                     (struct ir_inst){.op = OP_PHI, .type = IR_I32, .inputs = inputs});
    }
    return varying;
}

static void check_block(struct checker *c, ir_ref_vec insts, uint32_t last)
{
    struct ir_func *fn = c->b.fn;
    VEC_FOR_EACH (ref, insts) {
        c->b.loc = ir_at(fn, *ref)->loc;
        if (needs_guard(fn, ir_at(fn, *ref))) {
            guard_access(c, *ref);
        } else if (ir_at(fn, *ref)->op == OP_BARRIER) {
            check_barrier(c, *ref);
        } else {
            ir_at(fn, *ref)->block = c->b.block;
            VEC_PUSH(fn->arena, ir_block_at(fn, c->b.block)->insts, *ref);
            if (c->origins[*ref] == ORIGIN_VARYING)
                follow_origin(c, *ref);
        }
    }
    if (c->has_barriers && ir_block_at(fn, last)->exit == IR_EXIT_RETURN)
        check_barrier(c, IR_NONE);
    ir_jump(fn, c->b.block, last);
}

static ir_ref flatten(struct ir_builder *b, ir_type type, unsigned id, unsigned extent)
{
    ir_ref flat = ir_const(b, type, 0);
    for (unsigned d = 3; d-- > 0;) {
        flat = ir_binary(b, OP_MUL, flat, ir_convert(b, OP_ZEXT, type, ir_query(b, extent + d)));
        flat = ir_binary(b, OP_ADD, flat, ir_convert(b, OP_ZEXT, type, ir_query(b, id + d)));
    }
    return flat;
}

static ir_ref volume(struct ir_builder *b, unsigned extent)
{
    ir_ref area = ir_binary(b, OP_MUL, ir_query(b, extent), ir_query(b, extent + 1));
    return ir_binary(b, OP_MUL, area, ir_query(b, extent + 2));
}

static void number_by_groups(struct checker *c)
{
    struct ir_builder *b = &c->b;
    ir_ref padded = ir_with_const(b, OP_ADD, volume(b, IR_Q_GROUP_SIZE), CHECK_GROUP_STEP - 1);
    c->group_step = ir_with_const(b, OP_AND, padded, ~(uint64_t)(CHECK_GROUP_STEP - 1));
    c->group_items = volume(b, IR_Q_CURRENT_SIZE);
    c->local_id = flatten(b, IR_I32, IR_Q_LOCAL_ID, IR_Q_CURRENT_SIZE);
    c->group_start = ir_binary(b, OP_MUL, flatten(b, IR_I64, IR_Q_GROUP_ID, IR_Q_GROUP_COUNT),
                               ir_convert(b, OP_ZEXT, IR_I64, c->group_step));
    c->work_item = ir_binary(b, OP_ADD, c->group_start, ir_convert(b, OP_ZEXT, IR_I64, c->local_id));
}

static void emit_prologue(struct checker *c)
{
    struct ir_builder *b = &c->b;
    const struct ir_kernel *kernel = b->fn->kernel;
    bool group_escapes = false;
    VEC_FOR_EACH (inst, b->fn->insts)
        group_escapes |= inst->op == OP_QUERY && inst->imm == IR_Q_GROUP_BASE;
    if (kernel->observes_group && group_escapes)
        c->segment_bases[IR_SPACE_GROUP] = ir_query(b, IR_Q_GROUP_BASE);
    if (kernel->private_escapes)
        c->segment_bases[IR_SPACE_PRIVATE] = ir_query(b, IR_Q_PRIVATE_BASE);
    for (uint32_t i = 0; i < kernel->objects.count; i++)
        c->constants[i] = ir_i32(b, i);
    c->scratch = read_kernarg(b, IR_I32, c->checks->header_at + offsetof(struct check_header, scratch_at));
    if (kernel->observes_group)
        number_by_groups(c);
    else
        c->work_item = flatten(b, IR_I64, IR_Q_ABSOLUTE_ID, IR_Q_GRID_SIZE);
    if (kernel->observes_group && c->checks->finds_races)
        clear_group_shadow(c);
}

static struct ir_checks *lay_out(const struct ir_func *fn, const struct kernel_abi *abi)
{
    struct ir_checks *checks = ARENA_NEW(fn->arena, struct ir_checks);
    checks->header_at = (uint32_t)round_up(abi->kernarg_size, sizeof(uint64_t));
    checks->bounds_at = checks->header_at + (uint32_t)sizeof(struct check_header);
    checks->records_at = checks->bounds_at +
                         (fn->kernel->objects.count + CHECK_DEFAULTS) * (uint32_t)sizeof(struct check_bounds);
    return checks;
}

static void check_function(struct checker *c)
{
    struct ir_func *fn = c->b.fn;
    uint32_t block_count = fn->blocks.count;
    ir_ref_vec varying = add_number_phis(c);
    for (uint32_t b = 0; b < block_count; b++) {
        /* The checks go between the block's phis and its exit. */
        ir_ref_vec insts = ir_block_at(fn, b)->insts;
        ir_block_at(fn, b)->insts = (ir_ref_vec){0};
        uint32_t last = ir_split_off(fn, b, 0);
        ir_block_at(fn, last)->preds.count = 0;
        c->b.block = b;
        if (b == 0)
            emit_prologue(c);
        check_block(c, insts, last);
    }
    VEC_FOR_EACH (phi, varying)
        for (unsigned i = 0; i < ir_operands(fn, *phi).count; i++)
            ir_at(fn, c->numbers[*phi])->inputs[i] = number_of(c, ir_at(fn, *phi)->inputs[i]);
    ir_order_blocks(fn);
    ir_clean(fn);
}

void ir_add_checks(struct ir_func *fn, struct check_request request, const struct kernel_abi *abi,
                   const struct ir_anchor *anchors, uint32_t anchor_count)
{
    if (request.kinds & IR_CHECK_BOUNDS) {
        struct checker c = {.b = {.fn = fn, .is_literal = true},
                            .checks = lay_out(fn, abi),
                            .safe_bounds = request.safe_bounds,
                            .origins = trace_origins(fn, abi, anchors, anchor_count),
                            .numbers = ARENA_ARRAY(fn->arena, ir_ref, fn->insts.count),
                            .constants = ARENA_ARRAY(fn->arena, ir_ref, fn->kernel->objects.count),
                            .ends_a_loop = find_loop_enders(fn)};
        VEC_FOR_EACH (block, fn->blocks)
            VEC_FOR_EACH (ref, block->insts)
                c.has_barriers |= ir_at(fn, *ref)->op == OP_BARRIER;
        if (c.has_barriers)
            add_site(&c, (struct check_site){.kind = CHECK_BARRIER});
        if (request.kinds & IR_CHECK_RACES)
            plan_race_checks(&c);
        check_function(&c);
        drop_doubted_promises(&c);
        fn->kernel->checks = c.checks;
    }
    if (request.kinds & IR_CHECK_TIME)
        make_loops_stoppable(fn);
}
