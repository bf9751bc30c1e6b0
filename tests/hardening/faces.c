#include "faces.h"

#include "runtime/runtime.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_VALUE = 1 << 23 }; /* from here on, floats are whole numbers */

static const struct face *const faces[FACE_COUNT] = {
    [NATIVE] = &native_face, [OPENCL] = &opencl_face, [HSA] = &hsa_face};

static struct text full_brig, least_brig;

__attribute__((destructor)) static void free_programs(void)
{
    text_free(&full_brig);
    text_free(&least_brig);
}

static struct program compile(const char *source, struct text *brig)
{
    struct diag log = {0};
    if (hyrt_compile(&(struct hyrt_source){.text = source, .size = strlen(source)}, brig, &log)) {
        fputs(diag_string(&log), stderr);
        abort();
    }
    diag_free(&log);
    return (struct program){source, brig->chars, brig->length};
}

const struct program *full_program(void)
{
    static struct program program;
    if (!program.brig)
        program = compile("constant float fractions[] = {0.25f, 0.125f, 0.375f, 0.0625f};\n"
                          "kernel void add(global int *x, int amount)\n"
                          "{\n"
                          "    local int mirrored[16];\n"
                          "    size_t i = get_global_id(0), lane = get_local_id(0);\n"
                          "    mirrored[15 - lane] = x[i ^ 15];\n"
                          "    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);\n"
                          "    x[i] = (int)(mirrored[lane] + fractions[i % 4]) + amount;\n"
                          "}\n",
                          &full_brig);
    return &program;
}

const struct program *least_program(void)
{
    static struct program program;
    if (!program.brig)
        program = compile("kernel void add(global int *x, int amount) { x[get_global_id(0)] += amount; }",
                          &least_brig);
    return &program;
}

const char *face_name(unsigned face)
{
    return faces[face]->name;
}

const char *outcome_text(enum outcome outcome)
{
    static const char *const texts[] = {[RIGHT] = "the right result",
                                        [NO_MEMORY] = "out of memory",
                                        [OTHER_ERROR] = "an error that does not say 'out of memory'",
                                        [WRONG] = "a wrong result"};
    return texts[outcome];
}

enum outcome run_scenario(unsigned face, const struct program *program, uint32_t items)
{
    static atomic_int serial; /* so that no earlier run's result is right */
    int x[POOL_ITEMS], amount = 1 + atomic_fetch_add_explicit(&serial, 1, memory_order_relaxed);
    for (uint32_t i = 0; i < items; i++)
        x[i] = FIRST_VALUE + (int)i;
    enum outcome outcome = faces[face]->run(program, x, items, amount);
    for (uint32_t i = 0; outcome == RIGHT && i < items; i++)
        if (x[i] != FIRST_VALUE + (int)i + amount)
            return WRONG;
    return outcome;
}

enum outcome run_everywhere(const struct program *program)
{
    enum outcome outcome = RIGHT;
    for (unsigned face = 0; outcome == RIGHT && face < FACE_COUNT; face++)
        outcome = run_scenario(face, program, POOL_ITEMS);
    return outcome;
}
