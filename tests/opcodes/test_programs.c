/* Images, fine-grained barriers and calls: sections 7, 9.2 and 10. Each file of programs/ defines &answer,
 * which maps a work-item's id to a number. */
#include "check.h"

#include "base/file.h"

#include <inttypes.h>

enum { GROUP = 64, ITEMS = 2 * GROUP, WAVE = 16 };

struct program {
    const char *path;
    uint32_t (*answer)(uint32_t id);
    uint32_t private_size; /* if it needs more than a GPU's least stack */
};

static uint32_t fibonacci(uint32_t n)
{
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

static uint32_t calls_and_fibonacci(uint32_t id)
{
    return 1000 * (2 * fibonacci(id % 11 + 1) - 1) + fibonacci(id % 11);
}

static uint32_t triangle(uint32_t id)
{
    return id * (id + 1) / 2;
}

static uint32_t sum_of_group(uint32_t id)
{
    return id / GROUP * GROUP * GROUP + triangle(GROUP - 1);
}

static uint32_t halve_while_odd(uint32_t n)
{
    return n % 2 ? 1000 + halve_while_odd(n / 2) : 2 * n;
}

static uint32_t handed_over(uint32_t id)
{
    return (id / GROUP * GROUP + 2 * WAVE + id % WAVE) * triangle(5);
}

static uint32_t mirrored_texels(uint32_t id)
{
    uint32_t first = id / GROUP * GROUP, mirrored = first + GROUP - 1 - id % GROUP;
    return mirrored + 1000 * (first + GROUP - 1) + 1000000 * (GROUP + BRIG_ADDRESSING_CLAMP_TO_EDGE);
}

static uint32_t last_of_group(uint32_t id)
{
    return id / GROUP * GROUP + GROUP - 1;
}

static uint32_t last_and_lane(uint32_t id)
{
    return last_of_group(id) + id % WAVE;
}

static uint32_t half_a_wavefront(uint32_t id)
{
    (void)id;
    return WAVE / 2;
}

#define FOR_LANES(mask)                          \
    for (unsigned lane = 0; lane < WAVE; lane++) \
        if ((mask) >> lane & 1)

static void walk(uint32_t active, const uint32_t n[WAVE], uint32_t result[WAVE]);

static void descend(uint32_t active, const uint32_t n[WAVE], unsigned shift, uint32_t result[WAVE])
{
    uint32_t smaller[WAVE] = {0}, inner[WAVE];
    FOR_LANES (active)
        smaller[lane] = n[lane] >> shift;
    if (active)
        walk(active, smaller, inner);
    FOR_LANES (active)
        result[lane] = result[lane] * 31 + inner[lane];
}

/* programs/lanes.hsail, as a machine with a stack of masks runs it. */
static void walk(uint32_t active, const uint32_t n[WAVE], uint32_t result[WAVE])
{
    uint32_t large = 0;
    FOR_LANES (active) {
        result[lane] = active;
        large |= (uint32_t)(n[lane] >= 20) << lane;
    }
    for (uint32_t trip = 0; trip < 3; trip++) {
        uint32_t looping = 0, calling = 0;
        FOR_LANES (active) {
            looping |= (uint32_t)(n[lane] % 4 > trip) << lane;
            calling |= (n[lane] - trip) % 2 << lane;
        }
        descend(looping & calling, n, 2, result);
        FOR_LANES (looping)
            result[lane] = result[lane] * 31 + (uint32_t)__builtin_popcountll(looping & low_bits(lane));
    }
    descend(large, n, 1, result);
    FOR_LANES (active)
        result[lane] = result[lane] * 31 + (uint32_t)__builtin_popcount(active);
}

static uint32_t company_in_walk(uint32_t id)
{
    uint32_t n[WAVE], result[WAVE];
    for (unsigned lane = 0; lane < WAVE; lane++)
        n[lane] = id / WAVE * WAVE + lane;
    walk((uint32_t)low_bits(WAVE), n, result);
    return result[id % WAVE];
}

static uint32_t output[ITEMS];

static unsigned check_answers(const void *context, const char *where)
{
    const struct program *program = context;
    for (uint32_t id = 0; id < ITEMS; id++)
        if (output[id] != program->answer(id)) {
            print_error("%s: item %" PRIu32 " has %" PRIu32 ", not %" PRIu32 "\n", where, id, output[id],
                        program->answer(id));
            return 1;
        }
    return 0;
}

static void check_program(void **state)
{
    const struct program *program = *state;
    struct text text = {0};
    text_puts(&text, "module &m:1:0:$full:$large:$default; ");
    assert_int_equal(file_read(program->path, &text), 0);
    text_puts(
        &text,
        "prog kernel &k(kernarg_u64 %out) { workitemabsid_u32 $s0, 0;\n"
        "{ arg_u32 %r; arg_u32 %a; st_arg_u32 $s0, [%a]; call &answer(%r)(%a); ld_arg_u32 $s1, [%r]; }\n"
        "ld_kernarg_u64 $d0, [%out]; cvt_u64_u32 $d1, $s0; mad_u64 $d0, $d1, 4, $d0;\n"
        "st_global_u32 $s1, [$d0]; ret; };\n");
    _Alignas(16) const uint64_t arguments[2] = {(uintptr_t)output};
    struct launch launch = {
        .kernarg = arguments, .grid = {ITEMS, 1, 1}, .group = {GROUP, 1, 1}, .dimensions = 1};
    launch.private_size = program->private_size;
    unsigned faults = run_everywhere((struct kernel_check){.text = text_string(&text),
                                                           .launch = launch,
                                                           .name = program->path,
                                                           .output = output,
                                                           .output_size = sizeof output,
                                                           .check = check_answers,
                                                           .context = program});
    text_free(&text);
    assert_int_equal(faults, 0);
}

#define PROGRAM(name, ...)                                 \
    {                                                      \
        name, check_program, NULL, NULL, &(struct program) \
        {                                                  \
            "programs/" name ".hsail", __VA_ARGS__         \
        }                                                  \
    }

int main(void)
{
    const struct CMUnitTest tests[] = {
        PROGRAM("fibonacci", calls_and_fibonacci), PROGRAM("frames", triangle, 32 << 10),
        PROGRAM("late_constant", triangle),        PROGRAM("leaves", half_a_wavefront),
        PROGRAM("lanes", company_in_walk),         PROGRAM("barriers", sum_of_group),
        PROGRAM("indirect", halve_while_odd),      PROGRAM("fbarriers", handed_over),
        PROGRAM("images", mirrored_texels),        PROGRAM("polling", last_of_group),
        PROGRAM("polling_lanes", last_and_lane),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
