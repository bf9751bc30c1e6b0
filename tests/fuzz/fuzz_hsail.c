/* The HSAIL parser, and all that trusts it. The first line, a comment in the seeds, throws the dice. */
#include "pipeline.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct arena arena = {0};
    struct diag log = {0};
    const uint8_t *line_end = memchr(bytes, '\n', size);
    const struct brig_module *module = hsail_assemble(&arena, "input", (const char *)bytes, size, &log);
    use_module(&arena, module, &log, dice_from(bytes, line_end ? (size_t)(line_end - bytes) : 0));
    diag_free(&log);
    arena_free(&arena);
    return 0;
}
