/* The host's half of a kernel's printf. docs/abi.md gives the buffer's format. */
#pragma once

#include "base/text.h"

enum { PRINTF_BUFFER_SIZE = 4 << 20, PRINTF_HEADER_SIZE = 8 };

/* Makes the buffer empty. It touches only the header, and `size` is at least that. */
void printf_buffer_init(void *buffer, size_t size);

/* The bytes that hold anything, the header's included. It reads only the header. */
size_t printf_buffer_used(const void *buffer, size_t size);

/* Appends what the launch printed; the buffer may hold any bytes at all.
 * False if some output was lost, because the buffer was full or damaged. */
bool printf_buffer_format(const void *buffer, size_t size, struct text *out);
