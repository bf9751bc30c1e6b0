/* Kernel objects and their arguments. */
#include "api/opencl/kernel.h"

#include "api/opencl/memory.h"
#include "api/opencl/sampler.h"

static void destroy_kernel(void *handle)
{
    cl_kernel kernel = handle;
    kernel->program->kernel_count--;
    object_drop(kernel->program);
    free(kernel);
}

static bool same_arguments(const struct kernel_abi *a, const struct kernel_abi *b)
{
    if (a->visible_count != b->visible_count)
        return false;
    for (uint32_t i = 0; i < a->visible_count; i++)
        if (a->args[i].kind != b->args[i].kind || a->args[i].size != b->args[i].size)
            return false;
    return true;
}

/* Devices may have been given different options or binaries. False if their kernels do not agree. */
static bool find_on_devices(cl_kernel kernel)
{
    for (cl_uint i = 0; i < kernel->program->context->device_count; i++) {
        const struct hyrt_executable *executable = kernel->program->builds[i].executable;
        if (!executable)
            continue;
        kernel->on_device[i] = hyrt_executable_find(executable, kernel->abi->name);
        if (!kernel->on_device[i] || !same_arguments(kernel->on_device[i]->abi, kernel->abi))
            return false;
    }
    return true;
}

/* Needs the program's lock. */
static cl_kernel create_kernel(cl_program program, const struct hyrt_kernel *code, cl_int *error)
{
    if (!code)
        return refuse(error, CL_INVALID_KERNEL_NAME);
    size_t count = code->abi->visible_count;
    size_t size = sizeof(struct _cl_kernel) + count * (sizeof(struct hyrt_arg) + sizeof(bool)) +
                  code->abi->kernarg_size;
    cl_kernel kernel = object_create(OBJECT_KERNEL, size, destroy_kernel);
    if (!kernel)
        return refuse(error, CL_OUT_OF_HOST_MEMORY);
    kernel->program = object_hold(program);
    program->kernel_count++;
    kernel->abi = code->abi;
    kernel->unset_count = count;
    kernel->is_set = (bool *)(kernel->args + count);
    kernel->values = (char *)(kernel->is_set + count);
    if (!find_on_devices(kernel)) {
        destroy_kernel(kernel);
        return refuse(error, CL_INVALID_KERNEL_DEFINITION);
    }
    return deliver(error, kernel);
}

cl_kernel icdCreateKernel(cl_program program, const char *name, cl_int *error)
{
    if (!object_is(program, OBJECT_PROGRAM))
        return refuse(error, CL_INVALID_PROGRAM);
    if (!name)
        return refuse(error, CL_INVALID_VALUE);
    program_build_binaries(program);
    pthread_mutex_lock(&program->lock);
    const struct hyrt_executable *executable = program_executable(program);
    cl_kernel kernel = executable ? create_kernel(program, hyrt_executable_find(executable, name), error)
                                  : refuse(error, CL_INVALID_PROGRAM_EXECUTABLE);
    pthread_mutex_unlock(&program->lock);
    return kernel;
}

static cl_int create_all_kernels(cl_program program, cl_uint capacity, cl_kernel *kernels, cl_uint *count_out)
{
    const struct hyrt_executable *executable = program_executable(program);
    if (!executable)
        return CL_INVALID_PROGRAM_EXECUTABLE;
    cl_uint count = executable_kernel_count(executable);
    if (kernels && capacity < count)
        return CL_INVALID_VALUE;
    for (cl_uint i = 0; kernels && i < count; i++) {
        cl_int error;
        kernels[i] = create_kernel(program, hyrt_executable_kernel(executable, i), &error);
        if (error) {
            while (i--)
                destroy_kernel(kernels[i]);
            return error;
        }
    }
    if (count_out)
        *count_out = count;
    return CL_SUCCESS;
}

cl_int icdCreateKernelsInProgram(cl_program program, cl_uint capacity, cl_kernel *kernels, cl_uint *count)
{
    if (!object_is(program, OBJECT_PROGRAM))
        return CL_INVALID_PROGRAM;
    program_build_binaries(program);
    pthread_mutex_lock(&program->lock);
    cl_int error = create_all_kernels(program, capacity, kernels, count);
    pthread_mutex_unlock(&program->lock);
    return error;
}

cl_kernel icdCloneKernel(cl_kernel original, cl_int *error)
{
    if (!object_is(original, OBJECT_KERNEL))
        return refuse(error, CL_INVALID_KERNEL);
    cl_kernel clone = icdCreateKernel(original->program, original->abi->name, error);
    if (!clone)
        return NULL;
    clone->unset_count = original->unset_count;
    memcpy(clone->values, original->values, original->abi->kernarg_size);
    for (uint32_t i = 0; i < original->abi->visible_count; i++) {
        clone->is_set[i] = original->is_set[i];
        clone->args[i] = original->args[i];
        if (clone->args[i].bytes == original->values + original->abi->args[i].offset)
            clone->args[i].bytes = clone->values + original->abi->args[i].offset;
    }
    return clone;
}

cl_int icdRetainKernel(cl_kernel kernel)
{
    return object_retain(kernel, OBJECT_KERNEL, CL_INVALID_KERNEL);
}

cl_int icdReleaseKernel(cl_kernel kernel)
{
    return object_release(kernel, OBJECT_KERNEL, CL_INVALID_KERNEL);
}

static void *read_handle(const void *value)
{
    void *handle = NULL;
    if (value)
        memcpy((void *)&handle, value, sizeof handle);
    return handle;
}

/* As the standard requires, the kernel does not keep the buffer alive; a launch does. */
static cl_int set_buffer(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    if (size != sizeof(cl_mem))
        return CL_INVALID_ARG_SIZE;
    cl_mem memory = read_handle(value);
    if (memory && (!is_buffer(memory) || memory->context != kernel->program->context))
        return CL_INVALID_MEM_OBJECT;
    kernel->args[index] = (struct hyrt_arg){.buffer = memory ? memory->buffer : NULL,
                                            .is_read_only = memory && memory->flags & CL_MEM_READ_ONLY};
    return CL_SUCCESS;
}

static cl_kernel_arg_access_qualifier access_qualifier(const struct kernel_arg *arg)
{
    switch (arg->variable->type) {
    case BRIG_TYPE_ROIMG: return CL_KERNEL_ARG_ACCESS_READ_ONLY;
    case BRIG_TYPE_WOIMG: return CL_KERNEL_ARG_ACCESS_WRITE_ONLY;
    case BRIG_TYPE_RWIMG: return CL_KERNEL_ARG_ACCESS_READ_WRITE;
    default: return CL_KERNEL_ARG_ACCESS_NONE;
    }
}

static cl_int set_image(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    if (size != sizeof(cl_mem))
        return CL_INVALID_ARG_SIZE;
    if (!value)
        return CL_INVALID_ARG_VALUE;
    cl_mem image = read_handle(value);
    if (!is_image(image) || image->context != kernel->program->context)
        return CL_INVALID_MEM_OBJECT;
    cl_kernel_arg_access_qualifier access = access_qualifier(&kernel->abi->args[index]);
    if ((access == CL_KERNEL_ARG_ACCESS_READ_ONLY && image->flags & CL_MEM_WRITE_ONLY) ||
        (access == CL_KERNEL_ARG_ACCESS_WRITE_ONLY && image->flags & CL_MEM_READ_ONLY))
        return CL_INVALID_ARG_VALUE;
    kernel->args[index] = (struct hyrt_arg){.buffer = image->image.handle};
    return CL_SUCCESS;
}

static cl_int set_sampler(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    if (size != sizeof(cl_sampler))
        return CL_INVALID_ARG_SIZE;
    if (!value)
        return CL_INVALID_ARG_VALUE;
    cl_sampler sampler = read_handle(value);
    if (!object_is(sampler, OBJECT_SAMPLER) || sampler->context != kernel->program->context)
        return CL_INVALID_SAMPLER;
    char *slot = kernel->values + kernel->abi->args[index].offset;
    kernel->args[index] = (struct hyrt_arg){.bytes = memcpy(slot, &sampler->handle, sizeof sampler->handle)};
    return CL_SUCCESS;
}

static cl_int set_group_memory(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    if (value)
        return CL_INVALID_ARG_VALUE;
    if (!size)
        return CL_INVALID_ARG_SIZE;
    kernel->args[index].group_size = size;
    return CL_SUCCESS;
}

static cl_int set_value(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    const struct kernel_arg *arg = &kernel->abi->args[index];
    if (!value)
        return CL_INVALID_ARG_VALUE;
    if (size != arg->size)
        return CL_INVALID_ARG_SIZE;
    /* Plain HSAIL does not tell an address from a number. */
    if (!kernel->abi->is_described && size == sizeof(cl_mem) &&
        memory_is_in_context(kernel->program->context, read_handle(value)))
        return set_buffer(kernel, index, size, value);
    kernel->args[index] = (struct hyrt_arg){.bytes = memcpy(kernel->values + arg->offset, value, size)};
    return CL_SUCCESS;
}

static cl_int mark_as_set(cl_kernel kernel, cl_uint index)
{
    kernel->unset_count -= !kernel->is_set[index];
    kernel->is_set[index] = true;
    return CL_SUCCESS;
}

cl_int icdSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    if (!object_is(kernel, OBJECT_KERNEL))
        return CL_INVALID_KERNEL;
    if (index >= kernel->abi->visible_count)
        return CL_INVALID_ARG_INDEX;
    cl_int error;
    switch (kernel->abi->args[index].kind) {
    case ARG_GLOBAL:
    case ARG_CONSTANT: error = set_buffer(kernel, index, size, value); break;
    case ARG_GROUP: error = set_group_memory(kernel, index, size, value); break;
    case ARG_IMAGE: error = set_image(kernel, index, size, value); break;
    case ARG_SAMPLER: error = set_sampler(kernel, index, size, value); break;
    default: error = set_value(kernel, index, size, value); break;
    }
    return error ? error : mark_as_set(kernel, index);
}

cl_int icdSetKernelArgSVMPointer(cl_kernel kernel, cl_uint index, const void *pointer)
{
    if (!object_is(kernel, OBJECT_KERNEL))
        return CL_INVALID_KERNEL;
    if (index >= kernel->abi->visible_count)
        return CL_INVALID_ARG_INDEX;
    if (!context_svm(kernel->program->context))
        return CL_INVALID_OPERATION;
    const struct kernel_arg *arg = &kernel->abi->args[index];
    if (kernel->abi->is_described ? arg->kind != ARG_GLOBAL && arg->kind != ARG_CONSTANT
                                  : arg->size != sizeof pointer || abi_is_handle(arg->kind))
        return CL_INVALID_ARG_VALUE;
    kernel->args[index] = (struct hyrt_arg){
        .bytes = memcpy(kernel->values + arg->offset, (const void *)&pointer, sizeof pointer)};
    return mark_as_set(kernel, index);
}

/* Every kernel can reach all the shared memory that its device can, so there is nothing to note. */
cl_int icdSetKernelExecInfo(cl_kernel kernel, cl_kernel_exec_info name, size_t size, const void *value)
{
    if (!object_is(kernel, OBJECT_KERNEL))
        return CL_INVALID_KERNEL;
    cl_device_svm_capabilities capabilities = context_svm(kernel->program->context);
    if (!capabilities)
        return CL_INVALID_OPERATION;
    switch (name) {
    case CL_KERNEL_EXEC_INFO_SVM_PTRS:
        return (value || !size) && size % sizeof(void *) == 0 ? CL_SUCCESS : CL_INVALID_VALUE;
    case CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM:
        if (!value || size != sizeof(cl_bool))
            return CL_INVALID_VALUE;
        return !*(const cl_bool *)value || capabilities & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM
                   ? CL_SUCCESS
                   : CL_INVALID_OPERATION;
    default: return CL_INVALID_VALUE;
    }
}

cl_int icdGetKernelInfo(cl_kernel kernel, cl_kernel_info name, size_t capacity, void *value, size_t *size)
{
    struct query query = {capacity, value, size};
    if (!object_is(kernel, OBJECT_KERNEL))
        return CL_INVALID_KERNEL;
    switch (name) {
    case CL_KERNEL_FUNCTION_NAME: return answer_string(query, kernel->abi->name);
    case CL_KERNEL_NUM_ARGS: return ANSWER(query, cl_uint, kernel->abi->visible_count);
    case CL_KERNEL_REFERENCE_COUNT: return ANSWER(query, cl_uint, object_references(kernel));
    case CL_KERNEL_CONTEXT: return ANSWER(query, cl_context, kernel->program->context);
    case CL_KERNEL_PROGRAM: return ANSWER(query, cl_program, kernel->program);
    case CL_KERNEL_ATTRIBUTES: return answer_string(query, kernel->abi->attributes);
    default: return CL_INVALID_VALUE;
    }
}

static cl_kernel_arg_address_qualifier address_qualifier(const struct kernel_arg *arg)
{
    switch (arg->kind) {
    case ARG_IMAGE:
    case ARG_GLOBAL: return CL_KERNEL_ARG_ADDRESS_GLOBAL;
    case ARG_CONSTANT: return CL_KERNEL_ARG_ADDRESS_CONSTANT;
    case ARG_GROUP: return CL_KERNEL_ARG_ADDRESS_LOCAL;
    default: return CL_KERNEL_ARG_ADDRESS_PRIVATE;
    }
}

static cl_kernel_arg_type_qualifier type_qualifier(const struct kernel_arg *arg)
{
    return (arg->qualifiers & ARG_IS_CONST || arg->kind == ARG_CONSTANT ? CL_KERNEL_ARG_TYPE_CONST : 0) |
           (arg->qualifiers & ARG_IS_RESTRICT ? CL_KERNEL_ARG_TYPE_RESTRICT : 0) |
           (arg->qualifiers & ARG_IS_VOLATILE ? CL_KERNEL_ARG_TYPE_VOLATILE : 0);
}

cl_int icdGetKernelArgInfo(cl_kernel kernel, cl_uint index, cl_kernel_arg_info name, size_t capacity,
                           void *value, size_t *size)
{
    struct query query = {capacity, value, size};
    if (!object_is(kernel, OBJECT_KERNEL))
        return CL_INVALID_KERNEL;
    if (index >= kernel->abi->visible_count)
        return CL_INVALID_ARG_INDEX;
    const struct kernel_arg *arg = &kernel->abi->args[index];
    switch (name) {
    case CL_KERNEL_ARG_NAME: return answer_string(query, arg->name);
    case CL_KERNEL_ARG_TYPE_NAME: return answer_string(query, arg->type_name);
    case CL_KERNEL_ARG_ADDRESS_QUALIFIER:
        return ANSWER(query, cl_kernel_arg_address_qualifier, address_qualifier(arg));
    case CL_KERNEL_ARG_ACCESS_QUALIFIER:
        return ANSWER(query, cl_kernel_arg_access_qualifier, access_qualifier(arg));
    case CL_KERNEL_ARG_TYPE_QUALIFIER:
        return ANSWER(query, cl_kernel_arg_type_qualifier, type_qualifier(arg));
    default: return CL_INVALID_VALUE;
    }
}
