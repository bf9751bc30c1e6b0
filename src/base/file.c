#include "base/file.h"

#include "base/limits.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

bool has_extension(const char *path, const char *extension)
{
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

bool is_source_path(const char *path)
{
    return has_extension(path, ".cl") || has_extension(path, ".clcpp");
}

static int read_to_end(int fd, size_t limit, struct text *contents)
{
    struct stat file;
    if (fstat(fd, &file))
        return errno;
    if (!S_ISREG(file.st_mode))
        limit = MIN(limit, MAX_STREAM_SIZE);
    else if ((size_t)file.st_size > limit)
        return EFBIG;
    text_append(contents, "", 0);
    for (size_t total = 0; !contents->failed;) {
        char block[16384];
        ssize_t got = read(fd, block, sizeof block);
        if (got == 0)
            return 0;
        if (got < 0 && errno != EINTR)
            return errno;
        size_t size = (size_t)MAX(got, 0);
        if ((total += size) > limit)
            return EFBIG;
        text_append(contents, block, size);
    }
    return ENOMEM;
}

static int read_at_most(const char *path, size_t limit, struct text *contents)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return errno;
    int error = read_to_end(fd, limit, contents);
    close(fd);
    return error;
}

int file_read(const char *path, struct text *contents)
{
    return read_at_most(path, SIZE_MAX, contents);
}

const char *file_read_program(const char *path, struct text *contents)
{
    bool is_source = is_source_path(path);
    int error = read_at_most(path, is_source ? MAX_SOURCE_SIZE : MAX_MODULE_SIZE, contents);
    if (error == EFBIG)
        return is_source ? SOURCE_TOO_LARGE : MODULE_TOO_LARGE;
    return error ? strerror(error) : NULL;
}

bool file_read_to_quote(const char *path, struct text *contents)
{
    struct stat file;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode) &&
           read_at_most(path, MAX_SOURCE_SIZE, contents) == 0;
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
