/* Programs. A binary is the BRIG module itself, so the same bytes serve every device. */
#include "api/opencl/program.h"

typedef void program_notify(cl_program program, void *data);

static const char SOURCE_NAME[] = "<source>", BINARY_NAME[] = "<binary>";

static void free_build(struct build *build)
{
    text_free(&build->options);
    text_free(&build->binary);
    diag_free(&build->log);
    hyrt_executable_release(build->executable);
}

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

static cl_program create_program(cl_context context, bool has_source)
{
    cl_program program = object_create(
        OBJECT_PROGRAM, sizeof *program + context->device_count * sizeof(struct build), destroy_program);
    if (!program)
        return NULL;
    program->context = object_hold(context);
    program->has_source = has_source;
    pthread_mutex_init(&program->lock, NULL);
    for (cl_uint i = 0; i < context->device_count; i++)
        program->builds[i] = (struct build){.is_associated = has_source, .status = CL_BUILD_NONE};
    return program;
}

static cl_program deliver_program(cl_program program, cl_int fault, cl_int *error)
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
    cl_program program = create_program(context, true);
    if (!program)
        return refuse(error, CL_OUT_OF_HOST_MEMORY);
    for (cl_uint i = 0; i < count; i++) {
        if (!strings[i])
            return deliver_program(program, CL_INVALID_VALUE, error);
        /* Many programs count the terminating zero in a length. */
        text_append(&program->source, strings[i],
                    lengths && lengths[i] ? strnlen(strings[i], lengths[i]) : strlen(strings[i]));
    }
    return deliver_program(program, program->source.failed ? CL_OUT_OF_HOST_MEMORY : CL_SUCCESS, error);
}

static struct hyrt_module module_of(const struct build *build)
{
    return (struct hyrt_module){BINARY_NAME, text_string(&build->binary), build->binary.length};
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
    struct hyrt_module module = module_of(build);
    enum hyrt_status status = hyrt_module_check(&module, &log);
    context_report(context, diag_string(&log));
    diag_free(&log);
    return status == HYRT_BAD_MODULE ? CL_INVALID_BINARY : error_from_runtime(status);
}

cl_program icdCreateProgramWithBinary(cl_context context, cl_uint count, const cl_device_id *devices,
                                      const size_t *sizes, const unsigned char **binaries, cl_int *verdicts,
                                      cl_int *error)
{
    if (!object_is(context, OBJECT_CONTEXT))
        return refuse(error, CL_INVALID_CONTEXT);
    if (!count || !devices || !sizes || !binaries)
        return refuse(error, CL_INVALID_VALUE);
    cl_program program = create_program(context, false);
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
    return deliver_program(program, fault, error);
}

/* NULL if the device is not one of the program's. */
static struct build *build_for(cl_program program, cl_device_id device)
{
    int index = context_device_index(program->context, device);
    return index >= 0 && program->builds[index].is_associated ? &program->builds[index] : NULL;
}

static bool is_building(cl_program program)
{
    for (cl_uint i = 0; i < program->context->device_count; i++)
        if (program->builds[i].status == CL_BUILD_IN_PROGRESS)
            return true;
    return false;
}

/* Marks the chosen builds as in progress, which keeps out other builds and new kernels. */
static bool claim_builds(cl_program program, const bool *chosen)
{
    pthread_mutex_lock(&program->lock);
    bool is_free = !program->kernel_count && !is_building(program);
    for (cl_uint i = 0; is_free && i < program->context->device_count; i++)
        if (chosen[i])
            program->builds[i].status = CL_BUILD_IN_PROGRESS;
    pthread_mutex_unlock(&program->lock);
    return is_free;
}

/* Builds aside, so that queries from other threads see the old state or the new. */
static cl_int build_on_device(cl_program program, cl_uint index, const char *options)
{
    struct build *current = &program->builds[index], next = {0};
    enum hyrt_status status = HYRT_OK;
    text_puts(&next.options, options);
    if (program->has_source) {
        struct hyrt_source source = {.name = SOURCE_NAME,
                                     .text = text_string(&program->source),
                                     .size = program->source.length,
                                     .options = options};
        status = hyrt_compile(&source, &next.binary, &next.log);
    }
    if (status == HYRT_OK) {
        struct hyrt_module module = module_of(program->has_source ? &next : current);
        status = hyrt_executable_create(program->context->devices[index]->agent, &module, 1, &next.executable,
                                        &next.log);
    }

    pthread_mutex_lock(&program->lock);
    struct build old = *current;
    if (!program->has_source) {
        next.binary = old.binary;
        old.binary = (struct text){0};
    }
    current->status = status == HYRT_OK ? CL_BUILD_SUCCESS : CL_BUILD_ERROR;
    current->options = next.options;
    current->binary = next.binary;
    current->log = next.log;
    current->executable = next.executable;
    pthread_mutex_unlock(&program->lock);
    free_build(&old);
    return error_from_runtime(status);
}

cl_int icdBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices, const char *options,
                       program_notify *notify, void *data)
{
    if (!object_is(program, OBJECT_PROGRAM))
        return CL_INVALID_PROGRAM;
    if (!count != !devices || (data && !notify))
        return CL_INVALID_VALUE;
    bool chosen[MAX_DEVICES] = {0};
    for (cl_uint i = 0; !devices && i < program->context->device_count; i++)
        chosen[i] = program->builds[i].is_associated;
    for (cl_uint i = 0; i < count; i++) {
        const struct build *build = build_for(program, devices[i]);
        if (!build)
            return CL_INVALID_DEVICE;
        chosen[build - program->builds] = true;
    }
    if (!claim_builds(program, chosen))
        return CL_INVALID_OPERATION;

    cl_int error = CL_SUCCESS;
    for (cl_uint i = 0; i < program->context->device_count; i++) {
        cl_int outcome = chosen[i] ? build_on_device(program, i, options ? options : "") : CL_SUCCESS;
        error = error ? error : outcome;
    }
    if (notify)
        notify(program, data);
    return error;
}

void program_build_binaries(cl_program program)
{
    pthread_mutex_lock(&program->lock);
    bool is_due = !program->has_source;
    for (cl_uint i = 0; i < program->context->device_count; i++)
        is_due &= program->builds[i].status == CL_BUILD_NONE;
    pthread_mutex_unlock(&program->lock);
    if (is_due)
        icdBuildProgram(program, 0, NULL, NULL, NULL, NULL);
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
    if (is_building(program))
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
    case CL_PROGRAM_NUM_KERNELS:
    case CL_PROGRAM_KERNEL_NAMES: return answer_about_kernels(query, name, program_executable(program));
    default: return CL_INVALID_VALUE;
    }
}

cl_int icdGetProgramInfo(cl_program program, cl_program_info name, size_t capacity, void *value, size_t *size)
{
    if (!object_is(program, OBJECT_PROGRAM))
        return CL_INVALID_PROGRAM;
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
    case CL_PROGRAM_BINARY_TYPE:
        return ANSWER(query, cl_program_binary_type,
                      build->binary.length ? CL_PROGRAM_BINARY_TYPE_EXECUTABLE : CL_PROGRAM_BINARY_TYPE_NONE);
    default: return CL_INVALID_VALUE;
    }
}

cl_int icdGetProgramBuildInfo(cl_program program, cl_device_id device, cl_program_build_info name,
                              size_t capacity, void *value, size_t *size)
{
    if (!object_is(program, OBJECT_PROGRAM))
        return CL_INVALID_PROGRAM;
    const struct build *build = build_for(program, device);
    if (!build)
        return CL_INVALID_DEVICE;
    pthread_mutex_lock(&program->lock);
    cl_int error = answer_about_build((struct query){capacity, value, size}, name, build);
    pthread_mutex_unlock(&program->lock);
    return error;
}
