#include "trial.h"

#include <assert.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MARGIN = 256,           /* bytes beside an output, on the side that has no fence, that must not change */
    APPROXIMATION_ULPS = 4, /* each side may be 2 from the truth */
};

const char *const width_names[WIDTH_COUNT] = {"auto", "lane", "1", "2", "4", "8"};

static char *input_area;
static struct fenced_memory output_areas[OUTPUT_COUNT];

static char *input_window(unsigned number)
{
    const uint64_t offsets[] = {0, BYTE_WRAP_DISTANCE - INPUT_SIZE, WORD_WRAP_DISTANCE - INPUT_SIZE};
    return input_area + INPUT_SIZE + offsets[number];
}

/* Words that are interesting both as integers and as floats. */
static void fill_randomly(char *bytes, size_t size, uint64_t seed)
{
    static const uint32_t edges[] = {0,          0x80000000, 0xffffffff, 0x7fffffff, 0x7f800000, 0xff800000,
                                     0x007fffff, 0x3f000000, 0x4f000000, 0xcf000000, 0x7ff00000, 0x477fe000};
    for (size_t at = 0; at < size; at += 4) {
        uint64_t random = next_random(&seed);
        uint32_t any = (uint32_t)(random >> 32), moderate = (any & 0x83ffffff) + 0x3e000000;
        const uint32_t choices[] = {any,
                                    any,
                                    any % 16,
                                    any % 1000,
                                    moderate,
                                    moderate,
                                    moderate & 0xfff80000,
                                    edges[any % COUNT_OF(edges)]};
        memcpy(bytes + at, &choices[random % COUNT_OF(choices)], MIN(4, size - at));
    }
}

bool prepare_trials(void)
{
    input_area = mmap(NULL, WORD_WRAP_DISTANCE + INPUT_SIZE + INPUT_SIZE, PROT_NONE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (input_area == MAP_FAILED)
        return false;
    for (unsigned i = 0; i < 3; i++) {
        if (mprotect(input_window(i), INPUT_SIZE, PROT_READ | PROT_WRITE))
            return false;
        fill_randomly(input_window(i), INPUT_SIZE, i);
        if (!gpu_is_named()) /* which may import only what it can write */
            mprotect(input_window(i), INPUT_SIZE, PROT_READ);
    }
    for (unsigned i = 0; i < OUTPUT_COUNT; i++)
        output_areas[i] = fenced_map(MAX_OUTPUT_SIZE);
    return true;
}

/* An output with its margin. */
struct watched {
    char *bytes;
    size_t size, output_at;
    const char *initial, *expected;
};

struct session {
    const struct trial *trial;
    struct outcome *outcome;
    struct arena arena;
    struct diag diag;
    struct text dump;
    struct random_kernel kernel;
    struct watched watched[OUTPUT_COUNT];
};

/* Each touches a fence, most often with its end. */
static void place_outputs(struct session *s)
{
    uint64_t state = s->trial->seed;
    for (unsigned i = 0; i < OUTPUT_COUNT; i++) {
        const struct random_output *output = &s->kernel.outputs[i];
        struct watched *watched = &s->watched[i];
        bool at_start = next_random(&state) % 4 == 0;

        watched->size = output->size + output->misalignment + MARGIN;
        assert(watched->size <= output_areas[i].size);
        watched->bytes = output_areas[i].bytes + (at_start ? 0 : output_areas[i].size - watched->size);
        watched->output_at = at_start ? output->misalignment : MARGIN;
        fill_randomly(watched->bytes, watched->size, next_random(&state));
        watched->initial = arena_copy(&s->arena, watched->bytes, watched->size);
        s->kernel.arguments.outputs[i] = watched->bytes + watched->output_at;
    }
}

static bool is_nan(uint64_t bits, unsigned size)
{
    return (bits & low_bits(size * 8 - 1)) > (size == 4 ? 0x7f800000 : 0x7ff0000000000000);
}

static bool are_alike(const struct random_output *output, uint64_t a, uint64_t b)
{
    if (output->content == CONTENT_BITS)
        return false;
    if (is_nan(a, output->element_size) || is_nan(b, output->element_size))
        return is_nan(a, output->element_size) && is_nan(b, output->element_size);
    return output->content == CONTENT_APPROXIMATIONS && MAX(a, b) - MIN(a, b) <= APPROXIMATION_ULPS;
}

static bool output_agrees(const struct session *s, unsigned number)
{
    const struct random_output *output = &s->kernel.outputs[number];
    const struct watched *watched = &s->watched[number];
    if (memcmp(watched->bytes, watched->expected, watched->size) == 0)
        return true;

    for (size_t at = 0, size; at < watched->size; at += size) {
        bool is_inside = at - watched->output_at < output->size;
        uint64_t found = 0, expected = 0;
        size = is_inside ? output->element_size : 1;
        memcpy(&found, watched->bytes + at, size);
        memcpy(&expected, watched->expected + at, size);
        if (found == expected || (is_inside && are_alike(output, found, expected)))
            continue;
        (void)snprintf(s->outcome->detail, sizeof s->outcome->detail,
                       "%%out%u at byte %td of %u is 0x%" PRIx64 ", not 0x%" PRIx64 "%s", number,
                       (ptrdiff_t)(at - watched->output_at), output->size, found, expected,
                       memcmp(&found, watched->initial + at, size) == 0      ? " (not written)"
                       : memcmp(&expected, watched->initial + at, size) == 0 ? " (wrongly written)"
                                                                             : "");
        return false;
    }
    return true;
}

static void reset_outputs(const struct session *s)
{
    for (unsigned i = 0; i < OUTPUT_COUNT; i++)
        memcpy(s->watched[i].bytes, s->watched[i].initial, s->watched[i].size);
}

static enum verdict compare_outputs(const struct session *s)
{
    for (unsigned i = 0; i < OUTPUT_COUNT; i++)
        if (!output_agrees(s, i))
            return VERDICT_DIFFERS;
    return VERDICT_AGREES;
}

/* Mostly the device's own; the others are emulated, or share a sub-group. */
static unsigned gpu_wave_size(uint64_t seed)
{
    return seed % 2 ? named_gpu()->wave_size : 8U << seed / 2 % 4;
}

static enum verdict try_gpu(struct session *s, const struct runner *runner)
{
    struct region regions[OUTPUT_COUNT + 1] = {[OUTPUT_COUNT] = {input_window(0), INPUT_SIZE}};
    for (unsigned i = 0; i < OUTPUT_COUNT; i++)
        regions[i] = (struct region){s->watched[i].bytes, s->watched[i].size};
    s->outcome->stage = STAGE_GPU;
    reset_outputs(s);
    enum gpu_result result = runner_launch_on_gpu(runner, s->kernel.launch, regions, COUNT_OF(regions));
    if (result == GPU_RAN)
        return compare_outputs(s);
    return result == GPU_BEYOND_DEVICE ? VERDICT_SKIPPED : VERDICT_REFUSED;
}

static enum verdict try_setting(struct session *s, const struct runner *runner, unsigned target,
                                unsigned width)
{
    struct cpu_setting setting = {(enum cpu_target)target, {0}};
    if (width == 1)
        setting.width = (struct simt_width){1, 1};
    else if (width > 1)
        setting.width = (struct simt_width){cpu_lanes(setting.target), (uint8_t)(1U << (width - 2))};
    s->outcome->stage = STAGE_NATIVE;
    s->outcome->target = target;
    s->outcome->width = width;

    reset_outputs(s);
    return runner_execute(runner, s->kernel.launch, setting) ? compare_outputs(s) : VERDICT_REFUSED;
}

static unsigned widths_to_try(const struct trial *trial, unsigned target)
{
    uint64_t turn = trial->seed + target;
    return trial->widths ? trial->widths : 1U << turn % 3 | 8U << turn / 3 % 3;
}

static enum verdict judge(struct session *s)
{
    const struct trial *trial = s->trial;
    struct random_kernel *kernel = &s->kernel;
    struct runner runner = {.arena = &s->arena, .diag = &s->diag, .dump = trial->dumps ? &s->dump : NULL};

    *kernel = generate_kernel(&s->arena, trial->seed, trial->dropped, gpu_is_named());
    runner.wave_size = gpu_is_named() ? gpu_wave_size(trial->seed) : 0;
    runner.tests_foresight = trial->seed % 4 == 0; /* it makes the interpreter several times slower */
    s->outcome->stage = STAGE_BUILD;
    if (!runner_build(&runner, trial->text ? trial->text : kernel->text))
        return VERDICT_REFUSED;

    place_outputs(s);
    kernel->arguments.input = input_window(0);
    kernel->arguments.dynamic_group_at = (uint32_t)round_up(runner.survey.group_size, 16);
    kernel->launch.group_size = kernel->arguments.dynamic_group_at + kernel->dynamic_group_size;
    void *segment = arena_alloc(&s->arena, 1, round_up(sizeof kernel->arguments, 16)); /* with its padding */
    kernel->launch.kernarg = memcpy(segment, &kernel->arguments, sizeof kernel->arguments);

    s->outcome->stage = STAGE_INTERPRET;
    if (!runner_interpret(&runner, kernel->launch))
        return VERDICT_REFUSED;
    for (unsigned i = 0; i < OUTPUT_COUNT; i++)
        s->watched[i].expected = arena_copy(&s->arena, s->watched[i].bytes, s->watched[i].size);

    if (gpu_is_named())
        return try_gpu(s, &runner);
    enum verdict verdict = VERDICT_AGREES;
    for (unsigned target = 0; target < CPU_TARGET_COUNT; target++)
        for (unsigned width = 0; width < WIDTH_COUNT && verdict == VERDICT_AGREES; width++)
            if ((trial->targets >> target & 1) && (widths_to_try(trial, target) >> width & 1))
                verdict = try_setting(s, &runner, target, width);
    return verdict;
}

static void run_session(void *context)
{
    struct session *s = context;
    s->outcome->verdict = judge(s);
}

/* The finalizer writes its dump as it goes, so what there is of it also helps after a crash. */
static const struct text *pending_dump;

static void print_dump(void)
{
    ssize_t written = write(STDOUT_FILENO, text_string(pending_dump), pending_dump->length);
    (void)written;
}

static void print_dump_and_die(int number)
{
    print_dump();
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

void run_trial(const struct trial *trial, struct outcome *outcome)
{
    struct session s = {.trial = trial, .outcome = outcome};
    *outcome = (struct outcome){.seed = trial->seed, .verdict = VERDICT_CRASHES};
    static const int fatal[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGPROF};
    pending_dump = &s.dump;
    for (unsigned i = 0; trial->dumps && i < COUNT_OF(fatal); i++)
        (void)signal(fatal[i], print_dump_and_die);
    if (!arena_try(&s.arena, run_session, &s)) {
        outcome->verdict = VERDICT_REFUSED;
        diag_error(&s.diag, NO_LOC, "out of memory");
    }
    if (outcome->verdict == VERDICT_REFUSED || outcome->verdict == VERDICT_SKIPPED)
        (void)snprintf(outcome->detail, sizeof outcome->detail, "%s", diag_string(&s.diag));
    if (trial->dumps)
        print_dump();
    pending_dump = NULL;
    text_free(&s.dump);
    diag_free(&s.diag);
    arena_free(&s.arena);
}
