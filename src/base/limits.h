/* The limits that several rooms enforce. docs/limits.md lists them all. */
#pragma once

enum { MAX_SOURCE_SIZE = 64 << 20, MAX_MODULE_SIZE = 1 << 30 };
#define SOURCE_TOO_LARGE "the source is past the limit of 64 MiB"
#define MODULE_TOO_LARGE "the module is past the limit of 1 GiB"

/* Of a pipe or a device, which may have no end. */
enum { MAX_STREAM_SIZE = 1 << 30 };
#define STREAM_TOO_LARGE "it is past the limit of 1 GiB for a pipe or device"

/* For halyard-hlc, and as much for clang. */
enum { COMPILER_MEMORY_GIB = 8 };
