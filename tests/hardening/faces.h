/* One scenario through each face: open the device, build a kernel, launch it, read the result, release all.
 * Any step may fail, and then what was made so far is released. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum outcome { RIGHT, NO_MEMORY, OTHER_ERROR, WRONG };

enum {
    GROUP_ITEMS = 16,  /* a launch of so many runs in the caller's thread */
    POOL_ITEMS = 8192, /* and one of so many on the pool */
};

/* A kernel `add(global int *x, int amount)`. */
struct program {
    const char *source; /* NULL: every face loads the BRIG, as hsa.h always does */
    const void *brig;
    size_t brig_size;
};

struct face {
    const char *name;
    enum outcome (*run)(const struct program *program, int *x, uint32_t items, int amount);
};

enum { NATIVE, OPENCL, HSA, FACE_COUNT };
extern const struct face native_face, opencl_face, hsa_face;

/* These compile, but open no device. The first also has a table, local memory, a barrier and a sum that is
 * wrong if it is rounded upward. */
const struct program *full_program(void);
const struct program *least_program(void);

static inline struct program without_source(const struct program *program)
{
    return (struct program){NULL, program->brig, program->brig_size};
}

const char *face_name(unsigned face);
const char *outcome_text(enum outcome outcome);

/* `items` is a multiple of GROUP_ITEMS, up to POOL_ITEMS. */
enum outcome run_scenario(unsigned face, const struct program *program, uint32_t items);

/* Through each face in turn, on the pool. The first outcome that is not RIGHT, if any. */
enum outcome run_everywhere(const struct program *program);
