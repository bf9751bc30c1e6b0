#include "target/x86/encode.h"

#include <assert.h>

#define X(id, names, shape, prefix, map, narrow, wide, w, tuple, flags) \
    [X_##id] = {shape, PP_##prefix, MAP_##map, {narrow, wide}, W_##w, T_##tuple, flags},
const struct x86_op_info x86_op_info[X_OP_COUNT] = {X86_OPCODES(X)};
#undef X

/* What the three kinds of prefix carry. */
struct fields {
    unsigned prefix, map, length;
    unsigned reg, vvvv;
    unsigned index, base; /* with a register in rm, that is the base */
    bool is_evex, w;
};

static unsigned length_of(const struct x86_inst *inst)
{
    unsigned flags = x86_op_info[inst->op].flags;
    if (flags & (X86_L128 | X86_L256))
        return flags & X86_L128 ? X86_128 : X86_256;
    return flags & X86_L512 ? X86_512 : inst->length;
}

unsigned x86_memory_size(const struct x86_inst *inst)
{
    unsigned whole = 16U << length_of(inst), element = inst->wide ? 8 : 4;
    switch ((enum x86_tuple)x86_op_info[inst->op].tuple) {
    case T_FULL: return inst->broadcasts ? element : whole;
    case T_WHOLE: return whole;
    case T_HALF: return whole / 2;
    case T_QUARTER: return whole / 4;
    case T_ELEMENT: return element;
    case T_4: return 4;
    case T_8: return 8;
    case T_16: return 16;
    default: return 32;
    }
}

static bool needs_evex(const struct x86_inst *inst, const struct fields *f)
{
    unsigned flags = x86_op_info[inst->op].flags;
    bool needs = (f->reg | f->vvvv | f->index | f->base) >= 16 || f->length == X86_512 || inst->mask ||
                 inst->broadcasts || !(flags & (X86_VEX | X86_LEGACY));
    assert(!needs || flags & X86_EVEX);
    return needs;
}

static struct fields fields_of(const struct x86_inst *inst)
{
    const struct x86_op_info *info = &x86_op_info[inst->op];
    struct fields f = {info->prefix, info->map, length_of(inst), inst->reg, inst->vvvv, 0, inst->rm, 0, 0};
    if (info->prefix == PP_PACKED)
        f.prefix = inst->wide ? PP_66 : PP_NONE;
    else if (info->prefix == PP_SCALAR)
        f.prefix = inst->wide ? PP_F2 : PP_F3;
    if (inst->wide && (inst->op == X_VPCMPEQ || inst->op == X_VPCMPGT))
        f.map = MAP_38; /* the 64-bit forms came later */
    if (info->shape[SHAPE_REG] <= '7')
        f.reg = (unsigned)(info->shape[SHAPE_REG] - '0');
    if (inst->has_address) {
        f.base = inst->address.base < X86_RIP ? inst->address.base : 0;
        f.index = inst->address.index < X86_RIP ? inst->address.index : 0;
    }
    f.is_evex = needs_evex(inst, &f);
    f.w = info->w == W_1 || (info->w == W_SIZE && inst->wide) ||
          (f.is_evex && (info->w == W_EVEX_1 || (info->w == W_EVEX && inst->wide)));
    return f;
}

static unsigned rxb_bits(const struct fields *f)
{
    return (f->reg >> 3 & 1) << 2 | (f->index >> 3 & 1) << 1 | (f->base >> 3 & 1);
}

static uint8_t *put_legacy(const struct x86_inst *inst, const struct fields *f, uint8_t *out)
{
    static const uint8_t prefixes[] = {[PP_66] = 0x66, [PP_F3] = 0xf3, [PP_F2] = 0xf2};
    if (inst->locks)
        *out++ = 0xf0;
    if (f->prefix)
        *out++ = prefixes[f->prefix];
    unsigned rex = (unsigned)f->w << 3 | rxb_bits(f);
    /* Without REX, byte registers 4 to 7 are ah to bh. */
    if (rex || (x86_op_info[inst->op].flags & X86_BYTE_REG && (inst->has_address ? f->reg : f->base) >= 4))
        *out++ = (uint8_t)(0x40 | rex);
    if (f->map)
        *out++ = 0x0f;
    return out;
}

static uint8_t *put_vex(const struct fields *f, uint8_t *out)
{
    unsigned rxb = rxb_bits(f), last = (~f->vvvv & 15) << 3 | f->length << 2 | f->prefix;
    if (f->map == MAP_0F && !f->w && !(rxb & 3)) {
        *out++ = 0xc5;
        *out++ = (uint8_t)((~rxb & 4) << 5 | last);
        return out;
    }
    *out++ = 0xc4;
    *out++ = (uint8_t)((~rxb & 7) << 5 | f->map);
    *out++ = (uint8_t)((unsigned)f->w << 7 | last);
    return out;
}

static uint8_t *put_evex(const struct x86_inst *inst, const struct fields *f, uint8_t *out)
{
    unsigned rxb = rxb_bits(f) | (f->base >> 4) << 1, high_v = (f->vvvv | f->index) >> 4;
    *out++ = 0x62;
    *out++ = (uint8_t)((~rxb & 7) << 5 | (~f->reg & 16) | f->map);
    *out++ = (uint8_t)((unsigned)f->w << 7 | (~f->vvvv & 15) << 3 | 4 | f->prefix);
    *out++ = (uint8_t)((unsigned)inst->zeroes << 7 | f->length << 5 | (unsigned)inst->broadcasts << 4 |
                       (high_v ^ 1) << 3 | inst->mask);
    return out;
}

static uint8_t *put_number(uint8_t *out, int32_t number, unsigned size)
{
    for (unsigned i = 0; i < size; i++)
        *out++ = (uint8_t)((uint32_t)number >> 8 * i);
    return out;
}

static bool fits_byte(int32_t number)
{
    return number >= INT8_MIN && number <= INT8_MAX;
}

/* Puts ModRM and SIB. Returns the size of the displacement, which is left in `displacement`. */
static unsigned put_address(const struct x86_inst *inst, const struct fields *f, uint8_t **out,
                            int32_t *displacement)
{
    enum { USES_SIB = 4, NO_INDEX = 4, NO_BASE = 5 };
    const struct x86_address *address = &inst->address;
    bool has_base = address->base < X86_RIP, has_index = address->index != X86_NO_REG;
    unsigned base = has_base ? address->base & 7 : NO_BASE, mod = 0, size = has_base ? 0 : 4;
    *displacement = address->displacement;
    if (has_base && (*displacement || base == NO_BASE)) {
        int32_t unit = f->is_evex ? (int32_t)x86_memory_size(inst) : 1;
        bool is_short = !(*displacement & (unit - 1)) && fits_byte(*displacement / unit);
        mod = is_short ? 1 : 2;
        size = is_short ? 1 : 4;
        if (is_short)
            *displacement /= unit;
    }
    bool has_sib = has_index || base == USES_SIB || address->base == X86_NO_REG;
    *(*out)++ = (uint8_t)(mod << 6 | (f->reg & 7) << 3 | (has_sib ? USES_SIB : base));
    if (has_sib)
        *(*out)++ =
            (uint8_t)(address->log2_scale << 6 | (has_index ? address->index & 7 : NO_INDEX) << 3 | base);
    return size;
}

unsigned x86_encode(const struct x86_inst *inst, uint8_t *out, unsigned *displacement_at)
{
    const struct x86_op_info *info = &x86_op_info[inst->op];
    struct fields f = fields_of(inst);
    uint8_t *at;
    if (info->flags & X86_LEGACY)
        at = put_legacy(inst, &f, out);
    else
        at = f.is_evex ? put_evex(inst, &f, out) : put_vex(&f, out);

    char immediate = info->shape[SHAPE_IMMEDIATE];
    bool is_shortened = immediate == 'z' && fits_byte(inst->immediate);
    *at++ = (uint8_t)(info->opcodes[inst->wide] + inst->opcode_offset + (is_shortened ? 2 : 0));
    if (inst->has_address) {
        int32_t displacement;
        unsigned size = put_address(inst, &f, &at, &displacement);
        *displacement_at = (unsigned)(at - out);
        at = put_number(at, displacement, size);
    } else {
        *at++ = (uint8_t)(0xc0 | (f.reg & 7) << 3 | (f.base & 7));
    }
    if (immediate == 'v')
        *at++ = (uint8_t)(inst->immediate << 4);
    else if (immediate != '-')
        at = put_number(at, inst->immediate, immediate == 'b' || is_shortened ? 1 : 4);
    return (unsigned)(at - out);
}
