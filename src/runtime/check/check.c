/* What is to be checked, and the beginning and end of a checked launch. */
#include "runtime/check/parts.h"
#include "runtime/report.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { KERNARG_ALIGNMENT = 256, LONGEST_TIME_LIMIT_MS = 24 * 60 * 60 * 1000 };

static enum hyrt_checking least_level;
static uint32_t time_limit_ms;
static atomic_bool are_expected;

enum hyrt_status check_configure(const char *check, const char *time_limit, struct diag *log)
{
    static const char *const levels[] = {
        [HYRT_CHECK_NOTHING] = "0", [HYRT_CHECK_BOUNDS] = "1", [HYRT_CHECK_RACES] = "races"};
    unsigned level = 0;
    while (check && level < COUNT_OF(levels) && strcmp(check, levels[level]) != 0)
        level++;
    if (level == COUNT_OF(levels))
        return report(log, HYRT_NO_DEVICE, "HALYARD_CHECK is '%s', but must be '0', '1' or 'races'", check);
    const char *rest = time_limit;
    if (time_limit && (!(time_limit_ms = parse_count(&rest, LONGEST_TIME_LIMIT_MS)) || *rest))
        return report(log, HYRT_NO_DEVICE, "HALYARD_TIME_LIMIT_MS is '%s', but must be a number from 1 to %d",
                      time_limit, LONGEST_TIME_LIMIT_MS);
    least_level = level;
    if (level)
        hyrt_expect_checks();
    return HYRT_OK;
}

unsigned checks_wanted(enum hyrt_checking level)
{
    level = MAX(level, least_level);
    return (level >= HYRT_CHECK_BOUNDS ? IR_CHECK_BOUNDS : 0) |
           (level == HYRT_CHECK_RACES ? IR_CHECK_RACES : 0) | (time_limit_ms ? IR_CHECK_TIME : 0);
}

void hyrt_expect_checks(void)
{
    are_expected = true;
}

bool checks_are_expected(void)
{
    return atomic_load_explicit(&are_expected, memory_order_relaxed);
}

uint32_t check_time_limit_ms(void)
{
    return time_limit_ms;
}

static bool lengthen_kernarg(struct checked_launch *checked)
{
    struct dispatch *dispatch = checked->dispatch;
    const struct ir_kernel *kernel = kernel_of(checked);
    size_t flaws_at = kernel->checks->records_at + kernel->checks->sites.count * sizeof(struct check_record);
    size_t size = round_up(flaws_at + (kernel->objects.count + CHECK_DEFAULTS) * sizeof *checked->flaws,
                           KERNARG_ALIGNMENT);
    checked->kernarg = aligned_alloc(KERNARG_ALIGNMENT, size);
    if (!checked->kernarg) {
        dispatch->status = HYRT_NO_MEMORY;
        return false;
    }
    memset(checked->kernarg, 0, size);
    checked->flaws = (enum check_flaw *)(checked->kernarg + flaws_at);
    uint32_t given = dispatch->kernel->face.abi->kernarg_size;
    if (given)
        memcpy(checked->kernarg, dispatch->launch.kernarg, given);
    dispatch->launch.kernarg = checked->kernarg;
    return true;
}

bool check_begin(struct checked_launch *checked, struct dispatch *dispatch, const struct hyrt_arg *args)
{
    checked->dispatch = dispatch;
    const struct ir_kernel *kernel = kernel_of(checked);
    if (kernel->checks) {
        if (!lengthen_kernarg(checked))
            return false;
        fill_bounds(checked, args);
        if (!add_shadows(checked))
            return false;
        if (kernel->checks->orders_itself &&
            !atomic_exchange(&((struct kernel *)dispatch->kernel)->has_warned, true))
            fprintf(stderr,
                    "halyard: warning: kernel '%s' may order its accesses by atomics or fine-grained "
                    "barriers, so races are not looked for in it\n",
                    kernel->name);
    }
    return !time_limit_ms || watchdog_start(checked);
}

void check_end(struct checked_launch *checked)
{
    watchdog_stop(checked);
    if (checked->kernarg)
        report_findings(checked);
    free(checked->kernarg);
    hyrt_buffer_release(checked->shadow);
    checked->dispatch = NULL;
    checked->kernarg = NULL;
    checked->shadow = NULL;
}
