/* The instructions that speed depends on. Nothing runs, so these hold on any processor. */
#include "harness.h"

#include <stdlib.h>
#include <string.h>

enum { STRIDE = 64 };

/* The mnemonics of the function, or of its only loop, with a space after each. */
static void list_mnemonics(struct rig *rig, bool only_loop, struct text *out)
{
    struct text listing = {0};
    rig_compile(rig);
    rig_disassemble(rig, &listing);
    unsigned long first = 0, last = only_loop ? 0 : rig->code.text_size;
    for (unsigned pass = !only_loop; pass < 2; pass++) {
        for (const char *line = text_string(&listing); *line; line = strchr(line, '\n') + 1) {
            char *rest;
            unsigned long at = strtoul(line, &rest, 16);
            rest += 2;
            size_t length = strcspn(rest, " \n");
            if (pass && at >= first && at <= last) {
                text_printf(out, "%.*s ", (int)length, rest);
            } else if (!pass && !last && rest[0] == 'j' && strtoul(rest + length, NULL, 16) < at) {
                first = strtoul(rest + length, NULL, 16);
                last = at;
            }
        }
    }
    text_free(&listing);
}

static void expect_code(struct rig *rig, bool only_loop, const char *avx2, const char *avx512)
{
    struct text found = {0}, expected = {0};
    list_mnemonics(rig, only_loop, &found);
    text_printf(&expected, only_loop ? "%s " : "push mov %s pop vzeroupper ret ",
                rig->target == CPU_X86_AVX2 ? avx2 : avx512);
    assert_string_equal(text_string(&found), text_string(&expected));
    text_free(&found);
    text_free(&expected);
}

/* Returns the counter. */
static ir_ref open_loop(struct rig *rig)
{
    ir_jump(rig->fn, 0, rig_block(rig, 0, 1));
    return rig_phi(rig, IR_I64, rig_const(rig, IR_I64, 0), IR_NONE);
}

/* With an empty latch, as structured control flow has it. */
static void close_loop(struct rig *rig, ir_ref counter, ir_ref again)
{
    ir_ref next = OP(rig, ADD, IR_I64, counter, rig_const(rig, IR_I64, 1));
    ir_at(rig->fn, counter)->inputs[1] = next;
    if (!again)
        again = OP(rig, LT_S, IR_BOOL, next, rig_const(rig, IR_I64, 100));
    uint32_t test = rig->block, latch = rig_block(rig, test, 1);
    ir_jump(rig->fn, latch, 1);
    ir_branch(rig->fn, test, again, latch, rig_block(rig, test, 0));
}

static ir_ref load_element(struct rig *rig, ir_type type, ir_ref index)
{
    ir_ref offset = OP(rig, SHL, IR_I64, index, rig_const(rig, IR_I64, 2));
    ir_ref address = OP(rig, ADD, IR_I64, rig->base, offset);
    return rig_add(rig, (struct ir_inst){OP_LOAD, type, .args = {address}, .access.size = 4, .imm = STRIDE});
}

static void accumulators_are_not_copied(void **state)
{
    struct rig *rig = *state;
    ir_type type = ir_vector(IR_F32, rig->lanes);
    rig_begin(rig);
    ir_ref counter = open_loop(rig), row = load_element(rig, type, counter), sums[2];
    for (unsigned i = 0; i < COUNT_OF(sums); i++) {
        ir_ref sum = rig_phi(rig, type, rig_const(rig, type, 0), IR_NONE);
        ir_ref factor = OP(rig, SPLAT, type, load_element(rig, IR_F32, counter));
        sums[i] = OP(rig, FMA, type, factor, row, sum);
        ir_at(rig->fn, sum)->inputs[1] = sums[i];
    }
    close_loop(rig, counter, IR_NONE);
    for (unsigned i = 0; i < COUNT_OF(sums); i++)
        rig_store(rig, sums[i], i * STRIDE);
    expect_code(rig, true, "vmovups vpbroadcastd vfmadd231ps vpbroadcastd vfmadd231ps lea cmp jl",
                "vmovups vfmadd231ps vfmadd231ps lea cmp jl");
}

static void divergent_loops_use_masks(void **state)
{
    struct rig *rig = *state;
    ir_type type = ir_vector(IR_F32, rig->lanes), mask = ir_vector(IR_BOOL, rig->lanes);
    rig_begin(rig);
    ir_ref start = rig_load(rig, type, 0), counter = open_loop(rig);
    ir_ref x = rig_phi(rig, type, start, IR_NONE),
           active = rig_phi(rig, mask, rig_const(rig, mask, 1), IR_NONE);
    ir_ref square = OP(rig, FMUL, type, x, x), next = OP(rig, SELECT, type, active, square, x);
    ir_ref is_small =
        rig_add(rig, (struct ir_inst){OP_FCMP, mask, .args = {next, rig_const(rig, type, 0x40800000)},
                                      .imm = IR_LESS});
    ir_ref still = OP(rig, AND, mask, active, is_small);
    ir_at(rig->fn, x)->inputs[1] = next;
    ir_at(rig->fn, active)->inputs[1] = still;
    close_loop(rig, counter, OP(rig, ANY, IR_BOOL, still));
    rig_store(rig, next, 0);
    expect_code(rig, true, "vmulps vblendvps vcmpps vpand lea vtestps jnz", "vmulps vcmpps lea kortestw jnz");
}

static void logic_and_rotations_merge(void **state)
{
    struct rig *rig = *state;
    ir_type type = ir_vector(IR_I32, rig->lanes);
    rig_begin(rig);
    ir_ref a = rig_load(rig, type, 0), b = rig_load(rig, type, STRIDE);
    ir_ref left = OP(rig, SHL, type, a, rig_const(rig, type, 5)),
           right = OP(rig, SHR_U, type, a, rig_const(rig, type, 27));
    ir_ref turned = OP(rig, OR, type, left, right),
           not_b = OP(rig, XOR, type, b, rig_const(rig, type, UINT64_MAX));
    ir_ref masked = OP(rig, AND, type, not_b, a);
    rig_store(rig, OP(rig, XOR, type, turned, masked), 0);
    expect_code(rig, false, "vmovups vmovups vpslld vpsrld vpor vpandn vpxor vmovups",
                "vmovups vmovups vprold vpternlogd vmovups");
}

static void spilled_invariants_are_memory_operands(void **state)
{
    enum { INVARIANTS = 40 };
    struct rig *rig = *state;
    ir_type type = ir_vector(IR_F32, rig->lanes);
    rig_begin(rig);
    ir_ref terms[INVARIANTS];
    for (unsigned i = 0; i < INVARIANTS; i++)
        terms[i] = rig_load(rig, type, i * STRIDE);
    ir_ref counter = open_loop(rig), phi = rig_phi(rig, type, rig_const(rig, type, 0), IR_NONE), sum = phi;
    struct text loop = {0};
    for (unsigned i = 0; i < INVARIANTS; i++) {
        sum = OP(rig, FADD, type, terms[i], sum);
        text_puts(&loop, "vaddps ");
    }
    ir_at(rig->fn, phi)->inputs[1] = sum;
    close_loop(rig, counter, IR_NONE);
    rig_store(rig, sum, 0);
    text_puts(&loop, "lea cmp jl");
    expect_code(rig, true, text_string(&loop), text_string(&loop));
    text_free(&loop);
    assert_true(rig->code.spill_count <= INVARIANTS - 2 * rig->lanes + 2);
}

static void cold_blocks_keep_their_spills(void **state)
{
    enum { LIVE = 40 };
    struct rig *rig = *state;
    ir_type type = ir_vector(IR_F32, rig->lanes);
    rig_begin(rig);
    ir_ref counter = open_loop(rig), phi = rig_phi(rig, type, rig_const(rig, type, 0), IR_NONE), crowd[LIVE];
    ir_ref sum = OP(rig, FADD, type, phi, load_element(rig, type, counter));
    ir_ref is_rare = OP(rig, EQ, IR_BOOL, counter, rig_const(rig, IR_I64, 77));
    uint32_t cold = rig_block(rig, 1, 1);
    ir_block_at(rig->fn, cold)->is_cold = true;
    for (unsigned i = 0; i < LIVE; i++)
        crowd[i] = rig_load(rig, type, i * STRIDE);
    for (unsigned i = 0; i < LIVE; i++)
        rig_store(rig, crowd[i], (LIVE - i) * STRIDE);
    ir_branch(rig->fn, 1, is_rare, cold, rig_block(rig, 1, 1));
    ir_jump(rig->fn, cold, rig->block);
    ir_at(rig->fn, phi)->inputs[1] = sum;
    close_loop(rig, counter, IR_NONE);
    rig_store(rig, sum, 0);
    expect_code(rig, true, "vaddps cmp jz lea cmp jl", "vaddps cmp jz lea cmp jl");
}

static void loops_test_at_the_bottom(void **state)
{
    struct rig *rig = *state;
    rig_begin(rig);
    ir_ref counter = open_loop(rig), again = OP(rig, LT_S, IR_BOOL, counter, rig_const(rig, IR_I64, 100));
    uint32_t body = rig_block(rig, 1, 1);
    rig_store(rig, counter, 0);
    ir_ref next = OP(rig, ADD, IR_I64, counter, rig_const(rig, IR_I64, 1));
    ir_at(rig->fn, counter)->inputs[1] = next;
    ir_jump(rig->fn, body, 1);
    ir_branch(rig->fn, 1, again, body, rig_block(rig, 1, 0));
    expect_code(rig, true, "mov lea cmp jl", "mov lea cmp jl");
}

int main(void)
{
    const struct CMUnitTest tests[] = {AT_EACH_X86_LEVEL(accumulators_are_not_copied),
                                       AT_EACH_X86_LEVEL(divergent_loops_use_masks),
                                       AT_EACH_X86_LEVEL(logic_and_rotations_merge),
                                       AT_EACH_X86_LEVEL(spilled_invariants_are_memory_operands),
                                       AT_EACH_X86_LEVEL(cold_blocks_keep_their_spills),
                                       AT_EACH_X86_LEVEL(loops_test_at_the_bottom)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
