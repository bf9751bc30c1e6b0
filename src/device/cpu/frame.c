#include "device/cpu/frame.h"

#include "simt/simt.h"

#include <pthread.h>
#include <sys/mman.h>

/* Pages are taken only when touched, so a generous start costs nothing and few kernels need more. */
enum { LEAST_SIZE = 256 << 10, HEADER_SIZE = SIMT_FRAME_ALIGNMENT };
static const uint64_t size_limit = UINT64_C(1) << 46;

/* A thread's mapping starts with its size. */
static pthread_key_t mapping_key;

static void unmap(void *mapping)
{
    munmap(mapping, *(size_t *)mapping);
}

bool frame_start(void)
{
    return pthread_key_create(&mapping_key, unmap) == 0;
}

static size_t *replace_mapping(size_t *old, size_t size)
{
    size_t *mapping = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED)
        return NULL;
    *mapping = size;
    if (pthread_setspecific(mapping_key, mapping)) {
        unmap(mapping);
        return NULL;
    }
    if (old)
        unmap(old);
    return mapping;
}

void *frame_get(uint64_t below, uint64_t above)
{
    if (below > size_limit || above > size_limit)
        return NULL;
    size_t offset = HEADER_SIZE + round_up(below, SIMT_FRAME_ALIGNMENT);
    size_t *mapping = pthread_getspecific(mapping_key);
    if (!mapping || *mapping < offset + above)
        mapping = replace_mapping(mapping, round_up(offset + above, LEAST_SIZE));
    return mapping ? (char *)mapping + offset : NULL;
}
