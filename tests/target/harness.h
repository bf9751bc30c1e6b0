/* Builds widened functions by hand, and runs them both as machine code and by the IR's definition.
 *
 * A function takes the address of `memory`, which has unmapped pages on both sides, and its frame.
 */
#pragma once

#include "base/text.h"
#include "target/x86/x86.h"
#include "unit.h"

enum { MEMORY_SIZE = 16384 };

struct rig {
    struct arena arena;
    enum x86_level level;
    unsigned lanes;
    uint64_t random;
    uint8_t *memory;

    struct ir_func *fn;
    uint32_t block; /* where instructions go */
    ir_ref base;    /* the address of `memory` */
    struct x86_code code;
    void *mapped;
};

/* A cmocka test for each level; its state is a rig. */
int rig_open_avx2(void **state);
int rig_open_avx512(void **state);
int rig_close(void **state);
#define AT_EACH_LEVEL(test)                                       \
    {#test " (avx2)", test, rig_open_avx2, rig_close, NULL},      \
    {                                                             \
        #test " (avx512)", test, rig_open_avx512, rig_close, NULL \
    }

/* Skips the test if this processor cannot run the rig's level. */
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

/* One instruction to a line. */
void rig_disassemble(const struct rig *rig, struct text *out);
