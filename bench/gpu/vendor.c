/* Launches what nvcc built, and times it as the cuda device times ours: between two events of a stream. */
#include "device/cuda/driver.h"
#include "gpu.h"

#include <stdio.h>
#include <stdlib.h>

enum { DEFAULT_BLOCK = 256 };

struct session {
    cu_module module;
    cu_function function;
    cu_stream stream;
    cu_event start, end;
    cu_address buffers[MAX_ARGS];
    uint32_t offsets[MAX_ARGS], shared_size, step;
    void *parameters[MAX_ARGS];
};

static void check(cu_result result)
{
    if (result)
        die("NVIDIA's driver reports: %s", cuda_error_text(result));
}

static void enter(int index)
{
    static cu_context context;
    struct text why = {0};
    int device;
    if (!context) {
        if (!cuda_load_driver(&why))
            die("%s", text_string(&why));
        check(cu.device_at(&device, index));
        check(cu.retain_context(&context, device));
    }
    check(cu.push_context(context));
}

static void set_arguments(const struct trial *trial, struct session *s)
{
    for (unsigned i = 0; i < trial->c.arg_count; i++) {
        const struct arg *arg = &trial->c.args[i];
        s->parameters[i] = arg->role == STEP ? &s->step : trial->inputs[i];
        if (arg->role == IN || is_output(arg)) {
            check(cu.allocate(&s->buffers[i], arg->bytes));
            check(cu.upload(s->buffers[i], trial->inputs[i], arg->bytes, s->stream));
            s->parameters[i] = &s->buffers[i];
        } else if (arg->role == SCRATCH) {
            s->offsets[i] = s->shared_size;
            s->shared_size += (uint32_t)round_up(arg->bytes, 16);
            s->parameters[i] = &s->offsets[i];
        }
    }
}

static double take_sample(const struct trial *trial, struct session *s)
{
    const struct bench_case *c = &trial->c;
    unsigned block[3] = {DEFAULT_BLOCK, 1, 1}, grid[3] = {1, 1, 1};
    while (c->global[0] % block[0])
        block[0]--;
    for (unsigned d = 0; d < MIN(c->dims, 3); d++) {
        block[d] = c->local[0] ? (unsigned)c->local[d] : block[d];
        grid[d] = (unsigned)c->global[d] / block[d];
    }
    for (unsigned i = 0; i < c->arg_count; i++)
        if (c->args[i].role == INOUT)
            check(cu.upload(s->buffers[i], trial->inputs[i], c->args[i].bytes, s->stream));
    check(cu.wait_for_stream(s->stream));
    double total = 0;
    for (s->step = 0; s->step < c->launches; s->step++) {
        float ms;
        check(cu.record_event(s->start, s->stream));
        check(cu.launch(s->function, grid[0], grid[1], grid[2], block[0], block[1], block[2], s->shared_size,
                        s->stream, s->parameters, NULL));
        check(cu.record_event(s->end, s->stream));
        check(cu.wait_for_stream(s->stream));
        check(cu.time_between(&ms, s->start, s->end));
        total += ms;
    }
    return total;
}

static void finish(const struct bench_case *c, struct session *s, char *output)
{
    for (unsigned i = 0; i < c->arg_count; i++) {
        if (is_output(&c->args[i])) {
            check(cu.download(output, s->buffers[i], c->args[i].bytes, s->stream));
            check(cu.wait_for_stream(s->stream));
            output += c->args[i].bytes;
        }
        if (s->buffers[i])
            check(cu.release(s->buffers[i]));
    }
    check(cu.destroy_event(s->start));
    check(cu.destroy_event(s->end));
    check(cu.destroy_stream(s->stream));
    check(cu.unload_module(s->module));
}

enum verdict run_on_cuda(const struct trial *trial, int index, struct result *result)
{
    size_t size;
    char *ptx = read_prepared(trial->folder, trial->c.name, "nvcc.ptx", &size);
    if (!ptx)
        return SKIPPED;
    struct session s = {0};
    enter(index);
    cu_result loaded = cu.load_module(&s.module, ptx, 0, NULL, NULL);
    free(ptx);
    if (loaded) {
        printf("  the driver refuses nvcc's code: %s", cuda_error_text(loaded));
    } else {
        double samples[1 + SAMPLE_LIMIT];
        check(cu.find_function(&s.function, s.module, trial->c.name));
        check(cu.create_stream(&s.stream, CU_INDEPENDENT_STREAM));
        check(cu.create_event(&s.start, 0));
        check(cu.create_event(&s.end, 0));
        set_arguments(trial, &s);
        for (unsigned i = 0; i <= trial->sample_count; i++)
            samples[i] = take_sample(trial, &s);
        result->ms = median(samples + 1, (int)trial->sample_count);
        finish(&trial->c, &s, result->outputs);
    }
    cu_context left;
    check(cu.pop_context(&left));
    return loaded ? FAILED : RIGHT;
}
