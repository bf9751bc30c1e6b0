/* Builds widened functions by hand, and runs them both as machine code and by the IR's definition.
 *
 * A function takes the address of `memory`, which has unmapped pages on both sides, and its frame. With
 * RIG_EXECUTOR set to that program, the tests are of AArch64, whose code it runs.
 */
#pragma once

#include "base/text.h"
#include "call.h"
#include "finalize/finalize.h"
#include "target/native/code.h"
#include "unit.h"

#include <stdio.h>

struct rig {
    struct arena arena;
    enum cpu_target target;
    unsigned lanes;
    uint64_t random;
    uint8_t *memory;

    struct ir_func *fn;
    uint32_t block; /* where instructions go */
    ir_ref base;    /* the address of `memory` */
    struct native_code code;
    void *mapped;

    pid_t executor; /* 0 if the code runs here */
    FILE *requests, *answers;
    bool has_sent_code;
};

/* A cmocka test for each target; its state is a rig. */
int rig_open(void **state);
int rig_close(void **state);
#define AT_TARGET(test, target)                                               \
    {                                                                         \
        #test " (" #target ")", test, rig_open, rig_close, &(enum cpu_target) \
        {                                                                     \
            CPU_##target                                                      \
        }                                                                     \
    }
#define AT_EACH_X86_LEVEL(test) AT_TARGET(test, X86_AVX2), AT_TARGET(test, X86_AVX512)
#define AT_EACH_LEVEL(test) AT_EACH_X86_LEVEL(test), AT_TARGET(test, ARM64), AT_TARGET(test, ARM64_V82)

/* Skips the test if this processor cannot run the rig's target. */
struct rig *rig_for_running(void **state);

uint64_t rig_random(struct rig *rig);
unsigned rig_below(struct rig *rig, unsigned limit);

/* Often an edge case of the type. */
uint64_t rig_sample(struct rig *rig, ir_type type);
void rig_fill(struct rig *rig, unsigned offset, unsigned size, ir_type type);

void rig_begin(struct rig *rig);
uint32_t rig_block(struct rig *rig, uint32_t idom, uint32_t loop_depth);
ir_ref rig_add(struct rig *rig, struct ir_inst inst);
#define OP(rig, name, result, ...) rig_add(rig, (struct ir_inst){OP_##name, result, .args = {__VA_ARGS__}})
ir_ref rig_const(struct rig *rig, ir_type type, uint64_t bits);
ir_ref rig_vconst(struct rig *rig, ir_type type, const uint64_t lanes[]);
ir_ref rig_phi(struct rig *rig, ir_type type, ir_ref first, ir_ref second);

/* At an offset in `memory`. Booleans travel as bits. */
ir_ref rig_load(struct rig *rig, ir_type type, unsigned offset);
void rig_store(struct rig *rig, ir_ref value, unsigned offset);

/* Compiles under the allocator's checker. */
void rig_compile(struct rig *rig);
void rig_run(struct rig *rig);

/* Runs the code and the definition on the same memory, and fails the test if they leave it different.
 * Stored floats may differ by `ulps`, or be different NaNs. */
void rig_compare(struct rig *rig, unsigned ulps);

/* One instruction to a line; for AArch64, as words. */
void rig_disassemble(const struct rig *rig, struct text *out);
