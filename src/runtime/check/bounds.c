/* What each argument and variable of a launch may reach. */
#include "runtime/address_book.h"
#include "runtime/check/parts.h"

#include <string.h>

enum { NULL_PAGE = 4096 };

static struct check_bounds bounds_for(enum ir_space space, uint64_t low, uint64_t size)
{
    return (struct check_bounds){
        .low = low, .readable = size, .writable = space == IR_SPACE_CONSTANT ? 0 : size, .space = space};
}

/* Kernels may use any of the host's memory, so only what cannot be an address is ruled out. */
static struct check_bounds anywhere(void)
{
    return bounds_for(IR_SPACE_GLOBAL, NULL_PAGE, (UINT64_C(1) << 56) - NULL_PAGE);
}

static struct check_bounds bounds_of_address(uint64_t address, bool is_pointer, enum check_flaw *flaw)
{
    struct check_bounds bounds = anywhere();
    struct hyrt_buffer *root = address_book_find(address);
    uint64_t start = 0;
    /* Memory that was only wrapped or registered may be part of something larger. */
    if (root && root->allocation)
        bounds = bounds_for(IR_SPACE_GLOBAL, (uintptr_t)root->memory, root->size);
    else if (!root && quarantine_find(address, &start))
        *flaw = FLAW_FREED;
    else if (!address && is_pointer)
        *flaw = FLAW_NULL;
    hyrt_buffer_release(root);
    return *flaw ? bounds_for(IR_SPACE_GLOBAL, start, 0) : bounds;
}

static struct check_bounds bounds_of_argument(const struct launch *launch, const struct kernel_arg *formal,
                                              const struct hyrt_arg *arg, enum check_flaw *flaw)
{
    uint64_t value = 0;
    memcpy(&value, (const char *)launch->kernarg + formal->offset, MIN(formal->size, sizeof value));
    if (formal->kind == ARG_GROUP)
        return bounds_for(IR_SPACE_GROUP, value,
                          arg ? arg->group_size : launch->group_size - MIN(value, launch->group_size));
    struct check_bounds bounds =
        arg && arg->buffer ? bounds_for(IR_SPACE_GLOBAL, (uintptr_t)arg->buffer->memory, arg->buffer->size)
                           : bounds_of_address(value, formal->kind != ARG_VALUE, flaw);
    if (formal->kind == ARG_CONSTANT || (arg && arg->is_read_only))
        bounds.writable = 0;
    return bounds;
}

void fill_bounds(const struct checked_launch *checked, const struct hyrt_arg *args)
{
    const struct dispatch *dispatch = checked->dispatch;
    const struct launch *launch = &dispatch->launch;
    const struct ir_kernel *kernel = dispatch->kernel->checked;
    const struct kernel_abi *abi = dispatch->kernel->face.abi;
    struct check_bounds *bounds = bounds_of(checked), *defaults = bounds + kernel->objects.count;
    for (uint32_t i = 1; i < kernel->objects.count; i++) {
        const struct ir_object *object = &kernel->objects.items[i];
        bool is_in_data = object->space != IR_SPACE_GROUP && object->space != IR_SPACE_PRIVATE;
        bool is_given = args && (uint32_t)object->argument < abi->visible_count;
        bounds[i] =
            object->argument >= 0
                ? bounds_of_argument(launch, &abi->args[object->argument],
                                     is_given ? &args[object->argument] : NULL, &checked->flaws[i])
                : bounds_for(object->space, (is_in_data ? (uintptr_t)launch->data : 0) + object->offset,
                             object->size);
    }
    uint64_t private_size = kernel->has_call_stack
                                ? UINT64_C(1) << private_size_log2(launch, kernel->private_size)
                                : kernel->private_size;
    defaults[CHECK_ANY_GLOBAL] = anywhere();
    defaults[CHECK_ANY_GROUP] = bounds_for(IR_SPACE_GROUP, 0, launch->group_size);
    defaults[CHECK_ANY_PRIVATE] = bounds_for(IR_SPACE_PRIVATE, 0, private_size);
}
