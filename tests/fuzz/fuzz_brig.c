/* The BRIG reader, and all that trusts it. The header's hash, which no reader looks at, throws the dice. */
#include "brig_mutator.h"
#include "pipeline.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct arena arena = {0};
    struct diag log = {0};
    BrigModuleHeader header = {0};
    memcpy(&header, bytes, MIN(size, sizeof header));
    const struct brig_module *module = brig_open(&arena, "input", bytes, size, &log);
    use_module(&arena, module, &log, dice_from(header.hash, sizeof header.hash));
    diag_free(&log);
    arena_free(&arena);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t capacity, unsigned seed)
{
    struct dice dice = {seed};
    if (!one_in(&dice, 4) && mutate_brig(bytes, size, &dice))
        return size;
    uint64_t new_size = LLVMFuzzerMutate(bytes, size, capacity);
    if (new_size >= sizeof(BrigModuleHeader) && !one_in(&dice, 16))
        memcpy(bytes + offsetof(BrigModuleHeader, byteCount), &new_size, sizeof new_size);
    return new_size;
}
