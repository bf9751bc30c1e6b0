/* Machine instructions in SSA form, as every CPU back end hands them to the register allocator.
 *
 * The allocator never reads an opcode. It fills in the registers, and lists the moves to make between
 * instructions and on edges. A move must not change the processor's flags.
 */
#pragma once

#include "base/arena.h"

typedef uint32_t mach_value; /* 0 is none */
typedef uint64_t mach_regs;  /* a set; the registers of all classes are numbered together */

enum { MACH_REGS = 64, MACH_CLASSES = 3, MACH_USES = 6, MACH_NO_REG = 255 };

/* Three operands are special: the first may be tied, the third may be folded, and all may be swapped. */
enum { MACH_TIED_USE = 0, MACH_FOLDED_USE = 2, MACH_SWAPPABLE_USES = 3 };

enum mach_kind {
    MACH_COMPUTED,
    MACH_ARRIVES,   /* in `reg`; such values are defined before all others */
    MACH_PINNED,    /* always in `reg`, which is in no class; has no definition */
    MACH_CONSTANT,  /* the target can always read it from its home; has no definition */
    MACH_UNDEFINED, /* has no definition */
};

struct mach_value_info {
    uint8_t kind, reg_class, reg;
    uint8_t size;  /* of its spill slot: 8, 16, 32 or 64. An instruction may read less. */
    uint32_t slot; /* out: how far below the frame's top its home starts; 0 if it has none */
    uint32_t tag;  /* the target's */
};

enum {
    MACH_TIED = 1 << 0,  /* the result overwrites the first operand */
    MACH_EARLY = 1 << 1, /* the result shares a register with no operand but a tied one */
    MACH_FOLDS = 1 << 2, /* the third operand may stay in its home; its register is then MACH_NO_REG */
};

struct mach_inst {
    mach_regs clobbers; /* overwritten before any operand is read; the result may end up in one */
    mach_value def, uses[MACH_USES];
    uint8_t flags;
    uint8_t swappable;                    /* a bit for each of the operands that may trade places */
    uint8_t origin[MACH_SWAPPABLE_USES];  /* out: where each of those stood before */
    uint8_t def_reg, use_regs[MACH_USES]; /* out */
    /* The rest is the target's. */
    uint16_t op, variant;
    uint8_t scale;
    int32_t displacement, immediate;
};

/* A register, or from MACH_REGS up the home of a value: its spill slot, or the constant itself. */
typedef uint32_t mach_place;

struct mach_move {
    uint32_t before;     /* the index of an instruction in the block, or their count */
    mach_place from, to; /* at least one is a register */
    mach_value value;    /* gives the class and size */
};
typedef VEC(struct mach_move) mach_move_vec;

struct mach_phi {
    mach_value def;
    mach_place place;   /* out */
    mach_value *inputs; /* one for each predecessor */
};

struct mach_block {
    struct mach_inst *insts;
    struct mach_phi *phis; /* not NULL, even if there are none */
    const uint32_t *preds;
    uint32_t inst_count, phi_count, pred_count, succ_count;
    uint32_t succs[2], idom;
    bool is_cold;
    uint8_t condition;           /* the target's */
    bool heads_inner_loop;       /* out */
    mach_move_vec moves;         /* out, in order */
    mach_move_vec edge_moves[2]; /* out: on the way to each successor */
};

/* Blocks are in reverse postorder, each loop's are contiguous, and nothing jumps to the first. */
struct mach_func {
    struct arena *arena;
    mach_regs classes[MACH_CLASSES];
    uint8_t class_sizes[MACH_CLASSES]; /* of a whole register */
    VEC(struct mach_value_info) values;
    struct mach_block *blocks;
    uint32_t block_count;
    uint32_t frame_size; /* in: what the target keeps for itself; out: with the spill slots */
    mach_regs used_regs; /* out */
};

static inline mach_regs mach_reg_bit(unsigned reg)
{
    return UINT64_C(1) << reg;
}

static inline unsigned mach_first_reg(mach_regs regs)
{
    return (unsigned)__builtin_ctzll(regs);
}

static inline mach_place mach_home(mach_value value)
{
    return MACH_REGS + value;
}

static inline bool mach_is_reg(mach_place place)
{
    return place < MACH_REGS;
}

static inline struct mach_value_info *mach_info(const struct mach_func *fn, mach_value value)
{
    return &fn->values.items[value];
}

static inline mach_value mach_new_value(struct mach_func *fn, struct mach_value_info info)
{
    VEC_PUSH(fn->arena, fn->values, info);
    return fn->values.count - 1;
}

void mach_allocate(struct mach_func *fn);

/* Follows every value through the allocated function. Returns NULL, or what is wrong. */
const char *mach_check(const struct mach_func *fn);
