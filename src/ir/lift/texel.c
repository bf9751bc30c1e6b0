/* A branch on the texel's size reaches its words, and one on its encoding converts them. Both go the same
 * way for all work-items that use one image. */
#include "ir/lift/texel.h"

#include "ir/cfg.h"

enum { TEXEL_SIZES = 5, ENCODINGS = 4 };

ir_ref image_field(struct lifter *l, ir_ref image, size_t offset, ir_type type)
{
    uint8_t size = (uint8_t)(ir_element_bits(type) / 8);
    return ir_emit(&l->b,
                   (struct ir_inst){.op = OP_LOAD,
                                    .type = type,
                                    .args = {image},
                                    .imm = offset,
                                    .access = {.space = IR_SPACE_CONSTANT, .size = size, .alignment = size}});
}

static ir_ref image_data(struct lifter *l, ir_ref image)
{
    return image_field(l, image, offsetof(struct image_descriptor, data), IR_I64);
}

/* Goes to one of `count` new blocks. Returns the first; the one after the last is where they meet. */
static uint32_t choose_among(struct lifter *l, ir_ref which, uint32_t count)
{
    uint32_t arms[TEXEL_SIZES];
    for (uint32_t i = 0; i < count; i++)
        arms[i] = ir_new_block(l->b.fn);
    uint32_t after = ir_new_block(l->b.fn);
    for (uint32_t i = 0; i < count; i++)
        ir_jump(l->b.fn, arms[i], after);
    ir_dispatch(l->b.fn, l->b.block, which, arms, count);
    return after - count;
}

/* Loads the texel's words into four variables, or stores them from there. */
static void access_words(struct lifter *l, ir_ref image, ir_ref number, uint32_t words, bool stores)
{
    struct ir_builder *b = &l->b;
    ir_ref data = image_data(l, image);
    ir_ref index = ir_convert(b, OP_SEXT, IR_I64, number);
    uint32_t first = choose_among(l, ir_unary(b, OP_CTZ, IMAGE_FIELD(l, image, texel_size)), TEXEL_SIZES);
    for (unsigned log = 0; log < TEXEL_SIZES; log++) {
        b->block = first + log;
        struct ir_inst access = {
            .op = stores ? OP_STORE : OP_LOAD,
            .type = stores ? IR_VOID : IR_I32,
            .args = {ir_binary(b, OP_ADD, data, ir_with_const(b, OP_SHL, index, log))},
            .access = {.space = IR_SPACE_GLOBAL, .size = (uint8_t)MIN(1U << log, 4), .alignment = 1}};
        for (unsigned word = 0; word < 4; word++, access.imm += 4) {
            bool is_there = access.imm < 1U << log;
            if (stores && is_there) {
                access.args[2] = ir_get(b, words + word, IR_I32);
                ir_emit(b, access);
            } else if (!stores) {
                ir_set(b, words + word, is_there ? ir_emit(b, access) : ir_i32(b, 0));
            }
        }
    }
    b->block = first + TEXEL_SIZES;
}

/* A power of x, given a polynomial for (s^e - 1) / (s - 1) in s - 1, where s is the fourth root of x. In s
 * the sRGB curves are nearly straight, and in this form 1 gives exactly 1. */
static ir_ref power_by_fourth_root(struct ir_builder *b, ir_ref x, const double coefficients[5])
{
    ir_ref one = ir_real(b, IR_F32, 1), sum = ir_real(b, IR_F32, coefficients[4]);
    ir_ref below = ir_binary(b, OP_FSUB, ir_unary(b, OP_FSQRT, ir_unary(b, OP_FSQRT, x)), one);
    for (unsigned i = 4; i-- > 0;)
        sum = ir_fma(b, sum, below, ir_real(b, IR_F32, coefficients[i]));
    return ir_fma(b, sum, below, one);
}

/* From a level of 0 to 255, to within a few millionths of the result. */
static ir_ref linear_of_srgb(struct ir_builder *b, ir_ref level)
{
    static const double two_fifths[] = {1.59999948, 0.479942645, -0.0649823311, 0.016736773, -0.0229553958};
    ir_ref x = ir_fma(b, ir_binary(b, OP_FSUB, level, ir_real(b, IR_F32, 255)),
                      ir_real(b, IR_F32, 1 / (255 * 1.055)), ir_real(b, IR_F32, 1));
    ir_ref curved =
        ir_binary(b, OP_FMUL, ir_binary(b, OP_FMUL, x, x), power_by_fourth_root(b, x, two_fifths));
    return ir_select(b, ir_fcmp(b, IR_LESS, level, ir_real(b, IR_F32, 255 * 0.04045)),
                     ir_binary(b, OP_FMUL, level, ir_real(b, IR_F32, 1 / (255 * 12.92))), curved);
}

/* To within a hundredth of a level. */
static ir_ref srgb_of_linear(struct ir_builder *b, ir_ref x)
{
    static const double five_twelfths[] = {1.6666525, 0.554637423, -0.0708068456, -0.00871323148,
                                           -0.0425528534};
    ir_ref power = power_by_fourth_root(b, ir_binary(b, OP_FMIN, x, ir_real(b, IR_F32, 1)), five_twelfths);
    return ir_select(b, ir_fcmp(b, IR_LESS, x, ir_real(b, IR_F32, 0.0031308)),
                     ir_binary(b, OP_FMUL, x, ir_real(b, IR_F32, 12.92)),
                     ir_fma(b, power, ir_real(b, IR_F32, 1.055), ir_real(b, IR_F32, -0.055)));
}

static ir_ref decode(struct lifter *l, ir_ref image, unsigned c, ir_ref bits, enum image_encoding encoding)
{
    struct ir_builder *b = &l->b;
    if (encoding == IMAGE_PLAIN)
        return bits;
    if (encoding == IMAGE_HALF)
        return bits_of_real(b, ir_convert(b, OP_HALF_TO_F, IR_F32, bits));
    ir_ref x = ir_convert(b, OP_S_TO_F, IR_F32, bits);
    if (encoding == IMAGE_SRGB && c < 3)
        return bits_of_real(b, linear_of_srgb(b, x));
    /* With the reciprocal in two parts, the largest value gives exactly 1. */
    ir_ref rest = ir_binary(b, OP_FMUL, x, COMPONENT_FIELD(l, image, c, step_rest, IR_F32));
    ir_ref scaled = ir_fma(b, x, COMPONENT_FIELD(l, image, c, step, IR_F32), rest);
    return bits_of_real(b, ir_binary(b, OP_FMAX, scaled, ir_real(b, IR_F32, -1)));
}

static ir_ref saturate(struct lifter *l, ir_ref image, unsigned c, ir_ref x)
{
    struct ir_builder *b = &l->b;
    ir_ref least = COMPONENT_FIELD(l, image, c, least, IR_I32),
           most = COMPONENT_FIELD(l, image, c, most, IR_I32);
    ir_ref as_signed = ir_binary(b, OP_MIN_S, ir_binary(b, OP_MAX_S, x, least), most);
    ir_ref as_unsigned = ir_binary(b, OP_MIN_U, x, most);
    if (is_surely_integer(l))
        return l->inst->type == BRIG_TYPE_S32 ? as_signed : as_unsigned;
    return ir_select(b, ir_with_const(b, OP_EQ, least, 0), as_unsigned, as_signed);
}

static ir_ref encode(struct lifter *l, ir_ref image, unsigned c, ir_ref bits, enum image_encoding encoding)
{
    struct ir_builder *b = &l->b;
    if (encoding == IMAGE_PLAIN)
        return type_is_float(l->inst->type) ? bits : saturate(l, image, c, bits);
    ir_ref x = ir_convert(b, OP_BITCAST, IR_F32, bits), zero = ir_real(b, IR_F32, 0);
    if (encoding == IMAGE_HALF)
        return convert_real(b, x, BRIG_TYPE_F16, IR_ROUND_NEAR);
    x = ir_select(b, ir_fcmp(b, IR_UNORDERED, x, x), zero, x);
    if (encoding == IMAGE_SRGB && c < 3)
        x = srgb_of_linear(b, x);
    x = ir_binary(b, OP_FMUL, x, COMPONENT_FIELD(l, image, c, scale, IR_F32));
    x = ir_binary(b, OP_FMAX, x,
                  ir_convert(b, OP_S_TO_F, IR_F32, COMPONENT_FIELD(l, image, c, least, IR_I32)));
    x = ir_binary(b, OP_FMIN, x, COMPONENT_FIELD(l, image, c, scale, IR_F32));
    return ir_convert(b, OP_F_TO_S, IR_I32, ir_round(b, IR_ROUND_NEAR, x));
}

static void convert_components(struct lifter *l, ir_ref image, ir_ref components[4],
                               ir_ref (*convert)(struct lifter *, ir_ref, unsigned, ir_ref,
                                                 enum image_encoding))
{
    struct ir_builder *b = &l->b;
    uint32_t results = new_variables(l, 4),
             first = choose_among(l, IMAGE_FIELD(l, image, encoding), ENCODINGS);
    for (unsigned encoding = 0; encoding < ENCODINGS; encoding++) {
        b->block = first + encoding;
        for (unsigned c = 0; c < 4; c++)
            ir_set(b, results + c, convert(l, image, c, components[c], encoding));
    }
    b->block = first + ENCODINGS;
    for (unsigned c = 0; c < 4; c++)
        components[c] = ir_get(b, results + c, IR_I32);
}

static ir_ref is_in_word(struct lifter *l, ir_ref image, unsigned c, unsigned word)
{
    return ir_with_const(&l->b, OP_EQ, COMPONENT_FIELD(l, image, c, word, IR_I32), word);
}

void load_texel(struct lifter *l, ir_ref image, ir_ref number, ir_ref components[4])
{
    struct ir_builder *b = &l->b;
    uint32_t words = new_variables(l, 4);
    access_words(l, image, number, words, false);
    for (unsigned c = 0; c < 4; c++) {
        ir_ref bits = ir_get(b, words, IR_I32);
        /* No format of several words has a component in a later word than its own number. */
        for (unsigned word = 1; word <= c; word++) {
            ir_ref other = ir_get(b, words + word, IR_I32);
            bits = ir_select(b, is_in_word(l, image, c, word), other, bits);
        }
        bits = ir_binary(b, OP_SHL, bits, COMPONENT_FIELD(l, image, c, shift_up, IR_I32));
        bits = ir_binary(b, OP_SHR_S, bits, COMPONENT_FIELD(l, image, c, shift_down, IR_I32));
        components[c] = ir_binary(b, OP_AND, bits, COMPONENT_FIELD(l, image, c, mask, IR_I32));
    }
    if (!is_surely_integer(l))
        convert_components(l, image, components, decode);
    components[3] = ir_binary(b, OP_OR, components[3], COMPONENT_FIELD(l, image, 3, fill, IR_I32));
}

/* A depth leaves the stencil beside it as it was. Goes on in the block for an image that has none, and
 * returns the block after both. */
static uint32_t store_beside_stencil(struct lifter *l, ir_ref image, ir_ref number, ir_ref depth)
{
    struct ir_builder *b = &l->b;
    ir_ref has_none = ir_with_const(b, OP_NE, IMAGE_FIELD(l, image, order), BRIG_CHANNEL_ORDER_DEPTH_STENCIL);
    uint32_t with = ir_new_block(b->fn), without = ir_new_block(b->fn), after = ir_new_block(b->fn);
    ir_branch(b->fn, b->block, has_none, without, with);

    b->block = with;
    ir_ref size = ir_convert(b, OP_ZEXT, IR_I64, IMAGE_FIELD(l, image, texel_size));
    ir_ref offset = ir_binary(b, OP_MUL, ir_convert(b, OP_SEXT, IR_I64, number), size);
    ir_ref address = ir_binary(b, OP_ADD, image_data(l, image), offset);
    struct ir_access word = {.space = IR_SPACE_GLOBAL, .size = 4, .alignment = 1};
    ir_ref old =
        ir_emit(b, (struct ir_inst){.op = OP_LOAD, .type = IR_I32, .args = {address}, .access = word});
    ir_ref kept =
        ir_binary(b, OP_AND, old,
                  ir_with_const(b, OP_XOR, COMPONENT_FIELD(l, image, 0, store_mask, IR_I32), UINT32_MAX));
    ir_emit(b, (struct ir_inst){.op = OP_STORE,
                                .args = {address, IR_NONE, ir_binary(b, OP_OR, kept, depth)},
                                .access = word});
    ir_jump(b->fn, with, after);
    b->block = without;
    return after;
}

void store_texel(struct lifter *l, ir_ref image, ir_ref number, const ir_ref components[4])
{
    struct ir_builder *b = &l->b;
    ir_ref values[4] = {components[0], components[1], components[2], components[3]}, zero = ir_i32(b, 0);
    ir_ref words[4] = {zero, zero, zero, zero};
    if (!is_surely_integer(l))
        convert_components(l, image, values, encode);
    for (unsigned c = 0; c < 4; c++) {
        ir_ref bits = is_surely_integer(l) ? saturate(l, image, c, values[c]) : values[c];
        bits = ir_binary(b, OP_AND, bits, COMPONENT_FIELD(l, image, c, store_mask, IR_I32));
        bits = ir_binary(b, OP_SHL, bits, COMPONENT_FIELD(l, image, c, position, IR_I32));
        for (unsigned word = 0; word <= c; word++)
            words[word] =
                ir_binary(b, OP_OR, words[word], ir_select(b, is_in_word(l, image, c, word), bits, zero));
    }
    bool is_depth = ((const BrigInstImage *)l->inst)->geometry >= BRIG_GEOMETRY_2DDEPTH;
    uint32_t after = is_depth ? store_beside_stencil(l, image, number, words[0]) : 0;
    uint32_t variables = new_variables(l, 4);
    for (unsigned word = 0; word < 4; word++)
        ir_set(b, variables + word, words[word]);
    access_words(l, image, number, variables, true);
    if (is_depth) {
        ir_jump(b->fn, b->block, after);
        b->block = after;
    }
}
