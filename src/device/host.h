/* The machine that this process runs on. */
#pragma once

#include "runtime/runtime.h"

/* Fills in what the devices that run on the host's processor have in common. */
void host_describe(struct hyrt_agent *agent, uint32_t unit_count);

/* How many threads can run at once, by the affinity mask and the cgroup's quota. */
uint32_t host_core_count(void);

/* The tightest CPU quota, in whole cores, of the cgroups that `membership` lists (as /proc/self/cgroup does)
 * and of their ancestors, under the mount point `root`. UINT32_MAX if there is none. */
uint32_t cgroup_core_limit(const char *root, const char *membership);

/* The bytes of last-level cache within reach of so many cores, by one core's `cache` folder in sysfs. 0 if
 * that does not tell. */
uint64_t last_cache_size(const char *caches, uint32_t core_count);
