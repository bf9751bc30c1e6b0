/* Every row of the AArch64 table, at every size and with random operands, against llvm-mc. */
#include "base/text.h"
#include "target/arm64/encode.h"
#include "unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ROUNDS = 12, MOST_SAMPLES = A_ENCODABLE_COUNT * 10 * ROUNDS + 8192 };

#define X(id, bits, form, sizes, syntax) [A_##id] = {syntax, sizes},
static const struct {
    const char *syntax;
    unsigned sizes;
} rows[A_ENCODABLE_COUNT] = {ARM64_OPCODES(X)};
#undef X

struct sample {
    struct arm64_inst inst;
    uint64_t value; /* that i stands for, if it is encoded */
};

static int32_t below(int32_t limit)
{
    static uint64_t state;
    state = state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (int32_t)((state >> 32) * (uint64_t)limit >> 32);
}

static bool uses(struct arm64_inst inst, const char *token)
{
    return strstr(rows[inst.op].syntax, token) != NULL;
}

static uint64_t repeated_run(unsigned period, unsigned ones, unsigned turn, unsigned width)
{
    uint64_t bits = 0;
    for (unsigned at = 0; at < width; at++)
        bits |= (uint64_t)((at + turn) % period < ones) << at;
    return bits;
}

static void choose_address(struct arm64_inst *inst, int32_t size)
{
    inst->j = below(2) ? BY_OFFSET : below(BY_SCALED_WORD + 1);
    inst->m = inst->j == BY_OFFSET ? 0 : (uint8_t)below(31);
    inst->i = inst->j != BY_OFFSET ? 0 : below(2) ? size * below(4096) : below(512) - 256;
}

static void choose_immediates(struct sample *sample)
{
    struct arm64_inst *inst = &sample->inst;
    int32_t size = 1 << log2_size_of(inst->as), bits = 8 * size;
    switch (arm64_form_of(inst->op)) {
    case FORM_GPR:
    case FORM_LEFT: inst->i = below(bits); break;
    case FORM_RIGHT: inst->i = 1 + below(bits); break;
    case FORM_EXTENDED: inst->i = below(5); break;
    case FORM_ARITHMETIC: inst->i = below(4096), inst->j = 12 * below(2); break;
    case FORM_MOVE_WIDE: inst->i = below(65536), inst->j = 16 * below(size / 2); break;
    case FORM_BITFIELD: inst->i = below(bits), inst->j = below(bits); break;
    case FORM_BYTES: inst->i = below(is_full(inst->as) ? 16 : 8); break;
    case FORM_LANE:
    case FORM_LANE_MEMORY: inst->i = below(16 / size); break;
    case FORM_SHIFTED: inst->i = below(256), inst->j = 8 * below(4); break;
    case FORM_PAIR: inst->i = size * (below(128) - 64); break;
    case FORM_BRANCH: inst->i = below(16384) - 8192, inst->j = uses(*inst, "%j") ? below(64) : 0; break;
    case FORM_MEMORY: choose_address(inst, size); return;
    case FORM_BYTE_MASK:
        inst->i = below(256);
        for (unsigned byte = 0; byte < 8; byte++)
            sample->value |= (inst->i >> byte & 1 ? UINT64_C(0xff) : 0) << 8 * byte;
        break;
    case FORM_LOGICAL:
        sample->value = repeated_run(16, 1 + (unsigned)below(15), (unsigned)below(16), (unsigned)bits);
        inst->i = arm64_logical_immediate(sample->value, (unsigned)bits);
        break;
    default: inst->i = below(2);
    }
    inst->i = uses(*inst, "%i") || uses(*inst, "%A") || uses(*inst, "%Z") ? inst->i : 0;
    inst->j = uses(*inst, "%c") ? below(IF_LE + 1) : inst->j;
}

static struct sample random_sample(unsigned op, unsigned as)
{
    struct sample sample = {.inst = {.op = (uint16_t)op, .as = (uint8_t)as}};
    struct arm64_inst *inst = &sample.inst;
    /* All differ, as some instructions require. */
    int32_t first = below(31), step = 1 + below(30);
    inst->d = uses(*inst, "%d") ? (uint8_t)(op == A_CCMP || op == A_CCMP_I ? below(16) : first) : 0;
    inst->n = uses(*inst, "%n") || uses(*inst, "%M") ? (uint8_t)((first + step) % 31) : 0;
    inst->m = uses(*inst, "%m") ? (uint8_t)((first + 2 * step) % 31) : 0;
    inst->a = uses(*inst, "%a") ? (uint8_t)((first + 3 * step) % 31) : 0;
    choose_immediates(&sample);
    return sample;
}

static void print_address(struct text *out, struct arm64_inst inst)
{
    bool is_scaled = inst.j == BY_SCALED_INDEX || inst.j == BY_SCALED_WORD, is_word = inst.j >= BY_WORD;
    if (inst.j == BY_OFFSET)
        text_printf(out, "[x%d, #%d]", inst.n, inst.i);
    else if (is_scaled)
        text_printf(out, "[x%d, %c%d, %s #%u]", inst.n, "xw"[is_word], inst.m, is_word ? "sxtw" : "lsl",
                    log2_size_of(inst.as));
    else
        text_printf(out, "[x%d, %c%d%s]", inst.n, "xw"[is_word], inst.m, is_word ? ", sxtw" : "");
}

static void print_token(struct text *out, struct sample sample, char token)
{
    static const char *const lanes[] = {[AS_8B] = "8b", "16b", "4h", "8h", "2s", "4s",
                                        "1d",           "2d",  "1q", "",   "",   ""};
    static const char *const conditions[] = {"eq", "ne", "hs", "lo", "mi", "pl", "vs",
                                             "vc", "hi", "ls", "ge", "lt", "gt", "le"};
    struct arm64_inst inst = sample.inst;
    unsigned size = log2_size_of(inst.as);
    const int32_t numbers[] = {inst.d, inst.n, inst.m, inst.a, inst.i, inst.j};
    const char *const words[] = {size == 3 ? "x" : "w",
                                 (const char *[]){"b", "h", "s", "d", "q"}[size],
                                 lanes[inst.as],
                                 lanes[AS_8B + is_full(inst.as)],
                                 lanes[(inst.as | 1) + 2],
                                 (const char *[]){"b", "h", "", "", ""}[size],
                                 lanes[inst.as | 1],
                                 is_full(inst.as) ? "x" : "w",
                                 is_full(inst.as) ? "2" : "",
                                 inst.i ? "a" : "",
                                 inst.i ? "l" : ""};
    static const char number_tokens[] = "dnmaij", word_tokens[] = "RFTBLSWG2AZ";
    if (token == 'i' && sample.value)
        text_printf(out, "%#llx", (unsigned long long)sample.value);
    else if (token == 'c')
        text_printf(out, "%s", conditions[inst.j]);
    else if (token == 'M')
        print_address(out, inst);
    else if (strchr(number_tokens, token))
        text_printf(out, "%d", numbers[strchr(number_tokens, token) - number_tokens]);
    else
        text_printf(out, "%s", words[strchr(word_tokens, token) - word_tokens]);
}

static void print_sample(struct text *out, struct sample sample)
{
    const char *at = rows[sample.inst.op].syntax;
    /* llvm-mc finds the unscaled form of the others by itself. */
    if (sample.inst.op == A_PRFM && (sample.inst.i < 0 || sample.inst.i % 8)) {
        text_printf(out, "prfum");
        at += strlen("prfm");
    }
    for (; *at; at++)
        if (*at == '%')
            print_token(out, sample, *++at);
        else
            text_printf(out, "%c", *at);
    text_printf(out, "\n");
}

static void compare_with_llvm(const struct sample *samples, unsigned count)
{
    char path[] = "/tmp/halyard-arm64-XXXXXX", line[256];
    struct text listing = {0}, command = {0};
    for (unsigned i = 0; i < count; i++)
        print_sample(&listing, samples[i]);
    int file = mkstemp(path);
    assert_int_equal(write(file, listing.chars, listing.length), listing.length);
    unlink(path);
    text_printf(&command,
                "llvm-mc-19 --triple=aarch64 --mattr=+lse,+dotprod --show-encoding </proc/self/fd/%d", file);
    FILE *answer = popen(command.chars, "r"); /* NOLINT(cert-env33-c): a fixed command */
    unsigned seen = 0, wrong = 0;
    while (answer && fgets(line, sizeof line, answer)) {
        char *at = strstr(line, "encoding: [");
        if (!at || seen == count)
            continue;
        uint32_t expected = 0, word = arm64_encode(samples[seen++].inst);
        at += strlen("encoding: ");
        for (unsigned byte = 0; byte < 4; byte++)
            expected |= (uint32_t)strtoul(at + 1, &at, 16) << 8 * byte;
        if (word != expected && wrong++ < 20)
            print_error("%08x, not %08x: %s", word, expected, line);
    }
    assert_true(answer && pclose(answer) == 0);
    close(file);
    text_free(&listing);
    text_free(&command);
    assert_int_equal(seen, count);
    assert_int_equal(wrong, 0);
}

static void every_instruction(void **state)
{
    static struct sample samples[MOST_SAMPLES];
    unsigned count = 0;
    (void)state;
    for (unsigned op = A_NONE + 1; op < A_ENCODABLE_COUNT; op++)
        for (unsigned as = AS_8B; as <= AS_1Q; as++) {
            bool is_one_lane = as == AS_1D && strstr(rows[op].syntax, "%T");
            for (unsigned round = 0; rows[op].sizes >> log2_size_of(as) & 1 && !is_one_lane && round < ROUNDS;
                 round++)
                samples[count++] = random_sample(op, as);
        }
    compare_with_llvm(samples, count);
}

static void every_logical_immediate(void **state)
{
    static struct sample samples[MOST_SAMPLES];
    unsigned count = 0;
    (void)state;
    for (unsigned width = 32; width <= 64; width += 32)
        for (unsigned period = 2; period <= width; period *= 2)
            for (unsigned run = period; run < period * period; run++) {
                uint64_t bits = repeated_run(period, run / period, run % period, width);
                samples[count++] = (struct sample){
                    {A_AND_I, width == 64 ? AS_1D : AS_2S, .i = arm64_logical_immediate(bits, width)}, bits};
            }
    compare_with_llvm(samples, count);
    static const uint64_t others[] = {
        0, UINT64_MAX, 5, 0x1234, UINT64_C(0xff00000000ff00ff), UINT64_C(0x0000000100000003)};
    for (unsigned i = 0; i < COUNT_OF(others); i++)
        assert_int_equal(arm64_logical_immediate(others[i], 64), -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_instruction),
                                       cmocka_unit_test(every_logical_immediate)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
