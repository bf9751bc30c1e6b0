/* The x86-64 instructions that we emit. A row covers both sizes of operand or element: narrow (32 bits)
 * and wide (64). For mask registers, narrow is 16 lanes and wide is 8.
 *
 * names: narrow, then wide if it differs, then the same for EVEX if they differ.
 * shape: what goes in ModRM.reg, VEX.vvvv, ModRM.rm and the immediate.
 *   g, v, k  a general, vector or mask register; in rm, a capital means that memory will not do
 *   0 to 7   part of the opcode         m  memory only        x  memory with a vector index
 *   b, d     8 or 32 bits               z  either             -  nothing
 */
#pragma once

enum {
    X86_LEGACY = 1 << 0,
    X86_VEX = 1 << 1,
    X86_EVEX = 1 << 2,
    X86_TO_RM = 1 << 3,    /* the result is in rm */
    X86_COMMUTES = 1 << 4, /* its two sources */
    X86_MERGES = 1 << 5,   /* works lane by lane under a mask */
    X86_L128 = 1 << 6,     /* has this one vector length */
    X86_L256 = 1 << 7,
    X86_L512 = 1 << 8,
    X86_NOT_128 = 1 << 9,
    X86_BYTE_REG = 1 << 10, /* names the low byte of a register */
    X86_UPDATES = 1 << 11,  /* reads its result's register */
};

enum x86_prefix { PP_NONE, PP_66, PP_F3, PP_F2, PP_PACKED /* none or 66 */, PP_SCALAR /* F3 or F2 */ };
enum x86_map { MAP_NONE, MAP_0F, MAP_38, MAP_3A };
enum x86_w { W_0, W_1, W_SIZE, W_EVEX /* the size under EVEX, else 0 */, W_EVEX_1 };

/* How much memory it touches, which scales an EVEX displacement. Only FULL can broadcast. */
enum x86_tuple { T_FULL, T_WHOLE, T_HALF, T_QUARTER, T_ELEMENT, T_4, T_8, T_16, T_32 };

#define XF_ANY (X86_VEX | X86_EVEX)
#define XF_LANES (XF_ANY | X86_MERGES)
#define XF_ABEL (XF_LANES | X86_COMMUTES)
#define XF_ONE (XF_ANY | X86_L128)
#define XF_NEW (X86_EVEX | X86_MERGES)
#define XF_ALU (X86_LEGACY | X86_UPDATES)
#define XF_BMI (X86_VEX | X86_L128)
#define XF_MASK (X86_VEX | X86_L256)
#define XF_FMA (XF_LANES | X86_UPDATES)
#define XF_FMA1 (XF_ONE | X86_UPDATES)

/* clang-format off */
/*    id          names                              shape   prefix  map   narrow wide  W       tuple     flags */
#define X86_OPCODES(X) \
    X(MOV,        "mov",                             "g-g-", NONE,   NONE, 0x8b, 0x8b, SIZE,   ELEMENT,  X86_LEGACY) \
    X(MOV_ST,     "mov",                             "g-m-", NONE,   NONE, 0x89, 0x89, SIZE,   ELEMENT,  X86_LEGACY) \
    X(MOV_ST16,   "mov",                             "g-m-", 66,     NONE, 0x89, 0x89, 0,      ELEMENT,  X86_LEGACY) \
    X(MOV_ST8,    "mov",                             "g-m-", NONE,   NONE, 0x88, 0x88, 0,      ELEMENT,  X86_LEGACY | X86_BYTE_REG) \
    X(MOV_I,      "mov",                             "0-gd", NONE,   NONE, 0xc7, 0xc7, SIZE,   ELEMENT,  X86_LEGACY) \
    X(MOVZX8,     "movzx",                           "g-m-", NONE,   0F,   0xb6, 0xb6, 0,      ELEMENT,  X86_LEGACY) \
    X(MOVZX16,    "movzx",                           "g-g-", NONE,   0F,   0xb7, 0xb7, 0,      ELEMENT,  X86_LEGACY) \
    X(MOVSX8,     "movsx",                           "g-m-", NONE,   0F,   0xbe, 0xbe, 0,      ELEMENT,  X86_LEGACY) \
    X(MOVSX16,    "movsx",                           "g-g-", NONE,   0F,   0xbf, 0xbf, 0,      ELEMENT,  X86_LEGACY) \
    X(MOVSXD,     "movsxd",                          "g-g-", NONE,   NONE, 0x63, 0x63, 1,      ELEMENT,  X86_LEGACY) \
    X(LEA,        "lea",                             "g-m-", NONE,   NONE, 0x8d, 0x8d, SIZE,   ELEMENT,  X86_LEGACY) \
    X(ADD,        "add",                             "g-g-", NONE,   NONE, 0x03, 0x03, SIZE,   ELEMENT,  XF_ALU | X86_COMMUTES) \
    X(OR,         "or",                              "g-g-", NONE,   NONE, 0x0b, 0x0b, SIZE,   ELEMENT,  XF_ALU | X86_COMMUTES) \
    X(AND,        "and",                             "g-g-", NONE,   NONE, 0x23, 0x23, SIZE,   ELEMENT,  XF_ALU | X86_COMMUTES) \
    X(SUB,        "sub",                             "g-g-", NONE,   NONE, 0x2b, 0x2b, SIZE,   ELEMENT,  XF_ALU) \
    X(XOR,        "xor",                             "g-g-", NONE,   NONE, 0x33, 0x33, SIZE,   ELEMENT,  XF_ALU | X86_COMMUTES) \
    X(IMUL,       "imul",                            "g-g-", NONE,   0F,   0xaf, 0xaf, SIZE,   ELEMENT,  XF_ALU | X86_COMMUTES) \
    X(CMP,        "cmp",                             "g-g-", NONE,   NONE, 0x3b, 0x3b, SIZE,   ELEMENT,  X86_LEGACY) \
    X(TEST,       "test",                            "g-g-", NONE,   NONE, 0x85, 0x85, SIZE,   ELEMENT,  X86_LEGACY) \
    X(ADD_I,      "add",                             "0-gz", NONE,   NONE, 0x81, 0x81, SIZE,   ELEMENT,  XF_ALU) \
    X(OR_I,       "or",                              "1-gz", NONE,   NONE, 0x81, 0x81, SIZE,   ELEMENT,  XF_ALU) \
    X(AND_I,      "and",                             "4-gz", NONE,   NONE, 0x81, 0x81, SIZE,   ELEMENT,  XF_ALU) \
    X(XOR_I,      "xor",                             "6-gz", NONE,   NONE, 0x81, 0x81, SIZE,   ELEMENT,  XF_ALU) \
    X(CMP_I,      "cmp",                             "7-gz", NONE,   NONE, 0x81, 0x81, SIZE,   ELEMENT,  X86_LEGACY) \
    X(TEST_I,     "test",                            "0-gd", NONE,   NONE, 0xf7, 0xf7, SIZE,   ELEMENT,  X86_LEGACY) \
    X(IMUL_I,     "imul",                            "g-gz", NONE,   NONE, 0x69, 0x69, SIZE,   ELEMENT,  X86_LEGACY) \
    X(SHL_I,      "shl",                             "4-gb", NONE,   NONE, 0xc1, 0xc1, SIZE,   ELEMENT,  XF_ALU) \
    X(SHR_I,      "shr",                             "5-gb", NONE,   NONE, 0xc1, 0xc1, SIZE,   ELEMENT,  XF_ALU) \
    X(SAR_I,      "sar",                             "7-gb", NONE,   NONE, 0xc1, 0xc1, SIZE,   ELEMENT,  XF_ALU) \
    X(NEG,        "neg",                             "3-g-", NONE,   NONE, 0xf7, 0xf7, SIZE,   ELEMENT,  XF_ALU) \
    X(MUL_RAX,    "mul",                             "4-g-", NONE,   NONE, 0xf7, 0xf7, SIZE,   ELEMENT,  X86_LEGACY) \
    X(IMUL_RAX,   "imul",                            "5-g-", NONE,   NONE, 0xf7, 0xf7, SIZE,   ELEMENT,  X86_LEGACY) \
    X(DIV_RAX,    "div",                             "6-g-", NONE,   NONE, 0xf7, 0xf7, SIZE,   ELEMENT,  X86_LEGACY) \
    X(IDIV_RAX,   "idiv",                            "7-g-", NONE,   NONE, 0xf7, 0xf7, SIZE,   ELEMENT,  X86_LEGACY) \
    X(CMOV,       "cmovo",                           "g-g-", NONE,   0F,   0x40, 0x40, SIZE,   ELEMENT,  XF_ALU) \
    X(SET,        "seto",                            "0-g-", NONE,   0F,   0x90, 0x90, 0,      ELEMENT,  XF_ALU | X86_BYTE_REG) \
    X(POPCNT,     "popcnt",                          "g-g-", F3,     0F,   0xb8, 0xb8, SIZE,   ELEMENT,  X86_LEGACY) \
    X(TZCNT,      "tzcnt",                           "g-g-", F3,     0F,   0xbc, 0xbc, SIZE,   ELEMENT,  X86_LEGACY) \
    X(LZCNT,      "lzcnt",                           "g-g-", F3,     0F,   0xbd, 0xbd, SIZE,   ELEMENT,  X86_LEGACY) \
    X(XCHG,       "xchg",                            "g-m-", NONE,   NONE, 0x87, 0x87, SIZE,   ELEMENT,  XF_ALU) \
    X(XADD,       "xadd",                            "g-m-", NONE,   0F,   0xc1, 0xc1, SIZE,   ELEMENT,  XF_ALU) \
    X(CMPXCHG,    "cmpxchg",                         "g-m-", NONE,   0F,   0xb1, 0xb1, SIZE,   ELEMENT,  X86_LEGACY) \
    X(ADD_ST,     "add",                             "g-m-", NONE,   NONE, 0x01, 0x01, SIZE,   ELEMENT,  X86_LEGACY) \
    X(OR_ST,      "or",                              "g-m-", NONE,   NONE, 0x09, 0x09, SIZE,   ELEMENT,  X86_LEGACY) \
    X(AND_ST,     "and",                             "g-m-", NONE,   NONE, 0x21, 0x21, SIZE,   ELEMENT,  X86_LEGACY) \
    X(XOR_ST,     "xor",                             "g-m-", NONE,   NONE, 0x31, 0x31, SIZE,   ELEMENT,  X86_LEGACY) \
    X(PREFETCH,   "prefetcht0",                      "1-m-", NONE,   0F,   0x18, 0x18, 0,      ELEMENT,  X86_LEGACY) \
    X(ANDN,       "andn",                            "ggg-", NONE,   38,   0xf2, 0xf2, SIZE,   ELEMENT,  XF_BMI) \
    X(BLSR,       "blsr",                            "1gg-", NONE,   38,   0xf3, 0xf3, SIZE,   ELEMENT,  XF_BMI) \
    X(SHLX,       "shlx",                            "ggg-", 66,     38,   0xf7, 0xf7, SIZE,   ELEMENT,  XF_BMI) \
    X(SARX,       "sarx",                            "ggg-", F3,     38,   0xf7, 0xf7, SIZE,   ELEMENT,  XF_BMI) \
    X(SHRX,       "shrx",                            "ggg-", F2,     38,   0xf7, 0xf7, SIZE,   ELEMENT,  XF_BMI) \
    X(RORX,       "rorx",                            "g-gb", F2,     3A,   0xf0, 0xf0, SIZE,   ELEMENT,  XF_BMI) \
    /* Masks */ \
    X(KMOV,       "kmovw kmovb",                     "k-k-", PACKED, 0F,   0x90, 0x90, 0,      ELEMENT,  XF_BMI) \
    X(KMOV_ST,    "kmovw kmovb",                     "k-m-", PACKED, 0F,   0x91, 0x91, 0,      ELEMENT,  XF_BMI) \
    X(KMOV_IN,    "kmovw kmovb",                     "k-G-", PACKED, 0F,   0x92, 0x92, 0,      ELEMENT,  XF_BMI) \
    X(KMOV_OUT,   "kmovw kmovb",                     "g-K-", PACKED, 0F,   0x93, 0x93, 0,      ELEMENT,  XF_BMI) \
    X(KAND,       "kandw kandb",                     "kkK-", PACKED, 0F,   0x41, 0x41, 0,      ELEMENT,  XF_MASK) \
    X(KANDN,      "kandnw kandnb",                   "kkK-", PACKED, 0F,   0x42, 0x42, 0,      ELEMENT,  XF_MASK) \
    X(KOR,        "korw korb",                       "kkK-", PACKED, 0F,   0x45, 0x45, 0,      ELEMENT,  XF_MASK) \
    X(KXNOR,      "kxnorw kxnorb",                   "kkK-", PACKED, 0F,   0x46, 0x46, 0,      ELEMENT,  XF_MASK) \
    X(KXOR,       "kxorw kxorb",                     "kkK-", PACKED, 0F,   0x47, 0x47, 0,      ELEMENT,  XF_MASK) \
    X(KUNPCK,     "kunpckbw",                        "kkK-", 66,     0F,   0x4b, 0x4b, 0,      ELEMENT,  XF_MASK) \
    X(KNOT,       "knotw knotb",                     "k-K-", PACKED, 0F,   0x44, 0x44, 0,      ELEMENT,  XF_BMI) \
    X(KORTEST,    "kortestw kortestb",               "k-K-", PACKED, 0F,   0x98, 0x98, 0,      ELEMENT,  XF_BMI) \
    X(KTEST,      "ktestw ktestb",                   "k-K-", PACKED, 0F,   0x99, 0x99, 0,      ELEMENT,  XF_BMI) \
    X(KSHIFTR,    "kshiftrw",                        "k-Kb", 66,     3A,   0x30, 0x30, 1,      ELEMENT,  XF_BMI) \
    /* Moves */ \
    X(VMOVA,      "vmovaps vmovapd",                 "v-v-", PACKED, 0F,   0x28, 0x28, EVEX,   WHOLE,    XF_LANES) \
    X(VMOVU,      "vmovups vmovupd",                 "v-v-", PACKED, 0F,   0x10, 0x10, EVEX,   WHOLE,    XF_LANES) \
    X(VMOVNT,     "vmovntps vmovntpd",               "v-m-", PACKED, 0F,   0x2b, 0x2b, EVEX,   WHOLE,    XF_ANY) \
    X(VMOVU_ST,   "vmovups vmovupd",                 "v-m-", PACKED, 0F,   0x11, 0x11, EVEX,   WHOLE,    XF_ANY) \
    X(VMOVS,      "vmovss vmovsd",                   "v-m-", SCALAR, 0F,   0x10, 0x10, EVEX,   ELEMENT,  XF_ONE) \
    X(VMOVS_ST,   "vmovss vmovsd",                   "v-m-", SCALAR, 0F,   0x11, 0x11, EVEX,   ELEMENT,  XF_ONE) \
    X(VMOV_IN,    "vmovd vmovq",                     "v-g-", 66,     0F,   0x6e, 0x6e, SIZE,   ELEMENT,  XF_ONE) \
    X(VMOV_OUT,   "vmovd vmovq",                     "v-G-", 66,     0F,   0x7e, 0x7e, SIZE,   ELEMENT,  XF_ONE | X86_TO_RM) \
    X(VPEXTR,     "vpextrd vpextrq",                 "v-Gb", 66,     3A,   0x16, 0x16, SIZE,   ELEMENT,  XF_ONE | X86_TO_RM) \
    X(VMASKMOV,   "vmaskmovps vmaskmovpd",           "vvm-", 66,     38,   0x2c, 0x2d, 0,      WHOLE,    X86_VEX) \
    X(VMASKMOV_ST,"vmaskmovps vmaskmovpd",           "vvm-", 66,     38,   0x2e, 0x2f, 0,      WHOLE,    X86_VEX) \
    X(VMOVMSK,    "vmovmskps vmovmskpd",             "g-V-", PACKED, 0F,   0x50, 0x50, 0,      WHOLE,    X86_VEX) \
    X(VBROADCAST, "vpbroadcastd vpbroadcastq",       "v-v-", 66,     38,   0x58, 0x59, EVEX,   ELEMENT,  XF_LANES) \
    X(VBROADCAST_G,"vpbroadcastd vpbroadcastq",      "v-G-", 66,     38,   0x7c, 0x7c, SIZE,   ELEMENT,  XF_NEW) \
    X(VGATHER_D,  "vpgatherdd vpgatherdq",           "vvx-", 66,     38,   0x90, 0x90, SIZE,   ELEMENT,  XF_ANY | X86_UPDATES) \
    X(VGATHER_Q,  "vpgatherqd vpgatherqq",           "vvx-", 66,     38,   0x91, 0x91, SIZE,   ELEMENT,  XF_ANY | X86_UPDATES) \
    X(VSCATTER_D, "vpscatterdd vpscatterdq",         "v-x-", 66,     38,   0xa0, 0xa0, SIZE,   ELEMENT,  X86_EVEX) \
    X(VSCATTER_Q, "vpscatterqd vpscatterqq",         "v-x-", 66,     38,   0xa1, 0xa1, SIZE,   ELEMENT,  X86_EVEX) \
    X(VPMOVSXBD,  "vpmovsxbd",                       "v-v-", 66,     38,   0x21, 0x21, 0,      QUARTER,  XF_LANES) \
    X(VPMOVSXWD,  "vpmovsxwd",                       "v-v-", 66,     38,   0x23, 0x23, 0,      HALF,     XF_LANES) \
    X(VPMOVSXDQ,  "vpmovsxdq",                       "v-v-", 66,     38,   0x25, 0x25, 0,      HALF,     XF_ANY) \
    X(VPMOVZXBD,  "vpmovzxbd",                       "v-v-", 66,     38,   0x31, 0x31, 0,      QUARTER,  XF_LANES) \
    X(VPMOVZXWD,  "vpmovzxwd",                       "v-v-", 66,     38,   0x33, 0x33, 0,      HALF,     XF_LANES) \
    X(VPMOVZXDQ,  "vpmovzxdq",                       "v-v-", 66,     38,   0x35, 0x35, 0,      HALF,     XF_ANY) \
    X(VPMOVDB,    "vpmovdb",                         "v-v-", F3,     38,   0x31, 0x31, 0,      QUARTER,  X86_EVEX | X86_TO_RM) \
    X(VPMOVDW,    "vpmovdw",                         "v-v-", F3,     38,   0x33, 0x33, 0,      HALF,     X86_EVEX | X86_TO_RM) \
    X(VPMOVQD,    "vpmovqd",                         "v-v-", F3,     38,   0x35, 0x35, 0,      HALF,     X86_EVEX | X86_TO_RM) \
    /* Shuffles */ \
    X(VEXTRACT128,"vextracti128 vextracti128 vextracti32x4 vextracti64x2", "v-vb", 66, 3A, 0x39, 0x39, EVEX, 16, XF_ANY | X86_TO_RM | X86_NOT_128) \
    X(VEXTRACT256,"vextracti32x8 vextracti64x4",     "v-vb", 66,     3A,   0x3b, 0x3b, SIZE,   32,       X86_EVEX | X86_TO_RM | X86_L512) \
    X(VINSERT128, "vinserti128",                     "vvvb", 66,     3A,   0x38, 0x38, 0,      16,       X86_VEX | X86_L256) \
    X(VINSERT256, "vinserti32x8 vinserti64x4",       "vvvb", 66,     3A,   0x3a, 0x3a, SIZE,   32,       X86_EVEX | X86_L512) \
    X(VPERM2X128, "vperm2i128",                      "vvvb", 66,     3A,   0x46, 0x46, 0,      WHOLE,    X86_VEX | X86_L256) \
    X(VPERMD,     "vpermd",                          "vvv-", 66,     38,   0x36, 0x36, 0,      WHOLE,    XF_ANY | X86_NOT_128) \
    X(VPERMQ,     "vpermq",                          "vvv-", 66,     38,   0x36, 0x36, 1,      WHOLE,    X86_EVEX | X86_NOT_128) \
    X(VPERMQ_I,   "vpermq",                          "v-vb", 66,     3A,   0x00, 0x00, 1,      WHOLE,    XF_ANY | X86_NOT_128) \
    X(VPERMILPS,  "vpermilps",                       "vvv-", 66,     38,   0x0c, 0x0c, 0,      WHOLE,    XF_ANY) \
    X(VPERMT2,    "vpermt2d vpermt2q",               "vvv-", 66,     38,   0x7e, 0x7e, SIZE,   FULL,     X86_EVEX | X86_UPDATES) \
    X(VPERMI2,    "vpermi2d vpermi2q",               "vvv-", 66,     38,   0x76, 0x76, SIZE,   FULL,     X86_EVEX | X86_UPDATES) \
    X(VPSHUFD,    "vpshufd",                         "v-vb", 66,     0F,   0x70, 0x70, 0,      WHOLE,    XF_ANY) \
    X(VPSHUFB,    "vpshufb",                         "vvv-", 66,     38,   0x00, 0x00, 0,      WHOLE,    XF_ANY) \
    X(VSHUFPS,    "vshufps",                         "vvvb", NONE,   0F,   0xc6, 0xc6, 0,      WHOLE,    XF_ANY) \
    X(VUNPCKL,    "vunpcklps vunpcklpd",             "vvv-", PACKED, 0F,   0x14, 0x14, EVEX,   FULL,     XF_ANY) \
    X(VUNPCKH,    "vunpckhps vunpckhpd",             "vvv-", PACKED, 0F,   0x15, 0x15, EVEX,   FULL,     XF_ANY) \
    X(VPBLENDD,   "vpblendd",                        "vvvb", 66,     3A,   0x02, 0x02, 0,      WHOLE,    X86_VEX) \
    X(VBLENDV,    "vblendvps vblendvpd",             "vvvv", 66,     3A,   0x4a, 0x4b, 0,      WHOLE,    X86_VEX) \
    X(VBLENDM,    "vblendmps vblendmpd",             "vvv-", 66,     38,   0x65, 0x65, SIZE,   FULL,     X86_EVEX) \
    /* Integer lanes */ \
    X(VPADD,      "vpaddd vpaddq",                   "vvv-", 66,     0F,   0xfe, 0xd4, EVEX,   FULL,     XF_ABEL) \
    X(VPADDB,     "vpaddb",                          "vvv-", 66,     0F,   0xfc, 0xfc, 0,      WHOLE,    XF_ANY | X86_COMMUTES) \
    X(VPADDW,     "vpaddw",                          "vvv-", 66,     0F,   0xfd, 0xfd, 0,      WHOLE,    XF_ANY | X86_COMMUTES) \
    X(VPSUBB,     "vpsubb",                          "vvv-", 66,     0F,   0xf8, 0xf8, 0,      WHOLE,    XF_ANY) \
    X(VPSUBW,     "vpsubw",                          "vvv-", 66,     0F,   0xf9, 0xf9, 0,      WHOLE,    XF_ANY) \
    X(VPADDSB,    "vpaddsb",                         "vvv-", 66,     0F,   0xec, 0xec, 0,      WHOLE,    XF_ANY | X86_COMMUTES) \
    X(VPADDSW,    "vpaddsw",                         "vvv-", 66,     0F,   0xed, 0xed, 0,      WHOLE,    XF_ANY | X86_COMMUTES) \
    X(VPADDUSB,   "vpaddusb",                        "vvv-", 66,     0F,   0xdc, 0xdc, 0,      WHOLE,    XF_ANY | X86_COMMUTES) \
    X(VPADDUSW,   "vpaddusw",                        "vvv-", 66,     0F,   0xdd, 0xdd, 0,      WHOLE,    XF_ANY | X86_COMMUTES) \
    X(VPSUBSB,    "vpsubsb",                         "vvv-", 66,     0F,   0xe8, 0xe8, 0,      WHOLE,    XF_ANY) \
    X(VPSUBSW,    "vpsubsw",                         "vvv-", 66,     0F,   0xe9, 0xe9, 0,      WHOLE,    XF_ANY) \
    X(VPSUBUSB,   "vpsubusb",                        "vvv-", 66,     0F,   0xd8, 0xd8, 0,      WHOLE,    XF_ANY) \
    X(VPSUBUSW,   "vpsubusw",                        "vvv-", 66,     0F,   0xd9, 0xd9, 0,      WHOLE,    XF_ANY) \
    X(VPMINSB,    "vpminsb",                         "vvv-", 66,     38,   0x38, 0x38, 0,      WHOLE,    XF_ANY | X86_COMMUTES) \
    X(VPMINSW,    "vpminsw",                         "vvv-", 66,     0F,   0xea, 0xea, 0,      WHOLE,    XF_ANY | X86_COMMUTES) \
    X(VPMINUB,    "vpminub",                         "vvv-", 66,     0F,   0xda, 0xda, 0,      WHOLE,    XF_ANY | X86_COMMUTES) \
    X(VPMINUW,    "vpminuw",                         "vvv-", 66,     38,   0x3a, 0x3a, 0,      WHOLE,    XF_ANY | X86_COMMUTES) \
    X(VPMAXSB,    "vpmaxsb",                         "vvv-", 66,     38,   0x3c, 0x3c, 0,      WHOLE,    XF_ANY | X86_COMMUTES) \
    X(VPMAXSW,    "vpmaxsw",                         "vvv-", 66,     0F,   0xee, 0xee, 0,      WHOLE,    XF_ANY | X86_COMMUTES) \
    X(VPMAXUB,    "vpmaxub",                         "vvv-", 66,     0F,   0xde, 0xde, 0,      WHOLE,    XF_ANY | X86_COMMUTES) \
    X(VPMAXUW,    "vpmaxuw",                         "vvv-", 66,     38,   0x3e, 0x3e, 0,      WHOLE,    XF_ANY | X86_COMMUTES) \
    X(VPMULLW,    "vpmullw",                         "vvv-", 66,     0F,   0xd5, 0xd5, 0,      WHOLE,    XF_ANY | X86_COMMUTES) \
    X(VPMULHW,    "vpmulhw",                         "vvv-", 66,     0F,   0xe5, 0xe5, 0,      WHOLE,    XF_ANY | X86_COMMUTES) \
    X(VPMULHUW,   "vpmulhuw",                        "vvv-", 66,     0F,   0xe4, 0xe4, 0,      WHOLE,    XF_ANY | X86_COMMUTES) \
    X(VPSUB,      "vpsubd vpsubq",                   "vvv-", 66,     0F,   0xfa, 0xfb, EVEX,   FULL,     XF_LANES) \
    X(VPMULL,     "vpmulld vpmulld vpmulld vpmullq", "vvv-", 66,     38,   0x40, 0x40, EVEX,   FULL,     XF_ABEL) \
    X(VPMULUDQ,   "vpmuludq",                        "vvv-", 66,     0F,   0xf4, 0xf4, EVEX_1, WHOLE,    XF_ANY | X86_COMMUTES) \
    X(VPMULDQ,    "vpmuldq",                         "vvv-", 66,     38,   0x28, 0x28, EVEX_1, WHOLE,    XF_ANY | X86_COMMUTES) \
    X(VPMADDUBSW, "vpmaddubsw",                      "vvv-", 66,     38,   0x04, 0x04, 0,      WHOLE,    XF_ANY) \
    X(VPMADDWD,   "vpmaddwd",                        "vvv-", 66,     0F,   0xf5, 0xf5, 0,      WHOLE,    XF_ANY | X86_COMMUTES) \
    X(VPSADBW,    "vpsadbw",                         "vvv-", 66,     0F,   0xf6, 0xf6, 0,      WHOLE,    XF_ANY | X86_COMMUTES) \
    X(VPSRAW_I,   "vpsraw",                          "4vVb", 66,     0F,   0x71, 0x71, 0,      WHOLE,    XF_ANY) \
    X(VPMINS,     "vpminsd vpminsd vpminsd vpminsq", "vvv-", 66,     38,   0x39, 0x39, EVEX,   FULL,     XF_ABEL) \
    X(VPMINU,     "vpminud vpminud vpminud vpminuq", "vvv-", 66,     38,   0x3b, 0x3b, EVEX,   FULL,     XF_ABEL) \
    X(VPMAXS,     "vpmaxsd vpmaxsd vpmaxsd vpmaxsq", "vvv-", 66,     38,   0x3d, 0x3d, EVEX,   FULL,     XF_ABEL) \
    X(VPMAXU,     "vpmaxud vpmaxud vpmaxud vpmaxuq", "vvv-", 66,     38,   0x3f, 0x3f, EVEX,   FULL,     XF_ABEL) \
    X(VPABS,      "vpabsd ? vpabsd vpabsq",          "v-v-", 66,     38,   0x1e, 0x1f, EVEX,   FULL,     XF_LANES) \
    X(VPAND,      "vpand vpand vpandd vpandq",       "vvv-", 66,     0F,   0xdb, 0xdb, EVEX,   FULL,     XF_ABEL) \
    X(VPANDN,     "vpandn vpandn vpandnd vpandnq",   "vvv-", 66,     0F,   0xdf, 0xdf, EVEX,   FULL,     XF_LANES) \
    X(VPOR,       "vpor vpor vpord vporq",           "vvv-", 66,     0F,   0xeb, 0xeb, EVEX,   FULL,     XF_ABEL) \
    X(VPXOR,      "vpxor vpxor vpxord vpxorq",       "vvv-", 66,     0F,   0xef, 0xef, EVEX,   FULL,     XF_ABEL) \
    X(VPTERNLOG,  "vpternlogd vpternlogq",           "vvvb", 66,     3A,   0x25, 0x25, SIZE,   FULL,     XF_NEW | X86_UPDATES) \
    X(VPSLLV,     "vpsllvd vpsllvq",                 "vvv-", 66,     38,   0x47, 0x47, SIZE,   FULL,     XF_LANES) \
    X(VPSRLV,     "vpsrlvd vpsrlvq",                 "vvv-", 66,     38,   0x45, 0x45, SIZE,   FULL,     XF_LANES) \
    X(VPSRAV,     "vpsravd ? vpsravd vpsravq",       "vvv-", 66,     38,   0x46, 0x46, SIZE,   FULL,     XF_LANES) \
    X(VPROLV,     "vprolvd vprolvq",                 "vvv-", 66,     38,   0x15, 0x15, SIZE,   FULL,     XF_NEW) \
    X(VPRORV,     "vprorvd vprorvq",                 "vvv-", 66,     38,   0x14, 0x14, SIZE,   FULL,     XF_NEW) \
    X(VPSLL_I,    "vpslld vpsllq",                   "6vVb", 66,     0F,   0x72, 0x73, EVEX,   FULL,     XF_LANES) \
    X(VPSRL_I,    "vpsrld vpsrlq",                   "2vVb", 66,     0F,   0x72, 0x73, EVEX,   FULL,     XF_LANES) \
    X(VPSRA_I,    "vpsrad vpsrad vpsrad vpsraq",     "4vVb", 66,     0F,   0x72, 0x72, EVEX,   FULL,     XF_LANES) \
    X(VPROL_I,    "vprold vprolq",                   "1vvb", 66,     0F,   0x72, 0x72, SIZE,   FULL,     XF_NEW) \
    X(VPLZCNT,    "vplzcntd vplzcntq",               "v-v-", 66,     38,   0x44, 0x44, SIZE,   FULL,     XF_NEW) \
    X(VPCMPEQ,    "vpcmpeqd vpcmpeqq",               "vvv-", 66,     0F,   0x76, 0x29, 0,      WHOLE,    X86_VEX | X86_COMMUTES) \
    X(VPCMPGT,    "vpcmpgtd vpcmpgtq",               "vvv-", 66,     0F,   0x66, 0x37, 0,      WHOLE,    X86_VEX) \
    X(VPCMP_K,    "vpcmpd vpcmpq",                   "kvvb", 66,     3A,   0x1f, 0x1f, SIZE,   FULL,     X86_EVEX) \
    X(VPCMPU_K,   "vpcmpud vpcmpuq",                 "kvvb", 66,     3A,   0x1e, 0x1e, SIZE,   FULL,     X86_EVEX) \
    X(VPTESTM,    "vptestmd vptestmq",               "kvv-", 66,     38,   0x27, 0x27, SIZE,   FULL,     X86_EVEX | X86_COMMUTES) \
    X(VPTESTNM,   "vptestnmd vptestnmq",             "kvv-", F3,     38,   0x27, 0x27, SIZE,   FULL,     X86_EVEX | X86_COMMUTES) \
    X(VTEST,      "vtestps vtestpd",                 "v-v-", 66,     38,   0x0e, 0x0f, 0,      WHOLE,    X86_VEX) \
    /* Floats. A name that ends in 1 is the scalar form. */ \
    X(VADD,       "vaddps vaddpd",                   "vvv-", PACKED, 0F,   0x58, 0x58, EVEX,   FULL,     XF_ABEL) \
    X(VADD1,      "vaddss vaddsd",                   "vvv-", SCALAR, 0F,   0x58, 0x58, EVEX,   ELEMENT,  XF_ONE | X86_COMMUTES) \
    X(VMUL,       "vmulps vmulpd",                   "vvv-", PACKED, 0F,   0x59, 0x59, EVEX,   FULL,     XF_ABEL) \
    X(VMUL1,      "vmulss vmulsd",                   "vvv-", SCALAR, 0F,   0x59, 0x59, EVEX,   ELEMENT,  XF_ONE | X86_COMMUTES) \
    X(VSUB,       "vsubps vsubpd",                   "vvv-", PACKED, 0F,   0x5c, 0x5c, EVEX,   FULL,     XF_LANES) \
    X(VSUB1,      "vsubss vsubsd",                   "vvv-", SCALAR, 0F,   0x5c, 0x5c, EVEX,   ELEMENT,  XF_ONE) \
    X(VMIN,       "vminps vminpd",                   "vvv-", PACKED, 0F,   0x5d, 0x5d, EVEX,   FULL,     XF_LANES) \
    X(VMIN1,      "vminss vminsd",                   "vvv-", SCALAR, 0F,   0x5d, 0x5d, EVEX,   ELEMENT,  XF_ONE) \
    X(VDIV,       "vdivps vdivpd",                   "vvv-", PACKED, 0F,   0x5e, 0x5e, EVEX,   FULL,     XF_LANES) \
    X(VDIV1,      "vdivss vdivsd",                   "vvv-", SCALAR, 0F,   0x5e, 0x5e, EVEX,   ELEMENT,  XF_ONE) \
    X(VMAX,       "vmaxps vmaxpd",                   "vvv-", PACKED, 0F,   0x5f, 0x5f, EVEX,   FULL,     XF_LANES) \
    X(VMAX1,      "vmaxss vmaxsd",                   "vvv-", SCALAR, 0F,   0x5f, 0x5f, EVEX,   ELEMENT,  XF_ONE) \
    X(VSQRT,      "vsqrtps vsqrtpd",                 "v-v-", PACKED, 0F,   0x51, 0x51, EVEX,   FULL,     XF_LANES) \
    X(VSQRT1,     "vsqrtss vsqrtsd",                 "vvv-", SCALAR, 0F,   0x51, 0x51, EVEX,   ELEMENT,  XF_ONE) \
    X(VROUND,     "vroundps vroundpd vrndscaleps vrndscalepd", "v-vb", 66, 3A, 0x08, 0x09, EVEX, FULL,   XF_LANES) \
    X(VROUND1,    "vroundss vroundsd vrndscaless vrndscalesd", "vvvb", 66, 3A, 0x0a, 0x0b, EVEX, ELEMENT, XF_ONE) \
    X(VRCP14,     "vrcp14ps vrcp14pd",               "v-v-", 66,     38,   0x4c, 0x4c, SIZE,   FULL,     XF_NEW) \
    X(VRCP14_1,   "vrcp14ss vrcp14sd",               "vvv-", 66,     38,   0x4d, 0x4d, SIZE,   ELEMENT,  X86_EVEX | X86_L128) \
    X(VRSQRT14,   "vrsqrt14ps vrsqrt14pd",           "v-v-", 66,     38,   0x4e, 0x4e, SIZE,   FULL,     XF_NEW) \
    X(VRSQRT14_1, "vrsqrt14ss vrsqrt14sd",           "vvv-", 66,     38,   0x4f, 0x4f, SIZE,   ELEMENT,  X86_EVEX | X86_L128) \
    X(VRANGE,     "vrangeps vrangepd",               "vvvb", 66,     3A,   0x50, 0x50, SIZE,   FULL,     XF_NEW) \
    X(VRANGE1,    "vrangess vrangesd",               "vvvb", 66,     3A,   0x51, 0x51, SIZE,   ELEMENT,  X86_EVEX | X86_L128) \
    X(VFMADD,     "vfmadd132ps vfmadd132pd",         "vvv-", 66,     38,   0x98, 0x98, SIZE,   FULL,     XF_FMA) \
    X(VFMADD1,    "vfmadd132ss vfmadd132sd",         "vvv-", 66,     38,   0x99, 0x99, SIZE,   ELEMENT,  XF_FMA1) \
    X(VFMSUB,     "vfmsub132ps vfmsub132pd",         "vvv-", 66,     38,   0x9a, 0x9a, SIZE,   FULL,     XF_FMA) \
    X(VFMSUB1,    "vfmsub132ss vfmsub132sd",         "vvv-", 66,     38,   0x9b, 0x9b, SIZE,   ELEMENT,  XF_FMA1) \
    X(VFNMADD,    "vfnmadd132ps vfnmadd132pd",       "vvv-", 66,     38,   0x9c, 0x9c, SIZE,   FULL,     XF_FMA) \
    X(VFNMADD1,   "vfnmadd132ss vfnmadd132sd",       "vvv-", 66,     38,   0x9d, 0x9d, SIZE,   ELEMENT,  XF_FMA1) \
    X(VFNMSUB,    "vfnmsub132ps vfnmsub132pd",       "vvv-", 66,     38,   0x9e, 0x9e, SIZE,   FULL,     XF_FMA) \
    X(VFNMSUB1,   "vfnmsub132ss vfnmsub132sd",       "vvv-", 66,     38,   0x9f, 0x9f, SIZE,   ELEMENT,  XF_FMA1) \
    X(VCMP,       "vcmpps vcmppd",                   "vvvb", PACKED, 0F,   0xc2, 0xc2, 0,      WHOLE,    X86_VEX) \
    X(VCMP1,      "vcmpss vcmpsd",                   "vvvb", SCALAR, 0F,   0xc2, 0xc2, 0,      ELEMENT,  XF_BMI) \
    X(VCMP_K,     "vcmpps vcmppd",                   "kvvb", PACKED, 0F,   0xc2, 0xc2, SIZE,   FULL,     X86_EVEX) \
    X(VCMP_K1,    "vcmpss vcmpsd",                   "kvvb", SCALAR, 0F,   0xc2, 0xc2, SIZE,   ELEMENT,  X86_EVEX | X86_L128) \
    X(VUCOMI,     "vucomiss vucomisd",               "v-v-", PACKED, 0F,   0x2e, 0x2e, EVEX,   ELEMENT,  XF_ONE) \
    /* Conversions. The size is that of the source, but for scalars that of the integer. */ \
    X(VCVT_S2PS,  "vcvtdq2ps vcvtdq2ps vcvtdq2ps vcvtqq2ps", "v-v-", NONE, 0F, 0x5b, 0x5b, EVEX, FULL,   XF_ANY) \
    X(VCVT_U2PS,  "vcvtudq2ps vcvtuqq2ps",           "v-v-", F2,     0F,   0x7a, 0x7a, SIZE,   FULL,     X86_EVEX) \
    X(VCVTDQ2PD,  "vcvtdq2pd",                       "v-v-", F3,     0F,   0xe6, 0xe6, 0,      HALF,     XF_ANY) \
    X(VCVTQQ2PD,  "vcvtqq2pd",                       "v-v-", F3,     0F,   0xe6, 0xe6, 1,      WHOLE,    X86_EVEX) \
    X(VCVTUDQ2PD, "vcvtudq2pd",                      "v-v-", F3,     0F,   0x7a, 0x7a, 0,      HALF,     X86_EVEX) \
    X(VCVTUQQ2PD, "vcvtuqq2pd",                      "v-v-", F3,     0F,   0x7a, 0x7a, 1,      WHOLE,    X86_EVEX) \
    X(VCVTTPS2DQ, "vcvttps2dq",                      "v-v-", F3,     0F,   0x5b, 0x5b, 0,      WHOLE,    XF_ANY) \
    X(VCVTTPD2DQ, "vcvttpd2dq",                      "v-v-", 66,     0F,   0xe6, 0xe6, EVEX_1, WHOLE,    XF_ANY) \
    X(VCVTT_P2UDQ,"vcvttps2udq vcvttpd2udq",         "v-v-", NONE,   0F,   0x78, 0x78, SIZE,   FULL,     X86_EVEX) \
    X(VCVTTPS2QQ, "vcvttps2qq",                      "v-v-", 66,     0F,   0x7a, 0x7a, 0,      HALF,     X86_EVEX) \
    X(VCVTTPD2QQ, "vcvttpd2qq",                      "v-v-", 66,     0F,   0x7a, 0x7a, 1,      WHOLE,    X86_EVEX) \
    X(VCVTTPS2UQQ,"vcvttps2uqq",                     "v-v-", 66,     0F,   0x78, 0x78, 0,      HALF,     X86_EVEX) \
    X(VCVTTPD2UQQ,"vcvttpd2uqq",                     "v-v-", 66,     0F,   0x78, 0x78, 1,      WHOLE,    X86_EVEX) \
    X(VCVTPS2PD,  "vcvtps2pd",                       "v-v-", NONE,   0F,   0x5a, 0x5a, 0,      HALF,     XF_ANY) \
    X(VCVTPD2PS,  "vcvtpd2ps",                       "v-v-", 66,     0F,   0x5a, 0x5a, EVEX_1, WHOLE,    XF_ANY) \
    X(VCVTPH2PS,  "vcvtph2ps",                       "v-v-", 66,     38,   0x13, 0x13, 0,      HALF,     XF_ANY) \
    X(VCVTPS2PH,  "vcvtps2ph",                       "v-vb", 66,     3A,   0x1d, 0x1d, 0,      HALF,     XF_ANY | X86_TO_RM) \
    X(VCVT_F2F1,  "vcvtss2sd vcvtsd2ss",             "vvv-", SCALAR, 0F,   0x5a, 0x5a, EVEX,   ELEMENT,  XF_ONE) \
    X(VCVTSI2SS,  "vcvtsi2ss",                       "vvg-", F3,     0F,   0x2a, 0x2a, SIZE,   ELEMENT,  XF_ONE) \
    X(VCVTSI2SD,  "vcvtsi2sd",                       "vvg-", F2,     0F,   0x2a, 0x2a, SIZE,   ELEMENT,  XF_ONE) \
    X(VCVTUSI2SS, "vcvtusi2ss",                      "vvg-", F3,     0F,   0x7b, 0x7b, SIZE,   ELEMENT,  X86_EVEX | X86_L128) \
    X(VCVTUSI2SD, "vcvtusi2sd",                      "vvg-", F2,     0F,   0x7b, 0x7b, SIZE,   ELEMENT,  X86_EVEX | X86_L128) \
    X(VCVTTSS2SI, "vcvttss2si",                      "g-v-", F3,     0F,   0x2c, 0x2c, SIZE,   4,        XF_ONE) \
    X(VCVTTSD2SI, "vcvttsd2si",                      "g-v-", F2,     0F,   0x2c, 0x2c, SIZE,   8,        XF_ONE)
/* clang-format on */

#define X(id, ...) X_##id,
enum x86_op {
    X_NONE,
    X86_OPCODES(X) X_ENCODABLE_COUNT,
    /* These stand for no instruction or for several; see emit.c. */
    X_RAX_RDX,
    X_COMPARE_SWAP,
    X_ATOMIC_LOOP,
    X_MASKED_STORE,
    X_LANES_IN,
    X_LANES_OUT,
    X_FENCE,
    X_CLOCK,
    X_IDLE,
    X_OP_COUNT
};
#undef X

struct x86_op_info {
    char shape[5];
    unsigned char prefix, map, opcodes[2], w, tuple;
    unsigned short flags;
};

enum { SHAPE_REG, SHAPE_VVVV, SHAPE_RM, SHAPE_IMMEDIATE };

extern const struct x86_op_info x86_op_info[X_OP_COUNT];
