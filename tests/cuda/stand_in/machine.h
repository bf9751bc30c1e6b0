/* PTX, decoded, and the machine that runs it. */
#pragma once

#include "base/arena.h"
#include "base/text.h"

/* clang-format off */
#define OPCODES(X)                                                                                          \
    X(mov) X(add) X(sub) X(mul) X(mad) X(div) X(rem) X(min) X(max) X(neg) X(abs) X(and) X(or) X(xor) X(not) \
    X(shl) X(shr) X(shf) X(popc) X(clz) X(brev) X(bfe) X(bfi) X(prmt) X(dp4a) X(fma) X(sqrt) X(rcp) X(rsqrt) \
    X(ex2) X(setp) X(selp) X(cvt) X(cvta) X(isspacep) X(ld) X(st) X(atom) X(fence) X(bra) X(ret) X(barrier) \
    X(bar) X(vote) X(shfl)

/* Those that mean nothing where all memory is sequentially consistent are only accepted. */
#define MODIFIERS(X)                                                                                        \
    X(lo) X(hi) X(wide) X(sat) X(l) X(wrap) X(rn) X(rz) X(rm) X(rp) X(rni) X(rzi) X(rmi) X(rpi) X(approx)   \
    X(ftz) X(eq) X(ne) X(lt) X(le) X(gt) X(ge) X(equ) X(neu) X(ltu) X(leu) X(gtu) X(geu) X(num) X(nan)      \
    X(param) X(global) X(shared) X(local) X(to) X(nc) X(v2) X(v4) X(volatile) X(relaxed) X(acquire) X(sc)   \
    X(cta) X(gpu) X(sys) X(exch) X(cas) X(add) X(and) X(or) X(xor) X(min) X(max) X(inc) X(dec) X(uni)       \
    X(sync) X(aligned) X(warp) X(ballot) X(idx)
/* clang-format on */

#define X(name) DO_##name,
enum opcode { OPCODES(X) };
#undef X
#define X(name) WITH_##name,
enum modifier { MODIFIERS(X) };
#undef X

#define HAS(inst, name) ((inst)->modifiers >> WITH_##name & 1)

struct type {
    char kind; /* b, s, u, f, or p for a predicate */
    uint8_t bits;
};

struct operand {
    uint32_t reg;   /* 0 for none, which reads as 0 */
    uint64_t value; /* is added to it */
};

struct instruction {
    enum opcode opcode;
    uint64_t modifiers;
    struct type type, source; /* the same, unless it names two */
    uint32_t guard;
    bool is_guard_inverted;
    uint8_t count, braced; /* operands, and the place of the first in braces, from 1 */
    struct operand operands[6];
    uint32_t line;
};

/* The first registers. Those that come in threes have x, y and z. */
enum { REG_TID = 1, REG_NTID = 4, REG_CTAID = 7, REG_NCTAID = 10, REG_TIMER = 13, REG_FIRST_FREE };

/* Shared and local addresses do not start at 0, and the windows of generic addresses are far from any host's.
 */
enum { SHARED_START = 0x400, LOCAL_START = 0x100, PARAMETER_LIMIT = 4096 };
#define SHARED_WINDOW (UINT64_C(1) << 56)
#define LOCAL_WINDOW (UINT64_C(2) << 56)
#define DEVICE_WINDOW (UINT64_C(3) << 56)

struct parameter {
    uint32_t offset, size;
};

struct function {
    const char *name;
    VEC(struct parameter) parameters;
    VEC(struct instruction) code;
    uint32_t parameter_size, register_count, local_size, static_shared_size;
    uint32_t required_threads, most_threads, dynamic_shared_limit;
};

struct module {
    struct arena arena;
    VEC(struct function) functions;
    VEC(uint64_t) variables; /* their addresses */
};

struct grid {
    const struct function *function;
    uint32_t blocks[3], threads[3], shared_size;
    uint8_t parameters[PARAMETER_LIMIT];
};

/* parse.c */
bool parse_module(struct module *module, const char *ptx, struct text *error);

/* evaluate.c: an instruction that only computes. */
uint64_t evaluate(const struct instruction *inst, const uint64_t sources[]);
uint64_t evaluate_atomic(const struct instruction *inst, uint64_t old, uint64_t b, uint64_t c);

/* execute.c: false after a fault, which is described on standard error. */
bool run_grid(const struct grid *grid);

/* driver.c */
uint64_t allocate_on_device(size_t size);
void *find_on_device(uint64_t address, size_t size); /* NULL if the device has no such memory */
uint64_t device_time(void);

static inline uint64_t extend(uint64_t x, struct type type)
{
    return type.kind == 's' ? (uint64_t)sign_extend(x, type.bits) : x & low_bits(type.bits);
}
