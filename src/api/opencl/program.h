#pragma once

#include "api/opencl/context.h"

/* What a program is on one device. */
struct build {
    bool is_associated; /* a program made from binaries may leave out devices of its context */
    cl_build_status status;
    struct text options, binary;
    struct diag log;
    struct hyrt_executable *executable; /* after a successful build */
};

enum program_origin { FROM_SOURCE, FROM_BINARIES, FROM_LINKING };

struct _cl_program {
    struct object object;
    cl_context context;
    enum program_origin origin;
    struct text source;

    pthread_mutex_t lock;     /* of what follows; never held while compiling */
    atomic_uint kernel_count; /* rises only under the lock; while it is not 0 the builds do not change */
    struct build builds[];    /* one for each device of the context */
};

cl_program program_create(cl_context context, enum program_origin origin); /* NULL without memory */

/* Ends a call that makes a program, which a fault destroys. */
cl_program program_deliver(cl_program program, cl_int fault, cl_int *error);

/* NULL if the device is not one of the program's. */
struct build *program_build_for(cl_program program, cl_device_id device);

void free_build(struct build *build);
bool program_is_building(cl_program program); /* needs the lock */

/* Builds a program that was made from binaries, if that has not been tried. The standard leaves this to the
 * application, but other platforms forgive its absence and programs rely on that. */
void program_build_binaries(cl_program program);

/* The executable of some device, or NULL if there is none, or a build is under way. Needs the lock. */
const struct hyrt_executable *program_executable(cl_program program);

cl_uint executable_kernel_count(const struct hyrt_executable *executable);
