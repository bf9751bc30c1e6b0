/* Programs, and what they answer. A binary holds BRIG, so the same bytes serve every device. */
#include "api/opencl/program.h"

#include "api/opencl/program_binary.h"
#include "api/opencl/program_draft.h"

static void destroy_program(void *handle)
{
    cl_program program = handle;
    for (cl_uint i = 0; i < program->context->device_count; i++)
        free_build(&program->builds[i]);
    text_free(&program->source);
    pthread_mutex_destroy(&program->lock);
    object_drop(program->context);
    free(program);
}

cl_program program_create(cl_context context, enum program_origin origin)
{
    cl_program program = object_create(
        OBJECT_PROGRAM, sizeof *program + context->device_count * sizeof(struct build), destroy_program);
    if (!program)
        return NULL;
    program->context = object_hold(context);
    program->origin = origin;
    pthread_mutex_init(&program->lock, NULL);
    for (cl_uint i = 0; i < context->device_count; i++)
        program->builds[i] = (struct build){.is_associated = origin == FROM_SOURCE, .status = CL_BUILD_NONE};
    return program;
}

cl_program program_deliver(cl_program program, cl_int fault, cl_int *error)
{
    if (!fault)
        return deliver(error, program);
    destroy_program(program);
    return refuse(error, fault);
}

cl_program icdCreateProgramWithSource(cl_context context, cl_uint count, const char **strings,
                                      const size_t *lengths, cl_int *error)
{
    if (!object_is(context, OBJECT_CONTEXT))
        return refuse(error, CL_INVALID_CONTEXT);
    if (!count || !strings)
        return refuse(error, CL_INVALID_VALUE);
    cl_program program = program_create(context, FROM_SOURCE);
    if (!program)
        return refuse(error, CL_OUT_OF_HOST_MEMORY);
    for (cl_uint i = 0; i < count; i++) {
        if (!strings[i])
            return program_deliver(program, CL_INVALID_VALUE, error);
        /* Many programs count the terminating zero in a length. */
        text_append(&program->source, strings[i],
                    lengths && lengths[i] ? strnlen(strings[i], lengths[i]) : strlen(strings[i]));
    }
    return program_deliver(program, program->source.failed ? CL_OUT_OF_HOST_MEMORY : CL_SUCCESS, error);
}

static cl_int check_binary(const struct text *binary, struct diag *log)
{
    struct hyrt_module *modules = NULL;
    uint32_t count = 0;
    cl_int error = binary_modules(binary, &modules, &count);
    if (error == CL_INVALID_BINARY)
        diag_error(log, NO_LOC, "the binary is damaged, or is from a later version of Halyard");
    for (uint32_t i = 0; !error && i < count; i++) {
        enum hyrt_status status = hyrt_module_check(&modules[i], log);
        error = status == HYRT_BAD_MODULE ? CL_INVALID_BINARY : error_from_runtime(status);
    }
    free(modules);
    return error;
}

static cl_int load_binary(cl_context context, struct build *build, const unsigned char *bytes, size_t size)
{
    if (!bytes || !size)
        return CL_INVALID_VALUE;
    build->is_associated = true;
    build->binary.length = 0; /* a device may be named twice */
    text_append(&build->binary, bytes, size);
    if (build->binary.failed)
        return CL_OUT_OF_HOST_MEMORY;

    struct diag log = {0};
    cl_int error = check_binary(&build->binary, &log);
    context_report(context, diag_string(&log));
    diag_free(&log);
    return error;
}

cl_program icdCreateProgramWithBinary(cl_context context, cl_uint count, const cl_device_id *devices,
                                      const size_t *sizes, const unsigned char **binaries, cl_int *verdicts,
                                      cl_int *error)
{
    if (!object_is(context, OBJECT_CONTEXT))
        return refuse(error, CL_INVALID_CONTEXT);
    if (!count || !devices || !sizes || !binaries)
        return refuse(error, CL_INVALID_VALUE);
    cl_program program = program_create(context, FROM_BINARIES);
    if (!program)
        return refuse(error, CL_OUT_OF_HOST_MEMORY);
    cl_int fault = CL_SUCCESS;
    for (cl_uint i = 0; i < count; i++) {
        int index = context_device_index(context, devices[i]);
        cl_int verdict = index < 0 ? CL_INVALID_DEVICE
                                   : load_binary(context, &program->builds[index], binaries[i], sizes[i]);
        if (verdicts)
            verdicts[i] = verdict;
        fault = fault ? fault : verdict;
    }
    return program_deliver(program, fault, error);
}

struct build *program_build_for(cl_program program, cl_device_id device)
{
    int index = context_device_index(program->context, device);
    return index >= 0 && program->builds[index].is_associated ? &program->builds[index] : NULL;
}

cl_int icdRetainProgram(cl_program program)
{
    return object_retain(program, OBJECT_PROGRAM, CL_INVALID_PROGRAM);
}

cl_int icdReleaseProgram(cl_program program)
{
    return object_release(program, OBJECT_PROGRAM, CL_INVALID_PROGRAM);
}

const struct hyrt_executable *program_executable(cl_program program)
{
    if (program_is_building(program))
        return NULL;
    for (cl_uint i = 0; i < program->context->device_count; i++)
        if (program->builds[i].executable)
            return program->builds[i].executable;
    return NULL;
}

cl_uint executable_kernel_count(const struct hyrt_executable *executable)
{
    cl_uint count = 0;
    while (hyrt_executable_kernel(executable, count))
        count++;
    return count;
}

static cl_int answer_about_kernels(struct query query, cl_program_info name,
                                   const struct hyrt_executable *executable)
{
    if (!executable)
        return CL_INVALID_PROGRAM_EXECUTABLE;
    cl_uint count = executable_kernel_count(executable);
    if (name == CL_PROGRAM_NUM_KERNELS)
        return ANSWER(query, size_t, count);
    struct text names = {0};
    for (cl_uint i = 0; i < count; i++)
        text_printf(&names, "%s%s", i ? ";" : "", hyrt_executable_kernel(executable, i)->name);
    cl_int error = names.failed ? CL_OUT_OF_HOST_MEMORY : answer_string(query, text_string(&names));
    text_free(&names);
    return error;
}

/* The value is the application's array of places to copy to. */
static cl_int answer_binaries(struct query query, const struct text *const *binaries, cl_uint count)
{
    unsigned char **targets = query.value;
    if (targets && query.capacity < count * sizeof *targets)
        return CL_INVALID_VALUE;
    for (cl_uint i = 0; targets && i < count; i++)
        if (targets[i])
            memcpy(targets[i], text_string(binaries[i]), binaries[i]->length);
    if (query.size)
        *query.size = count * sizeof *targets;
    return CL_SUCCESS;
}

static cl_int answer_about_program(struct query query, cl_program_info name, cl_program program)
{
    cl_device_id devices[MAX_DEVICES];
    const struct text *binaries[MAX_DEVICES];
    size_t sizes[MAX_DEVICES];
    cl_uint count = 0;
    for (cl_uint i = 0; i < program->context->device_count; i++)
        if (program->builds[i].is_associated) {
            devices[count] = program->context->devices[i];
            binaries[count] = &program->builds[i].binary;
            sizes[count++] = program->builds[i].binary.length;
        }

    switch (name) {
    case CL_PROGRAM_REFERENCE_COUNT: return ANSWER(query, cl_uint, object_references(program));
    case CL_PROGRAM_CONTEXT: return ANSWER(query, cl_context, program->context);
    case CL_PROGRAM_NUM_DEVICES: return ANSWER(query, cl_uint, count);
    case CL_PROGRAM_DEVICES: return answer_bytes(query, devices, count * sizeof(cl_device_id));
    case CL_PROGRAM_SOURCE: return answer_string(query, text_string(&program->source));
    case CL_PROGRAM_BINARY_SIZES: return answer_bytes(query, sizes, count * sizeof *sizes);
    case CL_PROGRAM_BINARIES: return answer_binaries(query, binaries, count);
    case CL_PROGRAM_IL: return answer_bytes(query, "", 0);
    case CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT:
    case CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT: return ANSWER(query, cl_bool, CL_FALSE);
    case CL_PROGRAM_NUM_KERNELS:
    case CL_PROGRAM_KERNEL_NAMES: return answer_about_kernels(query, name, program_executable(program));
    default: return CL_INVALID_VALUE;
    }
}

cl_int icdGetProgramInfo(cl_program program, cl_program_info name, size_t capacity, void *value, size_t *size)
{
    if (!object_is(program, OBJECT_PROGRAM))
        return CL_INVALID_PROGRAM;
    bool shows_binaries = name == CL_PROGRAM_BINARY_SIZES || name == CL_PROGRAM_BINARIES;
    for (cl_uint i = 0; shows_binaries && i < program->context->device_count; i++)
        if (finish_draft(program, i, NULL))
            return CL_OUT_OF_RESOURCES;
    pthread_mutex_lock(&program->lock);
    cl_int error = answer_about_program((struct query){capacity, value, size}, name, program);
    pthread_mutex_unlock(&program->lock);
    return error;
}

static cl_int answer_about_build(struct query query, cl_program_build_info name, const struct build *build)
{
    switch (name) {
    case CL_PROGRAM_BUILD_STATUS: return ANSWER(query, cl_build_status, build->status);
    case CL_PROGRAM_BUILD_OPTIONS: return answer_string(query, text_string(&build->options));
    case CL_PROGRAM_BUILD_LOG: return answer_string(query, diag_string(&build->log));
    case CL_PROGRAM_BINARY_TYPE: return ANSWER(query, cl_program_binary_type, binary_type(&build->binary));
    case CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE:
        return ANSWER(query, size_t, build->executable ? hyrt_executable_data_size(build->executable) : 0);
    default: return CL_INVALID_VALUE;
    }
}

cl_int icdGetProgramBuildInfo(cl_program program, cl_device_id device, cl_program_build_info name,
                              size_t capacity, void *value, size_t *size)
{
    if (!object_is(program, OBJECT_PROGRAM))
        return CL_INVALID_PROGRAM;
    const struct build *build = program_build_for(program, device);
    if (!build)
        return CL_INVALID_DEVICE;
    pthread_mutex_lock(&program->lock);
    cl_int error = answer_about_build((struct query){capacity, value, size}, name, build);
    pthread_mutex_unlock(&program->lock);
    return error;
}
