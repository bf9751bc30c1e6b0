/* What a kernel tells about its work-groups and sub-groups on a device. A sub-group is a wavefront. */
#include "api/opencl/kernel.h"

/* The device's place in the context, or -1. NULL stands for the kernel's only device. */
static int choose_device(cl_kernel kernel, cl_device_id device)
{
    cl_context context = kernel->program->context;
    int chosen = -1;
    for (cl_uint i = 0; i < context->device_count; i++) {
        if (!kernel->on_device[i] || (device && context->devices[i] != device))
            continue;
        if (chosen >= 0)
            return -1;
        chosen = (int)i;
    }
    return chosen;
}

static size_t max_items(const struct hyrt_kernel *code, const struct hyrt_agent *agent)
{
    const uint32_t *required = code->abi->required_group;
    return required[0] ? (size_t)required[0] * required[1] * required[2] : agent->max_group_items;
}

cl_int icdGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info name,
                                 size_t capacity, void *value, size_t *size)
{
    struct query query = {capacity, value, size};
    if (!object_is(kernel, OBJECT_KERNEL))
        return CL_INVALID_KERNEL;
    int index = choose_device(kernel, device);
    if (index < 0)
        return CL_INVALID_DEVICE;
    const struct hyrt_agent *agent = kernel->program->context->devices[index]->agent;
    const struct hyrt_kernel *code = kernel->on_device[index];
    const uint32_t *group = code->abi->required_group;
    size_t required[] = {group[0], group[1], group[2]};

    switch (name) {
    case CL_KERNEL_WORK_GROUP_SIZE: return ANSWER(query, size_t, max_items(code, agent));
    case CL_KERNEL_COMPILE_WORK_GROUP_SIZE: return answer_bytes(query, required, sizeof required);
    case CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE: return ANSWER(query, size_t, code->wave_size);
    case CL_KERNEL_LOCAL_MEM_SIZE: return ANSWER(query, cl_ulong, hyrt_kernel_group_size(code, kernel->args));
    case CL_KERNEL_SPILL_MEM_SIZE_INTEL:
        return ANSWER(query, cl_ulong, 0); /* no code exists until a launch */
    case CL_KERNEL_PRIVATE_MEM_SIZE: return ANSWER(query, cl_ulong, code->private_size);
    default: return CL_INVALID_VALUE;
    }
}

static bool is_size_of_shape(size_t size)
{
    return size && size <= sizeof(size_t[3]) && size % sizeof(size_t) == 0;
}

static size_t shape_items(const size_t *shape, size_t size)
{
    size_t items = 1;
    for (size_t d = 0; d < size / sizeof *shape; d++)
        items *= shape[d];
    return items;
}

/* In as many dimensions as the application has left room for; all zeros if no shape gives that count. */
static cl_int answer_shape(struct query query, const struct hyrt_kernel *code, size_t limit, size_t count)
{
    size_t shape[3] = {0}, size = query.value ? query.capacity : sizeof shape;
    if (!is_size_of_shape(size))
        return CL_INVALID_VALUE;
    const uint32_t *required = code->abi->required_group;
    if (required[0] && count == divide_up(limit, code->wave_size))
        memcpy(shape, (size_t[]){required[0], required[1], required[2]}, sizeof shape);
    else if (!required[0] && count && count <= limit / code->wave_size)
        memcpy(shape, (size_t[]){count * code->wave_size, 1, 1}, sizeof shape);
    if (shape_items(shape, size) != shape_items(shape, sizeof shape))
        memset(shape, 0, sizeof shape);
    return answer_bytes(query, shape, size);
}

cl_int icdGetKernelSubGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_sub_group_info name,
                                size_t input_size, const void *input, size_t capacity, void *value,
                                size_t *size)
{
    struct query query = {capacity, value, size};
    if (!object_is(kernel, OBJECT_KERNEL))
        return CL_INVALID_KERNEL;
    int index = choose_device(kernel, device);
    if (index < 0)
        return CL_INVALID_DEVICE;
    if (!language_has(kernel->program->context->devices[index], "__opencl_c_subgroups"))
        return CL_INVALID_OPERATION;
    const struct hyrt_kernel *code = kernel->on_device[index];
    size_t limit = max_items(code, kernel->program->context->devices[index]->agent);
    bool has_shape = input && is_size_of_shape(input_size);

    switch (name) {
    case CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE:
        return has_shape ? ANSWER(query, size_t, code->wave_size) : CL_INVALID_VALUE;
    case CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE:
        return has_shape ? ANSWER(query, size_t, divide_up(shape_items(input, input_size), code->wave_size))
                         : CL_INVALID_VALUE;
    case CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT:
        return input && input_size == sizeof(size_t)
                   ? answer_shape(query, code, limit, *(const size_t *)input)
                   : CL_INVALID_VALUE;
    case CL_KERNEL_MAX_NUM_SUB_GROUPS: return ANSWER(query, size_t, divide_up(limit, code->wave_size));
    case CL_KERNEL_COMPILE_NUM_SUB_GROUPS: return ANSWER(query, size_t, 0); /* only SPIR-V can require one */
    case CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL: return ANSWER(query, size_t, code->abi->required_wave);
    default: return CL_INVALID_VALUE;
    }
}
