/* Some programs compile a whole library of functions with each kernel, and link that alone. Optimising every
 * function would take minutes, so such an object stays a draft until it is known what is needed of it. A
 * draft never leaves the process. */
#pragma once

#include "api/opencl/program.h"

/* Compiles the build's draft as an object or a whole program. If it is no draft, `brig` stays empty. */
cl_int compile_draft(cl_program program, cl_uint index, bool is_object, struct text *brig, struct diag *log);

/* Makes the build an ordinary object, if it is a draft. */
cl_int finish_draft(cl_program program, cl_uint index, struct diag *log);
