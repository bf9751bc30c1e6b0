/* Shared virtual memory. */
#pragma once

#include "api/opencl/context.h"

/* The bytes from here to the end of a block of clSVMAlloc; 0 if the pointer is in none. */
size_t svm_bytes_from(cl_context context, const void *pointer);
