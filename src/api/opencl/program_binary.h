/* A program's binary. An executable of one module is that module itself; any other binary is a bundle of
 * modules, as docs/abi.md defines it. */
#pragma once

#include "api/opencl/object.h"

cl_program_binary_type binary_type(const struct text *binary);

/* The modules point into the binary, and the caller frees the array. CL_INVALID_BINARY for a bundle that is
 * damaged or of a later version; the modules themselves are not checked. */
cl_int binary_modules(const struct text *binary, struct hyrt_module **modules, uint32_t *count);

/* Makes the empty `bundle` hold every module of the parts, which are sound. */
cl_int binary_bundle(struct text *bundle, cl_program_binary_type type, const struct text *parts,
                     size_t part_count);
