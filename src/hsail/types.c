#include "hsail/types.h"

#include "hsail/keywords.h"

/* clang-format off */
#define TYPES(X)                                                                                  \
    X(U8, u8, 8)          X(U16, u16, 16)       X(U32, u32, 32)       X(U64, u64, 64)             \
    X(S8, s8, 8)          X(S16, s16, 16)       X(S32, s32, 32)       X(S64, s64, 64)             \
    X(F16, f16, 16)       X(F32, f32, 32)       X(F64, f64, 64)                                   \
    X(B1, b1, 1)          X(B8, b8, 8)          X(B16, b16, 16)       X(B32, b32, 32)             \
    X(B64, b64, 64)       X(B128, b128, 128)                                                      \
    X(SAMP, samp, 64)     X(ROIMG, roimg, 64)   X(WOIMG, woimg, 64)   X(RWIMG, rwimg, 64)         \
    X(SIG32, sig32, 64)   X(SIG64, sig64, 64)                                                     \
    X(U8X4, u8x4, 32)     X(U8X8, u8x8, 64)     X(U8X16, u8x16, 128)                              \
    X(U16X2, u16x2, 32)   X(U16X4, u16x4, 64)   X(U16X8, u16x8, 128)                              \
    X(U32X2, u32x2, 64)   X(U32X4, u32x4, 128)  X(U64X2, u64x2, 128)                              \
    X(S8X4, s8x4, 32)     X(S8X8, s8x8, 64)     X(S8X16, s8x16, 128)                              \
    X(S16X2, s16x2, 32)   X(S16X4, s16x4, 64)   X(S16X8, s16x8, 128)                              \
    X(S32X2, s32x2, 64)   X(S32X4, s32x4, 128)  X(S64X2, s64x2, 128)                              \
    X(F16X2, f16x2, 32)   X(F16X4, f16x4, 64)   X(F16X8, f16x8, 128)                              \
    X(F32X2, f32x2, 64)   X(F32X4, f32x4, 128)  X(F64X2, f64x2, 128)
/* clang-format on */

#define X(id, name, bits) [BRIG_TYPE_##id] = #name,
static const char *const type_names[TYPE_COUNT] = {TYPES(X)};
#undef X
#define X(id, name, bits) [BRIG_TYPE_##id] = (bits),
static const uint8_t type_bits[TYPE_COUNT] = {TYPES(X)};
#undef X

const struct keywords type_keywords = {"type", type_names, TYPE_COUNT};

bool type_exists(unsigned type)
{
    return type < TYPE_COUNT && type_bits[type];
}

const char *hsail_type_name(BrigType16_t type)
{
    const char *name = keyword_name(&type_keywords, type_without_array(type));
    return name ? name : "none";
}

unsigned hsail_type_bits(BrigType16_t type)
{
    return type_bits[type % TYPE_COUNT];
}

BrigType16_t type_as_bits(BrigType16_t type)
{
    unsigned bits = hsail_type_bits(type);
    return bits < 8 ? BRIG_TYPE_B1 : (BrigType16_t)(BRIG_TYPE_B8 + log2_floor(bits / 8));
}

BrigRegisterKind16_t type_register_kind(BrigType16_t type)
{
    switch (hsail_type_bits(type)) {
    case 1: return BRIG_REGISTER_KIND_CONTROL;
    case 64: return BRIG_REGISTER_KIND_DOUBLE;
    case 128: return BRIG_REGISTER_KIND_QUAD;
    default: return BRIG_REGISTER_KIND_SINGLE;
    }
}

BrigType16_t type_of_constant(BrigType16_t type)
{
    if (type == BRIG_TYPE_B128)
        return BRIG_TYPE_U8X16;
    return type_is_bits(type) ? (BrigType16_t)(BRIG_TYPE_U8 + log2_floor(type_bytes(type))) : type;
}
