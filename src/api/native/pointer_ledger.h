/* What checked code has allocated. A pointer that unchecked code made has no record, and passes every check.
 */
#pragma once

#include <halyard/pointer.h>

enum step {
    STEP_USE,
    STEP_USE_COUNTS,
    STEP_ADOPT,
    STEP_RELEASE,
    STEP_FREE,
    STEP_DROP,
    STEP_DROP_WEAK,
    STEP_DESTROY, /* the value is gone */
    STEP_FORGET,  /* and now its counts too */
};

/* Returns the tag of new, uninitialised memory, or 0 without memory for the record. */
uint64_t ledger_add(void *address, size_t size, const char *type, const char *site);

/* These report and abort if the step is a mistake. The site may be NULL. */
void ledger_step(struct hy_pointer p, enum step step, const char *site);
void ledger_drop_empty(struct hy_pointer p, const char *site);
