/* perf looks for the symbols of generated code in /tmp/perf-PID.map, one "START SIZE NAME" to a line. */
#include "device/cpu/perf_map.h"

#include "device/devices.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* perf gives its children this variable. */
static bool is_wanted(void)
{
    const char *wish = setting("HALYARD_PERF");
    return wish ? strcmp(wish, "1") == 0 : setting("PERF_BUILDID_DIR") != NULL;
}

void perf_map_add(const char *kernel, const void *code, size_t size)
{
    if (!is_wanted())
        return;
    char path[64];
    (void)snprintf(path, sizeof path, "/tmp/perf-%d.map", (int)getpid());
    /* Anyone can make a file of that name, so it must be a plain one of our own. */
    int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
    if (file < 0)
        return;
    struct stat status;
    if (fstat(file, &status) == 0 && S_ISREG(status.st_mode) && status.st_uid == geteuid() &&
        status.st_nlink == 1)
        (void)dprintf(file, "%jx %zx %.*s\n", (uintmax_t)(uintptr_t)code, size, (int)strcspn(kernel, "\n"),
                      kernel);
    close(file);
}
