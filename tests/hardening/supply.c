#include "supply.h"

#include "base/util.h"
#include "process.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>

/* AddressSanitizer's start-up calls these before it can check anything. */
#define UNCHECKED __attribute__((no_sanitize("address", "undefined")))

static __typeof__(free) *_Atomic next_free;
static atomic_bool is_rationed;
static _Thread_local bool is_exempt;
static atomic_long requests, first_refused, last_refused, blocks, mapped_pages;

void supply_refuse(long first, long last)
{
    requests = 0;
    first_refused = first;
    last_refused = last;
    is_rationed = true;
}

bool supply_restore(void)
{
    is_rationed = false;
    return requests > first_refused;
}

struct holdings supply_holdings(void)
{
    await_idle_threads();
    return (struct holdings){blocks, mapped_pages};
}

UNCHECKED static bool refuses(void)
{
    if (!is_rationed || is_exempt)
        return false;
    long number = requests++;
    if (number < first_refused || number > last_refused)
        return false;
    errno = ENOMEM;
    return true;
}

/* Under AddressSanitizer each object of an arena comes from malloc, and there are hundreds. So of one
 * caller's requests in a row, few get a number. */
UNCHECKED static bool is_passed_over(const void *caller)
{
    enum { NUMBERED_EVERY = SANITIZED ? 256 : 1 };
    static _Thread_local const void *previous;
    static _Thread_local unsigned repeats;
    if (!is_rationed)
        return false;
    repeats = caller == previous ? repeats + 1 : 0;
    previous = caller;
    return repeats % NUMBERED_EVERY;
}

UNCHECKED static void *counted(void *block)
{
    next_free = NEXT(free); /* not in `free`, which dlsym itself may call */
    blocks += block != NULL;
    return block;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved */
UNCHECKED void *malloc(size_t size)
{
    return !is_passed_over(__builtin_return_address(0)) && refuses() ? NULL : counted(NEXT(malloc)(size));
}

UNCHECKED void *calloc(size_t count, size_t size)
{
    return refuses() ? NULL : counted(NEXT(calloc)(count, size));
}

UNCHECKED void *realloc(void *block, size_t size)
{
    void *moved = refuses() ? NULL : NEXT(realloc)(block, size);
    return block ? moved : counted(moved);
}

UNCHECKED void *aligned_alloc(size_t alignment, size_t size)
{
    return refuses() ? NULL : counted(NEXT(aligned_alloc)(alignment, size));
}

UNCHECKED int posix_memalign(void **block, size_t alignment, size_t size)
{
    int error = refuses() ? ENOMEM : NEXT(posix_memalign)(block, alignment, size);
    counted(error ? NULL : *block);
    return error;
}

/* The C library's own versions of these two call the above, but a sanitizer's do not. */
void *reallocarray(void *block, size_t count, size_t size)
{
    return __builtin_mul_overflow(count, size, &size) ? NULL : realloc(block, size);
}

char *strdup(const char *string)
{
    size_t size = strlen(string) + 1;
    char *copy = malloc(size);
    return copy ? memcpy(copy, string, size) : NULL;
}

UNCHECKED void free(void *block)
{
    if (block) {
        blocks--;
        atomic_load (&next_free)(block);
    }
}

static long pages_in(size_t size)
{
    return (long)divide_up(size, (uint64_t)getpagesize());
}

void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
    void *pages = refuses() ? MAP_FAILED : NEXT(mmap)(address, size, protection, flags, fd, offset);
    mapped_pages += pages == MAP_FAILED ? 0 : pages_in(size);
    return pages;
}

int munmap(void *pages, size_t size)
{
    mapped_pages -= pages_in(size);
    return NEXT(munmap)(pages, size);
}

int mprotect(void *pages, size_t size, int protection)
{
    return refuses() ? -1 : NEXT(mprotect)(pages, size, protection);
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*body)(void *), void *argument)
{
    return refuses() ? EAGAIN : NEXT(pthread_create)(thread, attributes, body, argument);
}

/* The sanitizer calls it as a thread starts, and cannot do without. */
UNCHECKED int pthread_getattr_np(pthread_t thread, pthread_attr_t *attributes)
{
    is_exempt = true;
    int error = NEXT(pthread_getattr_np)(thread, attributes);
    is_exempt = false;
    return error;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
