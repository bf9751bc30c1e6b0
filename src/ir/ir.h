/* The finalizer's one intermediate form: SSA over a control-flow graph, in an arena.
 *
 * A function starts as one work-item's program, all scalars. SIMT lowering widens it to an ordinary
 * sequential program over vectors, which runs whole work-groups.
 */
#pragma once

#include "base/arena.h"
#include "base/diag.h"
#include "ir/ops.h"

typedef uint32_t ir_ref; /* an instruction, and the value that it makes */
typedef VEC(ir_ref) ir_ref_vec;
typedef VEC(uint32_t) ir_index_vec;

enum { IR_NONE = 0, IR_MAX_ARGS = 4, IR_MAX_LANES = 16, IR_MAX_STRIDES = 16 };
#define IR_NO_BLOCK UINT32_MAX

/* An element in the low four bits; above them, log2 of the lane count. */
typedef uint8_t ir_type;
enum { IR_VOID, IR_BOOL, IR_I32, IR_I64, IR_F32, IR_F64 };

static inline ir_type ir_element(ir_type type)
{
    return type & 15;
}

static inline unsigned ir_lanes(ir_type type)
{
    return 1U << (type >> 4);
}

static inline ir_type ir_vector(ir_type element, unsigned lanes)
{
    return (ir_type)(ir_element(element) | log2_floor(lanes) << 4);
}

static inline bool ir_is_vector(ir_type type)
{
    return type >> 4;
}

static inline bool ir_is_float(ir_type type)
{
    return ir_element(type) >= IR_F32;
}

static inline unsigned ir_element_bits(ir_type type)
{
    static const uint8_t bits[16] = {
        [IR_BOOL] = 1, [IR_I32] = 32, [IR_I64] = 64, [IR_F32] = 32, [IR_F64] = 64};
    return bits[ir_element(type)];
}

/* The integer type with the same lanes and element size. */
static inline ir_type ir_integer_like(ir_type type)
{
    return ir_is_float(type) ? ir_vector(ir_element_bits(type) == 32 ? IR_I32 : IR_I64, ir_lanes(type))
                             : type;
}

enum ir_rounding { IR_ROUND_NEAR, IR_ROUND_DOWN, IR_ROUND_UP, IR_ROUND_ZERO };
enum ir_relation { IR_LESS = 1, IR_EQUAL = 2, IR_GREATER = 4, IR_UNORDERED = 8 };

/* What BYTES and SHORTS do to each element. Only SHORTS multiplies. */
enum ir_packed {
    IR_PACKED_ADD,
    IR_PACKED_SUB,
    IR_PACKED_ADD_SAT_S,
    IR_PACKED_ADD_SAT_U,
    IR_PACKED_SUB_SAT_S,
    IR_PACKED_SUB_SAT_U,
    IR_PACKED_MIN_S,
    IR_PACKED_MIN_U,
    IR_PACKED_MAX_S,
    IR_PACKED_MAX_U,
    IR_PACKED_MUL,
    IR_PACKED_MULHI_S,
    IR_PACKED_MULHI_U,
    IR_PACKED_COUNT
};

/* Promises of ADD, SUB, MUL and SHL. A result that breaks one is unspecified. */
enum { IR_NO_SIGNED_WRAP = 1 << 0, IR_NO_UNSIGNED_WRAP = 1 << 1 };

/* A promise of LOAD: the memory is always there and never changes, so the load is as good as pure. */
enum { IR_INVARIANT = 1 << 2 };

/* A hint of ATOMIC: its block hardly ever runs. */
enum { IR_IS_RARE = 1 << 3 };

/* A promise of a volatile LOAD: a group's wavefronts may take it as uniform, although it can change. */
enum { IR_AS_IF_UNIFORM = 1 << 4 };

/* What QUERY asks. Those that come in threes are followed by their y and z. Addresses are i64, the
 * rest i32 unless noted. */
enum ir_query {
    IR_Q_LOCAL_ID = 0,
    IR_Q_GROUP_ID = 3,
    IR_Q_ABSOLUTE_ID = 6,
    IR_Q_GROUP_SIZE = 9,    /* as requested */
    IR_Q_CURRENT_SIZE = 12, /* smaller in a partial group */
    IR_Q_GRID_SIZE = 15,
    IR_Q_GROUP_COUNT = 18,
    IR_Q_GLOBAL_OFFSET = 21, /* i64, from the hidden argument */
    IR_Q_DIMENSIONS = 24,
    IR_Q_LANE_ID,
    IR_Q_PACKET_ID,         /* i64 */
    IR_Q_COMPLETION_SIGNAL, /* i64 */
    IR_Q_UNIT_ID,
    IR_Q_LAST_UNIT_ID,
    IR_Q_GROUP_BYTES, /* the size of the segment, with its dynamic part */
    IR_Q_PRIVATE_BYTES,
    IR_Q_KERNARG_BASE,
    IR_Q_DATA_BASE,    /* the program's global and readonly variables */
    IR_Q_GROUP_BASE,   /* the flat address of this group's segment */
    IR_Q_PRIVATE_BASE, /* and of this work-item's */
    IR_Q_FAULT,        /* the address of the launch's `fault` */
    IR_Q_MAY_PART,     /* 0 only if a group's work-items surely reach the same barriers */
    /* SIMT lowering's own; the last two take the place of the ids. */
    IR_Q_IDLE_FLAG,    /* the launch's */
    IR_Q_SCRATCH_WORD, /* the address of two i32 that the group shares */
    IR_Q_SLICE_LANE,
    IR_Q_SLICE_ORIGIN,
    IR_Q_COUNT = IR_Q_SLICE_ORIGIN + 3
};

/* Group and private addresses are i32 offsets, and with imm they wrap at 32 bits. The others are
 * flat i64 addresses, as is every address in a widened program. */
enum ir_space {
    IR_SPACE_FLAT,
    IR_SPACE_GLOBAL,
    IR_SPACE_CONSTANT, /* does not change while the kernel runs */
    IR_SPACE_GROUP,
    IR_SPACE_PRIVATE,
    IR_SPACE_SCRATCH, /* the finalizer's own; see simt/gpu.h for its form on a GPU */
};

/* With `old` in memory, each stores: nothing; a; a; old == a ? b : old; old + a; and so on. WRAP_INC
 * stores old >= a ? 0 : old + 1, and WRAP_DEC old == 0 || old > a ? a : old - 1, unsigned. */
enum ir_atomic {
    IR_ATOMIC_LOAD,
    IR_ATOMIC_STORE, /* has type IR_VOID */
    IR_ATOMIC_EXCHANGE,
    IR_ATOMIC_COMPARE_SWAP,
    IR_ATOMIC_ADD,
    IR_ATOMIC_AND,
    IR_ATOMIC_OR,
    IR_ATOMIC_XOR,
    IR_ATOMIC_MIN_S,
    IR_ATOMIC_MIN_U,
    IR_ATOMIC_MAX_S,
    IR_ATOMIC_MAX_U,
    IR_ATOMIC_WRAP_INC,
    IR_ATOMIC_WRAP_DEC,
};

/* Acquire and release are sequentially consistent, as in HSAIL. A relaxed FENCE only keeps loads in order
 * with loads, and stores with stores. */
enum ir_order { IR_RELAXED, IR_ACQUIRE = 1, IR_RELEASE = 2, IR_ACQUIRE_RELEASE = 3 };
enum ir_scope { IR_SCOPE_WAVE, IR_SCOPE_GROUP, IR_SCOPE_AGENT, IR_SCOPE_SYSTEM };

struct ir_access {
    uint8_t space;
    uint8_t size;      /* bytes of one lane in memory; 1 and 2 extend to, or truncate from, an i32 */
    uint8_t alignment; /* that the address is known to have, in bytes, at most `size` */
    uint8_t
        vector_alignment; /* likewise up to 16, or 0, in a lifted or GPU program; SIMT lowering spoils it */
    uint8_t alias_class;  /* two different classes never overlap, unless one is 0 */
    uint16_t object;      /* which of the function's objects it stays inside; 0 if unknown */
    uint8_t scale : 4;    /* of a gather's or scatter's index: 1, 2, 4 or 8 */
    uint8_t atomic : 4;
    uint8_t order : 2;
    uint8_t scope : 2;
    uint8_t is_signed : 1; /* a narrow load extends the sign */
    uint8_t
        is_streaming : 1;    /* an aligned store of a whole vector that passes the caches by, until a fence */
    uint8_t is_volatile : 1; /* never merged, moved or dropped */
};

struct ir_inst {
    uint8_t op;
    ir_type type;
    uint8_t flags;
    uint32_t block;
    uint32_t loc; /* index into the kernel's locs */
    ir_ref args[IR_MAX_ARGS];
    struct ir_access access;
    union {
        uint64_t imm;              /* a constant is zero-extended; a displacement is signed */
        ir_ref *inputs;            /* PHI */
        const uint64_t *lane_bits; /* VCONST */
    };
};

enum ir_exit { IR_EXIT_RETURN, IR_EXIT_JUMP, IR_EXIT_BRANCH };

struct ir_block {
    ir_ref_vec phis, insts;
    ir_index_vec preds;
    uint8_t exit;
    bool is_cold;      /* seldom runs, so it belongs out of line */
    ir_ref condition;  /* a scalar boolean: succs[0] if it holds, else succs[1] */
    uint32_t succs[2]; /* distinct */
    uint32_t idom;     /* IR_NO_BLOCK in the entry */
    uint32_t loop_depth;
    /* In a structured function, see ir/structure.h. */
    uint32_t merge; /* where the arms of this block's `if` meet; IR_NO_BLOCK if it ends otherwise */
    uint32_t latch; /* the last block of the loop that this block heads; IR_NO_BLOCK if none */
};

/* A piece of memory with a name: what a pointer argument points into, or a variable. */
struct ir_object {
    const char *name;
    uint8_t space;
    int32_t argument;      /* its index, or -1 for a variable */
    uint64_t offset, size; /* of a variable, in its segment or the program's data; no size if it moves */
};

/* The integer arguments that ids are multiplied by. Where one is 1, accesses may turn out consecutive. */
struct ir_strides {
    uint32_t count;
    uint32_t offsets[IR_MAX_STRIDES]; /* in the kernarg segment */
    uint8_t sizes[IR_MAX_STRIDES];
};

/* What holds for a kernel at every stage. */
struct ir_kernel {
    const char *name;
    VEC(struct source_loc) locs;       /* the first is NO_LOC */
    VEC(struct ir_object) objects;     /* the first stands for "unknown" */
    uint32_t group_size, private_size; /* static bytes */
    uint32_t private_alignment;
    struct ir_strides strides;
    uint32_t
        output_size;    /* bytes that a work-item is likely to store to global memory; 0 if it synchronizes */
    uint32_t wave_size; /* that the kernel sees */
    int32_t global_offset_at; /* kernarg offset of that hidden argument, or -1 */
    bool observes_wave;       /* so it runs at exactly wave_size */
    bool observes_group;      /* so it runs in groups of the requested shape */
    bool can_wait;            /* it may spin until other work-items, or the host, act */
    bool polls;               /* and lets later ones run meanwhile */
    bool has_barrier, has_yield, has_loop;
    bool changes_signals;
    bool is_stoppable;       /* its work-items end in any loop once the launch has a fault */
    bool has_call_stack;     /* which follows the static private segment, in what IR_Q_PRIVATE_BYTES leaves */
    uint8_t dimensions_used; /* bit d: it reads an id of dimension d */
    bool private_escapes;    /* it takes the flat address of private memory */
    const struct ir_checks *checks; /* NULL unless it was lifted with them */
};

struct ir_func {
    struct arena *arena;
    struct ir_kernel *kernel;
    VEC(struct ir_inst) insts; /* the first is unused; so are those that no block lists */
    /* The first is the entry. Blocks are in reverse postorder, and all are reachable. */
    VEC(struct ir_block) blocks;
};

static inline struct ir_inst *ir_at(const struct ir_func *fn, ir_ref ref)
{
    return &fn->insts.items[ref];
}

static inline struct ir_block *ir_block_at(const struct ir_func *fn, uint32_t block)
{
    return &fn->blocks.items[block];
}

static inline ir_type ir_type_of(const struct ir_func *fn, ir_ref ref)
{
    return ir_at(fn, ref)->type;
}

static inline unsigned ir_succ_count(const struct ir_block *block)
{
    return block->exit == IR_EXIT_BRANCH ? 2 : block->exit == IR_EXIT_JUMP;
}

static inline bool ir_has_flag(const struct ir_inst *inst, unsigned flag)
{
    return ir_op_info[inst->op].flags & flag;
}

static inline bool ir_is_pure(const struct ir_inst *inst)
{
    return ir_has_flag(inst, OPF_PURE) || (inst->flags & IR_INVARIANT);
}

static inline bool ir_is_undef(const struct ir_func *fn, ir_ref ref)
{
    return ir_at(fn, ref)->op == OP_UNDEF;
}

/* The values that an instruction or phi uses. Some may be IR_NONE. */
struct ir_operands {
    ir_ref *refs;
    unsigned count;
};

static inline struct ir_operands ir_operands(const struct ir_func *fn, ir_ref ref)
{
    struct ir_inst *inst = ir_at(fn, ref);
    if (inst->op == OP_PHI)
        return (struct ir_operands){inst->inputs, ir_block_at(fn, inst->block)->preds.count};
    return (struct ir_operands){inst->args, ir_op_info[inst->op].arg_count};
}

/* An empty function with an entry block. `kernel` may be shared with another function. */
struct ir_func *ir_new_func(struct arena *arena, struct ir_kernel *kernel);
struct ir_kernel *ir_new_kernel(struct arena *arena, const char *name);
uint32_t ir_new_block(struct ir_func *fn);

/* For an error about the whole of a lifted kernel. */
struct source_loc ir_first_line(const struct ir_kernel *kernel);

/* Adds an instruction or phi to the end of a block, exactly as given. ir/build.h does more. */
ir_ref ir_append(struct ir_func *fn, uint32_t block, struct ir_inst inst);
void ir_jump(struct ir_func *fn, uint32_t from, uint32_t to);
void ir_branch(struct ir_func *fn, uint32_t from, ir_ref condition, uint32_t if_true, uint32_t if_false);

/* Where `pred` stands among the block's predecessors, and so among each phi's inputs. */
unsigned ir_pred_index(const struct ir_block *block, uint32_t pred);

/* The comparison that holds just when this one does not. */
struct ir_inst ir_opposite(struct ir_inst compare);

/* One lane of a pure operation, on zero-extended bits. `source` is the type of its first operand. */
uint64_t ir_eval(enum ir_op op, ir_type type, ir_type source, uint64_t imm, const uint64_t args[]);

/* What an atomic operation on `bits` bits leaves in memory. */
uint64_t ir_eval_atomic(enum ir_atomic atomic, unsigned bits, uint64_t old, uint64_t a, uint64_t b);

/* The operation that combines `old` with a, or OP_NOP if no single one does. */
enum ir_op ir_atomic_op(enum ir_atomic atomic);

void ir_print(const struct ir_func *fn, struct text *out);

/* Checks types, edges and dominance. A failure is a fault of ours; it is described in `problem`. */
bool ir_verify(const struct ir_func *fn, struct text *problem);
