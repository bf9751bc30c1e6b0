/* Each thread's scratch memory for kernels: spills, private memory and group memory. */
#pragma once

#include "base/util.h"

/* Called once, first. False if the process has no thread-local key to spare. */
bool frame_start(void);

/* An address, aligned to SIMT_FRAME_ALIGNMENT, with so many bytes to each side; the thread has it until
 * its next call. NULL if memory ran out. */
void *frame_get(uint64_t below, uint64_t above);
