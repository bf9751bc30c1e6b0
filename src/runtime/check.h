/* Checked mode, on the host's side: the bounds of each launch, and its report. ir/check.h has the kernel's.
 */
#pragma once

#include "ir/check.h"
#include "runtime/buffer.h"
#include "runtime/device.h"

/* Reads the values of HALYARD_CHECK and HALYARD_TIME_LIMIT_MS, once and before any buffer is made. */
enum hyrt_status check_configure(const char *check, const char *time_limit, struct diag *log);

/* Of IR_CHECK_BOUNDS and the others: what those ask of every executable, and with a caller's level. */
unsigned checks_wanted(enum hyrt_checking level);

/* Whether some kernel may have its bounds checked, so that sources and released buffers are worth keeping. */
bool checks_are_expected(void);
uint32_t check_time_limit_ms(void);

/* Why bounds allow less than the object has, or nothing. */
enum check_flaw { FLAW_NONE, FLAW_NULL, FLAW_FREED };

struct checked_launch {
    struct dispatch *dispatch; /* NULL when none is running */
    char *kernarg;             /* the longer one; NULL if only the time is limited */
    enum check_flaw *flaws;    /* by bounds */
    struct hyrt_buffer *shadow;
    _Atomic uint32_t watchdog; /* its state */
};

/* `args` is NULL for a packet that a user wrote. False if the dispatch has failed; check_end is due anyway.
 */
bool check_begin(struct checked_launch *checked, struct dispatch *dispatch, const struct hyrt_arg *args);

/* Reports to standard error, and fails the dispatch if there was anything to report. */
void check_end(struct checked_launch *checked);

/* Keeps a source's text, for the reports of the kernels that were compiled from it to this BRIG. */
void check_remember_source(const struct hyrt_source *source, const struct text *brig);

/* Takes over a buffer that has been released, so that its addresses are not given out again for a while.
 * Returns one that is now to be freed in its place, or NULL. */
struct hyrt_buffer *quarantine_admit(struct hyrt_buffer *buffer);
