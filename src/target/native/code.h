/* What a CPU back end makes of a widened function.
 *
 * The entry follows the system's calling convention. One of its parameters is the frame, an address aligned
 * to 64; spills go below it, so the thread's stack holds only saved registers.
 */
#pragma once

#include "ir/ir.h"

struct native_code {
    const uint8_t *bytes; /* position independent; the entry is the first byte, aligned to 64 */
    uint32_t size;
    uint32_t text_size;  /* constants follow the instructions */
    uint32_t spill_size; /* bytes that the code uses just below the frame */
    uint32_t spill_count, reload_count;
};

/* `level` is one of the back end's own. With `check`, the register assignment is verified. Never fails, and
 * may change `fn`. */
typedef struct native_code native_compiler(struct ir_func *fn, unsigned level, unsigned frame_param,
                                           bool check);
