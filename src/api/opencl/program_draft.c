#include "api/opencl/program_draft.h"

#include "api/opencl/program_binary.h"

/* An empty text unless the build is a draft. Loading checks a user's binary, so only our own can be one. */
static cl_int copy_draft(const struct build *build, struct text *draft, struct text *options)
{
    struct hyrt_module *modules = NULL;
    uint32_t count = 0;
    if (binary_type(&build->binary) != CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT)
        return CL_SUCCESS;
    cl_int error = binary_modules(&build->binary, &modules, &count);
    if (!error && hyrt_is_draft(modules->bytes, modules->size)) {
        text_append(draft, modules->bytes, modules->size);
        text_puts(options, text_string(&build->options));
    }
    free(modules);
    return draft->failed || options->failed ? CL_OUT_OF_HOST_MEMORY : error;
}

cl_int compile_draft(cl_program program, cl_uint index, bool is_object, struct text *brig, struct diag *log)
{
    struct text draft = {0}, options = {0};
    pthread_mutex_lock(&program->lock);
    cl_int error = copy_draft(&program->builds[index], &draft, &options);
    pthread_mutex_unlock(&program->lock);
    struct hyrt_source source = {.text = draft.chars,
                                 .size = draft.length,
                                 .options = text_string(&options),
                                 .is_object = is_object,
                                 .is_draft = true};
    if (!error && draft.length)
        error = error_from_runtime(hyrt_compile(&source, brig, log));
    text_free(&draft);
    text_free(&options);
    return error;
}

cl_int finish_draft(cl_program program, cl_uint index, struct diag *log)
{
    struct text brig = {0}, object = {0};
    cl_int error = compile_draft(program, index, true, &brig, log);
    if (!error && brig.length)
        error = binary_bundle(&object, CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT, &brig, 1);
    if (!error && brig.length) {
        pthread_mutex_lock(&program->lock);
        struct text draft = program->builds[index].binary;
        program->builds[index].binary = object;
        object = draft;
        pthread_mutex_unlock(&program->lock);
    }
    text_free(&brig);
    text_free(&object);
    return error;
}
