/* Packs each mask once for all the accesses that can share it, and outside the loops that do not change it.
 */
#include "target/arm64/machine.h"

bool arm64_fixed_lanes(const struct ir_func *fn, ir_ref mask, uint64_t *lanes)
{
    const struct ir_inst *inst = ir_at(fn, mask), *bits = ir_at(fn, inst->args[0]);
    bool is_set = inst->op == OP_BITS_MASK && bits->op == OP_CONST;
    *lanes = is_set ? bits->imm : !mask || (inst->op == OP_CONST && inst->imm) ? UINT64_MAX : 0;
    return is_set || !mask || inst->op == OP_CONST;
}

static bool needs_packing(const struct ir_func *fn, const struct ir_inst *inst)
{
    uint64_t lanes;
    bool has_mask =
        inst->op == OP_LOAD || inst->op == OP_STORE || inst->op == OP_GATHER || inst->op == OP_SCATTER;
    return has_mask && !arm64_fixed_lanes(fn, inst->args[1], &lanes);
}

static ir_ref pack_for(struct ir_func *fn, uint32_t user, ir_ref mask, ir_ref *latest)
{
    uint32_t home = ir_at(fn, mask)->block;
    if (latest[mask] && (ir_at(fn, latest[mask])->block == user || ir_at(fn, latest[mask])->block == home))
        return latest[mask];
    bool is_hoisted = ir_block_at(fn, home)->loop_depth < ir_block_at(fn, user)->loop_depth &&
                      !ir_block_at(fn, user)->is_cold;
    return latest[mask] = ir_append(fn, is_hoisted ? home : user,
                                    (struct ir_inst){.op = OP_MASK_BITS, .type = IR_I64, .args = {mask}});
}

void arm64_pack_masks(struct ir_func *fn)
{
    ir_ref *latest = ARENA_ARRAY(fn->arena, ir_ref, fn->insts.count);
    for (uint32_t b = 0; b < fn->blocks.count; b++) {
        ir_ref_vec *list = &ir_block_at(fn, b)->insts, given = *list;
        *list = (ir_ref_vec){0};
        VEC_RESERVE(fn->arena, *list, given.count);
        VEC_FOR_EACH (ref, given) {
            if (needs_packing(fn, ir_at(fn, *ref))) {
                ir_ref packed = pack_for(fn, b, ir_at(fn, *ref)->args[1], latest);
                ir_at(fn, *ref)->args[1] = packed;
            }
            VEC_PUSH(fn->arena, *list, *ref);
        }
    }
}
