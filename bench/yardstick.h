#ifndef YARDSTICK_H
#define YARDSTICK_H

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

enum { MAX_ARGS = 16, MAX_PLATFORMS = 8, MAX_SAMPLES = 8, MAX_PATH_LENGTH = 1024 };

/* case.c: a kernel, the description of its launch, its inputs and its check. */

enum type { CHAR, UCHAR, INT, UINT, FLOAT, DOUBLE };
enum role { IN, OUT, INOUT, SCALAR, STEP, SCRATCH };
enum pattern { ZERO, FILL, IOTA, RANDOM, OFFSETS, NEAR, SPARSE, DOMINANT };

struct arg {
    enum role role;
    enum type type;
    enum pattern pattern;
    size_t count, bytes;
    double param[3];
};

struct bench_case {
    char name[64], options[128];
    char *source;
    unsigned dims, launches, arg_count;
    size_t global[3], local[3];
    double tolerance, slack, outliers;
    struct arg args[MAX_ARGS];
};

void case_read(struct bench_case *c, const char *path);
void arg_fill(const struct arg *a, unsigned seed, void *data);
void arg_poison(const struct arg *a, int platform, void *data);
/* Outputs are the OUT and INOUT buffers, back to back in argument order. */
size_t case_output_bytes(const struct bench_case *c);
bool case_outputs_agree(const struct bench_case *c, const char *x, const char *y);

static inline bool is_output(const struct arg *a)
{
    return a->role == OUT || a->role == INOUT;
}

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

/* support.c */

_Noreturn void die(const char *format, ...);
void *allocate(size_t bytes);
double now_ms(void);
double median(double *values, int count);

#endif
