#include "device/host.h"
#include "scratch.h"

#include <sched.h>

static void the_tightest_quota_of_any_ancestor_counts(void **state)
{
    (void)state;
    assert_int_equal(mkdir("a", 0700) | mkdir("a/b", 0700), 0);
    put_file("a/b/cpu.max", "max 100000\n");
    assert_int_equal(cgroup_core_limit(".", "0::/a/b\n"), UINT32_MAX);
    put_file("a/cpu.max", "250000 100000\n");
    assert_int_equal(cgroup_core_limit(".", "0::/a/b\n"), 3);
    put_file("a/b/cpu.max", "10000 100000\n");
    assert_int_equal(cgroup_core_limit(".", "0::/a/b"), 1);
    put_file("cpu.max", "800000 100000\n");
    assert_int_equal(cgroup_core_limit(".", "0::/\n"), 8);
    assert_int_equal(cgroup_core_limit(".", "0::/not/mounted\n"), 8);
    assert_int_equal(cgroup_core_limit(".", "nonsense\n\n"), UINT32_MAX);
}

static void the_first_version_of_cgroups_is_read(void **state)
{
    (void)state;
    assert_int_equal(mkdir("cpu", 0700) | mkdir("cpu/job", 0700), 0);
    put_file("cpu/cpu.cfs_quota_us", "-1\n");
    put_file("cpu/job/cpu.cfs_quota_us", "200000\n");
    put_file("cpu/job/cpu.cfs_period_us", "50000\n");
    assert_int_equal(cgroup_core_limit(".", "5:memory:/x\n4:cpuacct,cpu:/job\n"), 4);
    assert_int_equal(cgroup_core_limit(".", "3:cpuset:/job\n"), UINT32_MAX);
}

static void the_last_cache_is_the_second_where_there_is_no_third(void **state)
{
    (void)state;
    assert_int_equal(last_cache_size(".", 4), 0);
    assert_int_equal(mkdir("index2", 0700), 0);
    put_file("index2/level", "2\n");
    put_file("index2/size", "512K\n");
    put_file("index2/shared_cpu_map", "0f\n");
    assert_int_equal(last_cache_size(".", 4), 512 << 10);
    assert_int_equal(last_cache_size(".", 5), 1024 << 10);

    assert_int_equal(mkdir("index3", 0700), 0);
    put_file("index3/level", "3\n");
    put_file("index3/shared_cpu_map", "00000001,0000000f\n");
    assert_int_equal(last_cache_size(".", 5), 0); /* the firmware gave no size */
    put_file("index3/size", "8192K\n");
    assert_int_equal(last_cache_size(".", 5), 8192 << 10);
}

static void affinity_limits_the_cores(void **state)
{
    (void)state;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    assert_int_equal(host_core_count(), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(the_tightest_quota_of_any_ancestor_counts),
        SCRATCH_TEST(the_first_version_of_cgroups_is_read),
        SCRATCH_TEST(the_last_cache_is_the_second_where_there_is_no_third),
        cmocka_unit_test(affinity_limits_the_cores),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
