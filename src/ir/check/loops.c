/* Each trip of a loop looks at the launch's fault, and the work-item ends if there is one. The first to find
 * that time has run out adds where it was. */
#include "ir/cfg.h"
#include "ir/check/checker.h"
#include "ir/launch.h"

/* A loop may have no instruction of its own. */
static uint32_t loc_at_end_of(const struct ir_func *fn, uint32_t number)
{
    for (; number != IR_NO_BLOCK; number = ir_block_at(fn, number)->idom) {
        const ir_ref_vec *insts = &ir_block_at(fn, number)->insts;
        for (uint32_t i = insts->count; i-- > 0;) {
            uint32_t loc = ir_at(fn, insts->items[i])->loc;
            if (fn->kernel->locs.items[loc].line)
                return loc;
        }
    }
    return 0;
}

/* A fault never goes away, so a group's last wavefront sees it if any did, and may decide for them all. */
static struct ir_inst load_of_fault(struct ir_builder *b)
{
    return (struct ir_inst){
        .op = OP_LOAD,
        .type = IR_I32,
        .flags = IR_AS_IF_UNIFORM,
        .args = {ir_query(b, IR_Q_FAULT)},
        .access = {.space = IR_SPACE_GLOBAL, .size = 4, .alignment = 4, .is_volatile = true}};
}

ir_ref ir_none_has_stopped(struct ir_builder *b)
{
    ir_ref fault = ir_emit(b, load_of_fault(b));
    return ir_binary(b, OP_OR, ir_with_const(b, OP_EQ, fault, 0), ir_with_const(b, OP_EQ, fault, FAULT_TIME));
}

static void look_at_fault(struct ir_builder *b, uint32_t goes_on)
{
    struct ir_inst look = load_of_fault(b);
    ir_ref has_fault = ir_with_const(b, OP_NE, ir_emit(b, look), 0);
    uint32_t stops = ir_new_block(b->fn);
    ir_branch(b->fn, b->block, has_fault, stops, goes_on);
    b->block = stops;
    struct ir_inst tell = look;
    tell.op = OP_ATOMIC;
    tell.flags = IR_IS_RARE;
    tell.args[1] = ir_i32(b, FAULT_TIME);
    tell.args[2] = ir_i32(b, (uint64_t)b->loc << FAULT_KIND_BITS | FAULT_TIME);
    tell.access.atomic = IR_ATOMIC_COMPARE_SWAP;
    tell.access.scope = IR_SCOPE_AGENT;
    ir_emit(b, tell);
}

/* In reverse postorder, every cycle has an edge that runs back. */
void make_loops_stoppable(struct ir_func *fn)
{
    uint32_t count = fn->blocks.count,
             *locs = ARENA_ARRAY(fn->arena, uint32_t, count); /* 1 + it, of a header */
    for (uint32_t b = 0; b < count; b++)
        VEC_FOR_EACH (pred, ir_block_at(fn, b)->preds)
            if (*pred >= b)
                locs[b] = 1 + loc_at_end_of(fn, *pred);
    for (uint32_t b = 0; b < count; b++)
        if (locs[b]) {
            uint32_t body = ir_split_off(fn, b, 0);
            ir_block_at(fn, body)->preds.count = 0;
            look_at_fault(&(struct ir_builder){.fn = fn, .block = b, .loc = locs[b] - 1, .is_literal = true},
                          body);
        }
    ir_order_blocks(fn);
    fn->kernel->is_stoppable = true;
}
