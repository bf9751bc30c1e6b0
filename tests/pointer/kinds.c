/* Correct programs: they behave alike with and without checks, and nothing is reported. */
#include "other_side.h"
#include "unit.h"

#include <sys/wait.h>
#include <unistd.h>

typedef struct node node;
HY_DECLARE_POINTERS(node);
struct node {
    int id;
    hy_owned_node next;
    hy_weak_node self;
};

static int destroyed; /* the ids, in order, as decimal digits */

static void destroy_node(node *n)
{
    destroyed = destroyed * 10 + n->id;
    hy_drop(n->next);
    hy_drop(n->self);
}
HY_DEFINE_POINTERS(node, destroy_node);

typedef struct {
    _Alignas(256) char first;
} page;
HY_POINTERS(page, NULL);

static void scopes_drop_in_reverse(void **state)
{
    {
        hy_owned(node) first = hy_new(node, (node){.id = 1});
        hy_owned(node) second = hy_new(node, (node){.id = 2, .next = hy_new(node, (node){.id = 3})});
        assert_int_equal(hy_get(hy_get(second).next).id, 3);
        assert_int_equal(destroyed, 0);
    }
    assert_int_equal(destroyed, 231);
}

static void a_move_keeps_the_value_and_its_borrows(void **state)
{
    hy_owned(node) outer = HY_EMPTY;
    hy_mut(node) view = HY_EMPTY;
    {
        hy_owned(node) inner = hy_new(node, (node){.id = 1});
        view = hy_borrow_mut(inner);
        outer = hy_move(inner);
        assert_true(hy_is_empty(inner));
        hy_drop(inner);
    }
    hy_get(view).id = 2;
    assert_true(hy_same(view, outer));
    hy_drop(outer);
    assert_int_equal(destroyed, 2);
}

static void a_field_may_be_dropped_before_its_destructor(void **state)
{
    hy_owned(node) list = hy_new(node, (node){.id = 1, .next = hy_new(node, (node){.id = 2})});
    hy_drop(hy_get(list).next);
    hy_unsafe(node) slot = hy_unsafe_alloc(node, 1);
    hy_unsafe_init(slot, 0, (node){.id = 3, .next = hy_move(list)});
    hy_drop(hy_unsafe_at(slot, 0).next);
    hy_unsafe_destroy(node, slot, 0);
    hy_unsafe_free(slot);
    assert_int_equal(destroyed, 213);
}

static void taking_does_not_destroy(void **state)
{
    hy_owned(node) p = hy_new(node, (node){.id = 1});
    assert_int_equal(hy_take(p).id, 1);
    assert_true(hy_is_empty(p));
    assert_int_equal(destroyed, 0);
}

static void a_variable_can_be_borrowed(void **state)
{
    int x = 1;
    hy_mut(int) writer = hy_mut_to(int, &x);
    hy_get(writer) = 5;
    assert_int_equal(hy_get(hy_borrow(writer)) + hy_get(hy_ref_to(int, &x)), 10);
}

static void the_last_shared_pointer_destroys(void **state)
{
    hy_owned(node) only = hy_new(node, (node){.id = 1});
    hy_shared(node) a = hy_share(only);
    hy_shared(node) b = hy_clone(a);
    hy_weak(node) weak = hy_downgrade(a);
    hy_weak(node) weak_too = hy_clone(weak);
    assert_int_equal(hy_shared_count(weak), 2);
    assert_int_equal(hy_weak_count(a), 2);

    hy_drop(a);
    a = hy_upgrade(weak);
    assert_true(hy_same(a, b));
    hy_drop(a);
    assert_int_equal(destroyed, 0);
    hy_drop(b);
    assert_int_equal(destroyed, 1);
    assert_true(hy_is_empty(hy_upgrade(weak)));
    assert_int_equal(hy_shared_count(weak), 0);
    assert_int_equal(hy_weak_count(weak), 2);
}

static void a_value_may_hold_the_last_weak_pointer_to_itself(void **state)
{
    hy_shared(node) p = hy_new_shared(node, (node){.id = 1});
    hy_get(hy_borrow_mut(p)).self = hy_downgrade(p);
    hy_drop(p);
    assert_int_equal(destroyed, 1);
}

static void empty_pointers_have_no_counts(void **state)
{
    hy_weak(int) weak = HY_EMPTY;
    hy_shared(int) shared = hy_upgrade(weak);
    assert_true(hy_is_empty(hy_clone(shared)));
    assert_int_equal(hy_shared_count(shared), 0);
    hy_drop(shared);
}

static void slots_are_destroyed_only_on_request(void **state)
{
    hy_unsafe(node) slots = hy_unsafe_alloc(node, 3);
    for (int i = 0; i < 3; i++)
        hy_unsafe_init(slots, i, (node){.id = i + 1});
    hy_unsafe(node) end = hy_unsafe_offset(slots, 3);
    hy_unsafe_destroy(node, end, -1);
    hy_unsafe_init(slots, 2, hy_unsafe_take(slots, 0));
    hy_unsafe_destroy(node, slots, 2);
    hy_unsafe_free(slots);
    assert_int_equal(destroyed, 31);
}

static void ownership_is_released_and_adopted(void **state)
{
    hy_owned(node) p = hy_new(node, (node){.id = 1});
    assert_int_equal(hy_unsafe_at(hy_unsafe_of(p), 0).id, 1);
    hy_unsafe(node) loose = hy_unsafe_release(p);
    hy_unsafe_at(loose, 0).id = 2;
    p = hy_unsafe_adopt(loose);
    hy_drop(p);
    assert_int_equal(destroyed, 2);
}

static void every_byte_value_counts_as_initialised(void **state)
{
    hy_unsafe(uint32_t) words = hy_unsafe_alloc(uint32_t, 256);
    for (uint32_t i = 0; i < 128; i++)
        hy_unsafe_init(words, i, (i + 128) * 0x01010101);
    for (int i = 0; i < 128; i++)
        memset(hy_unsafe_raw(hy_unsafe_offset(words, 128)) + i, i + 128, sizeof(uint32_t));
    for (int i = 0; i < 1024; i++)
        assert_int_equal(hy_unsafe_at(hy_unsafe_cast(uint8_t, words), i), i / 4 % 128 + 128);
    hy_unsafe_free(words);

    int array[] = {4, 5};
    assert_int_equal(hy_unsafe_at(hy_unsafe_from(int, array), 1), 5);
}

static void alignment_is_kept(void **state)
{
    hy_owned(page) p = hy_new(page, (page){1});
    assert_int_equal((uintptr_t)&hy_get(p) % 256, 0);
    for (size_t alignment = 1; alignment <= 8192; alignment *= 2) {
        hy_unsafe(char) bytes = hy_unsafe_alloc_aligned(char, 3, alignment);
        assert_false(hy_is_empty(bytes));
        assert_int_equal((uintptr_t)hy_unsafe_raw(bytes) % alignment, 0);
        hy_unsafe_free(bytes);
    }
}

static void impossible_allocations_are_empty(void **state)
{
    assert_true(hy_is_empty(hy_unsafe_alloc(int, SIZE_MAX / 4 + 2)));
    assert_true(hy_is_empty(hy_unsafe_alloc(char, SIZE_MAX - 8)));
    assert_true(hy_is_empty(hy_unsafe_alloc_aligned(double, 1, 3)));
    assert_true(hy_is_empty(hy_unsafe_alloc_aligned(double, 1, 0)));
}

static void checked_and_unchecked_code_mix(void **state)
{
    hy_owned(int) theirs = other_new(1);
    assert_int_equal(hy_get(theirs), 1);
    assert_int_equal(other_consume(hy_new(int, 2)), 2);
    hy_unsafe(int) slot = hy_unsafe_alloc(int, 1);
    other_init(slot, 3);
    assert_int_equal(hy_unsafe_at(slot, 0), 3);
    hy_unsafe_free(slot);
}

static void a_child_does_not_inherit_leaks(void **state)
{
    hy_owned(int) mine = hy_new(int, 1);
    hy_owned(int) theirs = other_new(1);
    pid_t child = fork();
    if (!child)
        _exit(hy_report_leaks() != 0);
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static int expect_no_leaks(void **state)
{
    destroyed = 0;
    return hy_report_leaks() ? -1 : 0;
}

#define TEST(name) cmocka_unit_test_teardown(name, expect_no_leaks)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(scopes_drop_in_reverse),
        TEST(a_move_keeps_the_value_and_its_borrows),
        TEST(a_field_may_be_dropped_before_its_destructor),
        TEST(taking_does_not_destroy),
        TEST(a_variable_can_be_borrowed),
        TEST(the_last_shared_pointer_destroys),
        TEST(a_value_may_hold_the_last_weak_pointer_to_itself),
        TEST(empty_pointers_have_no_counts),
        TEST(slots_are_destroyed_only_on_request),
        TEST(ownership_is_released_and_adopted),
        TEST(every_byte_value_counts_as_initialised),
        TEST(alignment_is_kept),
        TEST(impossible_allocations_are_empty),
        TEST(checked_and_unchecked_code_mix),
        TEST(a_child_does_not_inherit_leaks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
