#include "harness.h"

#include <Zydis/Zydis.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { GUARD_SIZE = 65536, FRAME_PARAM = 1, FRAME_MARGIN = 64, UNTOUCHED = 0xa5 };

static int open_rig(void **state, enum x86_level level)
{
    struct rig *rig = calloc(1, sizeof *rig);
    uint8_t *pages = mmap(NULL, MEMORY_SIZE + 2 * GUARD_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *state = rig;
    if (!rig || pages == MAP_FAILED)
        return -1;
    *rig = (struct rig){.level = level, .lanes = level == X86_AVX512 ? 16 : 8, .memory = pages + GUARD_SIZE};
    return mprotect(rig->memory, MEMORY_SIZE, PROT_READ | PROT_WRITE);
}

int rig_open_avx2(void **state)
{
    return open_rig(state, X86_AVX2);
}

int rig_open_avx512(void **state)
{
    return open_rig(state, X86_AVX512);
}

static void forget_function(struct rig *rig)
{
    if (rig->mapped)
        munmap(rig->mapped, rig->code.size);
    rig->mapped = NULL;
    arena_free(&rig->arena);
}

int rig_close(void **state)
{
    struct rig *rig = *state;
    forget_function(rig);
    munmap(rig->memory - GUARD_SIZE, MEMORY_SIZE + 2 * GUARD_SIZE);
    free(rig);
    return 0;
}

static bool can_run(enum x86_level level)
{
#ifdef __x86_64__
    if (level == X86_AVX512)
        return __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
               __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512cd");
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
#else
    (void)level;
    return false;
#endif
}

struct rig *rig_for_running(void **state)
{
    struct rig *rig = *state;
    if (!can_run(rig->level)) {
        print_message("this processor lacks %s\n", rig->level == X86_AVX512 ? "AVX-512" : "AVX2");
        skip();
    }
    return rig;
}

uint64_t rig_random(struct rig *rig)
{
    uint64_t x = rig->random += UINT64_C(0x9e3779b97f4a7c15);
    x = (x ^ x >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    x = (x ^ x >> 27) * UINT64_C(0x94d049bb133111eb);
    return x ^ x >> 31;
}

unsigned rig_below(struct rig *rig, unsigned limit)
{
    return (unsigned)(rig_random(rig) % limit);
}

static uint64_t sample_float(struct rig *rig, unsigned bits)
{
    unsigned fraction_bits = bits == 32 ? 23 : 52;
    uint64_t top = low_bits(bits - 1 - fraction_bits), bias = top / 2, all = low_bits(fraction_bits);
    uint64_t exponents[] = {0,
                            0,
                            1,
                            top - 2,
                            top - 1,
                            top,
                            bias,
                            bias + 31,
                            bias + 63,
                            bias - 26 + rig_below(rig, 44),
                            bias + rig_below(rig, 65),
                            bias + rig_below(rig, 4),
                            rig_random(rig) & top};
    uint64_t fractions[] = {0,
                            0,
                            1,
                            all,
                            all / 2 + 1,
                            all / 4 + 1 + rig_below(rig, 3),
                            rig_random(rig) & all,
                            (rig_random(rig) & all) >> rig_below(rig, fraction_bits)};
    uint64_t sign = rig_below(rig, 3) == 0, exponent = exponents[rig_below(rig, COUNT_OF(exponents))];
    return sign << (bits - 1) | exponent << fraction_bits | fractions[rig_below(rig, COUNT_OF(fractions))];
}

uint64_t rig_sample(struct rig *rig, ir_type type)
{
    unsigned bits = ir_element_bits(type);
    if (ir_is_float(type))
        return sample_float(rig, bits);
    uint64_t near = (uint64_t)rig_below(rig, 3) - 1, any = rig_random(rig);
    uint64_t choices[] = {near,
                          near + (UINT64_C(1) << (bits - 1)),
                          near + (UINT64_C(1) << rig_below(rig, bits)),
                          rig_below(rig, 10),
                          any,
                          any >> rig_below(rig, 64),
                          0 - (any >> rig_below(rig, 64))};
    return choices[rig_below(rig, COUNT_OF(choices))] & low_bits(bits);
}

void rig_fill(struct rig *rig, unsigned offset, unsigned size, ir_type type)
{
    ir_type element = ir_element(type) == IR_BOOL ? IR_I32 : type;
    for (unsigned at = 0; at < size; at += ir_element_bits(element) / 8) {
        uint64_t bits = rig_sample(rig, element);
        memcpy(rig->memory + offset + at, &bits, ir_element_bits(element) / 8);
    }
}

void rig_begin(struct rig *rig)
{
    forget_function(rig);
    rig->fn = ir_new_func(&rig->arena, ir_new_kernel(&rig->arena, "test"));
    rig->block = 0;
    rig->base = rig_add(rig, (struct ir_inst){OP_PARAM, IR_I64, .imm = 0});
}

uint32_t rig_block(struct rig *rig, uint32_t idom, uint32_t loop_depth)
{
    rig->block = ir_new_block(rig->fn);
    ir_block_at(rig->fn, rig->block)->idom = idom;
    ir_block_at(rig->fn, rig->block)->loop_depth = loop_depth;
    return rig->block;
}

ir_ref rig_add(struct rig *rig, struct ir_inst inst)
{
    bool is_leaf = ir_has_flag(&inst, OPF_PURE) && !ir_op_info[inst.op].arg_count;
    return ir_append(rig->fn, is_leaf ? 0 : rig->block, inst);
}

ir_ref rig_const(struct rig *rig, ir_type type, uint64_t bits)
{
    return rig_add(rig, (struct ir_inst){OP_CONST, type, .imm = bits & low_bits(ir_element_bits(type))});
}

ir_ref rig_vconst(struct rig *rig, ir_type type, const uint64_t lanes[])
{
    const uint64_t *kept = arena_copy(&rig->arena, lanes, ir_lanes(type) * sizeof *lanes);
    return rig_add(rig, (struct ir_inst){OP_VCONST, type, .lane_bits = kept});
}

ir_ref rig_phi(struct rig *rig, ir_type type, ir_ref first, ir_ref second)
{
    ir_ref inputs[] = {first, second};
    return rig_add(rig,
                   (struct ir_inst){OP_PHI, type, .inputs = arena_copy(&rig->arena, inputs, sizeof inputs)});
}

static struct ir_access access_for(ir_type type)
{
    return (struct ir_access){.size = (uint8_t)(ir_element_bits(type) / 8), .alignment = 1};
}

ir_ref rig_load(struct rig *rig, ir_type type, unsigned offset)
{
    if (ir_element(type) != IR_BOOL)
        return rig_add(rig, (struct ir_inst){OP_LOAD, type, .args = {rig->base}, .access = access_for(type),
                                             .imm = offset});
    ir_ref bits = rig_load(rig, IR_I32, offset);
    if (ir_is_vector(type))
        return OP(rig, BITS_MASK, type, bits);
    ir_ref zero = rig_const(rig, IR_I32, 0);
    return OP(rig, LT_S, type, bits, zero);
}

void rig_store(struct rig *rig, ir_ref value, unsigned offset)
{
    ir_type type = ir_type_of(rig->fn, value);
    if (type == IR_BOOL) {
        ir_ref one = rig_const(rig, IR_I32, 1), zero = rig_const(rig, IR_I32, 0);
        value = OP(rig, SELECT, IR_I32, value, one, zero);
    } else if (ir_element(type) == IR_BOOL) {
        value = OP(rig, MASK_BITS, IR_I32, value);
    }
    rig_add(rig, (struct ir_inst){OP_STORE, .args = {rig->base, IR_NONE, value},
                                  .access = access_for(ir_type_of(rig->fn, value)), .imm = offset});
}

void rig_compile(struct rig *rig)
{
    rig->code = x86_compile(rig->fn, rig->level, FRAME_PARAM, true);
    rig->mapped = mmap(NULL, rig->code.size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(rig->mapped != MAP_FAILED);
    memcpy(rig->mapped, rig->code.bytes, rig->code.size);
    assert_int_equal(mprotect(rig->mapped, rig->code.size, PROT_READ | PROT_EXEC), 0);
}

/* Clang's check of function types would read the bytes before the entry. */
#ifdef __clang__
__attribute__((no_sanitize("function")))
#endif
void rig_run(struct rig *rig)
{
    size_t size = round_up(rig->code.spill_size, 64) + (size_t)2 * FRAME_MARGIN;
    uint8_t *frame = aligned_alloc(64, size), *top = frame + size - FRAME_MARGIN;
    memset(frame, UNTOUCHED, size);
    void (*entry)(void *, void *);
    memcpy((void *)&entry, (const void *)&rig->mapped, sizeof entry);
    entry(rig->memory, top);
    bool is_intact = true;
    for (const uint8_t *at = frame; at < frame + size; at++)
        is_intact &= *at == UNTOUCHED || (at < top && at >= top - rig->code.spill_size);
    free(frame);
    assert_true(is_intact);
}

void rig_disassemble(const struct rig *rig, struct text *out)
{
    ZydisDisassembledInstruction inst;
    for (uint32_t at = 0; at < rig->code.text_size; at += inst.info.length) {
        assert_true(ZYAN_SUCCESS(ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, at, rig->code.bytes + at,
                                                       rig->code.text_size - at, &inst)));
        text_printf(out, "%5x  %s\n", at, inst.text);
    }
}
