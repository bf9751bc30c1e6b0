/* The core operations that every target shares. ir/eval.c defines the pure ones exactly.
 *
 * A pure operation never traps, whatever its operands; "unspecified" below means some value. It works
 * lane by lane on vectors, and its operands have the result's lane count. Unless noted, they have
 * the result's type too.
 */
#pragma once

enum {
    OPF_PURE = 1 << 0, /* may be moved, shared or dropped */
    OPF_COMMUTES = 1 << 1,
    OPF_READS = 1 << 2,
    OPF_WRITES = 1 << 3,     /* has an effect, so it stays although unused */
    OPF_CONVERGENT = 1 << 4, /* involves other work-items */
    OPF_ITEM = 1 << 5,       /* only in one work-item's program */
    OPF_WIDE = 1 << 6,       /* only in a widened program */
    OPF_COMPARES = 1 << 7,
    OPF_CONVERTS = 1 << 8,
};

#define OPF_ABELIAN (OPF_PURE | OPF_COMMUTES)
#define OPF_RELATION (OPF_PURE | OPF_COMPARES)
#define OPF_CAST (OPF_PURE | OPF_CONVERTS)
#define OPF_UPDATES (OPF_READS | OPF_WRITES)

/* clang-format off */
/*    id            text            args flags */
#define IR_OPS(X)                                                                                            \
    X(NOP,          "nop",          0, 0)                                                                    \
    X(UNDEF,        "undef",        0, OPF_PURE)            /* any value, perhaps another at each use */     \
    X(CONST,        "const",        0, OPF_PURE)            /* the bits in imm, in every lane */             \
    X(PHI,          "phi",          0, 0)                   /* `inputs`, one for each predecessor */         \
    /* Integers. AND, OR and XOR also take booleans. A shift by the width or more is unspecified, and so     \
     * is division by 0. The least integer divided by -1 is itself, remainder 0. */                          \
    X(ADD,          "add",          2, OPF_ABELIAN)                                                          \
    X(SUB,          "sub",          2, OPF_PURE)                                                             \
    X(MUL,          "mul",          2, OPF_ABELIAN)                                                          \
    X(MULHI_S,      "mulhi.s",      2, OPF_ABELIAN)                                                          \
    X(MULHI_U,      "mulhi.u",      2, OPF_ABELIAN)                                                          \
    X(DIV_S,        "div.s",        2, OPF_PURE)                                                             \
    X(DIV_U,        "div.u",        2, OPF_PURE)                                                             \
    X(REM_S,        "rem.s",        2, OPF_PURE)                                                             \
    X(REM_U,        "rem.u",        2, OPF_PURE)                                                             \
    X(MIN_S,        "min.s",        2, OPF_ABELIAN)                                                          \
    X(MIN_U,        "min.u",        2, OPF_ABELIAN)                                                          \
    X(MAX_S,        "max.s",        2, OPF_ABELIAN)                                                          \
    X(MAX_U,        "max.u",        2, OPF_ABELIAN)                                                          \
    X(AND,          "and",          2, OPF_ABELIAN)                                                          \
    X(OR,           "or",           2, OPF_ABELIAN)                                                          \
    X(XOR,          "xor",          2, OPF_ABELIAN)         /* with all ones, this is "not" */               \
    X(SHL,          "shl",          2, OPF_PURE)                                                             \
    X(SHR_S,        "shr.s",        2, OPF_PURE)                                                             \
    X(SHR_U,        "shr.u",        2, OPF_PURE)                                                             \
    X(ABS,          "abs",          1, OPF_PURE)                                                             \
    X(POPCOUNT,     "popcount",     1, OPF_PURE)                                                             \
    X(CLZ,          "clz",          1, OPF_PURE)            /* the width, for 0 */                           \
    X(CTZ,          "ctz",          1, OPF_PURE)            /* likewise */                                   \
    X(BYTES,        "bytes",        2, OPF_PURE)            /* ir_packed imm on the bytes of an i32 */       \
    X(SHORTS,       "shorts",       2, OPF_PURE)            /* likewise, on its halves */                    \
    /* Floats round to nearest even and keep subnormals. A NaN result is quiet, with the payload of a NaN    \
     * operand if there is one, and either sign; but FNEG, FABS, FMIN and FMAX only move bits, and           \
     * on Arm an FMA of 0 and infinity may drop its addend's payload. */                                     \
    X(FADD,         "fadd",         2, OPF_ABELIAN)                                                          \
    X(FSUB,         "fsub",         2, OPF_PURE)                                                             \
    X(FMUL,         "fmul",         2, OPF_ABELIAN)                                                          \
    X(FDIV,         "fdiv",         2, OPF_PURE)                                                             \
    X(FMA,          "fma",          3, OPF_PURE)                                                             \
    X(FMIN,         "fmin",         2, OPF_PURE)            /* a < b or b is NaN ? a : b */                  \
    X(FMAX,         "fmax",         2, OPF_PURE)            /* a > b or b is NaN ? a : b */                  \
    X(FNEG,         "fneg",         1, OPF_PURE)                                                             \
    X(FABS,         "fabs",         1, OPF_PURE)                                                             \
    X(FSQRT,        "fsqrt",        1, OPF_PURE)                                                             \
    X(FROUND,       "fround",       1, OPF_PURE)            /* to a whole number, by ir_rounding imm */      \
    X(FRCP,         "frcp",         1, OPF_PURE)            /* to 2 ULP, alike at every lane count */        \
    X(FRSQRT,       "frsqrt",       1, OPF_PURE)            /* likewise */                                   \
    /* Comparisons give booleans. The integer ones do not take booleans. */                                  \
    X(EQ,           "eq",           2, OPF_RELATION | OPF_COMMUTES)                                          \
    X(NE,           "ne",           2, OPF_RELATION | OPF_COMMUTES)                                          \
    X(LT_S,         "lt.s",         2, OPF_RELATION)                                                         \
    X(LT_U,         "lt.u",         2, OPF_RELATION)                                                         \
    X(LE_S,         "le.s",         2, OPF_RELATION)                                                         \
    X(LE_U,         "le.u",         2, OPF_RELATION)                                                         \
    X(FCMP,         "fcmp",         2, OPF_RELATION)        /* is the ir_relation in the set imm? */         \
    X(SELECT,       "select",       3, OPF_PURE)            /* (boolean, a, b); a and b are no booleans */   \
    /* Conversions. From float to integer they truncate, and are unspecified out of range. */                \
    X(SEXT,         "sext",         1, OPF_CAST)            /* i32 to i64 */                                 \
    X(ZEXT,         "zext",         1, OPF_CAST)                                                             \
    X(TRUNC,        "trunc",        1, OPF_CAST)            /* i64 to i32 */                                 \
    X(BITCAST,      "bitcast",      1, OPF_CAST)            /* between integer and float of one size */      \
    X(S_TO_F,       "s2f",          1, OPF_CAST)                                                             \
    X(U_TO_F,       "u2f",          1, OPF_CAST)                                                             \
    X(F_TO_S,       "f2s",          1, OPF_CAST)                                                             \
    X(F_TO_U,       "f2u",          1, OPF_CAST)                                                             \
    X(F_TO_F,       "f2f",          1, OPF_CAST)                                                             \
    X(HALF_TO_F,    "half2f",       1, OPF_CAST)            /* the low 16 bits of an i32, to f32 */          \
    X(F_TO_HALF,    "f2half",       1, OPF_CAST)            /* f32 to zero-extended i32, by ir_rounding */   \
    /* Memory: see struct ir_access. The address is args[0] + imm. A vector LOAD or STORE has one scalar     \
     * address and consecutive lanes. In a vector access `mask` may be IR_NONE for all lanes; a lane that    \
     * is off touches no memory and reads as an unspecified value. */                                        \
    X(LOAD,         "load",         2, OPF_READS)           /* (address, mask) */                            \
    X(STORE,        "store",        3, OPF_WRITES)          /* (address, mask, value) */                     \
    X(ATOMIC,       "atomic",       3, OPF_UPDATES)         /* (address, a, b): the old value; scalar */     \
    X(FENCE,        "fence",        0, OPF_UPDATES)         /* access.order and access.scope */              \
    X(CLOCK,        "clock",        0, OPF_UPDATES)         /* the i64 of base/clock.h */                    \
    X(IDLE,         "idle",         0, OPF_UPDATES)         /* offers the core to other threads */          \
    /* One work-item's view of the others. */                                                                \
    X(QUERY,        "query",        0, OPF_PURE | OPF_ITEM) /* imm is an ir_query */                         \
    X(FIELD,        "field",        0, OPF_PURE | OPF_ITEM) /* at byte imm of struct gpu_launch */           \
    X(BARRIER,      "barrier",      0, OPF_UPDATES | OPF_CONVERGENT | OPF_ITEM)                              \
    X(YIELD,        "yield",        0, OPF_UPDATES | OPF_ITEM) /* the whole wavefront lets others run */     \
    X(BALLOT,       "ballot",       1, OPF_CONVERGENT | OPF_ITEM) /* i64: active lanes where it holds */     \
    X(SHUFFLE,      "shuffle",      2, OPF_CONVERGENT | OPF_ITEM) /* (i32, lane); unspecified if idle */     \
    /* Variables, which exist only until ir_build_ssa. imm is their number. */                               \
    X(GET,          "get",          0, OPF_READS | OPF_ITEM)                                                 \
    X(SET,          "set",          1, OPF_WRITES | OPF_ITEM)                                                \
    /* Vectors. None is wider than the machine's registers. */                                               \
    X(PARAM,        "param",        0, OPF_PURE | OPF_WIDE) /* integer argument number imm of the entry */   \
    X(VCONST,       "vconst",       0, OPF_PURE | OPF_WIDE) /* `lane_bits`; never boolean */                 \
    X(SPLAT,        "splat",        1, OPF_PURE | OPF_WIDE)                                                  \
    X(EXTRACT,      "extract",      1, OPF_PURE | OPF_WIDE) /* lane imm; never boolean */                    \
    X(HALF,         "half",         1, OPF_PURE | OPF_WIDE) /* imm 0: the low lanes; 1: the high */          \
    X(CONCAT,       "concat",       2, OPF_PURE | OPF_WIDE) /* (low, high) */                                \
    X(PERMUTE,      "permute",      2, OPF_PURE | OPF_WIDE) /* (a, indices below the lane count) */         \
    X(PERMUTE2,     "permute2",     3, OPF_PURE | OPF_WIDE) /* (a, b, VCONST lanes of a then b) */           \
    X(HIGH_BYTES,   "highbytes",    1, OPF_PURE | OPF_WIDE) /* each signed 16-bit half of an i32 >> 8 */     \
    X(DOT2,         "dot2",         2, OPF_PURE | OPF_WIDE) /* the products of those halves, added */        \
    X(MASK_BITS,    "maskbits",     1, OPF_PURE | OPF_WIDE) /* boolean lanes to the low bits of an i32 */    \
    X(BITS_MASK,    "bitsmask",     1, OPF_PURE | OPF_WIDE) /* the reverse; higher bits are ignored */       \
    X(ANY,          "any",          1, OPF_PURE | OPF_WIDE)                                                  \
    X(ALL,          "all",          1, OPF_PURE | OPF_WIDE)                                                  \
    /* Lane i is at args[0] + imm + index[i] * access.scale; an i32 index is signed, and has lanes of the    \
     * same size as the value's or half that. Of two lanes that store to one place, the higher wins. */      \
    X(GATHER,       "gather",       3, OPF_READS | OPF_WIDE)  /* (base, mask, index) */                      \
    X(SCATTER,      "scatter",      4, OPF_WRITES | OPF_WIDE) /* (base, mask, value, index) */               \
    X(PREFETCH,     "prefetch",     1, OPF_WRITES | OPF_WIDE) /* (address); never faults */
/* clang-format on */

#define X(id, text, args, flags) OP_##id,
enum ir_op { IR_OPS(X) OP_COUNT };
#undef X

struct ir_op_info {
    const char *text;
    unsigned short arg_count, flags;
};

extern const struct ir_op_info ir_op_info[OP_COUNT];
