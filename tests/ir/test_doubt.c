/* Which bounds a launch is seen to keep to. tests/random holds the ranges behind that to real runs. */
#include "random/runner.h"
#include "unit.h"

#include <stdio.h>
#include <string.h>

enum { GRID = 256, GROUP = 64, ELEMENTS = 100 };

/* `before` runs with the work-item's id in $s0 and n in $s1, and leaves an index in $s2. */
static const char module[] =
    "module &m:1:0:$full:$large:$default;\n"
    "prog kernel &k(kernarg_u64 %%p, kernarg_u32 %%n)\n"
    "{\n"
    "    workitemabsid_u32 $s0, 0; ld_kernarg_u32 $s1, [%%n];\n"
    "    %s\n"
    "    ld_kernarg_u64 $d0, [%%p]; cvt_s64_s32 $d1, $s2; mad_u64 $d0, $d1, 4, $d0;\n"
    "    st_global_align(4)_u32 $s0, [$d0];\n"
    "    %s\n"
    "@end: ret;\n"
    "};\n";

struct sample {
    const char *before, *after;
    uint32_t greatest_safe_n; /* 0 if none can be told */
};

static const struct sample samples[] = {
    {"cmp_ge_b1_s32 $c0, $s0, $s1; cbr_b1 $c0, @end; mov_b32 $s2, $s0;", "", ELEMENTS},
    {"add_u32 $s2, $s0, 3; cmp_ge_b1_u32 $c0, $s0, $s1; cbr_b1 $c0, @end;", "", ELEMENTS - 3},
    {"min_s32 $s2, $s0, $s1;", "", ELEMENTS - 1},
    {"rem_s32 $s2, $s0, $s1;", "", ELEMENTS},
    {"mov_b32 $s2, 0; @again:", "add_u32 $s2, $s2, 1; cmp_ne_b1_u32 $c0, $s2, $s1; cbr_b1 $c0, @again;",
     ELEMENTS},
    {"mov_b32 $s2, 0; @again:", "add_u32 $s2, $s2, 4; cmp_lt_b1_s32 $c0, $s2, $s1; cbr_b1 $c0, @again;",
     ELEMENTS},
    {"mov_b32 $s2, $s1; @again:", "sub_u32 $s2, $s2, 1; cmp_ge_b1_s32 $c0, $s2, 0; cbr_b1 $c0, @again;",
     ELEMENTS - 1},
    {"mov_b32 $s2, $s1; @again:", "shr_u32 $s2, $s2, 1; cmp_ne_b1_u32 $c0, $s2, 0; cbr_b1 $c0, @again;",
     ELEMENTS - 1},
    /* It steps over the limit, wraps below zero, or comes from memory. */
    {"mov_b32 $s2, 0; @again:", "add_u32 $s2, $s2, 7; cmp_ne_b1_u32 $c0, $s2, $s1; cbr_b1 $c0, @again;", 0},
    {"shl_u32 $s2, $s0, 24; cmp_ge_b1_s32 $c0, $s2, $s1; cbr_b1 $c0, @end;", "", 0},
    {"ld_kernarg_u64 $d0, [%p]; ld_global_u32 $s2, [$d0];", "", 0},
};

struct question {
    struct arena arena;
    const struct sample *sample;
    uint32_t n, misalignment;
    bool is_doubted;
};

static void ask(void *context)
{
    struct question *q = context;
    struct diag diag = {0};
    struct runner runner = {.arena = &q->arena, .diag = &diag};
    assert_true(runner_build(&runner, arena_printf(&q->arena, module, q->sample->before, q->sample->after)));
    const struct ir_func *fn = finalize_lift_for_cpu(&q->arena, runner.program, runner.program->kernels,
                                                     (struct check_request){.kinds = IR_CHECK_BOUNDS}, &diag);
    const struct ir_checks *checks = fn->kernel->checks;
    uint32_t number = VEC_LAST(checks->sites).bounds;

    char *kernarg = arena_alloc(&q->arena, 1, checks->records_at);
    struct check_bounds bounds = {
        .low = 0x10000 + q->misalignment, .readable = 4 * ELEMENTS, .writable = 4 * ELEMENTS};
    memcpy(kernarg, &bounds.low, sizeof bounds.low);
    memcpy(kernarg + sizeof bounds.low, &q->n, sizeof q->n);
    memcpy(kernarg + checks->bounds_at + number * sizeof bounds, &bounds, sizeof bounds);
    struct launch launch = {.kernarg = kernarg,
                            .grid = {GRID, 1, 1},
                            .group = {GROUP, 1, 1},
                            .group_count = {GRID / GROUP, 1, 1}};
    q->is_doubted = ir_doubted_bounds(&q->arena, fn, &launch) & check_bounds_bit(number);
}

static bool is_doubted(const struct sample *sample, uint32_t n, uint32_t misalignment)
{
    struct question q = {.sample = sample, .n = n, .misalignment = misalignment};
    assert_true(arena_try(&q.arena, ask, &q));
    arena_free(&q.arena);
    return q.is_doubted;
}

static void doubt_begins_one_element_past_the_end(void **state)
{
    (void)state;
    for (const struct sample *sample = samples; sample < samples + COUNT_OF(samples); sample++) {
        uint32_t n = sample->greatest_safe_n;
        if ((n && is_doubted(sample, n, 0)) || !is_doubted(sample, n + 1, 0))
            fail_msg("%s %s", sample->before, sample->after);
    }
}

static void a_misaligned_pointer_is_doubted(void **state)
{
    (void)state;
    assert_true(is_doubted(samples, ELEMENTS, 2));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(doubt_begins_one_element_past_the_end),
        cmocka_unit_test(a_misaligned_pointer_is_doubted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
