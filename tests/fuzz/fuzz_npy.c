/* The .npy reader. What it accepts is written out and read again. */
#include "cli/array.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct npy npy, again;
    if (npy_open((const char *)bytes, size, &npy))
        return 0;
    assert(npy.size <= size);
    struct arena arena = {0};
    struct text file = {0};
    void *elements = arena_alloc(&arena, npy.size, 1);
    npy_read(&npy, elements);
    npy_write(&npy.array, elements, &file);

    const char *problem = npy_open(file.chars, file.length, &again);
    assert(!problem && again.array.dtype == npy.array.dtype && again.array.rank == npy.array.rank);
    assert(memcmp(again.array.shape, npy.array.shape, npy.array.rank * sizeof *npy.array.shape) == 0);
    assert(again.size == npy.size && memcmp(again.data, elements, npy.size) == 0);
    text_free(&file);
    arena_free(&arena);
    return 0;
}
