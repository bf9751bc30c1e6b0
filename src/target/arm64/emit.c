/* Allocated instructions and moves to AArch64 instructions. */
#include "target/arm64/emit.h"

#include "base/clock.h"

#include <string.h>

static uint8_t hardware_reg(unsigned reg)
{
    return (uint8_t)(reg % FIRST_VECTOR);
}

/* A byte anywhere in a word of zeros or of ones, or whole bytes of either. */
static bool try_vector_immediate(struct emitter *e, uint8_t reg, const uint8_t bytes[16])
{
    int32_t full_bytes = 0, zeros = 0, ones = 0;
    for (unsigned at = 0; at < 8; at++) {
        full_bytes |= (bytes[at] == UINT8_MAX) << at;
        ones += bytes[at] == UINT8_MAX;
        zeros += bytes[at] == 0;
    }
    if (zeros + ones == 8 && memcmp(bytes, bytes + 8, 8) == 0) {
        PUT(&e->as, A_MOVI_D, .d = reg, .i = full_bytes);
        return true;
    }
    if (MAX(zeros, ones) != 6 || memcmp(bytes, bytes + 4, 12) != 0)
        return false;
    uint8_t usual = ones > zeros ? UINT8_MAX : 0;
    int32_t at = 0;
    while (bytes[at] == usual)
        at++;
    PUT(&e->as, usual ? A_MVNI : A_MOVI, .d = reg, .i = bytes[at] ^ usual, .j = 8 * at);
    return true;
}

static void load_constant(struct emitter *e, uint8_t reg, mach_value value)
{
    const struct mach_value_info *info = mach_info(&e->fn->mach, value);
    const struct native_constant *constant = native_constant_of(e->fn, value);
    if (info->reg_class == CLASS_GPR) {
        arm64_put_integer(&e->as, reg, constant->bits);
        return;
    }
    uint8_t bytes[16];
    native_write_constant(constant, ir_element_bits(constant->type) / 8, bytes, sizeof bytes);
    if (try_vector_immediate(e, reg, bytes))
        return;
    if (!e->pooled[info->tag])
        e->pooled[info->tag] = arm64_add_vector(&e->as, bytes) + 1;
    arm64_load_vector(&e->as, reg, e->pooled[info->tag] - 1);
}

static void access_home(struct emitter *e, enum arm64_op op, mach_place reg, mach_place home)
{
    uint32_t offset = e->fn->mach.frame_size - mach_info(&e->fn->mach, home - MACH_REGS)->slot;
    arm64_put_access(&e->as, (struct arm64_inst){op, reg < FIRST_VECTOR ? AS_1D : AS_1Q, hardware_reg(reg),
                                                 SPILL_REG, .i = (int32_t)offset});
}

void arm64_emit_move(struct emitter *e, const struct mach_move *move)
{
    bool is_vector = mach_info(&e->fn->mach, move->value)->reg_class == CLASS_VECTOR;
    uint8_t from = hardware_reg(move->from), to = hardware_reg(move->to);
    if (!mach_is_reg(move->to)) {
        access_home(e, is_vector ? A_VSTR : A_STR, move->from, move->to);
        e->code.spill_count++;
    } else if (mach_is_reg(move->from)) {
        PUT(&e->as, is_vector ? A_VORR : A_ORR, AS_2D, to, is_vector ? from : ZERO_REG, from);
    } else if (native_constant_of(e->fn, move->from - MACH_REGS)) {
        load_constant(e, to, move->from - MACH_REGS);
    } else {
        access_home(e, is_vector ? A_VLDR : A_LDR, move->to, move->from);
        e->code.reload_count++;
    }
}

static uint8_t use_reg(const struct mach_inst *inst, unsigned use, uint8_t if_absent)
{
    return inst->uses[use] ? hardware_reg(inst->use_regs[use]) : if_absent;
}

/* With its operands in their usual places. */
static struct arm64_inst translate(const struct mach_inst *inst)
{
    return (struct arm64_inst){inst->op,
                               (uint8_t)inst->variant,
                               inst->def ? hardware_reg(inst->def_reg) : use_reg(inst, USE_D, 0),
                               use_reg(inst, USE_N, 0),
                               use_reg(inst, USE_M, 0),
                               use_reg(inst, USE_A, 0),
                               inst->immediate,
                               inst->displacement};
}

static struct arm64_inst with_zero_regs(const struct mach_inst *inst)
{
    struct arm64_inst out = translate(inst);
    out.d = inst->def ? out.d : ZERO_REG;
    out.n = use_reg(inst, USE_N, ZERO_REG);
    out.m = use_reg(inst, USE_M, inst->op == A_CSINC ? ZERO_REG : 0);
    out.a = use_reg(inst, USE_A, ZERO_REG);
    return out;
}

static struct arm64_inst blend_as_swapped(const struct mach_inst *inst)
{
    static const uint16_t by_overwritten[] = {[USE_D] = A_VBSL, [USE_N] = A_VBIF, [USE_M] = A_VBIT};
    uint8_t regs[MACH_SWAPPABLE_USES] = {0};
    for (unsigned use = 0; use < MACH_SWAPPABLE_USES; use++)
        regs[inst->origin[use]] = use_reg(inst, use, 0);
    struct arm64_inst out = translate(inst);
    out.op = by_overwritten[inst->origin[USE_D]];
    out.n = regs[out.op == A_VBIF ? USE_M : USE_N];
    out.m = regs[out.op == A_VBSL ? USE_M : USE_D];
    return out;
}

static void emit_plain(struct emitter *e, const struct mach_inst *inst)
{
    enum arm64_form form = arm64_form_of(inst->op);
    struct arm64_inst out =
        form >= FORM_GPR && form <= FORM_CONDITION ? with_zero_regs(inst) : translate(inst);
    if (inst->op == A_CCMP || inst->op == A_CCMP_I) {
        out.d = inst->scale;
        out.m = use_reg(inst, USE_M, (uint8_t)inst->immediate);
    } else if (inst->op == A_VBSL) {
        out = blend_as_swapped(inst);
    } else if (inst->uses[USE_MASK]) {
        PUT(&e->as, A_TBZ, .d = use_reg(inst, USE_MASK, 0), .i = 2, .j = inst->scale);
    }
    (form == FORM_MEMORY ? arm64_put_access : arm64_put)(&e->as, out);
}

static void emit_masked_access(struct emitter *e, const struct mach_inst *inst)
{
    struct detour detour = {inst, arm64_new_label(&e->as), 0};
    detour.return_label = arm64_new_label(&e->as);
    VEC_PUSH(e->as.arena, e->detours, detour);
    PUT(&e->as, A_ADDS_I, AS_1D, ZERO_REG, use_reg(inst, USE_MASK, 0), .i = 1);
    arm64_branch(&e->as, IF_NE, detour.label);

    struct arm64_inst whole = translate(inst);
    whole.op = inst->op == A_MASKED_LOAD ? A_VLDR : A_VSTR;
    whole.as = arrangement(log2_size_of(whole.as) + log2_floor(inst->scale), false);
    arm64_put_access(&e->as, whole);
    arm64_bind(&e->as, detour.return_label);
}

void arm64_emit_detour(struct emitter *e, const struct detour *detour)
{
    const struct mach_inst *inst = detour->inst;
    struct arm64_inst whole = translate(inst);
    arm64_bind(&e->as, detour->label);
    arm64_put_sum(&e->as, ADDRESS_REG, whole.n, whole.i);
    for (unsigned lane = 0; lane < inst->scale; lane++) {
        if (lane)
            arm64_put_sum(&e->as, ADDRESS_REG, ADDRESS_REG, 1 << log2_size_of(whole.as));
        PUT(&e->as, A_TBZ, .d = use_reg(inst, USE_MASK, 0), .i = 2, .j = packed_bit(lane, inst->scale));
        PUT(&e->as, inst->op == A_MASKED_LOAD ? A_VLD1 : A_VST1, whole.as, whole.d, ADDRESS_REG,
            .i = (int32_t)lane);
    }
    arm64_jump(&e->as, detour->return_label);
}

/* Returns the register with what the operation leaves in memory, where `loop.d` was. */
static uint8_t combine(struct emitter *e, struct arm64_inst loop, uint32_t done)
{
    static const uint16_t ops[IR_ATOMIC_WRAP_DEC + 1] = {
        [IR_ATOMIC_ADD] = A_ADD, [IR_ATOMIC_AND] = A_AND, [IR_ATOMIC_OR] = A_ORR, [IR_ATOMIC_XOR] = A_EOR};
    static const uint8_t keeps_old[IR_ATOMIC_WRAP_DEC + 1] = {[IR_ATOMIC_MIN_S] = IF_LT,
                                                              [IR_ATOMIC_MIN_U] = IF_LO,
                                                              [IR_ATOMIC_MAX_S] = IF_GT,
                                                              [IR_ATOMIC_MAX_U] = IF_HI,
                                                              [IR_ATOMIC_WRAP_DEC] = IF_LO};
    enum ir_atomic atomic = (enum ir_atomic)loop.j;
    uint8_t old = loop.d;
    if (atomic == IR_ATOMIC_EXCHANGE)
        return loop.m;
    if (ops[atomic]) {
        PUT(&e->as, ops[atomic], loop.as, TEMPORARY_REG, old, loop.m);
        return TEMPORARY_REG;
    }
    /* From 0 the difference wraps, and so exceeds the operand too. */
    if (atomic == IR_ATOMIC_WRAP_DEC)
        PUT(&e->as, A_SUB_I, loop.as, old = TEMPORARY_REG, loop.d, .i = 1);
    PUT(&e->as, A_SUBS, loop.as, ZERO_REG, old, loop.m);
    if (atomic == IR_ATOMIC_COMPARE_SWAP) {
        arm64_branch(&e->as, IF_NE, done);
        return loop.a;
    }
    if (atomic == IR_ATOMIC_WRAP_INC)
        PUT(&e->as, A_CSINC, loop.as, TEMPORARY_REG, ZERO_REG, old, .j = IF_HS);
    else
        PUT(&e->as, A_CSEL, loop.as, TEMPORARY_REG, old, loop.m, .j = keeps_old[atomic]);
    return TEMPORARY_REG;
}

static void emit_atomic_loop(struct emitter *e, const struct mach_inst *inst)
{
    struct arm64_inst loop = translate(inst);
    uint32_t start = e->as.words.count, done = arm64_new_label(&e->as);
    PUT(&e->as, A_LDXR, loop.as, loop.d, loop.n, .i = loop.i);
    uint8_t updated = combine(e, loop, done);
    PUT(&e->as, A_STXR, loop.as, updated, loop.n, ADDRESS_REG, .i = loop.i);
    PUT(&e->as, A_CBNZ, .d = ADDRESS_REG, .i = (int32_t)(start - e->as.words.count));
    arm64_bind(&e->as, done);
}

/* Linux's sched_yield. A system call, unlike a function, keeps the vector registers. */
static void emit_idle(struct emitter *e)
{
    enum { SCHED_YIELD = 124 };
    arm64_put_integer(&e->as, SYSTEM_CALL_REG, SCHED_YIELD);
    PUT(&e->as, A_SVC);
}

static void emit_clock(struct emitter *e, uint8_t reg)
{
    PUT(&e->as, A_ISB);
    PUT(&e->as, A_COUNTER, .d = reg);
    PUT(&e->as, A_UBFM, AS_1D, reg, reg, .i = CLOCK_CNTVCT_SHIFT, .j = 63);
}

static void emit_inst(struct emitter *e, const struct mach_inst *inst)
{
    switch (inst->op) {
    case NATIVE_ARRIVE:
    case NATIVE_COPY: break;
    case A_MASKED_LOAD:
    case A_MASKED_STORE: emit_masked_access(e, inst); break;
    case A_ATOMIC_LOOP: emit_atomic_loop(e, inst); break;
    case A_IDLE: emit_idle(e); break;
    case A_CLOCK: emit_clock(e, inst->def_reg); break;
    default: emit_plain(e, inst);
    }
}

void arm64_emit_body(struct emitter *e, const struct mach_block *block)
{
    uint32_t next = 0;
    for (uint32_t i = 0; i <= block->inst_count; i++) {
        for (; next < block->moves.count && block->moves.items[next].before == i; next++)
            arm64_emit_move(e, &block->moves.items[next]);
        if (i < block->inst_count)
            emit_inst(e, &block->insts[i]);
    }
}
