/* What the code for a printf calls. docs/abi.md gives the buffer's format. */
#include "kernellib.h"

struct buffer {
    uint capacity;
    volatile uint used;
    uint records[];
};

global struct buffer *printf_buffer(void) PURE_INSTRUCTION("ld_kernarg_align(8)_u64:[%printf..buffer]");

/* Room for the items of a record, or null. */
global uint *__halyard_printf_reserve(uint size)
{
    global struct buffer *buffer = printf_buffer();
    if (buffer->used > buffer->capacity) /* so that the count never wraps */
        return 0;

    uint start = atomic_add(&buffer->used, size + 4);
    if (start >= buffer->capacity)
        return 0;
    bool fits = size + 4 <= buffer->capacity - start;
    buffer->records[start / 4] = fits ? size : 0;
    return fits ? &buffer->records[start / 4 + 1] : 0;
}

uint __halyard_printf_length(constant char *string)
{
    uint length = 0;
    while (string && string[length])
        length++;
    return length;
}

void __halyard_printf_copy(global char *to, constant char *string, uint length)
{
#pragma nounroll
    for (uint i = 0; i < length; i++)
        to[i] = string[i];
}
