/* waiting KERNELS.HSAIL: a kernel that waits for the host is never run on the host's own thread. */
#include "process.h"
#include "supply.h"
#include "unit.h"

#include <halyard/halyard.h>

enum { RAN, REFUSED, NEVER_REACHED, BROKEN };

static const char *module_path;

static int launch_and_then_let_go(long request)
{
    hy_shared(hy_context) context = hy_open(NULL);
    hy_shared(hy_function) relay = hy_compile(context, module_path, "relay");
    hy_host_buffer(int) cells = hy_host_buffer_new(context, int, 2);
    supply_refuse(request, request);
    hy_launch(context, relay, hy_grid(1), hy_block(1), cells);
    bool was_reached = supply_restore();
    __atomic_store_n(&hy_item(cells, 0), 1, __ATOMIC_RELEASE);

    const hy_error *error = hy_synchronize(context);
    if (error)
        return error->status == HY_NO_MEMORY ? REFUSED : BROKEN;
    return hy_item(cells, 1) != 2 ? BROKEN : was_reached ? RAN : NEVER_REACHED;
}

static void a_launch_with_no_thread_to_be_had_fails(void **state)
{
    (void)state;
    int ending = RAN, refusals = 0;
    for (long request = 0; ending != NEVER_REACHED; request++) {
        pid_t child = start_child();
        if (!child)
            _exit(launch_and_then_let_go(request));
        ending = await_child(child);
        assert_in_range(ending, RAN, NEVER_REACHED);
        refusals += ending == REFUSED;
    }
    assert_true(refusals > 0);
}

int main(int argc, char **argv)
{
    module_path = argv[argc - 1];
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_launch_with_no_thread_to_be_had_fails)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
