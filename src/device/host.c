#include "device/host.h"

#include "base/file.h"
#include "finalize/finalize.h"
#include "ir/lift.h"
#include "runtime/wait.h"

#include <ctype.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef __x86_64__
#include <cpuid.h>
#elif defined(__aarch64__)
#include <sys/auxv.h>
#endif

#define FIRST_CORE "/sys/devices/system/cpu/cpu0"

/* Reads up to two numbers from a small file; one that is not there, such as "max", is 0. */
static void read_numbers(const char *folder, const char *name, long long numbers[2])
{
    struct text path = {0}, contents = {0};
    numbers[0] = numbers[1] = 0;
    text_printf(&path, "%s/%s", folder, name);
    if (!path.failed && file_read(path.chars, &contents) == 0) {
        char *rest;
        numbers[0] = strtoll(contents.chars, &rest, 10);
        numbers[1] = strtoll(rest, NULL, 10);
    }
    text_free(&contents);
    text_free(&path);
}

static uint32_t folder_core_limit(const char *folder, bool is_unified)
{
    long long quota[2], period[2];
    read_numbers(folder, is_unified ? "cpu.max" : "cpu.cfs_quota_us", quota);
    if (quota[0] > 0 && !is_unified) {
        read_numbers(folder, "cpu.cfs_period_us", period);
        quota[1] = period[0];
    }
    if (quota[0] <= 0 || quota[1] <= 0)
        return UINT32_MAX;
    return (uint32_t)MIN(divide_up((uint64_t)quota[0], (uint64_t)quota[1]), UINT32_MAX);
}

/* A container may see only the end of its path mounted, so folders that are missing do not end the walk. */
static uint32_t hierarchy_core_limit(const char *root, bool is_unified, const char *path, size_t length)
{
    struct text folder = {0};
    uint32_t limit = UINT32_MAX;
    for (size_t end = 0; end <= length; end++) {
        if (end < length ? path[end] != '/' : length == 1)
            continue;
        folder.length = 0;
        text_printf(&folder, "%s%s%.*s", root, is_unified ? "" : "/cpu", (int)end, path);
        uint32_t here = folder.failed ? UINT32_MAX : folder_core_limit(folder.chars, is_unified);
        limit = MIN(limit, here);
    }
    text_free(&folder);
    return limit;
}

static bool lists_cpu(const char *controllers, const char *end)
{
    for (const char *at = controllers; at < end; at += strcspn(at, ",:") + 1)
        if (strcspn(at, ",:") == 3 && strncmp(at, "cpu", 3) == 0)
            return true;
    return false;
}

uint32_t cgroup_core_limit(const char *root, const char *membership)
{
    uint32_t limit = UINT32_MAX;
    /* Each line is NUMBER:CONTROLLERS:PATH, with no controllers for the unified hierarchy. */
    for (const char *line = membership, *end; *line; line = end + (*end != '\0')) {
        end = strchrnul(line, '\n');
        const char *first = memchr(line, ':', (size_t)(end - line));
        const char *second = first ? memchr(first + 1, ':', (size_t)(end - first - 1)) : NULL;
        if (second && (second == first + 1 || lists_cpu(first + 1, second))) {
            uint32_t here =
                hierarchy_core_limit(root, second == first + 1, second + 1, (size_t)(end - second - 1));
            limit = MIN(limit, here);
        }
    }
    return limit;
}

uint32_t host_core_count(void)
{
    cpu_set_t allowed[8]; /* for 8,192 cores */
    long count = sched_getaffinity(0, sizeof allowed, allowed) == 0 ? CPU_COUNT_S(sizeof allowed, allowed)
                                                                    : sysconf(_SC_NPROCESSORS_ONLN);
    struct text membership = {0};
    uint32_t limit = UINT32_MAX;
    if (file_read("/proc/self/cgroup", &membership) == 0)
        limit = cgroup_core_limit("/sys/fs/cgroup", membership.chars);
    text_free(&membership);
    return MIN((uint32_t)MAX(count, 1), limit);
}

static const char *processor_name(void)
{
#ifdef __x86_64__
    static union {
        unsigned words[12];
        char chars[49];
    } brand;
    for (unsigned i = 0, *word = brand.words; i < 3; i++, word += 4)
        __cpuid(0x80000002 + i, word[0], word[1], word[2], word[3]);
    for (size_t end = strlen(brand.chars); end && brand.chars[end - 1] == ' '; end--)
        brand.chars[end - 1] = '\0';
    return *brand.chars ? brand.chars + strspn(brand.chars, " ") : "CPU";
#elif defined(__aarch64__)
    /* It has no name to read, so it goes by its extensions. */
    static char name[32];
    unsigned long has = getauxval(AT_HWCAP);
    snprintf(name, sizeof name, "AArch64%s%s%s", has & HWCAP_ATOMICS ? " +lse" : "",
             has & HWCAP_ASIMDHP ? " +fp16" : "", has & HWCAP_ASIMDDP ? " +dotprod" : "");
    return name;
#else
    return "CPU";
#endif
}

/* 0 if unknown. Only the first lines of /proc/cpuinfo are read: all of it is slow on a large machine. */
static uint32_t clock_mhz(void)
{
    long long khz[2];
    read_numbers(FIRST_CORE "/cpufreq", "cpuinfo_max_freq", khz);
    if (khz[0] > 0)
        return (uint32_t)(khz[0] / 1000);
    char head[512] = "";
    int fd = open("/proc/cpuinfo", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    const char *field = read(fd, head, sizeof head - 1) > 0 ? strstr(head, "cpu MHz") : NULL;
    close(fd);
    return field && (field = strchr(field, ':')) ? (uint32_t)strtoul(field + 1, NULL, 10) : 0;
}

static unsigned count_sharers(const char *cache)
{
    struct text path = {0}, map = {0};
    unsigned count = 0;
    text_printf(&path, "%s/shared_cpu_map", cache);
    if (!path.failed && file_read(path.chars, &map) == 0)
        for (char *word = map.chars; isxdigit((unsigned char)*word); word += *word == ',')
            count += (unsigned)__builtin_popcountl(strtoul(word, &word, 16));
    text_free(&map);
    text_free(&path);
    return count;
}

uint64_t last_cache_size(const char *caches, uint32_t core_count)
{
    /* The first two are the first level's. Many Arm processors have no third level. */
    enum { SECOND_LEVEL = 2, THIRD_LEVEL = 3 };
    struct text cache = {0};
    long long level[2] = {0}, kib[2] = {0};
    for (int index = THIRD_LEVEL; index >= SECOND_LEVEL && !level[0]; index--) {
        cache.length = 0;
        text_printf(&cache, "%s/index%d", caches, index);
        read_numbers(text_string(&cache), "level", level);
    }
    read_numbers(text_string(&cache), "size", kib);
    unsigned sharer_count = kib[0] > 0 ? count_sharers(cache.chars) : 0;
    text_free(&cache);
    return sharer_count ? 1024 * (uint64_t)kib[0] * divide_up(core_count, sharer_count) : 0;
}

/* The C library knows only the whole package's, which on a processor of many dies is far more than a few
 * cores have; and on AArch64 it knows none. */
static uint64_t cache_size_for(uint32_t unit_count)
{
    uint64_t size = last_cache_size(FIRST_CORE "/cache", unit_count);
    if (size)
        return size;
    long whole = MAX(sysconf(_SC_LEVEL3_CACHE_SIZE), sysconf(_SC_LEVEL2_CACHE_SIZE));
    return (uint64_t)MAX(whole, 0);
}

static uint32_t cache_line_size(void)
{
    long size = sysconf(_SC_LEVEL1_DCACHE_LINESIZE);
    return size > 0 ? (uint32_t)size : CACHE_LINE;
}

void host_describe(struct hyrt_agent *agent, uint32_t unit_count)
{
    *agent = (struct hyrt_agent){
        .features = HYRT_ALL_FEATURES,
        .name = processor_name(),
        .kind = HYRT_AGENT_CPU,
        .unit_count = unit_count,
        .wave_size = IR_DEFAULT_WAVE_SIZE,
        .max_group_items = CPU_MAX_GROUP_ITEMS,
        .max_group_size = CPU_MAX_GROUP_SIZE,
        .max_private_size = CPU_MAX_PRIVATE_SIZE,
        .max_kernarg_size = CPU_MAX_KERNARG_SIZE,
        .clock_mhz = clock_mhz(),
        .cache_line_size = cache_line_size(),
        .cache_size = cache_size_for(unit_count),
        .memory_size = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)getpagesize(),
    };
    agent->max_buffer_size = agent->memory_size;
}
