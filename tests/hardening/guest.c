/* What the host has set is obeyed and left as it was. Each check has a process that has not yet opened the
 * device. */
#include "faces.h"
#include "process.h"
#include "runtime/scratch.h"

#include <fcntl.h>
#include <fenv.h>
#include <halyard/halyard.h>
#include <sched.h>
#include <signal.h>
#include <sys/stat.h>

#ifdef __x86_64__
#include <pmmintrin.h>
#elif defined(__aarch64__)
#include <fpu_control.h>
#endif

static int in_new_process(int (*check)(void))
{
    pid_t child = start_child();
    if (!child)
        _exit(check());
    return await_child(child);
}

/* ---- Cores ---- */

static int pretended_cores;

/* While it pretends, the process has so many cores, and its cgroups are files in the current folder. */
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
int open(const char *path, int flags, ...)
{
    static const char mounted[] = "/sys/fs/cgroup/";
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode = flags & O_CREAT ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    if (pretended_cores && strcmp(path, "/proc/self/cgroup") == 0)
        path = "membership";
    else if (pretended_cores && strncmp(path, mounted, strlen(mounted)) == 0)
        path += strlen(mounted);
    return openat(AT_FDCWD, path, flags, mode);
}

int sched_getaffinity(pid_t thread, size_t size, cpu_set_t *cores)
{
    int result = NEXT(sched_getaffinity)(thread, size, cores);
    if (pretended_cores)
        CPU_ZERO_S(size, cores);
    for (int core = 0; core < pretended_cores; core++)
        CPU_SET_S(core, size, cores);
    return result;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

/* 0 unless kernels run, and the device says the same. One of the pool's threads is only a stand-in. */
static int count_working_threads(void)
{
    unsetenv("HALYARD_THREADS");
    if (run_everywhere(full_program()) != RIGHT)
        return 0;
    await_idle_threads();
    size_t count = count_threads_with("Name:\thalyard-");
    return count == hy_device_at(0)->unit_count ? (int)count : 0;
}

static int count_on_one_core(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    return sched_setaffinity(0, sizeof one, &one) ? 0 : count_working_threads();
}

static int count_on_six_cores(void)
{
    pretended_cores = 6;
    return count_working_threads();
}

static void one_allowed_core_gets_one_thread(void **state)
{
    (void)state;
    assert_int_equal(in_new_process(count_on_one_core), 1);
}

static void nested_quotas_of_version_2_limit_the_threads(void **state)
{
    (void)state;
    assert_int_equal(mkdir("pod", 0700) || mkdir("pod/job", 0700), 0);
    put_file("membership", "0::/pod/job\n");
    put_file("pod/job/cpu.max", "900000 100000\n");
    assert_int_equal(in_new_process(count_on_six_cores), 6);
    put_file("pod/cpu.max", "250000 100000\n");
    assert_int_equal(in_new_process(count_on_six_cores), 3);
    put_file("pod/job/cpu.max", "5000 100000\n");
    assert_int_equal(in_new_process(count_on_six_cores), 1);
}

static void nested_quotas_of_version_1_limit_the_threads(void **state)
{
    (void)state;
    assert_int_equal(mkdir("cpu", 0700) || mkdir("cpu/pod", 0700) || mkdir("cpu/pod/job", 0700), 0);
    put_file("membership", "5:cpuset:/\n4:cpu,cpuacct:/pod/job\n1:name=systemd:/other\n0::/other\n");
    put_file("cpu/pod/job/cpu.cfs_quota_us", "-1\n");
    put_file("cpu/pod/job/cpu.cfs_period_us", "100000\n");
    put_file("cpu/pod/cpu.cfs_quota_us", "200000\n");
    put_file("cpu/pod/cpu.cfs_period_us", "50000\n");
    assert_int_equal(in_new_process(count_on_six_cores), 4);
    put_file("cpu/pod/job/cpu.cfs_quota_us", "150000\n");
    assert_int_equal(in_new_process(count_on_six_cores), 2);
}

/* ---- Signals ---- */

static volatile sig_atomic_t caught;

static void catch_signal(int number)
{
    if (number != SIGUSR1 && number != SIGCHLD)
        _exit(128 + number);
    caught += number == SIGUSR1;
}

static bool has_our_handlers(void)
{
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (number != SIGKILL && number != SIGSTOP && number != SIGALRM &&
            sigaction(number, NULL, &action) == 0 && action.sa_handler != catch_signal)
            return false;
    }
    return true;
}

/* The number of the first step that fails, or 0. */
static int run_with_handlers(void)
{
    sigset_t mask;
    for (int number = 1; number < NSIG; number++)
        if (number != SIGALRM)
            sigaction(number, &(struct sigaction){.sa_handler = catch_signal}, NULL);
    sigemptyset(&mask);
    sigaddset(&mask, SIGUSR2);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    setenv("HALYARD_CACHE_DIR", "cache", 1); /* so the compiler runs, and its end is a signal */
    if (run_everywhere(full_program()) != RIGHT)
        return 1;
    if (!has_our_handlers())
        return 2;

    sigset_t first;
    sigemptyset(&first);
    sigaddset(&first, SIGUSR1);
    sigprocmask(SIG_BLOCK, &first, &mask);
    for (int number = 1; number < SIGRTMIN; number++)
        if (sigismember(&mask, number) != (number == SIGUSR2))
            return 3;
    /* This thread blocks it now, so it stays pending unless one of the library's takes it. */
    kill(getpid(), SIGUSR1);
    await_idle_threads();
    if (caught)
        return 4;
    sigprocmask(SIG_SETMASK, &mask, NULL);
    return caught == 1 ? 0 : 5;
}

static void the_hosts_handlers_and_mask_stay_and_get_its_signals(void **state)
{
    (void)state;
    assert_int_equal(in_new_process(run_with_handlers), 0);
}

/* ---- Floating point ---- */

/* With every exception trapping, any arithmetic of the library's in the host's mode ends the process. Threads
 * inherit the mode of the one that starts them. */
static int run_in_odd_float_mode(void)
{
    fesetround(FE_UPWARD);
    feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(FE_ALL_EXCEPT);
    int trapping = fegetexcept();
#ifdef __x86_64__
    _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
    _MM_SET_DENORMALS_ZERO_MODE(_MM_DENORMALS_ZERO_ON);
    unsigned vector_mode = _mm_getcsr();
#elif defined(__aarch64__)
    enum { FLUSH_TO_ZERO = 1 << 24, DEFAULT_NAN = 1 << 25 };
    fpu_control_t control, control_after;
    _FPU_GETCW(control);
    control |= FLUSH_TO_ZERO | DEFAULT_NAN;
    _FPU_SETCW(control);
#endif
    for (unsigned face = 0; face < FACE_COUNT; face++)
        if (run_scenario(face, full_program(), POOL_ITEMS) != RIGHT ||
            run_scenario(face, full_program(), GROUP_ITEMS) != RIGHT)
            return 1;
#ifdef __x86_64__
    if (_mm_getcsr() != vector_mode)
        return 2;
#elif defined(__aarch64__)
    _FPU_GETCW(control_after);
    if (control_after != control)
        return 2;
#endif
    return fegetround() == FE_UPWARD && fegetexcept() == trapping && !fetestexcept(FE_ALL_EXCEPT) ? 0 : 3;
}

static void the_hosts_float_mode_is_neither_used_nor_changed(void **state)
{
    (void)state;
    assert_int_equal(in_new_process(run_in_odd_float_mode), 0);
}

int main(void)
{
    full_program();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_allowed_core_gets_one_thread),
        SCRATCH_TEST(nested_quotas_of_version_2_limit_the_threads),
        SCRATCH_TEST(nested_quotas_of_version_1_limit_the_threads),
        SCRATCH_TEST(the_hosts_handlers_and_mask_stay_and_get_its_signals),
        cmocka_unit_test(the_hosts_float_mode_is_neither_used_nor_changed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
