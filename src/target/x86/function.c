/* A whole function: its entry and exit, its blocks as they are laid out, and then its detours. */
#include "target/native/layout.h"
#include "target/x86/emit.h"

static mach_regs saved_regs(const struct emitter *e)
{
    mach_regs preserved = mach_reg_bit(RBX) | low_bits(4) << R12;
    return (e->fn->mach.used_regs & preserved) | mach_reg_bit(FRAME_REG);
}

static void push_or_pop(struct emitter *e, unsigned reg, uint8_t opcode)
{
    uint8_t bytes[] = {0x41, (uint8_t)(opcode | (reg & 7))};
    x86_put_bytes(&e->as, bytes + (reg < R8), 1 + (reg >= R8));
}

static void emit_entry(struct emitter *e)
{
    for (unsigned reg = RAX; reg <= R15; reg++)
        if (saved_regs(e) & mach_reg_bit(reg))
            push_or_pop(e, reg, 0x50);
    x86_put(&e->as, &(struct x86_inst){X_MOV, .wide = true, .reg = FRAME_REG,
                                       .rm = (uint8_t)e->fn->frame_arrives_in});
}

static void emit_return(struct emitter *e)
{
    static const uint8_t vzeroupper_ret[] = {0xc5, 0xf8, 0x77, 0xc3};
    for (unsigned reg = R15 + 1; reg-- > RAX;)
        if (saved_regs(e) & mach_reg_bit(reg))
            push_or_pop(e, reg, 0x58);
    x86_put_bytes(&e->as, vzeroupper_ret, sizeof vzeroupper_ret);
}

static void emit_step(struct emitter *e, const struct native_step *step)
{
    switch (step->kind) {
    case STEP_LABEL: x86_bind(&e->as, step->label); break;
    case STEP_LOOP: x86_align_loop(&e->as, step->label); break;
    case STEP_BODY: x86_emit_body(e, step->block); break;
    case STEP_JUMP: x86_jump(&e->as, X86_ALWAYS, step->label); break;
    case STEP_BRANCH: x86_jump(&e->as, step->condition, step->label); break;
    case STEP_RETURN: emit_return(e); break;
    default: VEC_FOR_EACH (move, *step->moves) x86_emit_move(e, move);
    }
}

struct native_code x86_emit(const struct native_func *fn, enum x86_level level)
{
    struct arena *arena = fn->mach.arena;
    struct native_layout layout = native_lay_out(&fn->mach);
    struct emitter e = {.fn = fn,
                        .has_avx512 = level == X86_AVX512,
                        .as.arena = arena,
                        .pooled = ARENA_ARRAY(arena, struct pooled, fn->constants.count)};
    VEC_RESERVE(arena, e.as.bytes, 8 * (size_t)fn->mach.values.count);
    for (uint32_t label = 0; label < layout.label_count; label++)
        x86_new_label(&e.as);

    emit_entry(&e);
    VEC_FOR_EACH (step, layout.steps)
        emit_step(&e, step);
    VEC_FOR_EACH (detour, e.detours)
        x86_emit_detour(&e, detour);
    x86_finish(&e.as, &e.code);
    e.code.spill_size = fn->mach.frame_size;
    return e.code;
}
