/* Building, compiling and linking. Each works aside, so that queries from other threads see the old state
 * or the new. */
#include "api/opencl/program.h"
#include "api/opencl/program_binary.h"
#include "api/opencl/program_draft.h"

typedef void program_notify(cl_program program, void *data);

static const char SOURCE_NAME[] = "<source>";

void free_build(struct build *build)
{
    text_free(&build->options);
    text_free(&build->binary);
    diag_free(&build->log);
    hyrt_executable_release(build->executable);
}

bool program_is_building(cl_program program)
{
    for (cl_uint i = 0; i < program->context->device_count; i++)
        if (program->builds[i].status == CL_BUILD_IN_PROGRESS)
            return true;
    return false;
}

static cl_int choose_builds(cl_program program, cl_uint count, const cl_device_id *devices, bool *chosen)
{
    for (cl_uint i = 0; !devices && i < program->context->device_count; i++)
        chosen[i] = program->builds[i].is_associated;
    for (cl_uint i = 0; i < count; i++) {
        const struct build *build = program_build_for(program, devices[i]);
        if (!build)
            return CL_INVALID_DEVICE;
        chosen[build - program->builds] = true;
    }
    return CL_SUCCESS;
}

/* Marks the chosen builds as in progress, which keeps out other builds and new kernels. */
static bool claim_builds(cl_program program, const bool *chosen)
{
    pthread_mutex_lock(&program->lock);
    bool is_free = !program->kernel_count && !program_is_building(program);
    for (cl_uint i = 0; is_free && i < program->context->device_count; i++)
        if (chosen[i])
            program->builds[i].status = CL_BUILD_IN_PROGRESS;
    pthread_mutex_unlock(&program->lock);
    return is_free;
}

/* After a failure, a program keeps the binary that it was made from, and has no other. */
static void publish(cl_program program, cl_uint index, struct build next, cl_int error)
{
    struct build *current = &program->builds[index];

    if (error)
        text_free(&next.binary);
    pthread_mutex_lock(&program->lock);
    struct build old = *current;
    if (error && program->origin == FROM_BINARIES) {
        next.binary = old.binary;
        old.binary = (struct text){0};
    }
    current->status = error ? CL_BUILD_ERROR : CL_BUILD_SUCCESS;
    current->options = next.options;
    current->binary = next.binary;
    current->log = next.log;
    current->executable = next.executable;
    pthread_mutex_unlock(&program->lock);
    free_build(&old);
}

static cl_int make_executable(cl_device_id device, struct build *build)
{
    struct hyrt_module *modules = NULL;
    uint32_t count = 0;
    cl_int error = binary_modules(&build->binary, &modules, &count);
    if (!error)
        error = error_from_runtime(
            hyrt_executable_create(device->agent, modules, count, &build->executable, &build->log));
    free(modules);
    return error;
}

static cl_int compile(const struct hyrt_source *source, struct build *build)
{
    if (!source->is_object)
        return error_from_runtime(hyrt_compile(source, &build->binary, &build->log));

    struct text brig = {0};
    cl_int error = error_from_runtime(hyrt_compile(source, &brig, &build->log));
    if (!error)
        error = binary_bundle(&build->binary, CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT, &brig, 1);
    text_free(&brig);
    return error;
}

static cl_int copy_as_executable(const struct text *binary, struct text *copy)
{
    if (binary_type(binary) != CL_PROGRAM_BINARY_TYPE_EXECUTABLE)
        return binary_bundle(copy, CL_PROGRAM_BINARY_TYPE_EXECUTABLE, binary, 1);
    text_append(copy, binary->chars, binary->length);
    return copy->failed ? CL_OUT_OF_HOST_MEMORY : CL_SUCCESS;
}

static cl_int build_on_device(cl_program program, cl_uint index, const struct hyrt_source *source)
{
    struct build next = {0};
    struct hyrt_source for_device = *source;

    for_device.agent = program->context->devices[index]->agent;
    text_puts(&next.options, source->options);
    cl_int error = program->origin == FROM_SOURCE
                       ? compile(&for_device, &next)
                       : copy_as_executable(&program->builds[index].binary, &next.binary);
    if (!error && !source->is_object)
        error = make_executable(program->context->devices[index], &next);
    publish(program, index, next, error);
    return error;
}

static struct hyrt_source source_of(cl_program program, const char *name, const char *options)
{
    return (struct hyrt_source){name, text_string(&program->source), program->source.length,
                                .options = options ? options : ""};
}

static cl_int build(cl_program program, cl_uint count, const cl_device_id *devices,
                    const struct hyrt_source *source, program_notify *notify, void *data)
{
    bool chosen[MAX_DEVICES] = {0};

    if (!count != !devices || (data && !notify))
        return CL_INVALID_VALUE;
    cl_int error = choose_builds(program, count, devices, chosen);
    if (error)
        return error;
    if (program->origin == FROM_LINKING || (source->is_object && program->origin != FROM_SOURCE) ||
        !claim_builds(program, chosen))
        return CL_INVALID_OPERATION;
    for (cl_uint i = 0; i < program->context->device_count; i++) {
        cl_int outcome = chosen[i] ? build_on_device(program, i, source) : CL_SUCCESS;
        error = error ? error : outcome;
    }
    if (notify)
        notify(program, data);
    return error;
}

cl_int icdBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices, const char *options,
                       program_notify *notify, void *data)
{
    if (!object_is(program, OBJECT_PROGRAM))
        return CL_INVALID_PROGRAM;
    struct hyrt_source source = source_of(program, SOURCE_NAME, options);
    return build(program, count, devices, &source, notify, data);
}

void program_build_binaries(cl_program program)
{
    pthread_mutex_lock(&program->lock);
    bool is_due = program->origin == FROM_BINARIES;
    for (const struct build *b = program->builds; b < program->builds + program->context->device_count; b++)
        is_due &= b->status == CL_BUILD_NONE &&
                  (!b->is_associated || binary_type(&b->binary) == CL_PROGRAM_BINARY_TYPE_EXECUTABLE);
    pthread_mutex_unlock(&program->lock);
    if (is_due)
        icdBuildProgram(program, 0, NULL, NULL, NULL, NULL);
}

static cl_int list_headers(cl_uint count, const cl_program *programs, const char **names,
                           struct hyrt_source *headers)
{
    for (cl_uint i = 0; i < count; i++) {
        if (!object_is(programs[i], OBJECT_PROGRAM))
            return CL_INVALID_PROGRAM;
        if (!names[i] || !*names[i])
            return CL_INVALID_VALUE;
        if (programs[i]->origin != FROM_SOURCE)
            return CL_INVALID_OPERATION;
        headers[i] = source_of(programs[i], names[i], NULL);
    }
    return CL_SUCCESS;
}

cl_int icdCompileProgram(cl_program program, cl_uint count, const cl_device_id *devices, const char *options,
                         cl_uint header_count, const cl_program *header_programs, const char **header_names,
                         program_notify *notify, void *data)
{
    if (!object_is(program, OBJECT_PROGRAM))
        return CL_INVALID_PROGRAM;
    if (!header_count != !header_programs || !header_count != !header_names)
        return CL_INVALID_VALUE;

    struct hyrt_source source = source_of(program, SOURCE_NAME, options);
    struct hyrt_source *headers = calloc(MAX(header_count, 1), sizeof *headers);
    source.is_object = source.allows_draft = true;
    source.headers = headers;
    source.header_count = header_count;
    cl_int error =
        headers ? list_headers(header_count, header_programs, header_names, headers) : CL_OUT_OF_HOST_MEMORY;
    if (!error)
        error = build(program, count, devices, &source, notify, data);
    free(headers);
    if (error == CL_INVALID_BUILD_OPTIONS)
        return CL_INVALID_COMPILER_OPTIONS;
    return error == CL_BUILD_PROGRAM_FAILURE ? CL_COMPILE_PROGRAM_FAILURE : error;
}

/* All but the first only allow what a linker of compiled code need not do. */
static bool read_link_options(const char *at, bool *makes_library)
{
    enum { CREATE_LIBRARY, ENABLE_LINK_OPTIONS };
    static const char spaces[] = " \t\n\v\f\r";
    static const char *const known[] = {[CREATE_LIBRARY] = "-create-library",
                                        [ENABLE_LINK_OPTIONS] = "-enable-link-options",
                                        "-cl-denorms-are-zero",
                                        "-cl-no-signed-zeros",
                                        "-cl-no-signed-zeroes", /* as OpenCL 1.2 spells it */
                                        "-cl-unsafe-math-optimizations",
                                        "-cl-finite-math-only",
                                        "-cl-fast-relaxed-math",
                                        "-cl-no-subgroup-ifp"};
    bool is_given[COUNT_OF(known)] = {0};

    for (at += strspn(at, spaces); *at; at += strspn(at, spaces)) {
        size_t length = strcspn(at, spaces), i = 0;
        while (i < COUNT_OF(known) && (strncmp(at, known[i], length) != 0 || known[i][length]))
            i++;
        if (i == COUNT_OF(known))
            return false;
        is_given[i] = true;
        at += length;
    }
    *makes_library = is_given[CREATE_LIBRARY];
    return *makes_library || !is_given[ENABLE_LINK_OPTIONS];
}

struct link {
    const cl_program *inputs;
    cl_uint input_count;
    const char *options;
    bool makes_library;
};

/* A copy of the input's object or library for the device; empty if it has neither. */
static cl_int copy_input(cl_program input, cl_uint index, struct text *copy)
{
    const struct build *build = &input->builds[index];

    pthread_mutex_lock(&input->lock);
    bool is_busy = build->status == CL_BUILD_IN_PROGRESS;
    if (binary_type(&build->binary) != CL_PROGRAM_BINARY_TYPE_EXECUTABLE)
        text_append(copy, text_string(&build->binary), build->binary.length);
    pthread_mutex_unlock(&input->lock);
    return is_busy ? CL_INVALID_OPERATION : copy->failed ? CL_OUT_OF_HOST_MEMORY : CL_SUCCESS;
}

/* Either every input has something for the device, or none has and the bundle stays empty. */
static cl_int bundle_inputs(const struct link *link, cl_uint index, struct text *bundle)
{
    struct text *parts = calloc(MAX(link->input_count, 1), sizeof *parts);
    cl_int error = parts ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;

    for (cl_uint i = 0; !error && i < link->input_count; i++) {
        error = copy_input(link->inputs[i], index, &parts[i]);
        if (!error && !parts[i].length != !parts[0].length)
            error = CL_INVALID_OPERATION;
    }
    if (!error && parts[0].length)
        error = binary_bundle(
            bundle, link->makes_library ? CL_PROGRAM_BINARY_TYPE_LIBRARY : CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
            parts, link->input_count);
    for (cl_uint i = 0; parts && i < link->input_count; i++)
        text_free(&parts[i]);
    free(parts);
    return error;
}

static cl_int link_inputs(const struct link *link, cl_uint index, struct build *build)
{
    bool is_alone = link->input_count == 1 && !link->makes_library;
    cl_int error =
        is_alone ? compile_draft(link->inputs[0], index, false, &build->binary, &build->log) : CL_SUCCESS;
    for (cl_uint i = 0; !error && !is_alone && i < link->input_count; i++)
        error = finish_draft(link->inputs[i], index, &build->log);
    return error || build->binary.length ? error : bundle_inputs(link, index, &build->binary);
}

static cl_int link_on_device(cl_program program, cl_uint index, const struct link *link)
{
    struct build next = {0};

    program->builds[index].is_associated = true;
    cl_int error = link_inputs(link, index, &next);
    if (!error && !next.binary.length)
        return CL_SUCCESS;
    text_puts(&next.options, link->options);
    if (!error && !link->makes_library)
        error = make_executable(program->context->devices[index], &next);
    publish(program, index, next, error);
    return error == CL_BUILD_PROGRAM_FAILURE ? CL_LINK_PROGRAM_FAILURE : error;
}

static cl_int check_link(cl_context context, cl_uint count, const cl_device_id *devices, struct link *link,
                         bool *chosen)
{
    if (!count != !devices || !link->input_count || !link->inputs)
        return CL_INVALID_VALUE;
    for (cl_uint i = 0; i < link->input_count; i++)
        if (!object_is(link->inputs[i], OBJECT_PROGRAM) || link->inputs[i]->context != context)
            return CL_INVALID_PROGRAM;
    for (cl_uint i = 0; i < (devices ? count : context->device_count); i++) {
        int index = devices ? context_device_index(context, devices[i]) : (int)i;
        if (index < 0)
            return CL_INVALID_DEVICE;
        chosen[index] = true;
    }
    return read_link_options(link->options, &link->makes_library) ? CL_SUCCESS : CL_INVALID_LINKER_OPTIONS;
}

/* A program whose link failed is returned all the same, for its log. */
cl_program icdLinkProgram(cl_context context, cl_uint count, const cl_device_id *devices, const char *options,
                          cl_uint input_count, const cl_program *inputs, program_notify *notify, void *data,
                          cl_int *error)
{
    struct link link = {inputs, input_count, .options = options ? options : ""};
    bool chosen[MAX_DEVICES] = {0}, has_linked = false;

    if (!object_is(context, OBJECT_CONTEXT))
        return refuse(error, CL_INVALID_CONTEXT);
    cl_int fault = data && !notify ? CL_INVALID_VALUE : check_link(context, count, devices, &link, chosen);
    cl_program program = fault ? NULL : program_create(context, FROM_LINKING);
    if (!program)
        return refuse(error, fault ? fault : CL_OUT_OF_HOST_MEMORY);

    for (cl_uint i = 0; i < context->device_count; i++) {
        cl_int outcome = chosen[i] ? link_on_device(program, i, &link) : CL_SUCCESS;
        fault = fault ? fault : outcome;
        has_linked |= program->builds[i].status != CL_BUILD_NONE;
    }
    if (!has_linked || (fault && fault != CL_LINK_PROGRAM_FAILURE))
        return program_deliver(program, fault ? fault : CL_INVALID_OPERATION, error);
    if (notify)
        notify(program, data);
    if (error)
        *error = fault;
    return program;
}
