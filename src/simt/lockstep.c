/* Wavefronts that are wider than the hardware's sub-groups.
 *
 * Lanes then talk through group memory, between barriers, and every work-item must reach those. So all walk
 * through all blocks in order, and run only the one that is their `place`; a loop that holds a cross-lane
 * operation or a barrier repeats for all while any work-item is in it.
 */
#include "ir/build.h"
#include "ir/cfg.h"
#include "simt/gpu.h"

#define FINISHED UINT32_MAX

/* Part of a block: one convergent operation, or code without any. */
struct piece {
    uint32_t block;
    ir_ref convergent;
};

typedef VEC(struct piece) piece_vec;

struct emulator {
    struct ir_builder b;
    uint32_t place; /* the variable */
    uint32_t first_byte, item_count;
};

/* Lists the pieces in order. Those of block b start at starts[b]. */
static piece_vec cut_into_pieces(struct ir_func *fn, uint32_t *starts)
{
    piece_vec pieces = {0};
    uint32_t count = fn->blocks.count;
    for (uint32_t b = 0; b < count; b++) {
        starts[b] = pieces.count;
        uint32_t rest = b;
        for (uint32_t i = 0; i < ir_block_at(fn, rest)->insts.count;) {
            ir_ref ref = ir_block_at(fn, rest)->insts.items[i];
            if (!ir_has_flag(ir_at(fn, ref), OPF_CONVERGENT)) {
                i++;
                continue;
            }
            uint32_t alone = ir_split_off(fn, rest, i);
            VEC_PUSH(fn->arena, pieces, {rest, IR_NONE});
            VEC_PUSH(fn->arena, pieces, {alone, ref});
            rest = ir_split_off(fn, alone, 1);
            i = 0;
        }
        VEC_PUSH(fn->arena, pieces, {rest, IR_NONE});
    }
    starts[count] = pieces.count;
    return pieces;
}

static ir_ref access_word(struct emulator *e, enum ir_op op, ir_ref index, ir_ref value)
{
    struct ir_inst inst = {.op = op,
                           .type = op == OP_STORE ? IR_VOID : IR_I32,
                           .args = {ir_with_const(&e->b, OP_SHL, index, 2)},
                           .imm = e->first_byte,
                           .access = {.space = IR_SPACE_SCRATCH, .size = 4, .alignment = 4}};
    inst.args[op == OP_STORE ? 2 : 1] = value;
    if (op == OP_ATOMIC) {
        inst.access.atomic = IR_ATOMIC_OR;
        inst.access.scope = IR_SCOPE_GROUP;
    }
    return ir_emit(&e->b, inst);
}

static void barrier(struct emulator *e)
{
    ir_emit(&e->b, (struct ir_inst){.op = OP_BARRIER});
}

/* Ors `bits` into a word that starts as 0. The caller reads it, and then needs a barrier. */
static void gather_bits(struct emulator *e, ir_ref word, ir_ref condition, ir_ref bits)
{
    ir_ref zero = ir_i32(&e->b, 0);
    access_word(e, OP_STORE, word, zero);
    barrier(e);
    access_word(e, OP_ATOMIC, word, ir_select(&e->b, condition, bits, zero));
    barrier(e);
}

static ir_ref holds_in_group(struct emulator *e, ir_ref condition)
{
    ir_ref word = ir_i32(&e->b, 0);
    gather_bits(e, word, condition, ir_i32(&e->b, 1));
    ir_ref any = access_word(e, OP_LOAD, word, IR_NONE);
    barrier(e);
    return ir_with_const(&e->b, OP_NE, any, 0);
}

/* Word w has the bits of work-items 32w to 32w + 31. */
static ir_ref emulate_ballot(struct emulator *e, ir_ref condition)
{
    struct ir_builder *b = &e->b;
    unsigned wave_size = b->fn->kernel->wave_size;
    ir_ref id = ir_query(b, IR_Q_LOCAL_ID), one = ir_i32(b, 1), word = ir_with_const(b, OP_SHR_U, id, 5);
    /* In a partial wavefront, the second word may have no work-item to clear it. */
    if (wave_size == 64)
        access_word(e, OP_STORE, ir_with_const(b, OP_OR, word, 1), ir_i32(b, 0));
    gather_bits(e, word, condition, ir_binary(b, OP_SHL, one, ir_with_const(b, OP_AND, id, 31)));
    ir_ref low, high = ir_i32(b, 0);
    if (wave_size == 64) {
        low = access_word(e, OP_LOAD, ir_with_const(b, OP_AND, word, ~UINT64_C(1)), IR_NONE);
        high = access_word(e, OP_LOAD, ir_with_const(b, OP_OR, word, 1), IR_NONE);
    } else {
        low = access_word(e, OP_LOAD, word, IR_NONE);
        low = ir_extend(b, ir_binary(b, OP_SHR_U, low, ir_with_const(b, OP_AND, id, 32 - wave_size)),
                        wave_size, false);
    }
    barrier(e);
    return ir_join_words(b, low, high);
}

static ir_ref emulate_shuffle(struct emulator *e, ir_ref value, ir_ref lane)
{
    struct ir_builder *b = &e->b;
    uint64_t lanes = b->fn->kernel->wave_size - 1;
    ir_ref id = ir_query(b, IR_Q_LOCAL_ID), first = ir_with_const(b, OP_AND, id, ~lanes);
    ir_ref source = ir_binary(b, OP_OR, first, ir_with_const(b, OP_AND, lane, lanes));
    access_word(e, OP_STORE, id, value);
    barrier(e);
    ir_ref result = access_word(e, OP_LOAD, ir_with_const(b, OP_MIN_U, source, e->item_count - 1), IR_NONE);
    barrier(e);
    return result;
}

static ir_ref is_at(struct emulator *e, uint32_t block)
{
    return ir_with_const(&e->b, OP_EQ, ir_get(&e->b, e->place, IR_I32), block);
}

/* Where a work-item that runs the block goes next. */
static ir_ref next_place(struct emulator *e, uint32_t number)
{
    struct ir_block block = *ir_block_at(e->b.fn, number);
    ir_ref first = ir_i32(&e->b, block.exit == IR_EXIT_RETURN ? FINISHED : block.succs[0]);
    return block.exit == IR_EXIT_BRANCH
               ? ir_select(&e->b, block.condition, first, ir_i32(&e->b, block.succs[1]))
               : first;
}

/* Its block reads the operands, does the operation and keeps the result. All work-items run that. */
static void run_together(struct emulator *e, struct piece piece)
{
    struct ir_builder *b = &e->b;
    struct ir_inst inst = *ir_at(b->fn, piece.convergent);
    ir_jump(b->fn, b->block, piece.block);
    b->block = piece.block;
    ir_ref is_active = is_at(e, piece.block);
    if (inst.op != OP_BARRIER) {
        ir_ref result = inst.op == OP_SHUFFLE
                            ? emulate_shuffle(e, inst.args[0], inst.args[1])
                            : emulate_ballot(e, ir_binary(b, OP_AND, is_active, inst.args[0]));
        ir_set(b, ir_variable_of(piece.convergent), result);
        *ir_at(b->fn, piece.convergent) =
            (struct ir_inst){.op = OP_UNDEF, .type = inst.type, .block = piece.block};
    }
    ir_ref next = next_place(e, piece.block);
    ir_set(b, e->place, ir_select(b, is_active, next, ir_get(b, e->place, IR_I32)));
}

static void run_if_there(struct emulator *e, uint32_t block)
{
    struct ir_builder *b = &e->b;
    uint32_t guard = b->block, after = ir_new_block(b->fn);
    if (block != 0)
        ir_branch(b->fn, guard, is_at(e, block), block, after);
    b->block = block;
    ir_set(b, e->place, next_place(e, block));
    ir_block_at(b->fn, block)->condition = IR_NONE;
    ir_jump(b->fn, block, after);
    b->block = after;
}

static void go_on_in_new_block(struct emulator *e)
{
    uint32_t next = ir_new_block(e->b.fn);
    ir_jump(e->b.fn, e->b.block, next);
    e->b.block = next;
}

static void close_loop(struct emulator *e, uint32_t top, uint32_t header, bool is_shared)
{
    ir_ref repeats = is_at(e, header);
    uint32_t after = ir_new_block(e->b.fn);
    ir_branch(e->b.fn, e->b.block, is_shared ? holds_in_group(e, repeats) : repeats, top, after);
    e->b.block = after;
}

uint32_t gpu_emulate_wavefronts(struct ir_func *fn, uint32_t first_byte, uint32_t item_count)
{
    uint32_t count = fn->blocks.count, *starts = ARENA_ARRAY(fn->arena, uint32_t, count + 1);
    piece_vec pieces = cut_into_pieces(fn, starts);
    struct emulator e = {{.fn = fn, .is_literal = true}, ir_demote_to_variables(fn), first_byte, item_count};
    VEC_FOR_EACH (block, fn->blocks)
        block->preds.count = 0;

    ir_index_vec headers = {0}, tops = {0};
    for (uint32_t b = 0; b < count; b++) {
        if (ir_block_at(fn, b)->latch != IR_NO_BLOCK) {
            go_on_in_new_block(&e);
            VEC_PUSH(fn->arena, headers, b);
            VEC_PUSH(fn->arena, tops, e.b.block);
        }
        for (uint32_t i = starts[b]; i < starts[b + 1]; i++) {
            if (pieces.items[i].convergent)
                run_together(&e, pieces.items[i]);
            else
                run_if_there(&e, pieces.items[i].block);
        }
        while (headers.count && ir_block_at(fn, VEC_LAST(headers))->latch == b) {
            uint32_t header = VEC_POP(headers);
            bool was_cut = starts[b + 1] - starts[header] > b + 1 - header;
            close_loop(&e, VEC_POP(tops), header, was_cut);
        }
    }
    ir_build_ssa(fn, e.place + 1);
    return first_byte + (uint32_t)sizeof(uint32_t) * MAX(item_count, 2);
}
