/* The host's half of a kernel's printf. docs/abi.md gives the buffer's format. */
#pragma once

#include "base/text.h"

enum { PRINTF_BUFFER_SIZE = 4 << 20 };

/* Makes the buffer empty. It touches only the first 8 bytes, and `size` is at least that. */
void printf_buffer_init(void *buffer, size_t size);

/* Appends what the launch printed; the buffer may hold any bytes at all.
 * False if some output was lost, because the buffer was full or damaged. */
bool printf_buffer_format(const void *buffer, size_t size, struct text *out);
