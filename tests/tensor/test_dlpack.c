#include "unit.h"

#include <halyard/dlpack.h>

static int deletions;
static float elements[12];
static int64_t shape[] = {3, 4};

static void count_deletion(DLManagedTensor *managed)
{
    assert_non_null(managed);
    deletions++;
}

static DLManagedTensor foreign(void)
{
    deletions = 0;
    return (DLManagedTensor){
        {elements, {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, shape, NULL, 0}, NULL, count_deletion};
}

static void an_import_lasts_as_long_as_its_buffer(void **state)
{
    (void)state;
    hy_shared(hy_context) context = hy_open(NULL);
    hy_host_buffer(float) buffer = {0};
    DLManagedTensor managed = foreign();
    managed.dl_tensor.strides = (int64_t[]){-4, 1};
    managed.dl_tensor.byte_offset = 8 * sizeof(float);

    hy_tensor(float) t = hy_from_dlpack(context, float, &managed, &buffer);
    assert_ptr_equal(&hy_at(t, 2, 1), &elements[1]);
    assert_ptr_equal(hy_buffer_address(buffer), elements);
    assert_int_equal(hy_buffer_length(buffer), 12);

    DLManagedTensor *again = hy_to_dlpack(hy_transpose(t), buffer, NULL);
    hy_drop(buffer);
    assert_int_equal(deletions, 0);
    assert_ptr_equal(&hy_at(hy_dlpack_view(const float, &again->dl_tensor), 1, 2), &elements[1]);
    again->deleter(again);
    assert_int_equal(deletions, 1);
}

static void expect_refusal(DLManagedTensor managed, const char *words)
{
    hy_shared(hy_context) context = hy_open(NULL);
    hy_host_buffer(float) buffer = {0};
    const char *error = hy_tensor_error(hy_from_dlpack(context, float, &managed, &buffer));

    assert_true(error && strstr(error, words));
    assert_true(hy_is_empty(buffer));
    assert_int_equal(deletions, 1);
}

static void a_refused_import_is_deleted_once(void **state)
{
    (void)state;
    DLManagedTensor managed;
#define REFUSED(change, words) \
    managed = foreign();       \
    managed.dl_tensor.change;  \
    expect_refusal(managed, words)
    REFUSED(dtype.code = kDLInt, "element type");
    REFUSED(dtype.lanes = 4, "element type");
    REFUSED(device.device_type = kDLCUDA, "host's memory");
    REFUSED(ndim = 7, "rank");
    REFUSED(byte_offset = 2, "aligned");
    REFUSED(data = NULL, "no data");
    REFUSED(shape = ((int64_t[]){-1, 2}), "negative");
    REFUSED(strides = ((int64_t[]){INT64_MAX, 1}), "overflows");
}

static void a_refused_export_says_why(void **state)
{
    (void)state;
    hy_shared(hy_context) context = hy_open(NULL);
    hy_host_buffer(float) buffer = hy_host_buffer_new(context, float, 12);
    const char *error = NULL;

    assert_null(hy_to_dlpack(hy_tensor_over(elements, 12), buffer, &error));
    assert_non_null(strstr(error, "not inside"));
    assert_null(hy_to_dlpack(hy_read_only(hy_tensor_of(buffer, 12)), buffer, &error));
    assert_non_null(strstr(error, "read-only"));
    assert_int_equal(hy_shared_count(buffer), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_import_lasts_as_long_as_its_buffer),
        cmocka_unit_test(a_refused_import_is_deleted_once),
        cmocka_unit_test(a_refused_export_says_why),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
