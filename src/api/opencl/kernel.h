#pragma once

#include "api/opencl/program.h"

struct _cl_kernel {
    struct object object;
    cl_program program;
    const struct kernel_abi *abi;
    const struct hyrt_kernel
        *on_device[MAX_DEVICES]; /* by place in the context; NULL where it is not built */
    uint32_t unset_count;
    bool *is_set;
    char *values;           /* the bytes of by-value arguments, laid out as in the kernarg segment */
    struct hyrt_arg args[]; /* kept as the runtime takes them, so a launch converts nothing */
};
