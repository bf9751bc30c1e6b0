/* Allocated instructions and moves to x86-64 instructions. */
#include "target/x86/emit.h"

#include "base/clock.h"

#define PUT(e, ...) x86_put(&(e)->as, &(struct x86_inst){.op = __VA_ARGS__})
#define AT(...) .has_address = true, .address = __VA_ARGS__

static uint8_t hardware_reg(unsigned reg)
{
    if (reg == MACH_NO_REG)
        return 0;
    return (uint8_t)(reg - (reg >= FIRST_MASK ? FIRST_MASK : reg >= FIRST_VECTOR ? FIRST_VECTOR : 0));
}

static struct x86_address based(unsigned base, int32_t displacement)
{
    return (struct x86_address){(uint8_t)base, X86_NO_REG, 0, displacement};
}

static struct x86_address pool_address(struct emitter *e, mach_value value, unsigned size)
{
    const struct mach_value_info *info = mach_info(&e->fn->mach, value);
    const struct native_constant *constant = native_constant_of(e->fn, value);
    bool is_element = !constant->lanes && size <= 8;
    uint32_t *offset = is_element ? &e->pooled[info->tag].element : &e->pooled[info->tag].whole;
    if (!*offset) {
        uint8_t bytes[64];
        unsigned total = is_element ? 8 : info->size;
        unsigned lane_size = info->reg_class == CLASS_GPR ? 8 : ir_element_bits(constant->type) / 8;
        native_write_constant(constant, lane_size, bytes, total);
        *offset = x86_add_constant(&e->as, bytes, total) + 1;
    }
    return based(X86_RIP, (int32_t)*offset - 1);
}

/* Points the instruction's memory operand at a value's home. */
static void read_home(struct emitter *e, struct x86_inst *inst, mach_value value)
{
    const struct native_constant *constant = native_constant_of(e->fn, value);
    inst->has_address = true;
    if (!constant) {
        inst->address = based(FRAME_REG, -(int32_t)mach_info(&e->fn->mach, value)->slot);
        e->code.reload_count++;
        return;
    }
    inst->broadcasts = e->has_avx512 && x86_op_info[inst->op].tuple == T_FULL && !constant->lanes &&
                       inst->wide == (ir_element_bits(constant->type) == 64);
    inst->address = pool_address(e, value, x86_memory_size(inst));
}

/* Not by xor, which would change the flags. */
static void load_integer(struct emitter *e, uint8_t reg, uint64_t bits)
{
    bool is_long = bits > UINT32_MAX;
    if (is_long && (int64_t)bits == (int32_t)bits) {
        PUT(e, X_MOV_I, .wide = true, .rm = reg, .immediate = (int32_t)bits);
        return;
    }
    uint8_t bytes[10];
    unsigned size = 0;
    if (is_long || reg >= R8)
        bytes[size++] = (uint8_t)(0x40 | is_long << 3 | reg >> 3);
    bytes[size++] = 0xb8 | (reg & 7);
    for (unsigned i = 0; i < (is_long ? 8 : 4); i++)
        bytes[size++] = (uint8_t)(bits >> 8 * i);
    x86_put_bytes(&e->as, bytes, size);
}

static uint8_t length_for(unsigned size)
{
    return size == 64 ? X86_512 : size == 32 ? X86_256 : X86_128;
}

static void load_constant(struct emitter *e, uint8_t reg, mach_value value)
{
    const struct mach_value_info *info = mach_info(&e->fn->mach, value);
    const struct native_constant *constant = native_constant_of(e->fn, value);
    if (info->reg_class == CLASS_GPR) {
        load_integer(e, reg, constant->bits);
    } else if (info->reg_class == CLASS_MASK) {
        PUT(e, constant->bits ? X_KXNOR : X_KXOR, .reg = reg); /* k0 is never written, so nothing waits */
    } else if (!constant->lanes && !constant->bits) {
        PUT(e, X_VPXOR, .reg = reg, .vvvv = reg, .rm = reg);
    } else {
        struct x86_inst load = {constant->lanes ? X_VMOVU : X_VBROADCAST, .length = length_for(info->size),
                                .reg = reg, .wide = ir_element_bits(constant->type) == 64};
        read_home(e, &load, value);
        x86_put(&e->as, &load);
    }
}

void x86_emit_move(struct emitter *e, const struct mach_move *move)
{
    static const struct {
        uint16_t load, store;
    } ops[] = {[CLASS_GPR] = {X_MOV, X_MOV_ST},
               [CLASS_VECTOR] = {X_VMOVA, X_VMOVU_ST},
               [CLASS_MASK] = {X_KMOV, X_KMOV_ST}};
    const struct mach_value_info *info = mach_info(&e->fn->mach, move->value);
    struct x86_inst inst = {ops[info->reg_class].load, .length = length_for(info->size),
                            .wide = info->reg_class == CLASS_GPR};
    if (!mach_is_reg(move->to)) {
        inst.op = ops[info->reg_class].store;
        inst.reg = hardware_reg(move->from);
        inst.has_address = true;
        inst.address = based(FRAME_REG, -(int32_t)mach_info(&e->fn->mach, move->to - MACH_REGS)->slot);
        e->code.spill_count++;
    } else if (mach_is_reg(move->from)) {
        inst.reg = hardware_reg(move->to);
        inst.rm = hardware_reg(move->from);
    } else if (native_constant_of(e->fn, move->from - MACH_REGS)) {
        load_constant(e, hardware_reg(move->to), move->from - MACH_REGS);
        return;
    } else {
        inst.reg = hardware_reg(move->to);
        read_home(e, &inst, move->from - MACH_REGS);
    }
    x86_put(&e->as, &inst);
}

static uint8_t use_reg(const struct mach_inst *inst, unsigned use)
{
    return hardware_reg(inst->use_regs[use]);
}

/* The instruction as `op`, with its operands in their usual places. */
static struct x86_inst translate(struct emitter *e, const struct mach_inst *inst, unsigned op)
{
    struct x86_inst out = {
        .op = (uint16_t)op,
        .opcode_offset = (uint8_t)(inst->variant >> VARIANT_CONDITION_SHIFT),
        .length = inst->variant & VARIANT_LENGTH,
        .reg = inst->def ? hardware_reg(inst->def_reg) : use_reg(inst, USE_OLD),
        .vvvv = use_reg(inst, USE_A),
        .rm = use_reg(inst, USE_B),
        .mask = use_reg(inst, USE_MASK),
        .wide = inst->variant & VARIANT_WIDE,
        .has_address = inst->variant & VARIANT_ADDRESS,
        .zeroes = inst->variant & VARIANT_ZEROES,
        .broadcasts = inst->variant & VARIANT_BROADCASTS,
        .locks = inst->variant & VARIANT_LOCKS,
        .immediate = inst->immediate,
    };
    if (out.has_address)
        out.address = (struct x86_address){inst->uses[USE_BASE] ? use_reg(inst, USE_BASE) : X86_NO_REG,
                                           inst->uses[USE_INDEX] ? use_reg(inst, USE_INDEX) : X86_NO_REG,
                                           inst->scale, inst->displacement};
    else if (inst->uses[USE_B] && inst->use_regs[USE_B] == MACH_NO_REG)
        read_home(e, &out, inst->uses[USE_B]);
    return out;
}

/* vpternlog's table, for operands that have been swapped. */
static int32_t permuted_table(const struct mach_inst *inst)
{
    int32_t table = 0;
    for (unsigned row = 0; row < 8; row++) {
        unsigned original = 0;
        for (unsigned u = 0; u < MACH_SWAPPABLE_USES; u++)
            original |= (row >> (2 - u) & 1) << (2 - inst->origin[u]);
        table |= (inst->immediate >> original & 1) << row;
    }
    return table;
}

static uint8_t fma_form(const struct mach_inst *inst)
{
    if (inst->origin[USE_OLD] == inst->immediate)
        return X86_FMA_231;
    return inst->origin[USE_A] == inst->immediate ? X86_FMA_132 : X86_FMA_213;
}

static void emit_plain(struct emitter *e, const struct mach_inst *inst)
{
    const struct x86_op_info *info = &x86_op_info[inst->op];
    struct x86_inst out = translate(e, inst, inst->op);
    if (info->flags & X86_TO_RM) {
        out.rm = out.reg;
        out.reg = use_reg(inst, USE_OLD);
    } else if (info->shape[SHAPE_REG] <= '7' && inst->def) {
        *(info->shape[SHAPE_VVVV] == '-' ? &out.rm : &out.vvvv) = out.reg;
    } else if (is_fma(inst->op)) {
        out.opcode_offset = fma_form(inst);
    } else if (inst->op == X_VBLENDV) {
        out.immediate = out.mask;
        out.mask = 0;
    } else if (inst->op == X_VPTERNLOG) {
        out.immediate = permuted_table(inst);
    } else if (inst->op == X_VPERMT2 && inst->origin[USE_OLD] != USE_OLD) {
        out.op = X_VPERMI2;
    }
    x86_put(&e->as, &out);
}

static void copy_gpr(struct emitter *e, uint8_t to, uint8_t from)
{
    if (to != from)
        PUT(e, X_MOV, .wide = true, .reg = to, .rm = from);
}

static void emit_rax_rdx(struct emitter *e, const struct mach_inst *inst)
{
    static const uint8_t cqo[] = {0x48, 0x99}; /* without its prefix, cdq */
    struct x86_inst out = translate(e, inst, (unsigned)inst->immediate);
    copy_gpr(e, RAX, use_reg(inst, USE_OLD));
    if (out.op == X_DIV_RAX)
        PUT(e, X_XOR, .reg = RDX, .rm = RDX);
    else if (out.op == X_IDIV_RAX)
        x86_put_bytes(&e->as, cqo + !out.wide, 1 + out.wide);
    x86_put(&e->as, &out);
    copy_gpr(e, inst->def_reg, inst->variant & VARIANT_WANTS_RDX ? RDX : RAX);
}

/* rdx = what the operation leaves in memory, where rax was. */
static void combine(struct emitter *e, enum ir_atomic atomic, bool wide, uint8_t a)
{
    static const uint16_t logic[IR_ATOMIC_WRAP_DEC + 1] = {
        [IR_ATOMIC_AND] = X_AND, [IR_ATOMIC_OR] = X_OR, [IR_ATOMIC_XOR] = X_XOR};
    static const uint8_t takes_a[IR_ATOMIC_WRAP_DEC + 1] = {[IR_ATOMIC_MIN_S] = CC_G,
                                                            [IR_ATOMIC_MIN_U] = CC_A,
                                                            [IR_ATOMIC_MAX_S] = CC_L,
                                                            [IR_ATOMIC_MAX_U] = CC_B,
                                                            [IR_ATOMIC_WRAP_DEC] = CC_AE};
    PUT(e, X_LEA, .wide = wide, .reg = RDX,
        AT(based(RAX, (atomic == IR_ATOMIC_WRAP_INC) - (atomic == IR_ATOMIC_WRAP_DEC))));
    if (logic[atomic]) {
        PUT(e, logic[atomic], .wide = wide, .reg = RDX, .rm = a);
    } else if (takes_a[atomic]) {
        PUT(e, X_CMP, .wide = wide, .reg = RDX, .rm = a);
        PUT(e, X_CMOV, takes_a[atomic], .wide = wide, .reg = RDX, .rm = a);
    } else {
        uint32_t below = x86_new_label(&e->as);
        PUT(e, X_CMP, .wide = wide, .reg = RAX, .rm = a);
        x86_jump(&e->as, CC_B, below);
        load_integer(e, RDX, 0);
        x86_bind(&e->as, below);
    }
}

static void emit_compare_swap(struct emitter *e, const struct mach_inst *inst)
{
    struct x86_inst swap = translate(e, inst, X_CMPXCHG);
    swap.locks = true;
    if (inst->op == X_COMPARE_SWAP) {
        copy_gpr(e, RAX, use_reg(inst, USE_OLD));
        swap.reg = use_reg(inst, USE_A);
        x86_put(&e->as, &swap);
    } else {
        uint32_t retry = x86_new_label(&e->as);
        PUT(e, X_MOV, .wide = swap.wide, .reg = RAX, AT(swap.address));
        x86_bind(&e->as, retry);
        combine(e, (enum ir_atomic)inst->immediate, swap.wide, use_reg(inst, USE_A));
        swap.reg = RDX;
        x86_put(&e->as, &swap);
        x86_jump(&e->as, CC_NE, retry);
    }
    copy_gpr(e, inst->def_reg, RAX);
}

/* Linux's sched_yield. A system call, unlike a function, keeps the vector registers. */
static void emit_idle(struct emitter *e)
{
    static const uint8_t mov_eax_24_syscall[] = {0xb8, 24, 0, 0, 0, 0x0f, 0x05};
    x86_put_bytes(&e->as, mov_eax_24_syscall, sizeof mov_eax_24_syscall);
}

static void emit_clock(struct emitter *e, const struct mach_inst *inst)
{
    static const uint8_t lfence_rdtsc[] = {0x0f, 0xae, 0xe8, 0x0f, 0x31};
    x86_put_bytes(&e->as, lfence_rdtsc, sizeof lfence_rdtsc);
    PUT(e, X_SHL_I, .wide = true, .rm = RDX, .immediate = 32);
    PUT(e, X_OR, .wide = true, .reg = RAX, .rm = RDX);
    PUT(e, X_SHR_I, .wide = true, .rm = RAX, .immediate = CLOCK_TSC_SHIFT);
    copy_gpr(e, inst->def_reg, RAX);
}

/* Returns the label that the caller must bind where the detour comes back. */
static uint32_t take_detour(struct emitter *e, const struct mach_inst *inst, unsigned condition)
{
    struct detour detour = {inst, x86_new_label(&e->as), 0};
    detour.return_label = x86_new_label(&e->as);
    VEC_PUSH(e->as.arena, e->detours, detour);
    x86_jump(&e->as, condition, detour.label);
    return detour.return_label;
}

/* vmaskmov is slow to store on some processors, so a full mask gets a plain store. */
static void emit_masked_store(struct emitter *e, const struct mach_inst *inst)
{
    struct x86_inst store = translate(e, inst, X_VMOVU_ST);
    struct x86_inst test = {X_VTEST, .length = store.length, .reg = store.vvvv, .rm = store.rm,
                            .wide = store.wide};
    if (inst->use_regs[USE_B] == MACH_NO_REG)
        read_home(e, &test, inst->uses[USE_B]);
    x86_put(&e->as, &test);
    uint32_t done = take_detour(e, inst, CC_AE);
    store.vvvv = 0;
    x86_put(&e->as, &store);
    x86_bind(&e->as, done);
}

static struct x86_address lanes_address(const struct mach_inst *inst, bool is_source)
{
    if (is_source == (inst->op == X_LANES_IN))
        return based(use_reg(inst, USE_A), 0);
    return based(FRAME_REG, scratch_offset(SCRATCH_RESULT));
}

static void emit_lanes_copy(struct emitter *e, const struct mach_inst *inst)
{
    int32_t lanes = 4 << (inst->variant & VARIANT_LENGTH), total = lanes * inst->immediate;
    PUT(e, X_CMP_I, .rm = use_reg(inst, USE_OLD), .immediate = (1 << lanes) - 1);
    uint32_t done = take_detour(e, inst, CC_NE);
    PUT(e, total == 16 ? X_VMOVU : X_VMOVS, .wide = total == 8, .reg = LANES_VECTOR,
        AT(lanes_address(inst, true)));
    PUT(e, total == 16 ? X_VMOVU_ST : X_VMOVS_ST, .wide = total == 8, .reg = LANES_VECTOR,
        AT(lanes_address(inst, false)));
    x86_bind(&e->as, done);
}

static void copy_active_lanes(struct emitter *e, const struct mach_inst *inst, uint32_t done)
{
    struct x86_address from = lanes_address(inst, true), to = lanes_address(inst, false);
    bool is_byte = inst->immediate == 1;
    from.index = to.index = RDX;
    from.log2_scale = to.log2_scale = !is_byte;
    uint32_t next = x86_new_label(&e->as);
    copy_gpr(e, RAX, use_reg(inst, USE_OLD));
    PUT(e, X_TEST, .reg = RAX, .rm = RAX);
    x86_jump(&e->as, CC_E, done);
    x86_bind(&e->as, next);
    PUT(e, X_TZCNT, .reg = RDX, .rm = RAX);
    PUT(e, is_byte ? X_MOVZX8 : X_MOVZX16, .reg = RCX, AT(from));
    PUT(e, is_byte ? X_MOV_ST8 : X_MOV_ST16, .reg = RCX, AT(to));
    PUT(e, X_BLSR, .vvvv = RAX, .rm = RAX);
    x86_jump(&e->as, CC_NE, next);
}

void x86_emit_detour(struct emitter *e, const struct detour *detour)
{
    x86_bind(&e->as, detour->label);
    if (detour->inst->op == X_MASKED_STORE) {
        struct x86_inst store = translate(e, detour->inst, X_VMASKMOV_ST);
        x86_put(&e->as, &store);
    } else {
        copy_active_lanes(e, detour->inst, detour->return_label);
    }
    x86_jump(&e->as, X86_ALWAYS, detour->return_label);
}

static void emit_inst(struct emitter *e, const struct mach_inst *inst)
{
    switch (inst->op) {
    case NATIVE_ARRIVE:
    case NATIVE_COPY: break;
    case X_RAX_RDX: emit_rax_rdx(e, inst); break;
    case X_COMPARE_SWAP:
    case X_ATOMIC_LOOP: emit_compare_swap(e, inst); break;
    case X_MASKED_STORE: emit_masked_store(e, inst); break;
    case X_LANES_IN:
    case X_LANES_OUT: emit_lanes_copy(e, inst); break;
    /* Cheaper than mfence, and it drains streaming stores too. */
    case X_FENCE: PUT(e, X_OR_I, .locks = true, AT(based(RSP, 0))); break;
    case X_IDLE: emit_idle(e); break;
    case X_CLOCK: emit_clock(e, inst); break;
    default: emit_plain(e, inst);
    }
}

/* A copy and an addition to it make one lea. */
static bool try_lea(struct emitter *e, const struct mach_move *move, const struct mach_inst *inst)
{
    if (inst->op != X_ADD || move->to != inst->def_reg || !mach_is_reg(move->from) ||
        inst->use_regs[USE_B] == MACH_NO_REG || inst->use_regs[USE_B] == inst->def_reg)
        return false;
    PUT(e, X_LEA, .wide = inst->variant & VARIANT_WIDE, .reg = inst->def_reg,
        AT({(uint8_t)move->from, inst->use_regs[USE_B], 0, 0}));
    return true;
}

void x86_emit_body(struct emitter *e, const struct mach_block *block)
{
    const mach_move_vec *moves = &block->moves;
    uint32_t next = 0;
    for (uint32_t i = 0; i <= block->inst_count; i++) {
        bool is_done = i == block->inst_count;
        for (; next < moves->count && moves->items[next].before == i; next++) {
            bool is_last = next + 1 == moves->count || moves->items[next + 1].before != i;
            if (is_last && !is_done && try_lea(e, &moves->items[next], &block->insts[i]))
                is_done = true;
            else
                x86_emit_move(e, &moves->items[next]);
        }
        if (!is_done)
            emit_inst(e, &block->insts[i]);
    }
}
