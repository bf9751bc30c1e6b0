/* Loads, stores, gathers, scatters and atomics. A lane that is off points at an unmapped page. */
#include "harness.h"

#include <string.h>

enum { MASK_AT = 0, INDEX_AT = 64, VALUE_AT = 128, RESULT_AT = 192, DATA_AT = 4096, ROUNDS = 40 };

struct lanes {
    ir_type type;
    struct ir_access access;
};

static void for_each_kind(struct rig *rig, void (*check)(struct rig *rig, struct lanes lanes))
{
    static const struct lanes kinds[] = {
        {IR_I32, {.size = 1}},
        {IR_I32, {.size = 1, .is_signed = true}},
        {IR_I32, {.size = 2}},
        {IR_I32, {.size = 2, .is_signed = true}},
        {IR_I32, {.size = 4}},
        {IR_F32, {.size = 4}},
        {IR_I32, {.size = 2, .is_volatile = true}},
        {IR_F32, {.size = 4, .is_volatile = true}},
        {IR_I64, {.size = 8, .is_volatile = true}},
        {IR_I64, {.size = 8}},
        {IR_F64, {.size = 8}},
    };
    unsigned counts[] = {1, rig->lanes / 2, rig->lanes};
    for (const struct lanes *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++)
        for (unsigned i = 0; i < COUNT_OF(counts) - (kind->access.size == 8); i++)
            check(rig, (struct lanes){ir_vector(kind->type, counts[i]), kind->access});
}

/* Reads with `inst`, and then writes other values to the same places. */
static void read_then_write(struct rig *rig, struct ir_inst inst, enum ir_op write)
{
    ir_ref mask = inst.args[1], loaded = rig_add(rig, inst), value = rig_load(rig, inst.type, VALUE_AT);
    rig_store(rig, mask ? OP(rig, SELECT, inst.type, mask, loaded, value) : loaded, RESULT_AT);
    inst.op = (uint8_t)write;
    inst.type = IR_VOID;
    inst.args[3] = inst.args[2];
    inst.args[2] = value;
    rig_add(rig, inst);
    rig_compile(rig);
}

static uint32_t fill_with_mask(struct rig *rig, ir_type type, uint32_t allowed)
{
    uint32_t masks[] = {0, UINT32_MAX, (uint32_t)rig_random(rig), (uint32_t)rig_random(rig)};
    uint32_t mask = masks[rig_below(rig, COUNT_OF(masks))] & allowed;
    rig_fill(rig, VALUE_AT, 64, type);
    rig_fill(rig, DATA_AT - 256, 512, IR_I64);
    rig_fill(rig, MEMORY_SIZE - 64, 64, IR_I64);
    memcpy(rig->memory + MASK_AT, &mask, sizeof mask);
    return mask;
}

static void check_consecutive(struct rig *rig, struct lanes lanes)
{
    unsigned count = ir_lanes(lanes.type);
    for (unsigned inside = count; inside > 0; inside--) {
        for (unsigned is_masked = inside < count; is_masked <= ir_is_vector(lanes.type); is_masked++) {
            rig_begin(rig);
            ir_ref mask = is_masked ? rig_load(rig, ir_vector(IR_BOOL, count), MASK_AT) : IR_NONE;
            read_then_write(rig,
                            (struct ir_inst){OP_LOAD, lanes.type, .args = {rig->base, mask},
                                             .access = lanes.access,
                                             .imm = MEMORY_SIZE - inside * lanes.access.size},
                            OP_STORE);
            for (unsigned round = 0; round < ROUNDS; round++) {
                fill_with_mask(rig, lanes.type, (uint32_t)low_bits(inside));
                rig_compare(rig, 0);
            }
        }
    }
}

static void consecutive_lanes(void **state)
{
    for_each_kind(rig_for_running(state), check_consecutive);
}

static void fill_indices(struct rig *rig, ir_type type, unsigned scale, uint32_t mask)
{
    size_t size = ir_element_bits(type) / 8;
    for (unsigned lane = 0; lane < ir_lanes(type); lane++) {
        int64_t index = mask >> lane & 1 ? (int64_t)rig_below(rig, 24) - 12 : MEMORY_SIZE / scale;
        memcpy(rig->memory + INDEX_AT + lane * size, &index, size);
    }
}

static void check_scattered(struct rig *rig, struct lanes lanes)
{
    unsigned count = ir_lanes(lanes.type);
    for (unsigned form = 0; form < (count == rig->lanes ? 8U : 16U) && count > 1; form++) {
        bool is_masked = form & 4;
        ir_type index_type = ir_vector(form & 8 ? IR_I64 : IR_I32, count);
        lanes.access.scale = 1U << (form & 3);
        rig_begin(rig);
        ir_ref mask = is_masked ? rig_load(rig, ir_vector(IR_BOOL, count), MASK_AT) : IR_NONE;
        ir_ref index = rig_load(rig, index_type, INDEX_AT);
        read_then_write(rig,
                        (struct ir_inst){OP_GATHER, lanes.type, .args = {rig->base, mask, index},
                                         .access = lanes.access, .imm = DATA_AT},
                        OP_SCATTER);
        for (unsigned round = 0; round < ROUNDS; round++) {
            uint32_t bits = fill_with_mask(rig, lanes.type, UINT32_MAX);
            fill_indices(rig, index_type, lanes.access.scale, is_masked ? bits : UINT32_MAX);
            rig_compare(rig, 0);
        }
    }
}

static void scattered_lanes(void **state)
{
    for_each_kind(rig_for_running(state), check_scattered);
}

static void check_atomic(struct rig *rig, ir_type type, struct ir_access access, bool is_used)
{
    rig_begin(rig);
    ir_ref a = rig_load(rig, type, VALUE_AT), b = rig_load(rig, type, VALUE_AT + 8);
    bool stores = access.atomic == IR_ATOMIC_STORE;
    ir_ref old = rig_add(rig, (struct ir_inst){OP_ATOMIC, stores ? IR_VOID : type, .args = {rig->base, a, b},
                                               .access = access, .imm = DATA_AT});
    rig_add(rig, (struct ir_inst){OP_FENCE, .access = access});
    if (is_used && !stores)
        rig_store(rig, old, RESULT_AT);
    rig_store(rig, a, RESULT_AT + 8);
    rig_compile(rig);
    for (unsigned round = 0; round < ROUNDS; round++) {
        rig_fill(rig, VALUE_AT, 16, type);
        rig_fill(rig, DATA_AT, 16, type);
        if (round % 4 == 0)
            memcpy(rig->memory + DATA_AT, rig->memory + VALUE_AT, 8);
        rig_compare(rig, 0);
    }
}

static void atomics(void **state)
{
    struct rig *rig = rig_for_running(state);
    for (unsigned atomic = 0; atomic <= IR_ATOMIC_WRAP_DEC; atomic++) {
        for (unsigned form = 0; form < 8; form++) {
            struct ir_access access = {.size = form & 1 ? 8 : 4,
                                       .atomic = atomic,
                                       .scope = IR_SCOPE_SYSTEM,
                                       .order = form & 2 ? IR_ACQUIRE_RELEASE : IR_RELAXED};
            check_atomic(rig, form & 1 ? IR_I64 : IR_I32, access, form & 4);
        }
    }
}

/* (base + first) + (index + second) * factor + displacement, where the parts may not fit in 32 bits. */
static void address_arithmetic(void **state)
{
    static const int64_t offsets[] = {0, 8, -64, 1000, INT32_MAX, INT32_MIN, INT64_C(1) << 40};
    struct rig *rig = rig_for_running(state);
    for (unsigned round = 0; round < 600; round++) {
        int64_t first = offsets[rig_below(rig, COUNT_OF(offsets))],
                second = offsets[rig_below(rig, COUNT_OF(offsets))];
        int64_t index = (int64_t)rig_below(rig, 64) - 32, factor = 1 + rig_below(rig, 16);
        bool shifts = is_power_of_two((uint64_t)factor) && round % 2;
        rig_begin(rig);
        ir_ref base = OP(rig, ADD, IR_I64, rig->base, rig_const(rig, IR_I64, (uint64_t)first));
        ir_ref loaded = rig_load(rig, IR_I64, INDEX_AT);
        ir_ref sum = OP(rig, ADD, IR_I64, loaded, rig_const(rig, IR_I64, (uint64_t)second));
        ir_ref amount = rig_const(rig, IR_I64, shifts ? log2_floor((uint64_t)factor) : (uint64_t)factor);
        ir_ref scaled =
            rig_add(rig, (struct ir_inst){shifts ? OP_SHL : OP_MUL, IR_I64, .args = {sum, amount}});
        ir_ref address = round % 3 ? OP(rig, ADD, IR_I64, base, scaled) : OP(rig, ADD, IR_I64, scaled, base);
        struct ir_inst access = {OP_PREFETCH, .args = {address}, .access.size = 4,
                                 .imm = (uint64_t)(DATA_AT - first - (index + second) * factor)};
        rig_add(rig, access);
        access.op = OP_LOAD;
        access.type = ir_vector(IR_I32, round % 5 ? rig->lanes : 1);
        read_then_write(rig, access, OP_STORE);
        fill_with_mask(rig, IR_I32, 0);
        memcpy(rig->memory + INDEX_AT, &index, sizeof index);
        rig_compare(rig, 0);
    }
}

/* On AArch64, a branch or a constant's load then no longer reaches across the code. */
static void code_of_more_than_a_megabyte(void **state)
{
    struct rig *rig = rig_for_running(state);
    ir_type type = ir_vector(IR_I32, rig->lanes);
    rig_begin(rig);
    ir_ref mask = rig_load(rig, ir_vector(IR_BOOL, rig->lanes), MASK_AT), sum = rig_load(rig, type, VALUE_AT);
    for (unsigned i = 0; i < 20000; i++) {
        sum = OP(rig, ADD, type, sum, rig_const(rig, type, rig_random(rig)));
        rig_add(rig, (struct ir_inst){OP_STORE, .args = {rig->base, mask, sum}, .access.size = 4,
                                      .imm = DATA_AT + i % 256 * 4});
    }
    rig_compile(rig);
    for (unsigned round = 0; round < 8; round++) {
        fill_with_mask(rig, type, UINT32_MAX);
        rig_compare(rig, 0);
    }
    assert_true(rig->target < CPU_ARM64 || rig->code.text_size > 1 << 20);
}

static void clock_advances(void **state)
{
    struct rig *rig = rig_for_running(state);
    rig_begin(rig);
    rig_store(rig, OP(rig, CLOCK, IR_I64, IR_NONE), 0);
    rig_store(rig, OP(rig, CLOCK, IR_I64, IR_NONE), 8);
    rig_compile(rig);
    rig_run(rig);
    uint64_t times[2];
    memcpy(times, rig->memory, sizeof times);
    assert_true(times[0] > 0 && times[1] >= times[0]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {AT_EACH_LEVEL(consecutive_lanes),
                                       AT_EACH_LEVEL(scattered_lanes),
                                       AT_EACH_LEVEL(atomics),
                                       AT_EACH_LEVEL(address_arithmetic),
                                       AT_EACH_LEVEL(code_of_more_than_a_megabyte),
                                       AT_EACH_LEVEL(clock_advances)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
