#pragma once

#include "case.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <sys/types.h>

enum { MAX_PLATFORMS = 8, MAX_SAMPLES = 8, MAX_PATH_LENGTH = 1024 };

/* The messages between the parent and a worker, which owns one platform. */

enum op { OP_LOAD, OP_ROUND, OP_CHECKED_LAUNCH, OP_EMPTY, OP_BUILD, OP_VECTOR_ADD };
enum { WORKER_FD = 3 };

struct request {
    enum op op;
    int platform;
    unsigned seed;
    char path[MAX_PATH_LENGTH];
};

struct reply { /* followed by the outputs after OP_CHECKED_LAUNCH */
    int count;
    double value[MAX_SAMPLES];
    double ready_at;
};

/* child.c: starting, pausing and talking to workers. */

struct platform {
    char *name, *library, *settings; /* settings: VAR=VALUE,VAR=VALUE or NULL */
    int index, socket;
    unsigned cache; /* names the cache folder; a new number is an empty cache */
    pid_t pid;
};

void children_setup(void);
void children_cleanup(void);
bool child_call(struct platform *p, struct request q, struct reply *r, void *output, size_t bytes);
int child_end(struct platform *p);
bool transfer(int fd, void *data, size_t bytes, bool sending);

/* worker.c and probes.c: everything that calls OpenCL. A worker exits on any error. */

extern cl_context context;
extern cl_command_queue queue;

int worker_main(void);
void check(cl_int status, const char *what);
cl_kernel build_kernel(const char *source, const char *options, const char *name);
void probe_empty(struct reply *r);
void probe_build(struct reply *r, unsigned nonce);
void probe_vector_add(struct reply *r);
