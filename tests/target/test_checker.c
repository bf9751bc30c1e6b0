/* The allocator on a machine of two registers, and its checker on allocations that were spoiled. */
#include "target/regalloc/mach.h"
#include "unit.h"

enum { A = 1, B, C, SUM, TOTAL };

struct fixture {
    struct arena arena;
    struct mach_inst insts[5];
    struct mach_phi no_phis[1];
    struct mach_block block;
    struct mach_func fn;
};

/* Three values are live at once, so A, which is needed last, must be spilled. */
static void allocate(struct fixture *f)
{
    *f = (struct fixture){.insts = {{.def = A},
                                    {.def = B},
                                    {.def = C},
                                    {.def = SUM, .uses = {B, C}, .flags = MACH_TIED},
                                    {.def = TOTAL, .uses = {SUM, A}}}};
    f->block = (struct mach_block){.phis = f->no_phis, .insts = f->insts, .inst_count = COUNT_OF(f->insts)};
    f->fn = (struct mach_func){&f->arena, .classes = {3}, .class_sizes = {8, 8, 8}, .blocks = &f->block,
                               .block_count = 1};
    for (mach_value value = 0; value <= TOTAL; value++)
        mach_new_value(&f->fn, (struct mach_value_info){.size = 8});
    mach_allocate(&f->fn);
    assert_null(mach_check(&f->fn));
}

static void spills_the_furthest_use(void **state)
{
    struct fixture f;
    (void)state;
    allocate(&f);
    assert_int_equal(f.block.moves.count, 2);
    assert_int_equal(f.block.moves.items[0].to, mach_home(A));
    assert_int_equal(f.block.moves.items[1].from, mach_home(A));
    arena_free(&f.arena);
}

static void finds_each_fault(void **state)
{
    (void)state;
    for (unsigned fault = 0; fault < 7; fault++) {
        struct fixture f;
        allocate(&f);
        switch (fault) {
        case 0: f.block.moves.count--; break;
        case 1: f.block.moves.items[0].before = 3; break;
        case 2: f.insts[2].def_reg = f.insts[1].def_reg; break;
        case 3: f.insts[3].clobbers = 1; break;
        case 4: f.insts[4].flags = MACH_EARLY; break;
        case 5: f.insts[4].def_reg = 2; break;
        default: mach_info(&f.fn, A)->slot = f.fn.frame_size + 8;
        }
        assert_non_null(mach_check(&f.fn));
        arena_free(&f.arena);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(spills_the_furthest_use),
                                       cmocka_unit_test(finds_each_fault)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
