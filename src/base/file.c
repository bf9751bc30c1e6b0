#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

int file_read(const char *path, struct text *contents)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return errno;
    int error = 0;
    text_append(contents, "", 0);
    while (!error && !contents->failed) {
        char block[16384];
        ssize_t got = read(fd, block, sizeof block);
        if (got == 0)
            break;
        if (got > 0)
            text_append(contents, block, (size_t)got);
        else if (errno != EINTR)
            error = errno;
    }
    close(fd);
    return contents->failed ? ENOMEM : error;
}

static int write_and_close(int fd, const char *bytes, size_t size)
{
    int error = 0;
    while (size && !error) {
        ssize_t put = write(fd, bytes, size);
        if (put >= 0) {
            bytes += put;
            size -= (size_t)put;
        } else if (errno != EINTR) {
            error = errno;
        }
    }
    return close(fd) && !error ? errno : error;
}

/* `old` describes the file that is there now, or is NULL. */
static int write_beside_and_rename(const char *path, const struct stat *old, const void *bytes, size_t size)
{
    static atomic_uint serial;
    struct text temporary = {0};
    int fd;
    do {
        temporary.length = 0;
        text_printf(&temporary, "%s.%d-%u.tmp", path, (int)getpid(), atomic_fetch_add(&serial, 1));
        if (temporary.failed) {
            text_free(&temporary);
            return ENOMEM;
        }
        fd = open(temporary.chars, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    } while (fd < 0 && errno == EEXIST);

    int error = fd < 0 ? errno : 0;
    if (fd >= 0) {
        if (old)
            (void)fchmod(fd, old->st_mode & 0777);
        error = write_and_close(fd, bytes, size);
        if (!error && rename(temporary.chars, path))
            error = errno;
        if (error)
            unlink(temporary.chars);
    }
    text_free(&temporary);
    return error;
}

int file_replace(const char *path, const void *bytes, size_t size)
{
    struct stat old;
    if (stat(path, &old))
        return write_beside_and_rename(path, NULL, bytes, size);
    if (!S_ISREG(old.st_mode)) {
        int fd = open(path, O_WRONLY | O_CLOEXEC);
        return fd < 0 ? errno : write_and_close(fd, bytes, size);
    }
    /* A symbolic link stays one: its target is what gets replaced. */
    char *target = realpath(path, NULL);
    int error = write_beside_and_rename(target ? target : path, &old, bytes, size);
    free(target);
    return error;
}
