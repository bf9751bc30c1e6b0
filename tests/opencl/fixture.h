/* One context and queue on the first device, reached through the system's ICD loader as an application would.
 * The helpers fail the running test on any error. */
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>

#include "base/util.h"
#include "unit.h"

#include <stdlib.h>
#include <string.h>

#define OK(call) assert_int_equal(call, CL_SUCCESS)

/* `call` makes an object, and names `&status` as the place for its error. */
#define REFUSED(call, code)             \
    do {                                \
        cl_int status = CL_SUCCESS;     \
        assert_null(call);              \
        assert_int_equal(status, code); \
    } while (0)

/* QUERY(cl_uint, clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS): the answer, which must have the size of that
 * type. */
#define QUERY(type, function, ...)                                 \
    ({                                                             \
        type answer_;                                              \
        size_t size_;                                              \
        OK(function(__VA_ARGS__, sizeof(type), &answer_, &size_)); \
        assert_int_equal(size_, sizeof(type));                     \
        answer_;                                                   \
    })

/* Valid until the next one. */
#define QUERY_STRING(function, ...) \
    (OK(function(__VA_ARGS__, sizeof string_answer, string_answer, NULL)), string_answer)

#define RUN_TESTS(tests) cmocka_run_group_tests(tests, fixture_open, fixture_close)

extern cl_platform_id platform;
extern cl_device_id device;
extern cl_context context;
extern cl_command_queue queue;
extern char string_answer[1 << 16];

int fixture_open(void **state);
int fixture_close(void **state);

cl_command_queue new_queue(cl_command_queue_properties properties);
cl_event new_user_event(void);
cl_int status_of(cl_event event);

/* With a copy of `contents`, or zeroed if that is NULL. */
cl_mem new_buffer(size_t size, const void *contents);
void read_buffer(cl_mem buffer, size_t size, void *contents);
cl_int first_int(cl_mem buffer);

cl_program new_program(const char *source);
cl_kernel new_kernel(cl_program program, const char *name);
cl_kernel build_kernel(const char *source, const char *options, const char *name);
void set_buffer(cl_kernel kernel, cl_uint index, cl_mem buffer);
void set_int(cl_kernel kernel, cl_uint index, cl_int value);

/* One dimension; a `local` of 0 leaves the choice to the runtime. */
void launch(cl_kernel kernel, size_t global, size_t local);
