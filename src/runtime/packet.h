/* The packets of the Architected Queuing Language, laid out as HSA 1.0 fixes them. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

/* The low byte of a header. Packets run one at a time and memory is coherent, so the barrier bit and
 * the fence scopes above it ask for nothing more. */
enum aql_type {
    AQL_VENDOR,
    AQL_INVALID,
    AQL_KERNEL_DISPATCH,
    AQL_BARRIER_AND,
    AQL_AGENT_DISPATCH,
    AQL_BARRIER_OR,
};

enum { AQL_TYPE_MASK = 0xff, AQL_DIMENSIONS_MASK = 3, AQL_BARRIER_SIGNALS = 5 };

struct aql_dispatch {
    uint16_t header;
    uint16_t setup; /* the number of dimensions */
    uint16_t group[3];
    uint16_t reserved0;
    uint32_t grid[3];
    uint32_t private_size, group_size;
    const struct hyrt_kernel *kernel;
    const void *kernarg;
    uint64_t reserved1;
    struct hyrt_signal *completion;
};

struct aql_barrier {
    uint16_t header;
    uint16_t reserved0[3];
    struct hyrt_signal *signals[AQL_BARRIER_SIGNALS]; /* NULL where unused */
    uint64_t reserved1;
    struct hyrt_signal *completion;
};

/* What an agent dispatch asks for. HSA leaves the numbers from 0x8000 to applications. */
enum aql_function {
    AQL_CALL = 1, /* args[0] is a void (*)(void *), and args[1] its argument */
    AQL_COPY,     /* args[0] is a struct transfer */
    AQL_FILL,     /* likewise */
};

struct aql_agent {
    uint16_t header;
    uint16_t function;
    uint32_t reserved0;
    void *result;
    void *args[4];
    uint64_t reserved1;
    struct hyrt_signal *completion;
};

union aql_packet {
    struct {
        _Atomic uint16_t header; /* written last, to hand the packet over */
        uint8_t body[54];
        struct hyrt_signal *completion; /* NULL, or decremented when the packet is done */
    };
    struct aql_dispatch dispatch;
    struct aql_barrier barrier;
    struct aql_agent agent;
};

_Static_assert(sizeof(union aql_packet) == 64, "a packet is 64 bytes");
