/* What the parts of checked mode share. */
#pragma once

#include "runtime/check.h"

static inline const struct ir_kernel *kernel_of(const struct checked_launch *checked)
{
    return checked->dispatch->kernel->checked;
}

static inline struct check_bounds *bounds_of(const struct checked_launch *checked)
{
    return (struct check_bounds *)(checked->kernarg + kernel_of(checked)->checks->bounds_at);
}

static inline bool is_unbounded(const struct check_bounds *bounds)
{
    return bounds->readable >> 48;
}

/* How far apart the numbers of two groups' first work-items are. */
static inline uint64_t group_step(const struct launch *launch)
{
    return round_up((uint64_t)launch->group[0] * launch->group[1] * launch->group[2], CHECK_GROUP_STEP);
}

void fill_bounds(const struct checked_launch *checked, const struct hyrt_arg *args);
bool quarantine_find(uint64_t address, uint64_t *start);

/* Lengthens the group segment, and gives the bounds their shadows. False if the dispatch has failed. */
bool add_shadows(struct checked_launch *checked);

bool watchdog_start(struct checked_launch *checked);
void watchdog_stop(struct checked_launch *checked);

/* Leaves `text` empty if the file's text cannot be had. */
void find_source(const struct hsail_program *program, const char *name, struct text *text);
void report_findings(const struct checked_launch *checked);
