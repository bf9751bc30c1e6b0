/* The instructions that the back end uses.
 *
 * The syntax is for the reader, and for the test that holds each row to llvm-mc. In it %d, %n, %m and %a are
 * the numbers of registers, %i and %j immediates, %c is j as a condition, and %M an address. If i is set, %A
 * is "a" and %Z "l". The arrangement gives the rest:
 *
 *   %R  w or x      %F  b to q      %T  such as 4s    %B  8b or 16b         %L  lanes twice as wide
 *   %S  b, h or nothing             %W  %T, but full  %G  w, or x if full   %2  2 if full
 */
#pragma once

/* Where the operands go. Unless noted, d, n and m have their usual fields. */
enum arm64_form {
    FORM_FIXED,      /* has no sizes */
    FORM_GPR,        /* i shifts m left */
    FORM_GPR4,       /* with a */
    FORM_EXTENDED,   /* 64 bits; i shifts the extended m */
    FORM_ARITHMETIC, /* i has 12 bits, and is shifted by j, 0 or 12 */
    FORM_LOGICAL,    /* i is from arm64_logical_immediate */
    FORM_MOVE_WIDE,  /* i has 16 bits, and is shifted by j */
    FORM_BITFIELD,   /* i and j are immr and imms */
    FORM_CONDITION,  /* j is the condition; ccmp takes its flags as d, and a small number as m */
    FORM_FLOAT,      /* with a, or with the condition j */
    FORM_CONVERT,    /* the size is the float's; a full arrangement means an x register */
    FORM_VECTOR,
    FORM_BYTES, /* has no size; i is ext's */
    FORM_REALS,
    FORM_LEFT, /* a shift by i */
    FORM_RIGHT,
    FORM_LANE,      /* lane i */
    FORM_BYTE_MASK, /* a bit of i for each byte */
    FORM_SHIFTED,   /* the byte i, shifted by j */
    FORM_MEMORY,    /* j is an arm64_addressing, and i the offset in bytes */
    FORM_PAIR,      /* of d and a; i is the offset in bytes */
    FORM_LANE_MEMORY,
    FORM_REPLICATE,
    FORM_ATOMIC,    /* if i, it acquires and releases */
    FORM_EXCLUSIVE, /* likewise, as far as it can */
    FORM_COMPARE_SWAP,
    FORM_BRANCH, /* i counts instructions; j is the condition, or the bit to test */
};

/* The sizes that an instruction takes, as a set. */
enum { OF_B = 1, OF_H = 2, OF_S = 4, OF_D = 8, OF_Q = 16, OF_SD = 12, OF_BHS = 7, OF_BHSD = 15, OF_ANY = 31 };

/* clang-format off */
/*    id        bits        form               sizes    syntax */
#define ARM64_OPCODES(X)                                                                                     \
    X(ADD,      0x0b000000, FORM_GPR,          OF_SD,   "add %R%d, %R%n, %R%m, lsl #%i")                     \
    X(SUB,      0x4b000000, FORM_GPR,          OF_SD,   "sub %R%d, %R%n, %R%m, lsl #%i")                     \
    X(SUBS,     0x6b000000, FORM_GPR,          OF_SD,   "subs %R%d, %R%n, %R%m, lsl #%i")                    \
    X(AND,      0x0a000000, FORM_GPR,          OF_SD,   "and %R%d, %R%n, %R%m, lsl #%i")                     \
    X(ANDS,     0x6a000000, FORM_GPR,          OF_SD,   "ands %R%d, %R%n, %R%m, lsl #%i")                    \
    X(ORR,      0x2a000000, FORM_GPR,          OF_SD,   "orr %R%d, %R%n, %R%m, lsl #%i")                     \
    X(ORN,      0x2a200000, FORM_GPR,          OF_SD,   "orn %R%d, %R%n, %R%m, lsl #%i")                     \
    X(EOR,      0x4a000000, FORM_GPR,          OF_SD,   "eor %R%d, %R%n, %R%m, lsl #%i")                     \
    X(UDIV,     0x1ac00800, FORM_GPR,          OF_SD,   "udiv %R%d, %R%n, %R%m")                             \
    X(SDIV,     0x1ac00c00, FORM_GPR,          OF_SD,   "sdiv %R%d, %R%n, %R%m")                             \
    X(LSLV,     0x1ac02000, FORM_GPR,          OF_SD,   "lsl %R%d, %R%n, %R%m")                              \
    X(LSRV,     0x1ac02400, FORM_GPR,          OF_SD,   "lsr %R%d, %R%n, %R%m")                              \
    X(ASRV,     0x1ac02800, FORM_GPR,          OF_SD,   "asr %R%d, %R%n, %R%m")                              \
    X(RBIT,     0x5ac00000, FORM_GPR,          OF_SD,   "rbit %R%d, %R%n")                                   \
    X(CLZ,      0x5ac01000, FORM_GPR,          OF_SD,   "clz %R%d, %R%n")                                    \
    X(SMULL,    0x9b207c00, FORM_FIXED,        OF_D,    "smull x%d, w%n, w%m")                               \
    X(UMULL,    0x9ba07c00, FORM_FIXED,        OF_D,    "umull x%d, w%n, w%m")                               \
    X(SMULH,    0x9b407c00, FORM_FIXED,        OF_D,    "smulh x%d, x%n, x%m")                               \
    X(UMULH,    0x9bc07c00, FORM_FIXED,        OF_D,    "umulh x%d, x%n, x%m")                               \
    X(MADD,     0x1b000000, FORM_GPR4,         OF_SD,   "madd %R%d, %R%n, %R%m, %R%a")                       \
    X(MSUB,     0x1b008000, FORM_GPR4,         OF_SD,   "msub %R%d, %R%n, %R%m, %R%a")                       \
    X(ADD_SXTW, 0x8b20c000, FORM_EXTENDED,     OF_D,    "add x%d, x%n, w%m, sxtw #%i")                       \
    X(ADD_UXTW, 0x8b204000, FORM_EXTENDED,     OF_D,    "add x%d, x%n, w%m, uxtw #%i")                       \
    X(ADD_I,    0x11000000, FORM_ARITHMETIC,   OF_SD,   "add %R%d, %R%n, #%i, lsl #%j")                      \
    X(SUB_I,    0x51000000, FORM_ARITHMETIC,   OF_SD,   "sub %R%d, %R%n, #%i, lsl #%j")                      \
    X(ADDS_I,   0x31000000, FORM_ARITHMETIC,   OF_SD,   "adds %R%d, %R%n, #%i, lsl #%j")                     \
    X(SUBS_I,   0x71000000, FORM_ARITHMETIC,   OF_SD,   "subs %R%d, %R%n, #%i, lsl #%j")                     \
    X(AND_I,    0x12000000, FORM_LOGICAL,      OF_SD,   "and %R%d, %R%n, #%i")                               \
    X(ORR_I,    0x32000000, FORM_LOGICAL,      OF_SD,   "orr %R%d, %R%n, #%i")                               \
    X(EOR_I,    0x52000000, FORM_LOGICAL,      OF_SD,   "eor %R%d, %R%n, #%i")                               \
    X(ANDS_I,   0x72000000, FORM_LOGICAL,      OF_SD,   "ands %R%d, %R%n, #%i")                              \
    X(MOVN,     0x12800000, FORM_MOVE_WIDE,    OF_SD,   "movn %R%d, #%i, lsl #%j")                           \
    X(MOVZ,     0x52800000, FORM_MOVE_WIDE,    OF_SD,   "movz %R%d, #%i, lsl #%j")                           \
    X(MOVK,     0x72800000, FORM_MOVE_WIDE,    OF_SD,   "movk %R%d, #%i, lsl #%j")                           \
    X(SBFM,     0x13000000, FORM_BITFIELD,     OF_SD,   "sbfm %R%d, %R%n, #%i, #%j")                         \
    X(UBFM,     0x53000000, FORM_BITFIELD,     OF_SD,   "ubfm %R%d, %R%n, #%i, #%j")                         \
    X(CSEL,     0x1a800000, FORM_CONDITION,    OF_SD,   "csel %R%d, %R%n, %R%m, %c")                         \
    X(CSINC,    0x1a800400, FORM_CONDITION,    OF_SD,   "csinc %R%d, %R%n, %R%m, %c")                        \
    X(CSNEG,    0x5a800400, FORM_CONDITION,    OF_SD,   "csneg %R%d, %R%n, %R%m, %c")                        \
    X(CCMP,     0x7a400000, FORM_CONDITION,    OF_SD,   "ccmp %R%n, %R%m, #%d, %c")                          \
    X(CCMP_I,   0x7a400800, FORM_CONDITION,    OF_SD,   "ccmp %R%n, #%m, #%d, %c")                           \
    /* Other operations on a scalar float use the vector instruction, and ignore the further lanes. */       \
    X(FDIV,     0x1e201800, FORM_FLOAT,        OF_SD,   "fdiv %F%d, %F%n, %F%m")                             \
    X(FSQRT,    0x1e21c000, FORM_FLOAT,        OF_SD,   "fsqrt %F%d, %F%n")                                  \
    X(FMADD,    0x1f000000, FORM_FLOAT,        OF_SD,   "fmadd %F%d, %F%n, %F%m, %F%a")                      \
    X(FMSUB,    0x1f008000, FORM_FLOAT,        OF_SD,   "fmsub %F%d, %F%n, %F%m, %F%a")                      \
    X(FCMP,     0x1e202000, FORM_FLOAT,        OF_SD,   "fcmp %F%n, %F%m")                                   \
    X(FCSEL,    0x1e200c00, FORM_FLOAT,        OF_SD,   "fcsel %F%d, %F%n, %F%m, %c")                        \
    X(SCVTF,    0x1e220000, FORM_CONVERT,      OF_SD,   "scvtf %F%d, %G%n")                                  \
    X(UCVTF,    0x1e230000, FORM_CONVERT,      OF_SD,   "ucvtf %F%d, %G%n")                                  \
    X(FCVTZS,   0x1e380000, FORM_CONVERT,      OF_SD,   "fcvtzs %G%d, %F%n")                                 \
    X(FCVTZU,   0x1e390000, FORM_CONVERT,      OF_SD,   "fcvtzu %G%d, %F%n")                                 \
    X(FMOV_S,   0x1e270000, FORM_FIXED,        OF_S,    "fmov s%d, w%n")                                     \
    X(FMOV_D,   0x9e670000, FORM_FIXED,        OF_D,    "fmov d%d, x%n")                                     \
    X(FCVTL_H,  0x0e217800, FORM_FIXED,        OF_S,    "fcvtl v%d.4s, v%n.4h")                              \
    X(FCVTL_S,  0x0e617800, FORM_FIXED,        OF_D,    "fcvtl v%d.2d, v%n.2s")                              \
    X(FCVTN_H,  0x0e216800, FORM_FIXED,        OF_S,    "fcvtn v%d.4h, v%n.4s")                              \
    X(FCVTN_S,  0x0e616800, FORM_FIXED,        OF_D,    "fcvtn v%d.2s, v%n.2d")                              \
    X(VADD,     0x0e208400, FORM_VECTOR,       OF_BHSD, "add v%d.%T, v%n.%T, v%m.%T")                        \
    X(VSUB,     0x2e208400, FORM_VECTOR,       OF_BHSD, "sub v%d.%T, v%n.%T, v%m.%T")                        \
    X(VMUL,     0x0e209c00, FORM_VECTOR,       OF_BHS,  "mul v%d.%T, v%n.%T, v%m.%T")                        \
    X(VMLA,     0x0e209400, FORM_VECTOR,       OF_BHS,  "mla v%d.%T, v%n.%T, v%m.%T")                        \
    X(VMLS,     0x2e209400, FORM_VECTOR,       OF_BHS,  "mls v%d.%T, v%n.%T, v%m.%T")                        \
    X(VSMIN,    0x0e206c00, FORM_VECTOR,       OF_BHS,  "smin v%d.%T, v%n.%T, v%m.%T")                       \
    X(VUMIN,    0x2e206c00, FORM_VECTOR,       OF_BHS,  "umin v%d.%T, v%n.%T, v%m.%T")                       \
    X(VSMAX,    0x0e206400, FORM_VECTOR,       OF_BHS,  "smax v%d.%T, v%n.%T, v%m.%T")                       \
    X(VUMAX,    0x2e206400, FORM_VECTOR,       OF_BHS,  "umax v%d.%T, v%n.%T, v%m.%T")                       \
    X(VSQADD,   0x0e200c00, FORM_VECTOR,       OF_BHSD, "sqadd v%d.%T, v%n.%T, v%m.%T")                      \
    X(VUQADD,   0x2e200c00, FORM_VECTOR,       OF_BHSD, "uqadd v%d.%T, v%n.%T, v%m.%T")                      \
    X(VSQSUB,   0x0e202c00, FORM_VECTOR,       OF_BHSD, "sqsub v%d.%T, v%n.%T, v%m.%T")                      \
    X(VUQSUB,   0x2e202c00, FORM_VECTOR,       OF_BHSD, "uqsub v%d.%T, v%n.%T, v%m.%T")                      \
    X(VSSHL,    0x0e204400, FORM_VECTOR,       OF_BHSD, "sshl v%d.%T, v%n.%T, v%m.%T")                       \
    X(VUSHL,    0x2e204400, FORM_VECTOR,       OF_BHSD, "ushl v%d.%T, v%n.%T, v%m.%T")                       \
    X(VCMEQ,    0x2e208c00, FORM_VECTOR,       OF_BHSD, "cmeq v%d.%T, v%n.%T, v%m.%T")                       \
    X(VCMGT,    0x0e203400, FORM_VECTOR,       OF_BHSD, "cmgt v%d.%T, v%n.%T, v%m.%T")                       \
    X(VCMGE,    0x0e203c00, FORM_VECTOR,       OF_BHSD, "cmge v%d.%T, v%n.%T, v%m.%T")                       \
    X(VCMHI,    0x2e203400, FORM_VECTOR,       OF_BHSD, "cmhi v%d.%T, v%n.%T, v%m.%T")                       \
    X(VCMHS,    0x2e203c00, FORM_VECTOR,       OF_BHSD, "cmhs v%d.%T, v%n.%T, v%m.%T")                       \
    X(VCMTST,   0x0e208c00, FORM_VECTOR,       OF_BHSD, "cmtst v%d.%T, v%n.%T, v%m.%T")                      \
    X(VADDP,    0x0e20bc00, FORM_VECTOR,       OF_BHSD, "addp v%d.%T, v%n.%T, v%m.%T")                       \
    X(VZIP1,    0x0e003800, FORM_VECTOR,       OF_BHSD, "zip1 v%d.%T, v%n.%T, v%m.%T")                       \
    X(VZIP2,    0x0e007800, FORM_VECTOR,       OF_BHSD, "zip2 v%d.%T, v%n.%T, v%m.%T")                       \
    X(VUZP1,    0x0e001800, FORM_VECTOR,       OF_BHSD, "uzp1 v%d.%T, v%n.%T, v%m.%T")                       \
    X(VUZP2,    0x0e005800, FORM_VECTOR,       OF_BHSD, "uzp2 v%d.%T, v%n.%T, v%m.%T")                       \
    X(VTRN1,    0x0e002800, FORM_VECTOR,       OF_BHSD, "trn1 v%d.%T, v%n.%T, v%m.%T")                       \
    X(VTRN2,    0x0e006800, FORM_VECTOR,       OF_BHSD, "trn2 v%d.%T, v%n.%T, v%m.%T")                       \
    X(VABS,     0x0e20b800, FORM_VECTOR,       OF_BHSD, "abs v%d.%T, v%n.%T")                                \
    X(VNEG,     0x2e20b800, FORM_VECTOR,       OF_BHSD, "neg v%d.%T, v%n.%T")                                \
    X(VCLZ,     0x2e204800, FORM_VECTOR,       OF_BHS,  "clz v%d.%T, v%n.%T")                                \
    X(VXTN,     0x0e212800, FORM_VECTOR,       OF_BHS,  "xtn%2 v%d.%T, v%n.%L")                              \
    X(VSMULL,   0x0e20c000, FORM_VECTOR,       OF_BHS,  "smull%2 v%d.%L, v%n.%T, v%m.%T")                    \
    X(VUMULL,   0x2e20c000, FORM_VECTOR,       OF_BHS,  "umull%2 v%d.%L, v%n.%T, v%m.%T")                    \
    X(VSDOT,    0x0e009400, FORM_VECTOR,       OF_S,    "sdot v%d.%T, v%n.%B, v%m.%B")                       \
    X(VUDOT,    0x2e009400, FORM_VECTOR,       OF_S,    "udot v%d.%T, v%n.%B, v%m.%B")                       \
    X(VPAIRS_B, 0x6e202800, FORM_FIXED,        OF_B,    "uaddlp v%d.8h, v%n.16b")                            \
    X(VPAIRS_H, 0x6e602800, FORM_FIXED,        OF_H,    "uaddlp v%d.4s, v%n.8h")                             \
    X(VPAIRS_S, 0x6ea02800, FORM_FIXED,        OF_S,    "uaddlp v%d.2d, v%n.4s")                             \
    X(VADDV,    0x4eb1b800, FORM_FIXED,        OF_S,    "addv s%d, v%n.4s")                                  \
    X(VAND,     0x0e201c00, FORM_BYTES,        OF_B,    "and v%d.%B, v%n.%B, v%m.%B")                        \
    X(VBIC,     0x0e601c00, FORM_BYTES,        OF_B,    "bic v%d.%B, v%n.%B, v%m.%B")                        \
    X(VORR,     0x0ea01c00, FORM_BYTES,        OF_B,    "orr v%d.%B, v%n.%B, v%m.%B")                        \
    X(VORN,     0x0ee01c00, FORM_BYTES,        OF_B,    "orn v%d.%B, v%n.%B, v%m.%B")                        \
    X(VEOR,     0x2e201c00, FORM_BYTES,        OF_B,    "eor v%d.%B, v%n.%B, v%m.%B")                        \
    X(VBSL,     0x2e601c00, FORM_BYTES,        OF_B,    "bsl v%d.%B, v%n.%B, v%m.%B")                        \
    X(VBIT,     0x2ea01c00, FORM_BYTES,        OF_B,    "bit v%d.%B, v%n.%B, v%m.%B")                        \
    X(VBIF,     0x2ee01c00, FORM_BYTES,        OF_B,    "bif v%d.%B, v%n.%B, v%m.%B")                        \
    X(VNOT,     0x2e205800, FORM_BYTES,        OF_B,    "not v%d.%B, v%n.%B")                                \
    X(VCNT,     0x0e205800, FORM_BYTES,        OF_B,    "cnt v%d.%B, v%n.%B")                                \
    X(VTBL,     0x0e000000, FORM_BYTES,        OF_B,    "tbl v%d.%B, {v%n.16b}, v%m.%B")                     \
    X(VTBX,     0x0e001000, FORM_BYTES,        OF_B,    "tbx v%d.%B, {v%n.16b}, v%m.%B")                     \
    X(VEXT,     0x2e000000, FORM_BYTES,        OF_B,    "ext v%d.%B, v%n.%B, v%m.%B, #%i")                   \
    X(VFADD,    0x0e20d400, FORM_REALS,        OF_SD,   "fadd v%d.%T, v%n.%T, v%m.%T")                       \
    X(VFSUB,    0x0ea0d400, FORM_REALS,        OF_SD,   "fsub v%d.%T, v%n.%T, v%m.%T")                       \
    X(VFMUL,    0x2e20dc00, FORM_REALS,        OF_SD,   "fmul v%d.%T, v%n.%T, v%m.%T")                       \
    X(VFDIV,    0x2e20fc00, FORM_REALS,        OF_SD,   "fdiv v%d.%T, v%n.%T, v%m.%T")                       \
    X(VFMLA,    0x0e20cc00, FORM_REALS,        OF_SD,   "fmla v%d.%T, v%n.%T, v%m.%T")                       \
    X(VFMLS,    0x0ea0cc00, FORM_REALS,        OF_SD,   "fmls v%d.%T, v%n.%T, v%m.%T")                       \
    X(VFMUL_0,  0x0f809000, FORM_REALS,        OF_SD,   "fmul v%d.%T, v%n.%T, v%m.%F[0]")                    \
    X(VFMLA_0,  0x0f801000, FORM_REALS,        OF_SD,   "fmla v%d.%T, v%n.%T, v%m.%F[0]")                    \
    X(VFMLS_0,  0x0f805000, FORM_REALS,        OF_SD,   "fmls v%d.%T, v%n.%T, v%m.%F[0]")                    \
    X(VFMINNM,  0x0ea0c400, FORM_REALS,        OF_SD,   "fminnm v%d.%T, v%n.%T, v%m.%T")                     \
    X(VFCMEQ,   0x0e20e400, FORM_REALS,        OF_SD,   "fcmeq v%d.%T, v%n.%T, v%m.%T")                      \
    X(VFCMGE,   0x2e20e400, FORM_REALS,        OF_SD,   "fcmge v%d.%T, v%n.%T, v%m.%T")                      \
    X(VFCMGT,   0x2ea0e400, FORM_REALS,        OF_SD,   "fcmgt v%d.%T, v%n.%T, v%m.%T")                      \
    X(VFACGT,   0x2ea0ec00, FORM_REALS,        OF_SD,   "facgt v%d.%T, v%n.%T, v%m.%T")                      \
    X(VFRSQRTS, 0x0ea0fc00, FORM_REALS,        OF_SD,   "frsqrts v%d.%T, v%n.%T, v%m.%T")                    \
    X(VFRSQRTE, 0x2ea1d800, FORM_REALS,        OF_SD,   "frsqrte v%d.%T, v%n.%T")                            \
    X(VFABS,    0x0ea0f800, FORM_REALS,        OF_SD,   "fabs v%d.%T, v%n.%T")                               \
    X(VFNEG,    0x2ea0f800, FORM_REALS,        OF_SD,   "fneg v%d.%T, v%n.%T")                               \
    X(VFSQRT,   0x2ea1f800, FORM_REALS,        OF_SD,   "fsqrt v%d.%T, v%n.%T")                              \
    X(VFRINTN,  0x0e218800, FORM_REALS,        OF_SD,   "frintn v%d.%T, v%n.%T")                             \
    X(VFRINTM,  0x0e219800, FORM_REALS,        OF_SD,   "frintm v%d.%T, v%n.%T")                             \
    X(VFRINTP,  0x0ea18800, FORM_REALS,        OF_SD,   "frintp v%d.%T, v%n.%T")                             \
    X(VFRINTZ,  0x0ea19800, FORM_REALS,        OF_SD,   "frintz v%d.%T, v%n.%T")                             \
    X(VSCVTF,   0x0e21d800, FORM_REALS,        OF_SD,   "scvtf v%d.%T, v%n.%T")                              \
    X(VUCVTF,   0x2e21d800, FORM_REALS,        OF_SD,   "ucvtf v%d.%T, v%n.%T")                              \
    X(VFCVTZS,  0x0ea1b800, FORM_REALS,        OF_SD,   "fcvtzs v%d.%T, v%n.%T")                             \
    X(VFCVTZU,  0x2ea1b800, FORM_REALS,        OF_SD,   "fcvtzu v%d.%T, v%n.%T")                             \
    X(VSHL,     0x0f005400, FORM_LEFT,         OF_BHSD, "shl v%d.%T, v%n.%T, #%i")                           \
    X(VSSHLL,   0x0f00a400, FORM_LEFT,         OF_BHS,  "sshll%2 v%d.%L, v%n.%T, #%i")                       \
    X(VUSHLL,   0x2f00a400, FORM_LEFT,         OF_BHS,  "ushll%2 v%d.%L, v%n.%T, #%i")                       \
    X(VSSHR,    0x0f000400, FORM_RIGHT,        OF_BHSD, "sshr v%d.%T, v%n.%T, #%i")                          \
    X(VUSHR,    0x2f000400, FORM_RIGHT,        OF_BHSD, "ushr v%d.%T, v%n.%T, #%i")                          \
    X(VDUP,     0x4e000400, FORM_LANE,         OF_SD,   "dup v%d.%W, v%n.%F[%i]")                            \
    X(VDUP_GPR, 0x4e000c00, FORM_LANE,         OF_SD,   "dup v%d.%W, %R%n")                                  \
    X(VINS_GPR, 0x4e001c00, FORM_LANE,         OF_BHSD, "ins v%d.%F[%i], %R%n")                              \
    X(UMOV_W,   0x0e003c00, FORM_LANE,         OF_BHS,  "umov w%d, v%n.%F[%i]")                              \
    X(UMOV_X,   0x4e003c00, FORM_LANE,         OF_D,    "umov x%d, v%n.%F[%i]")                              \
    X(SMOV_X,   0x4e002c00, FORM_LANE,         OF_BHS,  "smov x%d, v%n.%F[%i]")                              \
    X(MOVI_D,   0x6f00e400, FORM_BYTE_MASK,    OF_D,    "movi v%d.2d, #%i")                                  \
    X(MOVI,     0x4f000400, FORM_SHIFTED,      OF_S,    "movi v%d.4s, #%i, lsl #%j")                         \
    X(MVNI,     0x6f000400, FORM_SHIFTED,      OF_S,    "mvni v%d.4s, #%i, lsl #%j")                         \
    X(STR,      0x38000000, FORM_MEMORY,       OF_BHSD, "str%S %R%d, %M")                                    \
    X(LDR,      0x38400000, FORM_MEMORY,       OF_BHSD, "ldr%S %R%d, %M")                                    \
    X(LDRS,     0x38c00000, FORM_MEMORY,       OF_B | OF_H, "ldrs%S w%d, %M")                                \
    X(PRFM,     0x38800000, FORM_MEMORY,       OF_D,    "prfm #%d, %M")                                      \
    X(VSTR,     0x3c000000, FORM_MEMORY,       OF_ANY,  "str %F%d, %M")                                      \
    X(VLDR,     0x3c400000, FORM_MEMORY,       OF_ANY,  "ldr %F%d, %M")                                      \
    X(VSTP,     0x2d000000, FORM_PAIR,         OF_SD | OF_Q, "stp %F%d, %F%a, [x%n, #%i]")                   \
    X(VLDP,     0x2d400000, FORM_PAIR,         OF_SD | OF_Q, "ldp %F%d, %F%a, [x%n, #%i]")                   \
    X(VST1,     0x0d000000, FORM_LANE_MEMORY,  OF_BHSD, "st1 {v%d.%F}[%i], [x%n]")                           \
    X(VLD1,     0x0d400000, FORM_LANE_MEMORY,  OF_BHSD, "ld1 {v%d.%F}[%i], [x%n]")                           \
    X(VLD1R,    0x4d40c000, FORM_REPLICATE,    OF_SD,   "ld1r {v%d.%W}, [x%n]")                              \
    X(LDAR,     0x08dffc00, FORM_EXCLUSIVE,    OF_BHSD, "ldar%S %R%d, [x%n]")                                \
    X(STLR,     0x089ffc00, FORM_EXCLUSIVE,    OF_BHSD, "stlr%S %R%d, [x%n]")                                \
    X(LDXR,     0x085f7c00, FORM_EXCLUSIVE,    OF_SD,   "ld%Axr %R%d, [x%n]")                                \
    X(STXR,     0x08007c00, FORM_EXCLUSIVE,    OF_SD,   "st%Zxr w%m, %R%d, [x%n]")                           \
    X(CAS,      0x08a07c00, FORM_COMPARE_SWAP, OF_SD,   "cas%A%Z %R%d, %R%m, [x%n]")                         \
    X(LDADD,    0x38200000, FORM_ATOMIC,       OF_SD,   "ldadd%A%Z %R%m, %R%d, [x%n]")                       \
    X(LDCLR,    0x38201000, FORM_ATOMIC,       OF_SD,   "ldclr%A%Z %R%m, %R%d, [x%n]")                       \
    X(LDEOR,    0x38202000, FORM_ATOMIC,       OF_SD,   "ldeor%A%Z %R%m, %R%d, [x%n]")                       \
    X(LDSET,    0x38203000, FORM_ATOMIC,       OF_SD,   "ldset%A%Z %R%m, %R%d, [x%n]")                       \
    X(LDSMAX,   0x38204000, FORM_ATOMIC,       OF_SD,   "ldsmax%A%Z %R%m, %R%d, [x%n]")                      \
    X(LDSMIN,   0x38205000, FORM_ATOMIC,       OF_SD,   "ldsmin%A%Z %R%m, %R%d, [x%n]")                      \
    X(LDUMAX,   0x38206000, FORM_ATOMIC,       OF_SD,   "ldumax%A%Z %R%m, %R%d, [x%n]")                      \
    X(LDUMIN,   0x38207000, FORM_ATOMIC,       OF_SD,   "ldumin%A%Z %R%m, %R%d, [x%n]")                      \
    X(SWP,      0x38208000, FORM_ATOMIC,       OF_SD,   "swp%A%Z %R%m, %R%d, [x%n]")                         \
    X(B,        0x14000000, FORM_BRANCH,       OF_D,    "b #%i*4")                                           \
    X(B_IF,     0x54000000, FORM_BRANCH,       OF_D,    "b.%c #%i*4")                                        \
    X(CBNZ,     0x35000000, FORM_BRANCH,       OF_D,    "cbnz w%d, #%i*4")                                   \
    X(TBZ,      0x36000000, FORM_BRANCH,       OF_D,    "tbz x%d, #%j, #%i*4")                               \
    X(ADR,      0x10000000, FORM_BRANCH,       OF_D,    "adr x%d, #%i*4")                                    \
    X(VLDR_NEAR, 0x9c000000, FORM_BRANCH,      OF_D,    "ldr q%d, #%i*4")                                    \
    X(COUNTER,  0xd53be040, FORM_FIXED,        OF_D,    "mrs x%d, cntvct_el0")                               \
    X(RET,      0xd65f03c0, FORM_FIXED,        OF_D,    "ret")                                               \
    X(DMB,      0xd5033bbf, FORM_FIXED,        OF_D,    "dmb ish")                                           \
    X(ISB,      0xd5033fdf, FORM_FIXED,        OF_D,    "isb")                                               \
    X(SVC,      0xd4000001, FORM_FIXED,        OF_D,    "svc #0")                                            \
    X(NOP,      0xd503201f, FORM_FIXED,        OF_D,    "nop")
/* clang-format on */

#define X(id, ...) A_##id,
enum arm64_op {
    A_NONE,
    ARM64_OPCODES(X) A_ENCODABLE_COUNT,
    /* These stand for several instructions; see emit.c. */
    A_MASKED_LOAD,
    A_MASKED_STORE,
    A_ATOMIC_LOOP,
    A_CLOCK,
    A_IDLE,
};
#undef X
