/* A whole function: its entry and exit, its blocks as they are laid out, and then its detours. */
#include "target/arm64/emit.h"
#include "target/native/layout.h"

enum { LOOP_ALIGNMENT = 8 /* instructions */, FIRST_PRESERVED_VECTOR = FIRST_VECTOR + 8 };

static mach_regs saved_regs(const struct emitter *e)
{
    mach_regs preserved =
        (low_bits(SPILL_REG) & ~low_bits(FIRST_PRESERVED_REG)) | low_bits(8) << FIRST_PRESERVED_VECTOR;
    return (e->fn->mach.used_regs & preserved) | mach_reg_bit(FRAME_REG) | mach_reg_bit(SPILL_REG);
}

static int64_t saved_size(const struct emitter *e)
{
    return (int64_t)round_up(8 * (uint64_t)__builtin_popcountll(saved_regs(e)), 16);
}

/* Only the low half of a vector register is the caller's. */
static void access_saved(struct emitter *e, enum arm64_op general, enum arm64_op vector)
{
    int32_t offset = 0;
    for (mach_regs rest = saved_regs(e); rest; rest &= rest - 1, offset += 8) {
        unsigned reg = mach_first_reg(rest);
        arm64_put_access(&e->as, (struct arm64_inst){reg < FIRST_VECTOR ? general : vector, AS_1D,
                                                     (uint8_t)(reg % FIRST_VECTOR), STACK_REG, .i = offset});
    }
}

static void emit_entry(struct emitter *e)
{
    arm64_put_sum(&e->as, STACK_REG, STACK_REG, -saved_size(e));
    access_saved(e, A_STR, A_VSTR);
    arm64_put_sum(&e->as, FRAME_REG, (uint8_t)e->fn->frame_arrives_in, 0);
    arm64_put_sum(&e->as, SPILL_REG, FRAME_REG, -(int64_t)e->fn->mach.frame_size);
}

static void emit_return(struct emitter *e)
{
    access_saved(e, A_LDR, A_VLDR);
    arm64_put_sum(&e->as, STACK_REG, STACK_REG, saved_size(e));
    PUT(&e->as, A_RET);
}

/* Padding is run through on the way in, so a little is all that it is worth. */
static void align_loop(struct emitter *e)
{
    while (e->as.words.count % LOOP_ALIGNMENT > LOOP_ALIGNMENT / 2)
        PUT(&e->as, A_NOP);
}

static void emit_step(struct emitter *e, const struct native_step *step)
{
    switch (step->kind) {
    case STEP_LABEL: arm64_bind(&e->as, step->label); break;
    case STEP_LOOP: align_loop(e); break;
    case STEP_BODY: arm64_emit_body(e, step->block); break;
    case STEP_JUMP: arm64_jump(&e->as, step->label); break;
    case STEP_BRANCH: arm64_branch(&e->as, step->condition, step->label); break;
    case STEP_RETURN: emit_return(e); break;
    default: VEC_FOR_EACH (move, *step->moves) arm64_emit_move(e, move);
    }
}

static bool try_emitting(const struct native_func *fn, const struct native_layout *layout, bool is_far,
                         struct native_code *code)
{
    struct arena *arena = fn->mach.arena;
    struct emitter e = {fn,
                        {arena, .is_far = is_far},
                        .code.spill_size = fn->mach.frame_size,
                        .pooled = ARENA_ARRAY(arena, uint32_t, fn->constants.count)};
    VEC_RESERVE(arena, e.as.words, 2 * (size_t)fn->mach.values.count);
    for (uint32_t label = 0; label < layout->label_count; label++)
        arm64_new_label(&e.as);

    emit_entry(&e);
    VEC_FOR_EACH (step, layout->steps)
        emit_step(&e, step);
    VEC_FOR_EACH (detour, e.detours)
        arm64_emit_detour(&e, detour);
    *code = e.code;
    return arm64_finish(&e.as, code);
}

struct native_code arm64_emit(const struct native_func *fn)
{
    struct native_layout layout = native_lay_out(&fn->mach);
    struct native_code code;
    if (!try_emitting(fn, &layout, false, &code))
        try_emitting(fn, &layout, true, &code);
    return code;
}
