#include "base/file.h"

#include "base/limits.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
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

static size_t folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash + 1 - path) : 0;
}

/* A link in /proc, where /dev/stdout leads, stands for an open file, whatever name it shows. */
static bool is_descriptor(const struct stat *link)
{
    struct stat proc;
    return lstat("/proc/self", &proc) == 0 && proc.st_dev == link->st_dev;
}

/* Follows links up to a file, a descriptor's link, or a free name, for which `found` gets a mode of 0. */
static int find_target(const char *path, struct text *target, struct stat *found)
{
    enum { MAX_LINKS = 40 };
    text_puts(target, path);
    for (int links = 0; !target->failed && links < MAX_LINKS; links++) {
        if (lstat(target->chars, found)) {
            found->st_mode = 0;
            return errno == ENOENT ? 0 : errno;
        }
        if (!S_ISLNK(found->st_mode) || is_descriptor(found))
            return 0;
        /* Linux refuses to follow a stranger's link in a folder such as /tmp, and so must we. */
        if (faccessat(AT_FDCWD, target->chars, F_OK, AT_EACCESS) && errno != ENOENT)
            return errno;
        char next[PATH_MAX];
        ssize_t length = readlink(target->chars, next, sizeof next);
        if (length <= 0)
            return errno;
        target->length = *next == '/' ? 0 : folder_length(target->chars);
        text_append(target, next, (size_t)length);
    }
    return target->failed ? ENOMEM : ELOOP;
}

/* Its name begins as the target's does. -1, with errno set, if it cannot be made. */
static int open_temporary(const char *target, mode_t mode, struct text *name)
{
    enum { LONGEST_STEM = NAME_MAX - 32 };
    static atomic_uint serial;
    int fd;
    do {
        name->length = 0;
        text_printf(name, "%.*s.%d-%u.tmp", (int)folder_length(target) + LONGEST_STEM, target, (int)getpid(),
                    atomic_fetch_add(&serial, 1));
        errno = ENOMEM;
        fd = name->failed ? -1 : open(name->chars, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    } while (fd < 0 && errno == EEXIST);
    return fd;
}

static int write_beside(struct replacement *replacement, const struct stat *old, const void *bytes,
                        size_t size)
{
    const char *target = replacement->target.chars;
    if (old->st_mode && faccessat(AT_FDCWD, target, W_OK, AT_EACCESS))
        return errno;
    int fd = open_temporary(target, old->st_mode ? 0600 : 0666, &replacement->temporary);
    if (fd < 0) {
        int error = errno;
        text_free(&replacement->temporary);
        return error;
    }
    if (old->st_mode) {
        if (fchown(fd, old->st_uid, old->st_gid))
            (void)!fchown(fd, (uid_t)-1, old->st_gid);
        (void)fchmod(fd, old->st_mode & 0777);
    }
    return write_and_close(fd, bytes, size);
}

int replacement_prepare(struct replacement *replacement, const char *path, const void *bytes, size_t size)
{
    struct stat old = {0};
    *replacement = (struct replacement){0};
    int error = find_target(path, &replacement->target, &old);
    if (!error && (!old.st_mode || S_ISREG(old.st_mode))) {
        error = write_beside(replacement, &old, bytes, size);
    } else if (!error) {
        int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
        error = fd < 0 ? errno : write_and_close(fd, bytes, size);
    }
    if (error)
        replacement_discard(replacement);
    return error;
}

int replacement_commit(struct replacement *replacement)
{
    const char *temporary = replacement->temporary.chars;
    int error = temporary && rename(temporary, replacement->target.chars) ? errno : 0;
    if (!error)
        text_free(&replacement->temporary);
    replacement_discard(replacement);
    return error;
}

void replacement_discard(struct replacement *replacement)
{
    if (replacement->temporary.chars)
        unlink(replacement->temporary.chars);
    text_free(&replacement->temporary);
    text_free(&replacement->target);
}

int file_replace(const char *path, const void *bytes, size_t size)
{
    struct replacement replacement;
    int error = replacement_prepare(&replacement, path, bytes, size);
    return error ? error : replacement_commit(&replacement);
}
