/* Image instructions (PRM 7): coordinates, addressing and filtering, in core operations that vectorise like
 * any others. No coordinate reaches outside the image: reads are clamped, and such writes are dropped. */
#include "ir/lift/texel.h"

struct geometry {
    uint8_t axes;
    bool is_layered; /* its last coordinate picks a layer */
};

static const struct geometry geometries[] = {
    [BRIG_GEOMETRY_1D] = {1, false},      [BRIG_GEOMETRY_2D] = {2, false},
    [BRIG_GEOMETRY_3D] = {3, false},      [BRIG_GEOMETRY_1DA] = {2, true},
    [BRIG_GEOMETRY_2DA] = {3, true},      [BRIG_GEOMETRY_1DB] = {1, false},
    [BRIG_GEOMETRY_2DDEPTH] = {2, false}, [BRIG_GEOMETRY_2DADEPTH] = {3, true},
};

struct sampler {
    ir_ref is_normalized, is_linear, has_border, repeats, mirrors;
};

/* Where a read falls along one axis. */
struct axis {
    ir_ref size;
    ir_ref index;    /* of the first texel, before addressing */
    ir_ref fraction; /* the weight of the next texel */
};

static ir_ref sampler_field(struct ir_builder *b, ir_ref handle, unsigned shift)
{
    return ir_with_const(b, OP_AND, ir_with_const(b, OP_SHR_U, ir_word(b, handle, 0), shift),
                         SAMPLER_FIELD_MASK);
}

static struct sampler read_sampler(struct ir_builder *b, ir_ref handle)
{
    struct sampler sampler;
    ir_ref addressing = sampler_field(b, handle, SAMPLER_ADDRESSING_SHIFT);
    sampler.is_normalized =
        ir_with_const(b, OP_EQ, sampler_field(b, handle, SAMPLER_COORD_SHIFT), BRIG_COORD_NORMALIZED);
    sampler.is_linear =
        ir_with_const(b, OP_EQ, sampler_field(b, handle, SAMPLER_FILTER_SHIFT), BRIG_FILTER_LINEAR);
    sampler.has_border = ir_with_const(b, OP_EQ, addressing, BRIG_ADDRESSING_CLAMP_TO_BORDER);
    sampler.repeats = ir_with_const(b, OP_EQ, addressing, BRIG_ADDRESSING_REPEAT);
    sampler.mirrors = ir_with_const(b, OP_EQ, addressing, BRIG_ADDRESSING_MIRRORED_REPEAT);
    return sampler;
}

static ir_ref real(struct ir_builder *b, double value)
{
    return ir_real(b, IR_F32, value);
}

/* Anything this far out is outside every image, and NaN is too. */
static ir_ref index_of_whole(struct ir_builder *b, ir_ref whole)
{
    ir_ref raised = ir_binary(b, OP_FMAX, whole, real(b, -2));
    return ir_convert(b, OP_F_TO_S, IR_I32, ir_binary(b, OP_FMIN, raised, real(b, 0x1p30)));
}

static ir_ref clamp_index(struct ir_builder *b, ir_ref index, ir_ref size)
{
    ir_ref raised = ir_with_const(b, OP_MAX_S, index, 0);
    return ir_binary(b, OP_MIN_S, raised, ir_with_const(b, OP_SUB, size, 1));
}

/* Repeating and mirroring bring a coordinate into [0, 1] before it is scaled, as OpenCL's formulas do. */
static struct axis place_on_axis(struct ir_builder *b, const struct sampler *sampler, ir_ref s, ir_ref size)
{
    ir_ref half = real(b, 0.5);
    if (ir_type_of(b->fn, s) == IR_I32)
        return (struct axis){size, ir_select(b, sampler->is_linear, ir_with_const(b, OP_SUB, s, 1), s), half};

    ir_ref repeated = ir_binary(b, OP_FSUB, s, ir_round(b, IR_ROUND_DOWN, s));
    ir_ref even = ir_round(b, IR_ROUND_NEAR, ir_binary(b, OP_FMUL, s, half));
    ir_ref mirrored = ir_unary(b, OP_FABS, ir_binary(b, OP_FSUB, s, ir_binary(b, OP_FADD, even, even)));
    s = ir_select(b, sampler->repeats, repeated, ir_select(b, sampler->mirrors, mirrored, s));
    s = ir_select(b, sampler->is_normalized, ir_binary(b, OP_FMUL, s, ir_convert(b, OP_S_TO_F, IR_F32, size)),
                  s);
    s = ir_select(b, sampler->is_linear, ir_binary(b, OP_FSUB, s, half), s);
    ir_ref whole = ir_round(b, IR_ROUND_DOWN, s), index = index_of_whole(b, whole);
    return (struct axis){size, index, ir_binary(b, OP_FSUB, s, whole)};
}

/* Clamping does for a mirror, which the index leaves by one texel at most. */
static ir_ref wrap_index(struct ir_builder *b, const struct sampler *sampler, ir_ref index, ir_ref size)
{
    ir_ref is_below = ir_with_const(b, OP_LT_S, index, 0);
    ir_ref wrapped = ir_select(b, is_below, ir_binary(b, OP_ADD, index, size), index);
    ir_ref is_above = ir_binary(b, OP_LE_S, size, wrapped);
    return ir_select(b, sampler->repeats,
                     ir_select(b, is_above, ir_binary(b, OP_SUB, wrapped, size), wrapped), index);
}

static ir_ref texel_number(struct lifter *l, ir_ref image, const ir_ref indices[3], unsigned axes)
{
    ir_ref number = indices[0];
    for (unsigned axis = 1; axis < axes; axis++) {
        ir_ref offset = ir_binary(&l->b, OP_MUL, indices[axis], AXIS_FIELD(l, image, pitch, axis));
        number = ir_emit(
            &l->b, (struct ir_inst){
                       .op = OP_ADD, .type = IR_I32, .flags = IR_NO_SIGNED_WRAP, .args = {offset, number}});
    }
    return number;
}

static ir_ref coordinate(struct lifter *l, unsigned operand, unsigned axis)
{
    return read_operand(l, element_at(l, operand_at(l, operand), axis),
                        ((const BrigInstImage *)l->inst)->coordType)
        .low;
}

static void write_components(struct lifter *l, const ir_ref components[4])
{
    const BrigBase *destination = operand_at(l, 0);
    for (unsigned c = 0; c < element_count(l, destination); c++) {
        ir_ref bits = components[c];
        if (l->inst->type == BRIG_TYPE_F16)
            bits = convert_real(&l->b, ir_convert(&l->b, OP_BITCAST, IR_F32, bits), BRIG_TYPE_F16,
                                IR_ROUND_NEAR);
        write_operand(l, element_at(l, destination, c), (struct pair){bits, IR_NONE});
    }
}

struct read {
    ir_ref image;
    struct sampler sampler;
    struct geometry geometry;
    struct axis axes[3];
};

/* Bit a of `tap` steps to the next texel along axis a. Returns the texel's weight. */
static ir_ref read_tap(struct lifter *l, const struct read *read, ir_ref tap, ir_ref components[4])
{
    struct ir_builder *b = &l->b;
    ir_ref indices[3] = {IR_NONE}, weight = real(b, 1), is_outside = ir_bool(b, false);
    for (unsigned a = 0; a < read->geometry.axes; a++) {
        const struct axis *axis = &read->axes[a];
        ir_ref index = axis->index;
        if (axis->fraction) {
            ir_ref step = ir_with_const(b, OP_AND, ir_with_const(b, OP_SHR_U, tap, a), 1);
            ir_ref rest = ir_binary(b, OP_FSUB, real(b, 1), axis->fraction);
            weight = ir_binary(b, OP_FMUL, weight,
                               ir_select(b, ir_with_const(b, OP_EQ, step, 0), rest, axis->fraction));
            index = wrap_index(b, &read->sampler, ir_binary(b, OP_ADD, index, step), axis->size);
            is_outside = ir_binary(b, OP_OR, is_outside, ir_binary(b, OP_LE_U, axis->size, index));
        }
        indices[a] = clamp_index(b, index, axis->size);
    }
    load_texel(l, read->image, texel_number(l, read->image, indices, read->geometry.axes), components);
    ir_ref is_border = ir_binary(b, OP_AND, read->sampler.has_border, is_outside);
    for (unsigned c = 0; c < 4; c++)
        components[c] =
            ir_select(b, is_border, COMPONENT_FIELD(l, read->image, c, border, IR_I32), components[c]);
    return weight;
}

/* A loop over the taps keeps the code short. Unfiltered, the one tap's bits pass through untouched. */
static void filter(struct lifter *l, const struct read *read, ir_ref components[4])
{
    struct ir_builder *b = &l->b;
    uint32_t sums = new_variables(l, 5), counter = sums + 4, body = ir_new_block(b->fn);
    for (unsigned i = 0; i < 5; i++)
        ir_set(b, sums + i, ir_i32(b, 0));
    ir_jump(b->fn, b->block, body);

    b->block = body;
    ir_ref first = ir_i32(b, 0),
           tap = ir_select(b, read->sampler.is_linear, ir_get(b, counter, IR_I32), first);
    ir_ref weight = read_tap(l, read, tap, components);
    for (unsigned c = 0; c < 4; c++) {
        ir_ref texel = ir_convert(b, OP_BITCAST, IR_F32, components[c]);
        ir_ref sum = ir_fma(b, texel, weight, ir_convert(b, OP_BITCAST, IR_F32, ir_get(b, sums + c, IR_I32)));
        components[c] = ir_select(b, read->sampler.is_linear, bits_of_real(b, sum), components[c]);
        ir_set(b, sums + c, components[c]);
    }
    ir_ref next = ir_with_const(b, OP_ADD, tap, 1);
    ir_set(b, counter, next);
    ir_ref has_more =
        ir_with_const(b, OP_LT_U, next, 1U << (read->geometry.axes - read->geometry.is_layered));
    uint32_t after = ir_new_block(b->fn);
    ir_branch(b->fn, b->block, ir_binary(b, OP_AND, read->sampler.is_linear, has_more), body, after);
    b->block = after;
}

static ir_ref holds_reals(struct lifter *l, ir_ref image)
{
    ir_ref type = IMAGE_FIELD(l, image, type);
    ir_ref is_normalized = ir_with_const(&l->b, OP_LT_U, type, BRIG_CHANNEL_TYPE_SIGNED_INT8);
    return ir_binary(&l->b, OP_OR, is_normalized,
                     ir_binary(&l->b, OP_LE_U, ir_i32(&l->b, BRIG_CHANNEL_TYPE_HALF_FLOAT), type));
}

static void lift_read(struct lifter *l, ir_ref image, struct geometry geometry)
{
    struct ir_builder *b = &l->b;
    struct read read = {
        .image = image, .sampler = read_sampler(b, read_source(l, 2, BRIG_TYPE_SAMP)), .geometry = geometry};
    if (is_surely_integer(l))
        read.sampler.is_linear = ir_bool(b, false);
    else if (!type_is_float(l->inst->type))
        read.sampler.is_linear = ir_binary(b, OP_AND, read.sampler.is_linear, holds_reals(l, image));
    for (unsigned a = 0; a < geometry.axes; a++) {
        ir_ref s = coordinate(l, 3, a), size = AXIS_FIELD(l, image, size, a);
        if (!geometry.is_layered || a + 1 < geometry.axes)
            read.axes[a] = place_on_axis(b, &read.sampler, s, size);
        else
            read.axes[a] = (struct axis){
                size, ir_type_of(b->fn, s) == IR_I32 ? s : index_of_whole(b, ir_round(b, IR_ROUND_NEAR, s)),
                IR_NONE};
    }
    ir_ref components[4];
    if (is_surely_integer(l))
        read_tap(l, &read, ir_i32(b, 0), components);
    else
        filter(l, &read, components);
    write_components(l, components);
}

static void lift_load(struct lifter *l, ir_ref image, struct geometry geometry)
{
    ir_ref indices[3] = {IR_NONE}, components[4];
    for (unsigned a = 0; a < geometry.axes; a++) {
        ir_ref index = coordinate(l, 2, a);
        indices[a] = clamp_index(&l->b, index, AXIS_FIELD(l, image, size, a));
    }
    load_texel(l, image, texel_number(l, image, indices, geometry.axes), components);
    write_components(l, components);
}

static void lift_store(struct lifter *l, ir_ref image, struct geometry geometry)
{
    struct ir_builder *b = &l->b;
    const BrigBase *source = operand_at(l, 0);
    ir_ref indices[3] = {IR_NONE}, components[4], is_inside = ir_bool(b, true);
    for (unsigned c = 0; c < 4; c++) {
        components[c] = read_operand(l, element_at(l, source, c), BRIG_TYPE_B32).low;
        if (l->inst->type == BRIG_TYPE_F16)
            components[c] = bits_of_real(b, ir_convert(b, OP_HALF_TO_F, IR_F32, components[c]));
    }
    for (unsigned a = 0; a < geometry.axes; a++) {
        indices[a] = coordinate(l, 2, a);
        is_inside =
            ir_binary(b, OP_AND, is_inside, ir_binary(b, OP_LT_U, indices[a], AXIS_FIELD(l, image, size, a)));
    }
    uint32_t inside = ir_new_block(b->fn), after = ir_new_block(b->fn);
    ir_branch(b->fn, b->block, is_inside, inside, after);
    b->block = inside;
    store_texel(l, image, texel_number(l, image, indices, geometry.axes), components);
    ir_jump(b->fn, b->block, after);
    b->block = after;
}

static ir_ref query_image(struct lifter *l)
{
    const BrigInstQueryImage *query = (const BrigInstQueryImage *)l->inst;
    ir_ref image = read_source(l, 1, query->imageType);
    switch (query->query) {
    case BRIG_IMAGE_QUERY_CHANNELORDER: return IMAGE_FIELD(l, image, order);
    case BRIG_IMAGE_QUERY_CHANNELTYPE: return IMAGE_FIELD(l, image, type);
    case BRIG_IMAGE_QUERY_ARRAY: return AXIS_FIELD(l, image, size, geometries[query->geometry].axes - 1U);
    default: return AXIS_FIELD(l, image, size, query->query - BRIG_IMAGE_QUERY_WIDTH);
    }
}

static ir_ref query_sampler(struct lifter *l)
{
    static const uint8_t shifts[] = {[BRIG_SAMPLER_QUERY_ADDRESSING] = SAMPLER_ADDRESSING_SHIFT,
                                     [BRIG_SAMPLER_QUERY_COORD] = SAMPLER_COORD_SHIFT,
                                     [BRIG_SAMPLER_QUERY_FILTER] = SAMPLER_FILTER_SHIFT};
    return sampler_field(&l->b, read_source(l, 1, BRIG_TYPE_SAMP),
                         shifts[((const BrigInstQuerySampler *)l->inst)->query]);
}

static void lift_access(struct lifter *l, void (*lift)(struct lifter *, ir_ref, struct geometry))
{
    const BrigInstImage *inst = (const BrigInstImage *)l->inst;
    lift(l, read_source(l, 1, inst->imageType), geometries[inst->geometry]);
}

bool lift_image(struct lifter *l)
{
    switch (l->inst->opcode) {
    case BRIG_OPCODE_RDIMAGE: lift_access(l, lift_read); break;
    case BRIG_OPCODE_LDIMAGE: lift_access(l, lift_load); break;
    case BRIG_OPCODE_STIMAGE: lift_access(l, lift_store); break;
    case BRIG_OPCODE_QUERYIMAGE: write_result(l, query_image(l)); break;
    case BRIG_OPCODE_QUERYSAMPLER: write_result(l, query_sampler(l)); break;
    case BRIG_OPCODE_IMAGEFENCE: break; /* images are plain global memory */
    default: return false;
    }
    return true;
}
