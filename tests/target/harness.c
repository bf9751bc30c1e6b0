#include "harness.h"

#include "device/cpu/processor.h"
#include "target/arm64/arm64.h"
#include "target/x86/x86.h"

#include <Zydis/Zydis.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { FRAME_PARAM = 1 };

static bool is_arm64(const struct rig *rig)
{
    return rig->target >= CPU_ARM64;
}

/* The older processor has neither LSE nor dot products, so it shows any that should not be there. */
static bool start_executor(struct rig *rig, int memory)
{
    int requests[2], answers[2];
    char number[16];
    snprintf(number, sizeof number, "%d", memory);
    if (pipe2(requests, O_CLOEXEC) || pipe2(answers, O_CLOEXEC) || (rig->executor = fork()) < 0)
        return false;
    if (!rig->executor) {
        dup2(requests[0], STDIN_FILENO);
        dup2(answers[1], STDOUT_FILENO);
        execlp("qemu-aarch64", "qemu-aarch64", "-cpu",
               rig->target == CPU_ARM64 ? "cortex-a53" : "neoverse-n1", getenv("RIG_EXECUTOR"), number, NULL);
        _exit(1);
    }
    close(requests[0]);
    close(answers[1]);
    rig->requests = fdopen(requests[1], "w");
    rig->answers = fdopen(answers[0], "r");
    return true;
}

int rig_open(void **state)
{
    enum cpu_target target = *(enum cpu_target *)*state;
    struct rig *rig = calloc(1, sizeof *rig);
    int memory = memfd_create("rig", 0);
    *state = rig;
    if (!rig || ftruncate(memory, MEMORY_SIZE))
        return -1;
    *rig = (struct rig){.target = target, .lanes = cpu_lanes(target), .memory = map_guarded(memory)};
    bool is_ready = rig->memory && (!is_arm64(rig) || !getenv("RIG_EXECUTOR") || start_executor(rig, memory));
    close(memory);
    return is_ready ? 0 : -1;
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
    if (rig->executor) {
        fclose(rig->requests);
        fclose(rig->answers);
        waitpid(rig->executor, NULL, 0);
    }
    munmap(rig->memory - GUARD_SIZE, MEMORY_SIZE + 2 * GUARD_SIZE);
    free(rig);
    return 0;
}

struct rig *rig_for_running(void **state)
{
    struct rig *rig = *state;
    if (getenv("RIG_EXECUTOR") ? !rig->executor : !processor_runs(rig->target)) {
        print_message("%s does not run here\n", cpu_target_name(rig->target));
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
    static const unsigned levels[] = {[CPU_X86_AVX2] = X86_AVX2,
                                      [CPU_X86_AVX512] = X86_AVX512,
                                      [CPU_ARM64] = ARM64_V8,
                                      [CPU_ARM64_V82] = ARM64_V82};
    /* A back end may change the function, which the model still has to run. */
    struct ir_func fn = *rig->fn;
    fn.insts.items = arena_copy(&rig->arena, fn.insts.items, fn.insts.capacity * sizeof *fn.insts.items);
    fn.blocks.items = arena_copy(&rig->arena, fn.blocks.items, fn.blocks.capacity * sizeof *fn.blocks.items);
    rig->code = (is_arm64(rig) ? arm64_compile : x86_compile)(&fn, levels[rig->target], FRAME_PARAM, true);
    rig->mapped = rig->executor ? NULL : map_code(rig->code.bytes, rig->code.size);
    rig->has_sent_code = false;
}

void rig_run(struct rig *rig)
{
    if (!rig->executor) {
        assert_true(call_code(rig->mapped, rig->memory, rig->code.spill_size));
        return;
    }
    struct call_request request = {rig->has_sent_code ? 0 : rig->code.size, rig->code.spill_size};
    fwrite(&request, sizeof request, 1, rig->requests);
    fwrite(rig->code.bytes, 1, request.code_size, rig->requests);
    fflush(rig->requests);
    rig->has_sent_code = true;
    assert_int_equal(fgetc(rig->answers), true);
}

void rig_disassemble(const struct rig *rig, struct text *out)
{
    ZydisDisassembledInstruction inst;
    for (uint32_t at = 0; is_arm64(rig) && at < rig->code.text_size; at++)
        text_printf(out, "0x%02x%c", rig->code.bytes[at], at % 4 == 3 ? '\n' : ' ');
    for (uint32_t at = 0; !is_arm64(rig) && at < rig->code.text_size; at += inst.info.length) {
        assert_true(ZYAN_SUCCESS(ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, at, rig->code.bytes + at,
                                                       rig->code.text_size - at, &inst)));
        text_printf(out, "%5x  %s\n", at, inst.text);
    }
}
