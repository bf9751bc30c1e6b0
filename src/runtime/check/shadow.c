/* Where the cells for race checks lie: three planes, each with a cell for every granule that is watched. */
#include "runtime/check/parts.h"
#include "runtime/report.h"

struct span {
    uint64_t low, end;
};

static bool overlaps(const struct check_bounds *bounds, struct span span)
{
    return bounds->space == IR_SPACE_GLOBAL && !is_unbounded(bounds) && bounds->low < span.end &&
           bounds->low + bounds->readable > span.low;
}

/* Arguments may be parts of one buffer, and then they share its shadow. */
static struct span span_around(const struct check_bounds *bounds, uint32_t count, uint32_t index)
{
    struct span span = {bounds[index].low, bounds[index].low + bounds[index].readable};
    for (uint64_t size = 0; size != span.end - span.low;) {
        size = span.end - span.low;
        for (uint32_t i = 1; i < count; i++)
            if (overlaps(&bounds[i], span))
                span = (struct span){MIN(span.low, bounds[i].low),
                                     MAX(span.end, bounds[i].low + bounds[i].readable)};
    }
    return (struct span){span.low & ~(uint64_t)(CELL_SIZE - 1), span.end};
}

/* Memory that the kernel only reads has no races. */
static bool may_write(const struct ir_checks *checks, uint32_t object)
{
    VEC_FOR_EACH (site, checks->sites)
        if (site->writes && (site->bounds == object || site->bounds == CHECK_VARYING_BOUNDS))
            return true;
    return false;
}

/* Sets each `shadow` to an offset in the plane, and each `plane` to 1. Returns the plane's size. */
static uint64_t place_global_shadows(struct check_bounds *bounds, const struct ir_kernel *kernel)
{
    uint64_t used = 0, scale = CELL_SIZE / kernel->checks->global_granule;
    uint32_t count = kernel->objects.count;
    for (uint32_t i = 1; i < count; i++) {
        if (bounds[i].plane || !bounds[i].writable || !overlaps(&bounds[i], (struct span){0, UINT64_MAX}) ||
            !may_write(kernel->checks, i))
            continue;
        struct span span = span_around(bounds, count, i);
        for (uint32_t k = 1; k < count; k++)
            if (overlaps(&bounds[k], (struct span){MAX(span.low, 1), span.end})) {
                bounds[k].shadow = used + (bounds[k].low - span.low) * scale;
                bounds[k].plane = 1;
            }
        used += round_up(span.end - span.low, CELL_SIZE) * scale;
    }
    return used;
}

static bool add_global_shadows(struct checked_launch *checked)
{
    const struct ir_kernel *kernel = kernel_of(checked);
    struct check_bounds *bounds = bounds_of(checked);
    uint64_t plane = place_global_shadows(bounds, kernel);
    if (plane && !(checked->shadow = hyrt_buffer_create_zeroed(CELL_COUNT * plane)))
        return false;
    for (uint32_t i = 1; i < kernel->objects.count; i++)
        if (bounds[i].plane) {
            bounds[i].shadow += (uintptr_t)checked->shadow->memory;
            bounds[i].plane = plane;
        }
    return true;
}

static void add_group_shadows(const struct checked_launch *checked, struct check_header *header)
{
    const struct ir_kernel *kernel = kernel_of(checked);
    struct check_bounds *bounds = bounds_of(checked);
    uint32_t scale = CELL_SIZE / kernel->checks->group_granule, plane = header->scratch_at * scale;
    header->shadow_size = CELL_COUNT * plane;
    for (uint32_t i = 1; i < kernel->objects.count + CHECK_DEFAULTS; i++)
        if (bounds[i].space == IR_SPACE_GROUP) {
            bounds[i].shadow = header->scratch_at + sizeof(struct check_scratch) + bounds[i].low * scale;
            bounds[i].plane = plane;
        }
}

static bool numbers_fit_tags(const struct launch *launch, bool is_by_groups)
{
    const uint32_t *extent = is_by_groups ? launch->group_count : launch->grid;
    return (uint64_t)extent[0] * extent[1] * extent[2] <=
           UINT32_MAX / (is_by_groups ? group_step(launch) : 1);
}

bool add_shadows(struct checked_launch *checked)
{
    struct dispatch *dispatch = checked->dispatch;
    struct launch *launch = &dispatch->launch;
    const struct ir_kernel *kernel = kernel_of(checked);
    struct check_header *header = (struct check_header *)(checked->kernarg + kernel->checks->header_at);
    header->scratch_at = (uint32_t)round_up(launch->group_size, sizeof(struct check_scratch));
    if (kernel->checks->finds_races) {
        if (!numbers_fit_tags(launch, kernel->observes_group))
            dispatch->status = report(&dispatch->log, HYRT_OVER_LIMIT,
                                      "races are looked for only in grids of fewer than 2^32 work-items");
        else if (!add_global_shadows(checked))
            dispatch->status =
                report(&dispatch->log, HYRT_NO_MEMORY,
                       "there is not enough memory to look for races in kernel '%s'", kernel->name);
        else if (kernel->observes_group)
            add_group_shadows(checked, header);
    }
    launch->group_size = header->scratch_at + (uint32_t)sizeof(struct check_scratch) + header->shadow_size;
    return !dispatch->status;
}
