/* Each platform lives in its own process, which is stopped whenever it is not being
 * asked for something, so its idle threads cannot take time from another platform. */
#include "yardstick.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TIMEOUT_SECONDS = 30 };

static char temporary[MAX_PATH_LENGTH];

void children_setup(void)
{
    const char *root = getenv("TMPDIR");
    snprintf(temporary, sizeof temporary, "%s/yardstick-XXXXXX", root ? root : "/tmp");
    if (!mkdtemp(temporary))
        die("cannot create %s", temporary);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

void children_cleanup(void)
{
    nftw(temporary, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

bool transfer(int fd, void *data, size_t bytes, bool sending)
{
    for (char *at = data; bytes;) {
        ssize_t done = sending ? send(fd, at, bytes, MSG_NOSIGNAL) : recv(fd, at, bytes, 0);
        if (done < 0 && errno == EINTR)
            continue;
        if (done <= 0)
            return false;
        at += done;
        bytes -= done;
    }
    return true;
}

/* One private folder is both the loader's vendor list and the runtime's cache. */
static void set_environment(struct platform *p)
{
    char folder[MAX_PATH_LENGTH + 32], icd[sizeof folder + 16];
    snprintf(folder, sizeof folder, "%s/%d-%u", temporary, p->index, p->cache);
    snprintf(icd, sizeof icd, "%s/only.icd", folder);
    if (mkdir(folder, 0700) == 0) {
        FILE *file = fopen(icd, "w");
        if (!file || fprintf(file, "%s\n", p->library) < 0 || fclose(file))
            die("cannot write %s", icd);
    }
    unsetenv("OCL_ICD_FILENAMES");
    setenv("OCL_ICD_VENDORS", folder, 1);
    setenv("XDG_CACHE_HOME", folder, 1);
    setenv("HALYARD_CACHE_DIR", folder, 1);
    setenv("POCL_CACHE_DIR", folder, 1);
    setenv("CUDA_CACHE_PATH", folder, 1);
    for (char *s = p->settings ? strtok(p->settings, ",") : NULL; s; s = strtok(NULL, ","))
        putenv(s);
}

static void child_start(struct platform *p)
{
    int ends[2];
    fflush(NULL);
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) || (p->pid = fork()) < 0)
        die("cannot start a worker: %s", strerror(errno));
    if (!p->pid) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        set_environment(p);
        dup2(ends[1], WORKER_FD);
        fcntl(WORKER_FD, F_SETFD, 0);
        dup2(STDERR_FILENO, STDOUT_FILENO);
        execl("/proc/self/exe", "yardstick", "--worker", (char *)NULL);
        die("cannot run a worker: %s", strerror(errno));
    }
    close(ends[1]);
    p->socket = ends[0];
    struct timeval limit = {.tv_sec = TIMEOUT_SECONDS};
    setsockopt(p->socket, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
}

/* Returns the worker's wait status. */
int child_end(struct platform *p)
{
    int status = 0;
    if (p->pid) {
        kill(p->pid, SIGKILL);
        waitpid(p->pid, &status, 0);
        close(p->socket);
        p->pid = 0;
    }
    return status;
}

/* Starts the worker if need be. After an error, a crash or a hang, the worker is gone. */
bool child_call(struct platform *p, struct request q, struct reply *r, void *output, size_t bytes)
{
    if (p->pid)
        kill(p->pid, SIGCONT);
    else
        child_start(p);
    q.platform = p->index;
    siginfo_t state;
    bool ok = transfer(p->socket, &q, sizeof q, true) && transfer(p->socket, r, sizeof *r, false) &&
              transfer(p->socket, output, bytes, false) && !kill(p->pid, SIGSTOP) &&
              !waitid(P_PID, p->pid, &state, WSTOPPED | WEXITED | WNOWAIT) && state.si_code == CLD_STOPPED;
    int status = ok ? 0 : child_end(p);
    if (WIFSIGNALED(status))
        fprintf(stderr, "yardstick: %s: %s\n", p->name,
                WTERMSIG(status) == SIGKILL ? "no answer in time" : strsignal(WTERMSIG(status)));
    return ok;
}
