#pragma once

#include <stddef.h>

/* Names generated code for perf, if the process runs under it or HALYARD_PERF is 1. */
void perf_map_add(const char *kernel, const void *code, size_t size);
