/* The C API, with HALYARD_DEVICE=vulkan,interp. */
#include "unit.h"

#include <halyard/halyard.h>

enum { N = 128 };

static void devices_are_found_by_driver_and_described(void **state)
{
    (void)state;
    hy_shared(hy_context) gpu = hy_open("vulkan");
    assert_ptr_equal(hy_device_of(gpu), hy_device_at(0));
    assert_string_equal(hy_device_at(0)->id, "vulkan:0");
    assert_true(hy_device_at(0)->is_gpu && !(hy_device_at(0)->features & HY_HAS_SYSTEM_MEMORY));
    assert_true(!hy_device_at(1)->is_gpu && hy_device_at(1)->features & HY_HAS_SYSTEM_MEMORY);
    hy_shared(hy_context) none = hy_open("vulk");
    assert_string_equal(hy_synchronize(none)->message, "there is no device 'vulk', only: vulkan:0, interp");
}

static void buffers_and_events_cross_devices(void **state)
{
    (void)state;
    hy_shared(hy_context) gpu = hy_open(NULL);
    hy_shared(hy_context) host = hy_open("interp");
    hy_shared(hy_function) on_gpu = hy_compile(gpu, HY_BESIDE("kernels.cl"), "next");
    hy_shared(hy_function) on_host = hy_compile(host, HY_BESIDE("kernels.cl"), "next");
    hy_host_buffer(int) seen = hy_host_buffer_new(host, int, N);
    hy_buffer(int) kept = hy_buffer_new(host, int, N);
    for (int turn = 1; turn <= 2; turn++) {
        hy_item(seen, 3) = 10 * turn;
        hy_launch(gpu, on_gpu, hy_grid(2), hy_block(N / 2), kept, seen);
        hy_shared(hy_event) sent = hy_record(gpu);
        hy_wait_for(host, sent);
        hy_launch(host, on_host, hy_grid(2), hy_block(N / 2), kept, kept);
        hy_shared(hy_event) returned = hy_record(host);
        hy_wait_for(gpu, returned);
        hy_launch(gpu, on_gpu, hy_grid(2), hy_block(N / 2), seen, kept);
        assert_null(hy_synchronize(gpu));
        assert_int_equal(hy_item(seen, 3), 10 * turn + 3);
        assert_int_equal(hy_item(seen, N - 1), 3 * turn);
    }
    hy_launch(gpu, on_host, hy_grid(1), hy_block(1), kept, kept);
    assert_string_equal(hy_synchronize(gpu)->message, "kernel 'next' was built for another device");
}

static void a_kernel_beyond_the_device_cannot_be_found(void **state)
{
    (void)state;
    hy_shared(hy_context) gpu = hy_open(NULL);
    hy_shared(hy_function) widen = hy_compile(gpu, HY_BESIDE("kernels.cl"), "widen");
    const hy_error *error = hy_synchronize(gpu);
    assert_int_equal(!error, !!(hy_device_of(gpu)->features & HY_HAS_DOUBLES));
    assert_true(!error || (error->status == HY_BAD_MODULE && strstr(error->message, "needs doubles")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(devices_are_found_by_driver_and_described),
        cmocka_unit_test(buffers_and_events_cross_devices),
        cmocka_unit_test(a_kernel_beyond_the_device_cannot_be_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
