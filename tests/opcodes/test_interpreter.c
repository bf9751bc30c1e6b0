/* What the interpreter promises beyond single instructions. */
#include "check.h"

#include "device/interp/interp.h"
#include "ir/lift.h"

#include <pthread.h>

enum { GROUPS = 40, GROUP_ITEMS = 48, THREADS = 2 };

/* All wait for the last wavefront of their group, and then count themselves by compare-and-swap. */
static const char text[] = "module &m:1:0:$full:$large:$default;\n"
                           "prog kernel &k(kernarg_u64 %count) {\n"
                           "    group_u32 %flag;\n"
                           "    st_group_u32 0, [%flag];\n"
                           "    barrier;\n"
                           "    workitemid_u32 $s0, 0;\n"
                           "    cmp_lt_b1_u32 $c0, $s0, 32;\n"
                           "    cbr_b1 $c0, @wait;\n"
                           "    atomicnoret_st_group_screl_wg_b32 [%flag], 1;\n"
                           "@wait:\n"
                           "    atomic_ld_group_scacq_wg_b32 $s1, [%flag];\n"
                           "    cmp_eq_b1_u32 $c0, $s1, 0;\n"
                           "    cbr_b1 $c0, @wait;\n"
                           "    ld_kernarg_u64 $d0, [%count];\n"
                           "@retry:\n"
                           "    atomic_ld_global_rlx_agent_b32 $s1, [$d0];\n"
                           "    add_u32 $s2, $s1, 1;\n"
                           "    atomic_cas_global_rlx_agent_b32 $s2, [$d0], $s1, $s2;\n"
                           "    cmp_ne_b1_u32 $c0, $s1, $s2;\n"
                           "    cbr_b1 $c0, @retry;\n"
                           "    ret;\n"
                           "};\n";

struct fixture {
    struct arena arena;
    struct diag diag;
    struct ir_func *fn;
    struct launch launch;
    uint32_t count;
    _Atomic uint32_t idle_flag;
    _Alignas(16) uint32_t *arguments[2];
};

static void lift(void *context)
{
    struct fixture *f = context;
    struct runner runner = {.arena = &f->arena, .diag = &f->diag};
    assert_true(runner_build(&runner, text));
    f->fn = ir_lift(&f->arena, runner.program, runner.program->kernels, (struct lift_options){0}, &f->diag);
    f->arguments[0] = &f->count;
    f->launch = (struct launch){.kernarg = (void *)f->arguments,
                                .grid = {GROUPS * GROUP_ITEMS, 1, 1},
                                .group = {GROUP_ITEMS, 1, 1},
                                .group_count = {GROUPS, 1, 1},
                                .dimensions = 1,
                                .group_size = runner.survey.group_size,
                                .unit_count = THREADS,
                                .idle_flag = &f->idle_flag};
}

static void *run_second_half(void *context)
{
    struct fixture *f = context;
    return interp_run_groups(f->fn, &f->launch, 1, GROUPS / 2, GROUPS / 2) ? f : NULL;
}

static void waiting_work_items_let_others_run_on_every_thread(void **state)
{
    (void)state;
    struct fixture f = {0};
    pthread_t thread;
    void *result;
    assert_true(arena_try(&f.arena, lift, &f));

    assert_int_equal(pthread_create(&thread, NULL, run_second_half, &f), 0);
    assert_true(interp_run_groups(f.fn, &f.launch, 0, 0, GROUPS / 2));
    assert_int_equal(pthread_join(thread, &result), 0);
    assert_non_null(result);
    assert_int_equal(f.count, GROUPS * GROUP_ITEMS);
    arena_free(&f.arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(waiting_work_items_let_others_run_on_every_thread)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
