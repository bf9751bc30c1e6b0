/* What keeps a runaway compilation from taking the machine with it. The runtime keeps the time. */
#include "base/file.h"
#include "base/limits.h"
#include "hlc/hlc.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

/* On top of what is mapped already, which under a sanitizer is terabytes. Clang inherits the limit. */
static void limit_memory(void)
{
    struct text pages = {0};
    struct rlimit memory;
    if (file_read("/proc/self/statm", &pages) == 0 && getrlimit(RLIMIT_AS, &memory) == 0) {
        rlim_t mapped = strtoull(pages.chars, NULL, 10) * (rlim_t)getpagesize();
        memory.rlim_cur = MIN(memory.rlim_cur, mapped + ((rlim_t)COMPILER_MEMORY_GIB << 30));
        (void)setrlimit(RLIMIT_AS, &memory);
    }
    text_free(&pages);
}

static void end_group(int signal_number)
{
    (void)signal_number;
    kill(0, SIGKILL);
}

void confine_process(void)
{
    limit_memory();
    /* The runtime gives us a process group, which the terminal's Ctrl-C then does not reach. */
    if (getpgrp() == getpid()) {
        (void)signal(SIGHUP, end_group);
        (void)prctl(PR_SET_PDEATHSIG, SIGHUP);
    }
}
