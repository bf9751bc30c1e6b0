#include "runtime/address_book.h"
#include "runtime/check.h"
#include "runtime/residence.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    HUGE_PAGE = 2 << 20,
    /* Kernels walk equal-sized buffers in step. Were those aligned alike, they would compete for the same
     * cache sets, and loads would wait for unrelated stores 4096 bytes apart. */
    STAGGER_FROM = 64 << 10,
    STAGGER = 4096 + 5 * HYRT_BUFFER_ALIGNMENT,
    STAGGER_COUNT = 13,
};

struct hyrt_buffer *hyrt_buffer_wrap(void *memory, size_t size)
{
    struct hyrt_buffer *buffer = malloc(sizeof *buffer);
    if (buffer)
        *buffer = (struct hyrt_buffer){.references = 1, .memory = memory, .size = size, .root = buffer};
    return buffer;
}

/* `size` is a multiple of the page size. */
static void *map_huge(size_t size)
{
    char *mapping = mmap(NULL, size + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED)
        return NULL;
    size_t before = -(uintptr_t)mapping % HUGE_PAGE;
    if (before)
        munmap(mapping, before);
    munmap(mapping + before + size, HUGE_PAGE - before);
    madvise(mapping + before, size, MADV_HUGEPAGE);
    return mapping + before;
}

struct hyrt_buffer *hyrt_buffer_create(size_t size)
{
    static atomic_uint serial;
    struct hyrt_buffer *buffer = size <= PTRDIFF_MAX / 2 ? hyrt_buffer_wrap(NULL, size) : NULL;
    if (!buffer)
        return NULL;

    size_t skipped = size < STAGGER_FROM ? 0 : serial++ % STAGGER_COUNT * STAGGER;
    if (size >= HUGE_PAGE) {
        buffer->mapped_size = round_up(skipped + size, (size_t)getpagesize());
        buffer->allocation = map_huge(buffer->mapped_size);
    } else {
        buffer->allocation =
            aligned_alloc(HYRT_BUFFER_ALIGNMENT, round_up(skipped + MAX(size, 1), HYRT_BUFFER_ALIGNMENT));
    }
    if (!buffer->allocation) {
        free(buffer);
        return NULL;
    }
    buffer->memory = (char *)buffer->allocation + skipped;
    return buffer;
}

struct hyrt_buffer *hyrt_buffer_create_zeroed(size_t size)
{
    struct hyrt_buffer *buffer = hyrt_buffer_create(size);
    if (buffer && !buffer->mapped_size) /* fresh pages are zero already, and stay untouched */
        memset(buffer->memory, 0, size);
    return buffer;
}

struct hyrt_buffer *hyrt_buffer_slice(struct hyrt_buffer *whole, size_t offset, size_t size)
{
    struct hyrt_buffer *slice = hyrt_buffer_wrap(whole->memory + offset, size);
    if (slice) {
        hyrt_buffer_retain(whole);
        slice->whole = whole;
        slice->root = whole->root;
    }
    return slice;
}

struct hyrt_buffer *hyrt_buffer_create_image(struct hyrt_buffer *texels, const struct image_descriptor *image)
{
    struct hyrt_buffer *handle = hyrt_buffer_create(sizeof *image);
    if (handle) {
        struct image_descriptor *copy = memcpy(handle->memory, image, sizeof *image);
        copy->data = (uintptr_t)texels->memory;
        hyrt_buffer_retain(texels);
        handle->whole = texels;
        handle->root = texels->root;
        handle->is_image = true;
    }
    return handle;
}

struct hyrt_buffer *hyrt_buffer_let_roam(struct hyrt_buffer *buffer, bool has_contents)
{
    if (buffer && gpus_are_expected())
        buffer->is_roaming = residence_let_roam(buffer, has_contents);
    return buffer;
}

struct hyrt_buffer *hyrt_buffer_publish(struct hyrt_buffer *buffer)
{
    if (!buffer || !(gpus_are_expected() || checks_are_expected()))
        return buffer;
    buffer->is_published = true;
    if (address_book_add(buffer))
        return buffer;
    buffer->is_published = false;
    hyrt_buffer_release(buffer);
    return NULL;
}

void hyrt_buffer_on_destroy(struct hyrt_buffer *buffer, void (*destroyed)(void *context), void *context)
{
    buffer->destroyed = destroyed;
    buffer->context = context;
}

void hyrt_buffer_retain(struct hyrt_buffer *buffer)
{
    buffer->references++;
}

void hyrt_buffer_release(struct hyrt_buffer *buffer)
{
    if (!buffer || --buffer->references)
        return;
    if (buffer->is_published)
        address_book_remove(buffer);
    if (buffer->residence)
        residence_destroy(buffer->residence);
    if (buffer->destroyed)
        buffer->destroyed(buffer->context);
    hyrt_buffer_release(buffer->whole);
    /* A kernel may still be given the address of a published one. */
    if (buffer->is_published && buffer->allocation && checks_are_expected() &&
        !(buffer = quarantine_admit(buffer)))
        return;
    if (buffer->mapped_size)
        munmap(buffer->allocation, buffer->mapped_size);
    else
        free(buffer->allocation);
    free(buffer);
}

void *hyrt_buffer_memory(const struct hyrt_buffer *buffer)
{
    return buffer->memory;
}

size_t hyrt_buffer_size(const struct hyrt_buffer *buffer)
{
    return buffer->size;
}
