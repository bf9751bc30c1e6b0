/* bugs NAME: commits one mistake. Each comment is a message that must name its line (test_reports.py). */
#include "other_side.h"

static int use_after_move(void)
{
    hy_owned(int) p = hy_new(int, 1);
    hy_owned(int) q = hy_move(p); /* note: the pointer was moved */
    return hy_get(p);             /* error: use after move */
}

static int second_move(void)
{
    hy_owned(int) p = hy_new(int, 1);
    other_consume(hy_move(p));        /* note: the pointer was moved */
    return other_consume(hy_move(p)); /* error: use after move */
}

static int clone_after_move(void)
{
    hy_shared(int) p = hy_new_shared(int, 1);
    hy_shared(int) q = hy_move(p);  /* note: the pointer was moved */
    hy_shared(int) r = hy_clone(p); /* error: use after move */
    return 0;
}

static int use_after_drop(void)
{
    hy_owned(int) p = hy_new(int, 1);
    hy_drop(p);       /* note: the pointer was dropped */
    return hy_get(p); /* error: use after drop */
}

static int use_of_empty(void)
{
    hy_unsafe(int) p = HY_EMPTY;
    return hy_unsafe_at(p, 3); /* error: use of an empty pointer */
}

static int borrow_outlives_scope(void)
{
    hy_ref(int) view;
    {
        hy_owned(int) p = hy_new(int, 1); /* note: the int was allocated */
        view = hy_borrow(p);
    }
    hy_owned(int) same_address = hy_new(int, 2);
    return hy_get(view); /* error: stale borrow */
}

static int borrow_outlives_its_record(void)
{
    hy_owned(int) p = hy_new(int, 1);
    hy_ref(int) view = hy_borrow(p);
    hy_drop(p);
    for (int i = 0; i < 10000; i++)
        other_consume(hy_new(int, i));
    return hy_get(view); /* error: stale borrow */
}

static int borrow_outlives_unchecked_drop(void)
{
    hy_owned(int) p = hy_new(int, 1); /* note: the int was allocated */
    hy_ref(int) view = hy_borrow(p);
    other_consume(hy_move(p));
    return hy_get(view); /* error: stale borrow */
}

static int borrow_with_only_weak_left(void)
{
    hy_shared(int) p = hy_new_shared(int, 1); /* note: the int was allocated */
    hy_weak(int) weak = hy_downgrade(p);
    hy_ref(int) view = hy_borrow(p);
    hy_drop(p);          /* note: and its life ended */
    return hy_get(view); /* error: stale borrow */
}

static int double_drop(void)
{
    hy_owned(int) p = hy_new(int, 1);
    hy_drop(p); /* note: the pointer was dropped */
    hy_drop(p); /* error: double drop */
    return 0;
}

static int double_drop_of_a_copy(void)
{
    hy_owned(int) p = hy_new(int, 1); /* note: the int was allocated */
    hy_owned_int copy = p;
    hy_drop(p);    /* note: and its life ended */
    hy_drop(copy); /* error: double drop */
    return 0;
}

static int double_drop_at_scope_end(void)
{
    hy_shared(int) p = hy_new_shared(int, 1); /* error: double drop */
    hy_shared(int) not_a_clone = p;
    return 0;
}

static int double_drop_of_a_weak(void)
{
    hy_shared(int) p = hy_new_shared(int, 1); /* note: the int was allocated */
    hy_weak(int) weak = hy_downgrade(p);
    hy_weak_int copy = weak;
    hy_drop(weak);
    hy_drop(copy); /* error: double drop */
    return 0;
}

static int double_free(void)
{
    hy_unsafe(int) p = hy_unsafe_alloc(int, 2); /* note: the int was allocated */
    hy_unsafe_free(p);                          /* note: and its life ended */
    hy_unsafe_free(p);                          /* error: double free */
    return 0;
}

static int free_of_the_middle(void)
{
    hy_unsafe(int) p = hy_unsafe_alloc(int, 2); /* note: the int was allocated */
    hy_unsafe_free(hy_unsafe_offset(p, 1));     /* error: the pointer is not at the start */
    return 0;
}

static int free_of_an_owned_value(void)
{
    hy_owned(int) p = hy_new(int, 1); /* note: the int was allocated */
    hy_unsafe_free(hy_unsafe_of(p));  /* error: double free, or free of memory that has an owner */
    return 0;
}

static int free_of_the_stack(void)
{
    int x = 1;
    hy_unsafe_free(hy_unsafe_from(int, &x)); /* error: this memory did not come from */
    return 0;
}

static int read_before_init(void)
{
    hy_unsafe(int) p = hy_unsafe_alloc(int, 2); /* note: the int was allocated */
    hy_unsafe_init(p, 0, 1);
    return hy_unsafe_at(p, 1); /* error: use of an uninitialised slot */
}

static int read_after_take(void)
{
    hy_unsafe(int) p = hy_unsafe_alloc(int, 2); /* note: the int was allocated */
    hy_unsafe_init(p, 0, 1);
    int taken = hy_unsafe_take(p, 0);
    return taken + hy_unsafe_at(p, 0); /* error: use of an uninitialised slot */
}

static int double_destroy(void)
{
    hy_unsafe(int) p = hy_unsafe_alloc(int, 2); /* note: the int was allocated */
    hy_unsafe_init(p, 0, 1);
    hy_unsafe_destroy(int, p, 0);
    hy_unsafe_destroy(int, p, 0); /* error: use of an uninitialised slot */
    return 0;
}

static int past_the_end(void)
{
    hy_unsafe(int) p = hy_unsafe_alloc(int, 2); /* note: the int was allocated */
    hy_unsafe_init(p, 2, 1);                    /* error: access out of bounds */
    return 0;
}

static int before_the_start(void)
{
    hy_unsafe(int) p = hy_unsafe_alloc(int, 2); /* note: the int was allocated */
    return hy_unsafe_at(p, -1);                 /* error: access out of bounds */
}

static int leak_of_slots(void)
{
    hy_unsafe(int) p = hy_unsafe_alloc(int, 2); /* error: leak: the int allocated here was never freed */
    return hy_is_empty(p);
}

static int leak_by_assignment(void)
{
    hy_owned(int) p = hy_new(int, 1); /* error: leak: the int allocated here was never dropped */
    p = hy_new(int, 2);
    return 0;
}

static int leak_of_a_weak(void)
{
    hy_shared(int) p = hy_new_shared(int, 1); /* error: leak: a weak pointer */
    hy_weak_int weak = hy_downgrade(p);
    return hy_is_empty(weak);
}

#define BUG(name) {#name, name}

static const struct {
    const char *name;
    int (*commit)(void);
} bugs[] = {
    BUG(use_after_move),
    BUG(second_move),
    BUG(clone_after_move),
    BUG(use_after_drop),
    BUG(use_of_empty),
    BUG(borrow_outlives_scope),
    BUG(borrow_outlives_its_record),
    BUG(borrow_outlives_unchecked_drop),
    BUG(borrow_with_only_weak_left),
    BUG(double_drop),
    BUG(double_drop_of_a_copy),
    BUG(double_drop_at_scope_end),
    BUG(double_drop_of_a_weak),
    BUG(double_free),
    BUG(free_of_the_middle),
    BUG(free_of_an_owned_value),
    BUG(free_of_the_stack),
    BUG(read_before_init),
    BUG(read_after_take),
    BUG(double_destroy),
    BUG(past_the_end),
    BUG(before_the_start),
    BUG(leak_of_slots),
    BUG(leak_by_assignment),
    BUG(leak_of_a_weak),
};

int main(int argc, char **argv)
{
    for (size_t i = 0; argc == 2 && i < sizeof bugs / sizeof *bugs; i++)
        if (strcmp(argv[1], bugs[i].name) == 0)
            return bugs[i].commit();
    return 2;
}
