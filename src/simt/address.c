/* Takes each address apart into what the lanes share, what follows from the lane's number, and the rest.
 *
 * A 32-bit sum is distributed over its extension only where it is known not to wrap. Otherwise it stays
 * whole, as the index, and the widened code tests that it does not wrap among the lanes.
 *
 * Needs: divergence.
 */
#include "simt/plan.h"

/* Offsets this small cannot carry an access in the group or private segment round 2^32. */
enum { SMALL_OFFSET = 1 << 29, MAX_DEPTH = 12 };
enum { SMALL_TABLE_VECTORS = 4, SMALL_ARRAY_SIZE = 48 };

struct splitter {
    const struct plan *plan;
    struct linear *sum;
    unsigned owed; /* terms that the callers up the stack will add yet */
};

static int64_t times(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a * (uint64_t)b);
}

static int64_t plus(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a + (uint64_t)b);
}

static int64_t extended(uint64_t bits, ir_type type, enum extension extension)
{
    return extension == EXTEND_ZERO ? (int64_t)bits : sign_extend(bits, ir_element_bits(type));
}

static void add_term(struct linear *sum, struct term term)
{
    for (unsigned i = 0; i < sum->count; i++)
        if (sum->terms[i].value == term.value && sum->terms[i].extension == term.extension) {
            sum->terms[i].scale = plus(sum->terms[i].scale, term.scale);
            return;
        }
    sum->terms[sum->count++] = term;
}

/* Two irregular parts are better added in 32 bits than in 64. */
static bool may_open(const struct splitter *s, const struct ir_inst *inst, struct term term)
{
    static const uint8_t promises[] = {
        [EXTEND_SIGN] = IR_NO_SIGNED_WRAP, [EXTEND_ZERO] = IR_NO_UNSIGNED_WRAP};
    const struct plan *plan = s->plan;
    if (term.extension == EXTEND_NONE)
        return true;
    return (inst->flags & promises[term.extension]) &&
           (plan->values[term.value].is_regular ||
            !(varies(plan, inst->args[0]) & varies(plan, inst->args[1]) & BY_LANE));
}

static void split(struct splitter *s, struct term term, unsigned depth)
{
    const struct ir_inst *inst = ir_at(s->plan->fn, term.value), *second = ir_at(s->plan->fn, inst->args[1]);
    struct term first = {inst->args[0], term.extension, term.scale};
    bool is_open = depth < MAX_DEPTH && !(varies(s->plan, term.value) & BY_WAVE);
    bool is_sum = (inst->op == OP_ADD || inst->op == OP_SUB) && s->sum->count + s->owed + 2 <= MAX_TERMS;
    bool is_multiple =
        second->op == OP_CONST &&
        (inst->op == OP_MUL || (inst->op == OP_SHL && second->imm < ir_element_bits(inst->type)));

    if (inst->op == OP_CONST) {
        s->sum->constant =
            plus(s->sum->constant, times(extended(inst->imm, inst->type, term.extension), term.scale));
    } else if (is_open && (inst->op == OP_SEXT || inst->op == OP_ZEXT)) {
        first.extension = inst->op == OP_SEXT ? EXTEND_SIGN : EXTEND_ZERO;
        split(s, first, depth + 1);
    } else if (is_open && is_sum && may_open(s, inst, term)) {
        s->owed++;
        split(s, first, depth + 1);
        s->owed--;
        split(s, (struct term){inst->args[1], term.extension, times(term.scale, inst->op == OP_SUB ? -1 : 1)},
              depth + 1);
    } else if (is_open && is_multiple && may_open(s, inst, term)) {
        int64_t factor = inst->op == OP_SHL ? (int64_t)(UINT64_C(1) << second->imm)
                                            : extended(second->imm, inst->type, term.extension);
        first.scale = times(term.scale, factor);
        split(s, first, depth + 1);
    } else {
        add_term(s->sum, term);
    }
}

static struct linear linear_form(const struct plan *plan, ir_ref value)
{
    struct linear sum = {0};
    split(&(struct splitter){plan, &sum, 0}, (struct term){value, EXTEND_NONE, 1}, 0);
    return sum;
}

static uint64_t pattern_at(const struct ir_func *fn, ir_ref ref, unsigned lane)
{
    const struct ir_inst *inst = ir_at(fn, ref);
    if (inst->op == OP_CONST || inst->op == OP_QUERY)
        return inst->op == OP_CONST ? inst->imm : lane;
    uint64_t args[IR_MAX_ARGS] = {0};
    for (unsigned i = 0; i < ir_op_info[inst->op].arg_count; i++)
        args[i] = pattern_at(fn, inst->args[i], lane);
    return ir_eval(inst->op, inst->type, ir_type_of(fn, inst->args[0]), inst->imm, args);
}

/* Makes the sum the address's index, with its patterns evaluated. */
static void set_index(const struct plan *plan, struct address *address, const struct linear *sum)
{
    address->index = (struct linear){.constant = sum->constant};
    address->is_indexed = false;
    for (unsigned lane = 0; lane < IR_MAX_LANES; lane++)
        address->pattern[lane] = 0;
    for (const struct term *term = sum->terms; term < sum->terms + sum->count; term++) {
        if (!plan->values[term->value].is_pattern || !(varies(plan, term->value) & BY_LANE)) {
            address->index.terms[address->index.count++] = *term;
            address->is_indexed |= varies(plan, term->value) & BY_LANE;
            continue;
        }
        for (unsigned lane = 0; lane < plan->slicing.lanes; lane++) {
            int64_t at = extended(pattern_at(plan->fn, term->value, lane), ir_type_of(plan->fn, term->value),
                                  term->extension);
            address->pattern[lane] = plus(address->pattern[lane], times(at, term->scale));
        }
    }
}

/* Reads the 32-bit index's constants as signed. True if they are all small. */
static bool narrow_constants(struct address *address)
{
    address->index.constant = sign_extend((uint64_t)address->index.constant, 32);
    bool is_small = address->index.constant > -SMALL_OFFSET && address->index.constant < SMALL_OFFSET;
    for (unsigned lane = 0; lane < IR_MAX_LANES; lane++) {
        address->pattern[lane] = sign_extend((uint64_t)address->pattern[lane], 32);
        is_small &= address->pattern[lane] > -SMALL_OFFSET && address->pattern[lane] < SMALL_OFFSET;
    }
    return is_small;
}

static void analyse_segment_address(const struct plan *plan, const struct ir_inst *inst,
                                    struct address *address)
{
    struct linear sum = linear_form(plan, inst->args[0]);
    sum.constant = plus(sum.constant, (int64_t)inst->imm);
    set_index(plan, address, &sum);
    address->extension = EXTEND_SIGN;
    address->may_wrap = !narrow_constants(address);
    if (!address->may_wrap) {
        address->base.constant = address->index.constant;
        address->index.constant = 0;
    }
}

static void analyse_flat_address(const struct plan *plan, const struct ir_inst *inst, struct address *address)
{
    struct linear sum = linear_form(plan, inst->args[0]), by_lane = {0};
    address->base.constant = plus(sum.constant, (int64_t)inst->imm);
    for (unsigned i = 0; i < sum.count; i++)
        add_term(varies(plan, sum.terms[i].value) & BY_LANE ? &by_lane : &address->base, sum.terms[i]);
    set_index(plan, address, &by_lane);

    struct term only = by_lane.terms[0];
    if (by_lane.count != 1 || !address->is_indexed || only.extension == EXTEND_NONE)
        return;
    struct linear whole = {.terms = {{only.value, EXTEND_NONE, 1}}, .count = 1},
                  parts = linear_form(plan, only.value);
    set_index(plan, address, &parts);
    if (address->is_indexed)
        set_index(plan, address, &whole);
    narrow_constants(address);
    address->scale = only.scale;
    address->extension = only.extension;
    address->may_wrap = true;
}

static bool grows_with_the_grid(const struct ir_func *fn, ir_ref ref, unsigned depth)
{
    const struct ir_inst *inst = ir_at(fn, ref);
    if (inst->op == OP_QUERY)
        return inst->imm == IR_Q_GRID_SIZE || inst->imm == IR_Q_GROUP_COUNT;
    bool scales = inst->op == OP_MUL || inst->op == OP_SHL || ir_has_flag(inst, OPF_CONVERTS);
    return scales && depth &&
           (grows_with_the_grid(fn, inst->args[0], depth - 1) ||
            grows_with_the_grid(fn, inst->args[1], depth - 1));
}

static void find_leap(const struct plan *plan, struct address *address, const struct linear *sum,
                      int64_t scale)
{
    const struct ir_func *fn = plan->fn;
    for (const struct term *term = sum->terms; term < sum->terms + sum->count; term++) {
        const struct ir_inst *counter = ir_at(fn, term->value);
        if (counter->op != OP_PHI || varies(plan, term->value) ||
            !is_loop_header(ir_block_at(fn, counter->block)))
            continue;
        const struct ir_inst *next = ir_at(fn, counter->inputs[1]);
        ir_ref step = next->args[next->args[0] == term->value];
        if (next->op == OP_ADD && ir_at(fn, step)->block < counter->block && grows_with_the_grid(fn, step, 4))
            address->leap = (struct term){step, EXTEND_SIGN, times(term->scale, scale)};
    }
}

/* Does it have a part that is the lane's place times something known only at run time? */
static bool is_strided(const struct plan *plan, ir_ref ref, unsigned depth)
{
    const struct ir_inst *inst = ir_at(plan->fn, ref);
    if (plan->values[ref].is_regular || depth == MAX_DEPTH / 2)
        return false;
    if (inst->op == OP_MUL && plan->values[inst->args[0]].is_regular &&
        plan->values[inst->args[1]].is_regular)
        return true;
    return is_linear(plan->fn, inst) && (is_strided(plan, inst->args[0], depth + 1) ||
                                         (inst->args[1] && is_strided(plan, inst->args[1], depth + 1)));
}

static bool is_scattered(const struct plan *plan, const struct address *address)
{
    for (const struct term *term = address->index.terms; term < address->index.terms + address->index.count;
         term++)
        if (plan->values[term->value].is_loaded || is_strided(plan, term->value, 0))
            return true;
    return address->is_indexed && address->extension == EXTEND_NONE;
}

bool is_small_table(const struct plan *plan, ir_ref access)
{
    const struct ir_inst *inst = ir_at(plan->fn, access);
    const struct address *address = plan->values[access].address;
    const struct ir_object *object = &plan->fn->kernel->objects.items[inst->access.object];
    unsigned size = inst->access.size;
    if (!object->size || object->argument >= 0 || !address->is_indexed || size > 4 ||
        inst->access.alignment < size || object->offset % size || object->size < size ||
        inst->access.is_volatile || inst->op == OP_ATOMIC)
        return false;
    VEC_FOR_EACH (member, plan->values[address->leader].address->bundle)
        if (ir_at(plan->fn, *member)->access.object != inst->access.object ||
            ir_at(plan->fn, *member)->access.alignment < size)
            return false;
    if (object->space == IR_SPACE_PRIVATE)
        return size == 4 && object->size <= SMALL_ARRAY_SIZE && !plan->fn->kernel->private_escapes;
    bool has_plain_base = address->base.count == (object->space != IR_SPACE_GROUP);
    return inst->op == OP_LOAD && has_plain_base &&
           object->size / size <= SMALL_TABLE_VECTORS * (uint64_t)plan->slicing.lanes;
}

static struct address *analyse(const struct plan *plan, ir_ref ref)
{
    const struct ir_inst *inst = ir_at(plan->fn, ref);
    struct address *address = ARENA_NEW(plan->fn->arena, struct address);
    address->scale = 1;
    address->leader = ref;
    address->varies = (uint8_t)varies(plan, inst->args[0]);
    if (inst->access.space == IR_SPACE_PRIVATE)
        address->varies |= plan->every_way & (uint8_t)~BY_LANE;
    if (ir_type_of(plan->fn, inst->args[0]) == IR_I32)
        analyse_segment_address(plan, inst, address);
    else
        analyse_flat_address(plan, inst, address);
    if (ir_type_of(plan->fn, inst->args[0]) == IR_I64) {
        find_leap(plan, address, &address->base, 1);
        find_leap(plan, address, &address->index, address->scale);
    }
    address->is_scattered = is_scattered(plan, address);
    VEC_PUSH(plan->fn->arena, address->bundle, ref);
    return address;
}

/* The pointer argument that a global access starts from, or IR_NONE. */
static ir_ref buffer_of(const struct plan *plan, ir_ref access)
{
    const struct address *address = plan->values[access].address;
    for (unsigned i = 0; address && i < address->base.count; i++) {
        const struct term *term = &address->base.terms[i];
        if (term->scale == 1 && term->extension == EXTEND_NONE &&
            (ir_at(plan->fn, term->value)->flags & IR_INVARIANT))
            return term->value;
    }
    return IR_NONE;
}

static void find_streams(struct plan *plan)
{
    const struct ir_func *fn = plan->fn;
    bool *is_read = ARENA_ARRAY(fn->arena, bool, fn->insts.count);
    is_read[IR_NONE] = true;
    for (ir_ref ref = 1; ref < fn->insts.count; ref++)
        is_read[buffer_of(plan, ref)] |= ir_at(fn, ref)->op == OP_LOAD;
    for (ir_ref ref = 1; ref < fn->insts.count; ref++)
        if (!is_read[buffer_of(plan, ref)])
            plan->values[ref].address->may_stream = ir_at(fn, ref)->access.size >= 4;
}

void analyse_addresses(struct plan *plan)
{
    VEC_FOR_EACH (block, plan->fn->blocks)
        VEC_FOR_EACH (ref, block->insts)
            if (ir_at(plan->fn, *ref)->access.size && !ir_is_pure(ir_at(plan->fn, *ref)))
                plan->values[*ref].address = analyse(plan, *ref);
    if (plan->shape.streams)
        find_streams(plan);
}

void find_uses(const struct plan *plan, ir_ref ref, struct uses *uses)
{
    const struct ir_inst *inst = ir_at(plan->fn, ref);
    const struct address *address = plan->values[ref].address;
    uses->count = 0;
    for (unsigned i = address ? 1 : 0; i < ir_op_info[inst->op].arg_count; i++)
        if (inst->args[i])
            uses->refs[uses->count++] = inst->args[i];
    for (unsigned i = 0; address && i < address->base.count; i++)
        uses->refs[uses->count++] = address->base.terms[i].value;
    for (unsigned i = 0; address && i < address->index.count; i++)
        uses->refs[uses->count++] = address->index.terms[i].value;
}
