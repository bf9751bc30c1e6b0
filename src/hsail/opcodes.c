#include "hsail/opcodes.h"

/* clang-format off */

/* Sets of types. */
#define T(id)        TYPE_BIT(BRIG_TYPE_##id)
#define UNTYPED      T(NONE)
#define WORD         (T(U32) | T(S32))
#define UNSIGNED     (T(U32) | T(U64))
#define SIGNED       (T(S32) | T(S64))
#define INTEGER      (UNSIGNED | SIGNED)
#define ANY_INTEGER  (INTEGER | T(U8) | T(S8) | T(U16) | T(S16))
#define FLOAT        (T(F16) | T(F32) | T(F64))
#define BITS         (T(B32) | T(B64))
#define LOGIC        (BITS | T(B1))
#define IMAGE        (T(ROIMG) | T(WOIMG) | T(RWIMG))
#define SIGNAL       (T(SIG32) | T(SIG64))
#define OPAQUE       (IMAGE | T(SAMP) | SIGNAL)
#define TEXEL        (WORD | T(F16) | T(F32))
#define STORABLE     (ANY_INTEGER | FLOAT | T(B128) | SIGNAL)
#define PACKED_OF(k) (T(k##8X4) | T(k##8X8) | T(k##8X16) | T(k##16X2) | T(k##16X4) | T(k##16X8) | \
                      T(k##32X2) | T(k##32X4) | T(k##64X2))
#define PACKED_INT   (PACKED_OF(U) | PACKED_OF(S))
#define PACKED_FLOAT (T(F16X2) | T(F16X4) | T(F16X8) | T(F32X2) | T(F32X4) | T(F64X2))
#define PACKED       (PACKED_INT | PACKED_FLOAT)
#define PACKED_SMALL (PACKED & (TYPE_BIT(BRIG_TYPE_PACK_128) - 1))

/* Sets of modifiers. */
#define RANGE(first, last) ((2U << (last)) - (1U << (first)))
#define ONE_SOURCE   RANGE(BRIG_PACK_S, BRIG_PACK_P)
#define TWO_SOURCES  RANGE(BRIG_PACK_PP, BRIG_PACK_SS)
#define SATURATING   (TWO_SOURCES | RANGE(BRIG_PACK_PPSAT, BRIG_PACK_SSSAT))
#define EQUALITY     RANGE(BRIG_COMPARE_EQ, BRIG_COMPARE_NE)
#define ORDERING     RANGE(BRIG_COMPARE_EQ, BRIG_COMPARE_GE)
#define ANY_COMPARE  RANGE(BRIG_COMPARE_EQ, BRIG_COMPARE_SGTU)
#define ANY_GEOMETRY RANGE(BRIG_GEOMETRY_1D, BRIG_GEOMETRY_2DADEPTH)
#define DEPTHS       RANGE(BRIG_GEOMETRY_2DDEPTH, BRIG_GEOMETRY_2DADEPTH)
#define SEG(id)      (1U << BRIG_SEGMENT_##id)
#define ANY_SEGMENT  RANGE(BRIG_SEGMENT_FLAT, BRIG_SEGMENT_ARG)
#define WRITABLE     (ANY_SEGMENT & ~(SEG(READONLY) | SEG(KERNARG)))
#define ADDRESSABLE  (ANY_SEGMENT & ~(SEG(SPILL) | SEG(ARG)))
#define APERTURES    (SEG(GROUP) | SEG(PRIVATE))
#define ANY_ORDER    RANGE(BRIG_MEMORY_ORDER_RELAXED, BRIG_MEMORY_ORDER_SC_ACQUIRE_RELEASE)
#define RELAXED      (1U << BRIG_MEMORY_ORDER_RELAXED)
#define READING      (RELAXED | 1U << BRIG_MEMORY_ORDER_SC_ACQUIRE)
#define WRITING      (RELAXED | 1U << BRIG_MEMORY_ORDER_SC_RELEASE)
#define OP(id)       (1U << BRIG_ATOMIC_##id)
#define BITWISE      (OP(AND) | OP(OR) | OP(XOR))
#define ADDITIVE     (OP(ADD) | OP(SUB))
#define WAITS        RANGE(BRIG_ATOMIC_WAIT_EQ, BRIG_ATOMIC_WAIT_GTE)
#define TIMED_WAITS  RANGE(BRIG_ATOMIC_WAITTIMEOUT_EQ, BRIG_ATOMIC_WAITTIMEOUT_GTE)
#define ROUNDED      (TAKES_FTZ | ROUNDS_TO_FLOAT)

/* Operands. */
#define OPERAND(role, type) {ROLE_##role, type, 0}
#define VECTOR(role, type, length) {ROLE_##role, type, length}
#define ONLY(role)   {ROLE_##role, BRIG_TYPE_NONE, 0}
#define DST          OPERAND(DESTINATION, AS_TYPE)
#define SRC          OPERAND(SOURCE, AS_TYPE)
#define FROM         OPERAND(SOURCE, AS_SOURCE_TYPE)
#define SRC_U32      OPERAND(SOURCE, BRIG_TYPE_U32)
#define SRC_B1       OPERAND(SOURCE, BRIG_TYPE_B1)
#define HANDLE       OPERAND(REGISTER, AS_SOURCE_TYPE)
#define SAMPLER      OPERAND(REGISTER, BRIG_TYPE_SAMP)
#define COORDS       VECTOR(SOURCE, AS_COORD_TYPE, LENGTH_OF_COORDS)
#define DST_TEXEL    VECTOR(DESTINATION, AS_TYPE, LENGTH_OF_TEXEL)
#define DIMENSION    OPERAND(DIMENSION, BRIG_TYPE_U32)
#define FBARRIER     OPERAND(FBARRIER_OR_REGISTER, BRIG_TYPE_U32)
#define ADDRESS      ONLY(ADDRESS)
#define ARGUMENTS    ONLY(ARGUMENTS)
#define NOTHING      ONLY(END)

/* Forms. */
#define ON(set, ...)      {.types = (set), __VA_ARGS__}
#define ANY_WIDTH(usual)  .flags = TAKES_WIDTH, .width = BRIG_WIDTH_##usual
#define FLOATS(flags_, packs_) ON(FLOAT, .flags = (flags_)), ON(PACKED_FLOAT, .flags = (flags_), .packs = (packs_))
#define ARITHMETIC  ON(INTEGER), ON(PACKED_INT, .packs = SATURATING), FLOATS(ROUNDED, TWO_SOURCES)
#define EXTREMUM    ON(INTEGER), ON(PACKED_INT, .packs = TWO_SOURCES), FLOATS(TAKES_FTZ, TWO_SOURCES)
#define SIGN_CHANGE ON(SIGNED), ON(PACKED_OF(S), .packs = ONE_SOURCE), FLOATS(0, ONE_SOURCE)
#define COMPARE(from, which, flags_) \
    ON(T(B1) | INTEGER | FLOAT, .sources = (from), .variants = (which), .flags = (flags_))
#define COMPARE_PACKED(from, which, flags_) \
    ON(PACKED_OF(U), .sources = (from), .variants = (which), .flags = TYPE_IS_MASK | (flags_), .packs = 1U << BRIG_PACK_PP)
#define CONVERT(to, from, flags_) ON(to, .sources = (from), .flags = (flags_))
#define ATOMIC(which, set, orders_, ...) \
    ON(set, .variants = (which), .orders = (orders_), .flags = TAKES_EQUIV, \
       .segments = SEG(FLAT) | SEG(GLOBAL) | SEG(GROUP), __VA_ARGS__)
#define ATOMIC_UPDATES \
    ATOMIC(BITWISE, BITS, ANY_ORDER), ATOMIC(ADDITIVE | OP(MIN) | OP(MAX), INTEGER, ANY_ORDER), \
    ATOMIC(OP(WRAPINC) | OP(WRAPDEC), UNSIGNED, ANY_ORDER)
#define ON_SIGNAL(which, set, orders_, ...) \
    ON(set, .sources = SIGNAL, .variants = (which), .orders = (orders_), .flags = TYPE_FITS_MODEL, __VA_ARGS__)
#define SIGNAL_UPDATES ON_SIGNAL(BITWISE, BITS, ANY_ORDER), ON_SIGNAL(ADDITIVE, INTEGER, ANY_ORDER)
#define ON_QUEUE(orders_) ON(T(U64), .segments = SEG(FLAT) | SEG(GLOBAL), .orders = (orders_))
#define ON_IMAGE(images, coords_, geometries, ...) \
    ON(TEXEL, .sources = (images), .coords = (coords_), .variants = (geometries), \
       .flags = NEEDS_IMAGES | TAKES_EQUIV, __VA_ARGS__)
#define MEMORY_ACCESS (TAKES_EQUIV | OPAQUE_TYPES_MATCH)

/*    id, name, format, (operands), forms... */
#define OPCODES(X) \
    X(ABS,       abs,       MOD,   (DST, SRC),           SIGN_CHANGE) \
    X(NEG,       neg,       MOD,   (DST, SRC),           SIGN_CHANGE) \
    X(ADD,       add,       MOD,   (DST, SRC, SRC),      ARITHMETIC) \
    X(SUB,       sub,       MOD,   (DST, SRC, SRC),      ARITHMETIC) \
    X(MUL,       mul,       MOD,   (DST, SRC, SRC),      ARITHMETIC) \
    X(MULHI,     mulhi,     MOD,   (DST, SRC, SRC),      ON(INTEGER), ON(PACKED_INT, .packs = TWO_SOURCES)) \
    X(DIV,       div,       MOD,   (DST, SRC, SRC),      ON(INTEGER), FLOATS(ROUNDED, TWO_SOURCES)) \
    X(REM,       rem,       BASIC, (DST, SRC, SRC),      ON(INTEGER)) \
    X(BORROW,    borrow,    BASIC, (DST, SRC, SRC),      ON(INTEGER)) \
    X(CARRY,     carry,     BASIC, (DST, SRC, SRC),      ON(INTEGER)) \
    X(MAX,       max,       MOD,   (DST, SRC, SRC),      EXTREMUM) \
    X(MIN,       min,       MOD,   (DST, SRC, SRC),      EXTREMUM) \
    X(MAD,       mad,       MOD,   (DST, SRC, SRC, SRC), ON(INTEGER), ON(FLOAT, .flags = ROUNDED)) \
    X(FMA,       fma,       MOD,   (DST, SRC, SRC, SRC), ON(FLOAT, .flags = ROUNDED)) \
    X(COPYSIGN,  copysign,  MOD,   (DST, SRC, SRC),      FLOATS(0, TWO_SOURCES)) \
    X(FRACT,     fract,     MOD,   (DST, SRC),           FLOATS(ROUNDED, ONE_SOURCE)) \
    X(SQRT,      sqrt,      MOD,   (DST, SRC),           FLOATS(ROUNDED, ONE_SOURCE)) \
    X(CEIL,      ceil,      MOD,   (DST, SRC),           FLOATS(TAKES_FTZ, ONE_SOURCE)) \
    X(FLOOR,     floor,     MOD,   (DST, SRC),           FLOATS(TAKES_FTZ, ONE_SOURCE)) \
    X(RINT,      rint,      MOD,   (DST, SRC),           FLOATS(TAKES_FTZ, ONE_SOURCE)) \
    X(TRUNC,     trunc,     MOD,   (DST, SRC),           FLOATS(TAKES_FTZ, ONE_SOURCE)) \
    X(MAD24,     mad24,     BASIC, (DST, SRC, SRC, SRC), ON(WORD)) \
    X(MAD24HI,   mad24hi,   BASIC, (DST, SRC, SRC, SRC), ON(WORD)) \
    X(MUL24,     mul24,     BASIC, (DST, SRC, SRC),      ON(WORD)) \
    X(MUL24HI,   mul24hi,   BASIC, (DST, SRC, SRC),      ON(WORD)) \
    X(NCOS,      ncos,      BASIC, (DST, SRC),           ON(T(F32))) \
    X(NSIN,      nsin,      BASIC, (DST, SRC),           ON(T(F32))) \
    X(NEXP2,     nexp2,     BASIC, (DST, SRC),           ON(T(F32))) \
    X(NLOG2,     nlog2,     BASIC, (DST, SRC),           ON(T(F32))) \
    X(NRCP,      nrcp,      BASIC, (DST, SRC),           ON(FLOAT)) \
    X(NRSQRT,    nrsqrt,    BASIC, (DST, SRC),           ON(FLOAT)) \
    X(NSQRT,     nsqrt,     BASIC, (DST, SRC),           ON(FLOAT)) \
    X(NFMA,      nfma,      BASIC, (DST, SRC, SRC, SRC), ON(FLOAT)) \
    \
    X(SHL,        shl,        BASIC, (DST, SRC, SRC_U32),               ON(INTEGER | PACKED_INT)) \
    X(SHR,        shr,        BASIC, (DST, SRC, SRC_U32),               ON(INTEGER | PACKED_INT)) \
    X(AND,        and,        BASIC, (DST, SRC, SRC),                   ON(LOGIC)) \
    X(OR,         or,         BASIC, (DST, SRC, SRC),                   ON(LOGIC)) \
    X(XOR,        xor,        BASIC, (DST, SRC, SRC),                   ON(LOGIC)) \
    X(NOT,        not,        BASIC, (DST, SRC),                        ON(LOGIC)) \
    X(BITEXTRACT, bitextract, BASIC, (DST, SRC, SRC_U32, SRC_U32),      ON(INTEGER)) \
    X(BITINSERT,  bitinsert,  BASIC, (DST, SRC, SRC, SRC_U32, SRC_U32), ON(INTEGER)) \
    X(BITMASK,    bitmask,    BASIC, (DST, SRC_U32, SRC_U32),           ON(BITS)) \
    X(BITREV,     bitrev,     BASIC, (DST, SRC),                        ON(BITS)) \
    X(BITSELECT,  bitselect,  BASIC, (DST, SRC, SRC, SRC),              ON(BITS)) \
    X(POPCOUNT,   popcount,   SOURCE_TYPE, (DST, FROM),                 ON(T(U32), .sources = BITS)) \
    X(FIRSTBIT,   firstbit,   SOURCE_TYPE, (DST, FROM),                 ON(T(U32), .sources = INTEGER)) \
    X(LASTBIT,    lastbit,    SOURCE_TYPE, (DST, FROM),                 ON(T(U32), .sources = INTEGER)) \
    \
    X(MOV,      mov,      BASIC, (DST, SRC), \
      ON(LOGIC | T(B128) | INTEGER | FLOAT), ON(OPAQUE, .operands = {DST, OPERAND(REGISTER, AS_TYPE)})) \
    X(CMOV,     cmov,     BASIC, (DST, SRC_B1, SRC, SRC), \
      ON(LOGIC), ON(PACKED, .operands = {DST, OPERAND(SOURCE, AS_MASK), SRC, SRC})) \
    X(COMBINE,  combine,  SOURCE_TYPE, (DST, VECTOR(SOURCE, AS_SOURCE_TYPE, LENGTH_OF_PARTS)), \
      CONVERT(T(B64) | T(B128), BITS, SIZES_DIFFER)) \
    X(EXPAND,   expand,   SOURCE_TYPE, (VECTOR(DESTINATION, AS_TYPE, LENGTH_OF_PARTS), FROM), \
      CONVERT(BITS, T(B64) | T(B128), SIZES_DIFFER)) \
    X(SHUFFLE,  shuffle,  BASIC, (DST, SRC, SRC, OPERAND(CONSTANT, BRIG_TYPE_B32)), ON(PACKED_SMALL)) \
    X(UNPACKHI, unpackhi, BASIC, (DST, SRC, SRC),                 ON(PACKED_SMALL)) \
    X(UNPACKLO, unpacklo, BASIC, (DST, SRC, SRC),                 ON(PACKED_SMALL)) \
    X(PACK,     pack,     SOURCE_TYPE, (DST, SRC, FROM, SRC_U32), CONVERT(PACKED, INTEGER | FLOAT, SOURCE_IS_ELEMENT)) \
    X(UNPACK,   unpack,   SOURCE_TYPE, (DST, FROM, SRC_U32),      CONVERT(INTEGER | FLOAT, PACKED, TYPE_IS_ELEMENT)) \
    \
    X(BITALIGN,  bitalign,  BASIC, (DST, SRC, SRC, SRC),                ON(T(B32))) \
    X(BYTEALIGN, bytealign, BASIC, (DST, SRC, SRC, SRC),                ON(T(B32))) \
    X(LERP,      lerp,      BASIC, (DST, SRC, SRC, SRC),                ON(T(U8X4))) \
    X(PACKCVT,   packcvt,   SOURCE_TYPE, (DST, FROM, FROM, FROM, FROM), ON(T(U8X4), .sources = T(F32))) \
    X(UNPACKCVT, unpackcvt, SOURCE_TYPE, (DST, FROM, OPERAND(BYTE, BRIG_TYPE_U32)), ON(T(F32), .sources = T(U8X4))) \
    X(SAD,       sad,       SOURCE_TYPE, (DST, FROM, FROM, SRC),        ON(T(U32), .sources = T(U32) | T(U8X4) | T(U16X2))) \
    X(SADHI,     sadhi,     SOURCE_TYPE, (DST, FROM, FROM, SRC),        ON(T(U16X2), .sources = T(U8X4))) \
    \
    X(CLASS, class, SOURCE_TYPE, (DST, FROM, OPERAND(CONDITION, BRIG_TYPE_U32)), ON(T(B1), .sources = FLOAT)) \
    X(CMP,   cmp,   CMP, (DST, FROM, FROM), \
      COMPARE(LOGIC, EQUALITY, 0), COMPARE(INTEGER, ORDERING, 0), COMPARE(FLOAT, ANY_COMPARE, TAKES_FTZ), \
      COMPARE_PACKED(PACKED_INT, ORDERING, 0), COMPARE_PACKED(PACKED_FLOAT, ANY_COMPARE, TAKES_FTZ)) \
    X(CVT,   cvt,   CVT, (DST, FROM), \
      CONVERT(T(B1) | ANY_INTEGER, T(B1) | ANY_INTEGER, SIZES_DIFFER), \
      CONVERT(T(B1), FLOAT, TAKES_FTZ), CONVERT(ANY_INTEGER, FLOAT, TAKES_FTZ | ROUNDS_TO_INTEGER), \
      CONVERT(FLOAT, T(B1), 0), CONVERT(FLOAT, ANY_INTEGER, ROUNDS_TO_FLOAT), \
      CONVERT(T(F16), T(F32) | T(F64), ROUNDED), CONVERT(T(F32), T(F64), ROUNDED), \
      CONVERT(T(F32), T(F16), TAKES_FTZ), CONVERT(T(F64), T(F16) | T(F32), TAKES_FTZ)) \
    \
    X(LDA,      lda,      ADDR,    (DST, ADDRESS), ON(UNSIGNED, .segments = ADDRESSABLE, .flags = TYPE_FITS_SEGMENT)) \
    X(NULLPTR,  nullptr,  SEG,     (DST), \
      ON(UNSIGNED, .segments = SEG(FLAT) | SEG(KERNARG) | APERTURES, .flags = TYPE_FITS_SEGMENT)) \
    X(SEGMENTP, segmentp, SEG_CVT, (DST, FROM), \
      ON(T(B1), .sources = UNSIGNED, .segments = SEG(GLOBAL) | APERTURES, .flags = SOURCE_FITS_MODEL)) \
    X(FTOS,     ftos,     SEG_CVT, (DST, FROM), \
      ON(UNSIGNED, .sources = UNSIGNED, .segments = APERTURES, .flags = TYPE_FITS_SEGMENT | SOURCE_FITS_MODEL)) \
    X(STOF,     stof,     SEG_CVT, (DST, FROM), \
      ON(UNSIGNED, .sources = UNSIGNED, .segments = APERTURES, .flags = TYPE_FITS_MODEL | SOURCE_FITS_SEGMENT)) \
    X(ALLOCA,   alloca,   MEM,     (DST, SRC), ON(T(U32), .segments = SEG(PRIVATE))) \
    X(LD,       ld,       MEM,     (VECTOR(DESTINATION, AS_TYPE, LENGTH_ANY), ADDRESS), \
      ON(STORABLE | OPAQUE, .segments = ANY_SEGMENT, .flags = MEMORY_ACCESS | TAKES_CONST | TAKES_WIDTH, \
         .width = BRIG_WIDTH_1)) \
    X(ST,       st,       MEM,     (VECTOR(SOURCE, AS_TYPE, LENGTH_ANY), ADDRESS), \
      ON(STORABLE, .segments = WRITABLE, .flags = MEMORY_ACCESS), \
      ON(IMAGE | T(SAMP), .segments = SEG(ARG), .flags = MEMORY_ACCESS)) \
    X(ATOMIC,      atomic,      ATOMIC, (DST, ADDRESS, SRC), \
      ATOMIC_UPDATES, ATOMIC(OP(EXCH), BITS, ANY_ORDER), ATOMIC(OP(LD), BITS, READING, .operands = {DST, ADDRESS}), \
      ATOMIC(OP(CAS), BITS, ANY_ORDER, .operands = {DST, ADDRESS, SRC, SRC})) \
    X(ATOMICNORET, atomicnoret, ATOMIC, (ADDRESS, SRC), ATOMIC_UPDATES, ATOMIC(OP(ST), BITS, WRITING)) \
    X(SIGNAL,      signal,      SIGNAL, (DST, HANDLE, SRC), \
      SIGNAL_UPDATES, ON_SIGNAL(OP(EXCH), BITS, ANY_ORDER), ON_SIGNAL(WAITS, SIGNED, READING), \
      ON_SIGNAL(OP(LD), BITS, READING, .operands = {DST, HANDLE}), \
      ON_SIGNAL(OP(CAS), BITS, ANY_ORDER, .operands = {DST, HANDLE, SRC, SRC}), \
      ON_SIGNAL(TIMED_WAITS, SIGNED, READING, .operands = {DST, HANDLE, SRC, OPERAND(SOURCE, BRIG_TYPE_U64)})) \
    X(SIGNALNORET, signalnoret, SIGNAL, (HANDLE, SRC), SIGNAL_UPDATES, ON_SIGNAL(OP(ST), BITS, WRITING)) \
    X(MEMFENCE,    memfence,    MEM_FENCE, (NOTHING), ON(UNTYPED, .orders = ANY_ORDER & ~RELAXED)) \
    \
    X(RDIMAGE,      rdimage,      IMAGE, (DST_TEXEL, HANDLE, SAMPLER, COORDS), \
      ON_IMAGE(T(ROIMG), T(S32) | T(F32), ANY_GEOMETRY & ~(1U << BRIG_GEOMETRY_1DB))) \
    X(LDIMAGE,      ldimage,      IMAGE, (DST_TEXEL, HANDLE, COORDS), \
      ON_IMAGE(T(ROIMG) | T(RWIMG), T(U32), ANY_GEOMETRY)) \
    X(STIMAGE,      stimage,      IMAGE, (VECTOR(SOURCE, AS_TYPE, LENGTH_OF_TEXEL), HANDLE, COORDS), \
      ON_IMAGE(T(WOIMG) | T(RWIMG), T(U32), ANY_GEOMETRY & ~DEPTHS), \
      ON_IMAGE(T(WOIMG) | T(RWIMG), T(U32), DEPTHS, .operands = {OPERAND(REGISTER, AS_TYPE), HANDLE, COORDS})) \
    X(IMAGEFENCE,   imagefence,   BASIC, (NOTHING), ON(UNTYPED, .flags = NEEDS_IMAGES)) \
    X(QUERYIMAGE,   queryimage,   QUERY_IMAGE, (DST, HANDLE), \
      ON(T(U32), .sources = IMAGE, .variants = ANY_GEOMETRY, .flags = NEEDS_IMAGES)) \
    X(QUERYSAMPLER, querysampler, QUERY_SAMPLER, (DST, SAMPLER), ON(T(U32), .flags = NEEDS_IMAGES)) \
    \
    X(BR,    br,    BR,    (ONLY(LABEL)),                                ON(UNTYPED, .width = BRIG_WIDTH_ALL)) \
    X(CBR,   cbr,   BR,    (SRC, ONLY(LABEL)),                           ON(T(B1), ANY_WIDTH(1))) \
    X(SBR,   sbr,   BR,    (SRC, ONLY(LABELS)),                          ON(UNSIGNED, ANY_WIDTH(1))) \
    X(CALL,  call,  BR,    (ARGUMENTS, ONLY(FUNCTION), ARGUMENTS),       ON(UNTYPED, .width = BRIG_WIDTH_ALL)) \
    X(SCALL, scall, BR,    (ARGUMENTS, SRC, ARGUMENTS, ONLY(FUNCTIONS)), ON(UNSIGNED, ANY_WIDTH(1))) \
    X(ICALL, icall, BR,    (ARGUMENTS, OPERAND(REGISTER, AS_TYPE), ARGUMENTS, ONLY(SIGNATURE)), \
      ON(UNSIGNED, .flags = TAKES_WIDTH | TYPE_FITS_MODEL | NEEDS_FULL_PROFILE, .width = BRIG_WIDTH_1)) \
    X(RET,   ret,   BASIC, (NOTHING),                                    ON(UNTYPED)) \
    \
    X(BARRIER,     barrier,     BR,    (NOTHING),             ON(UNTYPED, ANY_WIDTH(ALL))) \
    X(WAVEBARRIER, wavebarrier, BR,    (NOTHING),             ON(UNTYPED, .width = BRIG_WIDTH_WAVESIZE)) \
    X(INITFBAR,    initfbar,    BASIC, (FBARRIER),            ON(UNTYPED)) \
    X(RELEASEFBAR, releasefbar, BASIC, (FBARRIER),            ON(UNTYPED)) \
    X(JOINFBAR,    joinfbar,    BR,    (FBARRIER),            ON(UNTYPED, ANY_WIDTH(WAVESIZE))) \
    X(LEAVEFBAR,   leavefbar,   BR,    (FBARRIER),            ON(UNTYPED, ANY_WIDTH(WAVESIZE))) \
    X(ARRIVEFBAR,  arrivefbar,  BR,    (FBARRIER),            ON(UNTYPED, ANY_WIDTH(WAVESIZE))) \
    X(WAITFBAR,    waitfbar,    BR,    (FBARRIER),            ON(UNTYPED, ANY_WIDTH(WAVESIZE))) \
    X(LDF,         ldf,         BASIC, (DST, ONLY(FBARRIER)), ON(T(U32))) \
    \
    X(ACTIVELANECOUNT,   activelanecount,   LANE, (DST, FROM), ON(T(U32), .sources = T(B1), ANY_WIDTH(1))) \
    X(ACTIVELANEID,      activelaneid,      LANE, (DST),       ON(T(U32), ANY_WIDTH(1))) \
    X(ACTIVELANEMASK,    activelanemask,    LANE, (VECTOR(DESTINATION, AS_TYPE, 4), FROM), \
      ON(T(B64), .sources = T(B1), ANY_WIDTH(1))) \
    X(ACTIVELANEPERMUTE, activelanepermute, LANE, (DST, SRC, SRC_U32, SRC, SRC_B1), ON(LOGIC | T(B128), ANY_WIDTH(1))) \
    \
    X(ADDQUEUEWRITEINDEX, addqueuewriteindex, QUEUE, (DST, ADDRESS, SRC),      ON_QUEUE(ANY_ORDER)) \
    X(CASQUEUEWRITEINDEX, casqueuewriteindex, QUEUE, (DST, ADDRESS, SRC, SRC), ON_QUEUE(ANY_ORDER)) \
    X(LDQUEUEREADINDEX,   ldqueuereadindex,   QUEUE, (DST, ADDRESS),           ON_QUEUE(READING)) \
    X(LDQUEUEWRITEINDEX,  ldqueuewriteindex,  QUEUE, (DST, ADDRESS),           ON_QUEUE(READING)) \
    X(STQUEUEREADINDEX,   stqueuereadindex,   QUEUE, (ADDRESS, SRC),           ON_QUEUE(WRITING)) \
    X(STQUEUEWRITEINDEX,  stqueuewriteindex,  QUEUE, (ADDRESS, SRC),           ON_QUEUE(WRITING)) \
    \
    X(CURRENTWORKGROUPSIZE,  currentworkgroupsize,  BASIC, (DST, DIMENSION), ON(T(U32))) \
    X(GRIDGROUPS,            gridgroups,            BASIC, (DST, DIMENSION), ON(T(U32))) \
    X(GRIDSIZE,              gridsize,              BASIC, (DST, DIMENSION), ON(UNSIGNED)) \
    X(WORKGROUPID,           workgroupid,           BASIC, (DST, DIMENSION), ON(T(U32))) \
    X(WORKGROUPSIZE,         workgroupsize,         BASIC, (DST, DIMENSION), ON(T(U32))) \
    X(WORKITEMABSID,         workitemabsid,         BASIC, (DST, DIMENSION), ON(UNSIGNED)) \
    X(WORKITEMID,            workitemid,            BASIC, (DST, DIMENSION), ON(T(U32))) \
    X(CURRENTWORKITEMFLATID, currentworkitemflatid, BASIC, (DST),            ON(T(U32))) \
    X(WORKITEMFLATABSID,     workitemflatabsid,     BASIC, (DST),            ON(UNSIGNED)) \
    X(WORKITEMFLATID,        workitemflatid,        BASIC, (DST),            ON(T(U32))) \
    X(DIM,                   dim,                   BASIC, (DST),            ON(T(U32))) \
    X(PACKETCOMPLETIONSIG,   packetcompletionsig,   BASIC, (DST),            ON(SIGNAL)) \
    X(PACKETID,              packetid,              BASIC, (DST),            ON(T(U64))) \
    X(CLOCK,                 clock,                 BASIC, (DST),            ON(T(U64))) \
    X(CUID,                  cuid,                  BASIC, (DST),            ON(T(U32))) \
    X(MAXCUID,               maxcuid,               BASIC, (DST),            ON(T(U32))) \
    X(LANEID,                laneid,                BASIC, (DST),            ON(T(U32))) \
    X(WAVEID,                waveid,                BASIC, (DST),            ON(T(U32))) \
    X(MAXWAVEID,             maxwaveid,             BASIC, (DST),            ON(T(U32))) \
    X(GROUPBASEPTR,          groupbaseptr,          BASIC, (DST),            ON(T(U32))) \
    X(KERNARGBASEPTR,        kernargbaseptr,        BASIC, (DST),            ON(UNSIGNED, .flags = TYPE_FITS_MODEL)) \
    X(GETDETECTEXCEPT,       getdetectexcept,       BASIC, (DST),            ON(T(U32))) \
    X(CLEARDETECTEXCEPT,     cleardetectexcept,     BASIC, (OPERAND(CONSTANT, AS_TYPE)), ON(T(U32))) \
    X(SETDETECTEXCEPT,       setdetectexcept,       BASIC, (OPERAND(CONSTANT, AS_TYPE)), ON(T(U32))) \
    X(DEBUGTRAP,             debugtrap,             BASIC, (SRC),            ON(T(U32))) \
    X(NOP,                   nop,                   BASIC, (NOTHING),        ON(UNTYPED))

const struct geometry_info geometry_table[] = {
    /*                          height depth  array  depths */
    [BRIG_GEOMETRY_1D]       = {false, false, false, false},
    [BRIG_GEOMETRY_1DB]      = {false, false, false, false},
    [BRIG_GEOMETRY_1DA]      = {false, false, true,  false},
    [BRIG_GEOMETRY_2D]       = {true,  false, false, false},
    [BRIG_GEOMETRY_2DA]      = {true,  false, true,  false},
    [BRIG_GEOMETRY_2DDEPTH]  = {true,  false, false, true},
    [BRIG_GEOMETRY_2DADEPTH] = {true,  false, true,  true},
    [BRIG_GEOMETRY_3D]       = {true,  true,  false, false},
};

const struct control_info control_table[] = {
    /*                                           range          type           count WAVESIZE */
    [BRIG_CONTROL_ENABLEBREAKEXCEPTIONS]      = {0, UINT32_MAX, BRIG_TYPE_U32,  1,   false},
    [BRIG_CONTROL_ENABLEDETECTEXCEPTIONS]     = {0, UINT32_MAX, BRIG_TYPE_U32,  1,   false},
    [BRIG_CONTROL_MAXDYNAMICGROUPSIZE]        = {0, UINT32_MAX, BRIG_TYPE_U32,  1,   false},
    [BRIG_CONTROL_MAXFLATGRIDSIZE]            = {1, UINT64_MAX, BRIG_TYPE_U64,  1,   true},
    [BRIG_CONTROL_MAXFLATWORKGROUPSIZE]       = {1, UINT32_MAX, BRIG_TYPE_U32,  1,   true},
    [BRIG_CONTROL_REQUIREDDIM]                = {1, 3,          BRIG_TYPE_U32,  1,   false},
    [BRIG_CONTROL_REQUIREDGRIDSIZE]           = {1, UINT64_MAX, BRIG_TYPE_U64,  3,   true},
    [BRIG_CONTROL_REQUIREDWORKGROUPSIZE]      = {1, UINT32_MAX, BRIG_TYPE_U32,  3,   true},
    [BRIG_CONTROL_REQUIRENOPARTIALWORKGROUPS] = {0, 0,          BRIG_TYPE_NONE, 0,   false},
};
/* clang-format on */

#define BRACED(...) {__VA_ARGS__}
#define FORMS(...) ((const struct form[]){__VA_ARGS__})
#define X(id, name, format, operands, ...)                                                               \
    [BRIG_OPCODE_##id] = {#name, BRIG_KIND_INST_##format, BRACED operands, COUNT_OF(FORMS(__VA_ARGS__)), \
                          FORMS(__VA_ARGS__)},
const struct opcode_info opcode_table[OPCODE_COUNT] = {OPCODES(X)};
#undef X

const char *hsail_opcode_name(BrigOpcode16_t opcode)
{
    return opcode < OPCODE_COUNT ? opcode_table[opcode].name : "unknown";
}
