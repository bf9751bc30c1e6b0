/* Ranges and alignments of integers. They come from the operands alone, never from a no-wrap promise,
 * so they hold in lanes that are switched off too. */
#include "ir/fold.h"

__extension__ typedef __int128 int128;

struct ir_range ir_full_range(ir_type type)
{
    bool is_i32 = ir_element(type) == IR_I32;
    return (struct ir_range){is_i32 ? INT32_MIN : INT64_MIN, is_i32 ? INT32_MAX : INT64_MAX, 0};
}

struct ir_range ir_range_union(struct ir_range a, struct ir_range b)
{
    return (struct ir_range){MIN(a.low, b.low), MAX(a.high, b.high), MIN(a.zeros, b.zeros)};
}

static struct ir_range range_of_constant(uint64_t bits, unsigned width)
{
    int64_t value = sign_extend(bits, width);
    return (struct ir_range){value, value, (uint8_t)(bits ? (unsigned)__builtin_ctzll(bits) : width)};
}

/* For arithmetic whose exact result lies from `low` to `high`. */
static struct ir_range unless_wrapping(struct ir_inst *inst, struct ir_range x, struct ir_range y, int128 low,
                                       int128 high, unsigned zeros)
{
    struct ir_range range = ir_full_range(inst->type);
    if (low >= range.low && high <= range.high) {
        inst->flags |= IR_NO_SIGNED_WRAP;
        if (x.low >= 0 && y.low >= 0 && low >= 0)
            inst->flags |= IR_NO_UNSIGNED_WRAP;
        range = (struct ir_range){(int64_t)low, (int64_t)high, 0};
    }
    range.zeros = (uint8_t)MIN(zeros, ir_element_bits(inst->type));
    return range;
}

static struct ir_range range_of_product(struct ir_inst *inst, struct ir_range x, struct ir_range y)
{
    int128 a = (int128)x.low * y.low, b = (int128)x.low * y.high;
    int128 c = (int128)x.high * y.low, d = (int128)x.high * y.high;
    return unless_wrapping(inst, x, y, MIN(MIN(a, b), MIN(c, d)), MAX(MAX(a, b), MAX(c, d)),
                           x.zeros + y.zeros);
}

static struct ir_range range_of_shift(struct ir_inst *inst, struct ir_range x, struct ir_range count)
{
    struct ir_range full = ir_full_range(inst->type);
    unsigned width = ir_element_bits(inst->type);
    if (count.low < 0 || count.high >= width)
        return full;
    unsigned least = (unsigned)count.low, most = (unsigned)count.high;
    if (inst->op == OP_SHL) {
        struct ir_range factor = {INT64_C(1) << MIN(least, 62), INT64_C(1) << MIN(most, 62), (uint8_t)least};
        return most + 1 < width ? range_of_product(inst, x, factor) : full;
    }
    uint8_t zeros = (uint8_t)(x.zeros > most ? x.zeros - most : 0);
    if (inst->op == OP_SHR_S || x.low >= 0)
        return (struct ir_range){x.low >> (x.low < 0 ? least : most), x.high >> (x.high < 0 ? most : least),
                                 zeros};
    return least ? (struct ir_range){0, (int64_t)(low_bits(width) >> least), zeros} : full;
}

static struct ir_range range_of_bitwise(const struct ir_inst *inst, struct ir_range x, struct ir_range y)
{
    struct ir_range range = ir_full_range(inst->type);
    if (inst->op == OP_AND && (x.low >= 0 || y.low >= 0))
        range =
            (struct ir_range){0, MIN(x.low >= 0 ? x.high : INT64_MAX, y.low >= 0 ? y.high : INT64_MAX), 0};
    else if (x.low >= 0 && y.low >= 0)
        range = (struct ir_range){inst->op == OP_OR ? MAX(x.low, y.low) : 0,
                                  (int64_t)MIN(low_bits(log2_floor((uint64_t)(x.high | y.high | 1)) + 1),
                                               (uint64_t)x.high + (uint64_t)y.high),
                                  0};
    range.zeros = inst->op == OP_AND ? MAX(x.zeros, y.zeros) : MIN(x.zeros, y.zeros);
    return range;
}

static struct ir_range range_of_load(const struct ir_inst *inst)
{
    unsigned bits = 8 * inst->access.size;
    if (bits >= 32 || inst->args[1]) /* a lane that is off may hold anything */
        return ir_full_range(inst->type);
    int64_t half = INT64_C(1) << (bits - 1);
    return inst->access.is_signed ? (struct ir_range){-half, half - 1, 0}
                                  : (struct ir_range){0, 2 * half - 1, 0};
}

static struct ir_range range_of_vconst(const struct ir_inst *inst)
{
    unsigned width = ir_element_bits(inst->type);
    struct ir_range range = range_of_constant(inst->lane_bits[0], width);
    for (unsigned lane = 1; lane < ir_lanes(inst->type); lane++)
        range = ir_range_union(range, range_of_constant(inst->lane_bits[lane], width));
    return range;
}

static struct ir_range infer(const struct ir_builder *b, struct ir_inst *inst)
{
    struct ir_range full = ir_full_range(inst->type);
    struct ir_range x = ir_range_of(b, inst->args[0]), y = ir_range_of(b, inst->args[1]);
    uint8_t zeros = MIN(x.zeros, y.zeros);
    unsigned width = ir_element_bits(inst->type);

    switch (inst->op) {
    case OP_CONST: return range_of_constant(inst->imm, width);
    case OP_VCONST: return range_of_vconst(inst);
    case OP_ADD: return unless_wrapping(inst, x, y, (int128)x.low + y.low, (int128)x.high + y.high, zeros);
    case OP_SUB: return unless_wrapping(inst, x, y, (int128)x.low - y.high, (int128)x.high - y.low, zeros);
    case OP_MUL: return range_of_product(inst, x, y);
    case OP_SHL:
    case OP_SHR_S:
    case OP_SHR_U: return range_of_shift(inst, x, y);
    case OP_AND:
    case OP_OR:
    case OP_XOR: return range_of_bitwise(inst, x, y);
    case OP_MIN_S: return (struct ir_range){MIN(x.low, y.low), MIN(x.high, y.high), zeros};
    case OP_MAX_S: return (struct ir_range){MAX(x.low, y.low), MAX(x.high, y.high), zeros};
    case OP_MIN_U: return y.low >= 0 ? (struct ir_range){0, y.high, zeros} : full;
    case OP_MAX_U:
        return x.low >= 0 && y.low >= 0 ? (struct ir_range){MAX(x.low, y.low), MAX(x.high, y.high), zeros}
                                        : full;
    case OP_DIV_S:
    case OP_DIV_U: return x.low >= 0 && y.low > 0 ? (struct ir_range){0, x.high / y.low, 0} : full;
    case OP_REM_S: return x.low >= 0 && y.low > 0 ? (struct ir_range){0, y.high - 1, 0} : full;
    case OP_REM_U: return y.low > 0 ? (struct ir_range){0, y.high - 1, 0} : full;
    case OP_POPCOUNT:
    case OP_CLZ:
    case OP_CTZ: return (struct ir_range){0, width, 0};
    case OP_SELECT: return ir_range_union(y, ir_range_of(b, inst->args[2]));
    case OP_CONCAT: return ir_range_union(x, y);
    case OP_ZEXT: return x.low >= 0 ? x : (struct ir_range){0, UINT32_MAX, x.zeros};
    case OP_TRUNC:
        return x.low >= full.low && x.high <= full.high ? x : (struct ir_range){full.low, full.high, x.zeros};
    case OP_SEXT:
    case OP_SPLAT:
    case OP_HALF:
    case OP_EXTRACT: return x;
    case OP_LOAD:
    case OP_GATHER: return range_of_load(inst);
    default: return full;
    }
}

struct ir_range ir_infer_range(const struct ir_builder *b, struct ir_inst *inst)
{
    if (ir_element(inst->type) != IR_I32 && ir_element(inst->type) != IR_I64)
        return ir_full_range(IR_I64);
    struct ir_range range = infer(b, inst);
    range.zeros = (uint8_t)MIN(range.zeros, ir_element_bits(inst->type));
    if (range.zeros == ir_element_bits(inst->type))
        return (struct ir_range){0, 0, range.zeros};
    range.high = (int64_t)((uint64_t)range.high & ~low_bits(range.zeros));
    return range;
}

struct unsigned_range {
    uint64_t low, high;
};

/* Bounds in the order that the comparison uses: flipping the sign bit makes signed order unsigned. */
static struct unsigned_range in_order(struct ir_range range, unsigned width, bool is_signed)
{
    uint64_t all = low_bits(width), flip = is_signed ? UINT64_C(1) << (width - 1) : 0;
    if (!is_signed && range.low < 0 && range.high >= 0)
        return (struct unsigned_range){0, all & ~low_bits(range.zeros)};
    return (struct unsigned_range){((uint64_t)range.low & all) ^ flip, ((uint64_t)range.high & all) ^ flip};
}

int ir_compare_ranges(const struct ir_builder *b, const struct ir_inst *compare)
{
    enum ir_op op = compare->op;
    unsigned width = ir_element_bits(ir_type_of(b->fn, compare->args[0]));
    bool is_signed = op != OP_LT_U && op != OP_LE_U;
    struct unsigned_range x = in_order(ir_range_of(b, compare->args[0]), width, is_signed);
    struct unsigned_range y = in_order(ir_range_of(b, compare->args[1]), width, is_signed);
    if (op == OP_EQ || op == OP_NE)
        return x.high < y.low || y.high < x.low ? op == OP_NE : -1;
    bool is_strict = op == OP_LT_S || op == OP_LT_U;
    if (is_strict ? x.high < y.low : x.high <= y.low)
        return 1;
    return (is_strict ? x.low >= y.high : x.low > y.high) ? 0 : -1;
}
