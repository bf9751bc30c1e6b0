/* PTX from a prepared program (simt/gpu.h), for compute capability 7.0 and later.
 *
 * An entry is launched in blocks of one dimension. Its parameters are a struct ptx_launch and then, if it has
 * `kernarg_size`, that much of the kernarg segment. All its shared memory is dynamic: `group_at` bytes of its
 * own, and then the group segment.
 */
#pragma once

#include "simt/gpu.h"

enum { PTX_WARP_SIZE = 32, PTX_LEAST_CAPABILITY = 70, PTX_MAX_LOCAL_SIZE = 512 << 10 };

struct ptx_launch {
    struct gpu_launch launch;
    /* The system timestamp is clock_offset + %globaltimer * clock_scale / 2^64. */
    uint64_t clock_scale, clock_offset;
};

struct ptx_entry {
    const char *name;
    uint32_t kernarg_size, group_at;
    bool reads_clock;
};

struct ptx_options {
    const char *name;     /* any bytes */
    uint32_t name_number; /* tells apart the kernels of a module that share a name; 0 for the first */
    uint32_t kernarg_size;
    uint32_t group_items; /* 0 for any number */
    /* Every work-item of a group reaches each barrier. If not, the program must not ptx_needs_whole_barriers.
     */
    bool has_whole_barriers;
    /* The hardware gives one NaN for all of f32, and orders zeros in min and max. OpenCL C allows both. */
    bool is_exact_about_nans;
};

/* Lanes that wait for each other could not also wait at a barrier that only some of them reach. */
bool ptx_needs_whole_barriers(const struct ir_func *fn);

void ptx_write_header(struct text *module);

/* Changes the program. */
struct ptx_entry ptx_write_entry(struct gpu_program program, const struct ptx_options *options,
                                 struct text *module);
