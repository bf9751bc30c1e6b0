#include "gpu.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *read_prepared(const char *folder, const char *name, const char *suffix, size_t *size)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/%s.%s", folder, name, suffix);
    FILE *file = fopen(path, "rb");
    if (!file)
        return NULL;
    long length = fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
    if (length < 0 || fseek(file, 0, SEEK_SET) != 0)
        die("cannot read %s", path);
    char *bytes = allocate((size_t)length + 1);
    *size = fread(bytes, 1, (size_t)length, file);
    fclose(file);
    return bytes;
}

enum hyrt_status program_open(struct program *program, const struct hyrt_agent *agent, const char *folder,
                              const char *name)
{
    struct hyrt_module module = {.name = name};
    char *brig = read_prepared(folder, name, "brig", &module.size);
    if (!brig)
        die("%s has no %s.brig: run `make gpu-kernels` where the compiler is", folder, name);
    module.bytes = brig;
    *program = (struct program){.queue = hyrt_queue_create(agent, 0)};
    enum hyrt_status status =
        program->queue ? hyrt_executable_create(agent, &module, 1, &program->executable, &program->log)
                       : HYRT_NO_MEMORY;
    free(brig);
    return status;
}

void program_close(struct program *program)
{
    if (program->queue)
        hyrt_queue_release(program->queue);
    hyrt_executable_release(program->executable);
    diag_free(&program->log);
}

static enum hyrt_status wait_for(struct program *program, struct hyrt_task *task, enum hyrt_status status)
{
    if (status)
        return status;
    hyrt_queue_wait(program->queue, task);
    return (enum hyrt_status) - task->done.value;
}

enum hyrt_status program_launch(struct program *program, const char *kernel, const struct hyrt_range *range,
                                const struct hyrt_arg *args, double *ms)
{
    const struct hyrt_kernel *found = hyrt_executable_find(program->executable, kernel);
    if (!found)
        die("there is no kernel '%s'", kernel);
    struct hyrt_task task = {.is_timed = true, .log = &program->log};
    enum hyrt_status status = wait_for(
        program, &task, hyrt_enqueue_kernel(program->queue, found, range, args, &task, &program->log));
    *ms += (double)(task.end_ns - task.start_ns) * 1e-6;
    return status;
}

enum hyrt_status program_copy(struct program *program, struct hyrt_place to, struct hyrt_place from,
                              size_t size)
{
    struct hyrt_task task = {.log = &program->log};
    return wait_for(program, &task,
                    hyrt_enqueue_copy(program->queue, &to, &from, (size_t[]){size, 1, 1}, &task));
}

struct hyrt_buffer *new_buffer(size_t size)
{
    struct hyrt_buffer *buffer = hyrt_buffer_let_roam(hyrt_buffer_create(size), false);
    if (!buffer)
        die("out of memory");
    return buffer;
}

/* Did the runtime refuse a kernel for what the device lacks, rather than fail in making its code? */
static bool is_beyond_device(const struct program *program, enum hyrt_status status)
{
    if (status != HYRT_BAD_PROGRAM)
        return status == HYRT_OVER_LIMIT || status == HYRT_BAD_GROUP;
    if (!program->executable)
        return true;
    const struct hyrt_kernel *kernel;
    for (uint32_t i = 0; (kernel = hyrt_executable_kernel(program->executable, i)); i++)
        if (kernel->refusal)
            return true;
    return false;
}

enum verdict program_verdict(const struct program *program, enum hyrt_status status, bool is_right)
{
    if (!status) {
        fputs(is_right ? "" : " WRONG", stdout);
        return is_right ? RIGHT : WRONG;
    }
    bool is_skipped = is_beyond_device(program, status);
    const char *reason = *diag_string(&program->log) ? diag_string(&program->log) : hyrt_status_text(status);
    printf(" %s: %.*s", is_skipped ? "skipped" : "FAILED", (int)strcspn(reason, "\n"), reason);
    return is_skipped ? SKIPPED : FAILED;
}

static enum hyrt_status take_sample(const struct trial *trial, struct program *program, struct hyrt_arg *args,
                                    bool is_first, double *ms)
{
    const struct bench_case *c = &trial->c;
    struct hyrt_range range = {.dimensions = c->dims};
    enum hyrt_status status = HYRT_OK;
    for (unsigned d = 0; d < c->dims; d++) {
        range.grid[d] = c->global[d];
        range.group[d] = c->local[d];
    }
    for (unsigned i = 0; i < c->arg_count && !status; i++)
        if (args[i].buffer && (is_first || c->args[i].role == INOUT))
            status = program_copy(program, (struct hyrt_place){.buffer = args[i].buffer},
                                  (struct hyrt_place){.host = trial->inputs[i]}, c->args[i].bytes);
    for (uint32_t step = 0; step < c->launches && !status; step++) {
        for (unsigned i = 0; i < c->arg_count; i++)
            if (c->args[i].role == STEP)
                memcpy(trial->inputs[i], &step, sizeof step);
        status = program_launch(program, c->name, &range, args, ms);
    }
    return status;
}

enum hyrt_status run_on_halyard(const struct trial *trial, struct program *program, struct result *result)
{
    const struct bench_case *c = &trial->c;
    struct hyrt_arg args[MAX_ARGS] = {0};
    for (unsigned i = 0; i < c->arg_count; i++) {
        if (c->args[i].role == IN || is_output(&c->args[i]))
            args[i].buffer = new_buffer(c->args[i].bytes);
        else if (c->args[i].role == SCRATCH)
            args[i].group_size = c->args[i].bytes;
        else
            args[i].bytes = trial->inputs[i];
    }
    double samples[1 + SAMPLE_LIMIT] = {0};
    enum hyrt_status status = HYRT_OK;
    for (unsigned i = 0; i <= trial->sample_count && !status; i++)
        status = take_sample(trial, program, args, i == 0, &samples[i]);
    result->ms = median(samples + 1, (int)trial->sample_count);

    char *output = result->outputs;
    for (unsigned i = 0; i < c->arg_count; i++) {
        if (is_output(&c->args[i]) && !status) {
            status = program_copy(program, (struct hyrt_place){.host = output},
                                  (struct hyrt_place){.buffer = args[i].buffer}, c->args[i].bytes);
            output += c->args[i].bytes;
        }
        hyrt_buffer_release(args[i].buffer);
    }
    return status;
}
