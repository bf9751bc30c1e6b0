/* What a type code says: its kind, its size and its elements. */
#pragma once

#include "hsail/brig.h"

/* All types but arrays are numbered below this. */
enum { TYPE_COUNT = BRIG_TYPE_ARRAY };

/* Whether the number names a type; `none` and arrays do not count. */
bool type_exists(unsigned type);

/* The b type of the same size. */
BrigType16_t type_as_bits(BrigType16_t type);

/* The type under which BRIG stores a constant for this one: it has no constants of bit types. */
BrigType16_t type_of_constant(BrigType16_t type);

/* The kind of register that holds the type. */
BrigRegisterKind16_t type_register_kind(BrigType16_t type);

static inline bool type_is_array(BrigType16_t type)
{
    return type & BRIG_TYPE_ARRAY;
}

static inline BrigType16_t type_without_array(BrigType16_t type)
{
    return type & (BrigType16_t)~BRIG_TYPE_ARRAY;
}

static inline bool type_is_packed(BrigType16_t type)
{
    return type & BRIG_TYPE_PACK_MASK;
}

/* One element of a packed type; any other type is its own. */
static inline BrigType16_t type_element(BrigType16_t type)
{
    return type & BRIG_TYPE_BASE_MASK;
}

static inline unsigned type_bytes(BrigType16_t type)
{
    return (hsail_type_bits(type) + 7) / 8;
}

/* These are false for packed types and arrays. */

static inline bool type_is_unsigned(BrigType16_t type)
{
    return type >= BRIG_TYPE_U8 && type <= BRIG_TYPE_U64;
}

static inline bool type_is_signed(BrigType16_t type)
{
    return type >= BRIG_TYPE_S8 && type <= BRIG_TYPE_S64;
}

static inline bool type_is_integer(BrigType16_t type)
{
    return type_is_unsigned(type) || type_is_signed(type);
}

static inline bool type_is_float(BrigType16_t type)
{
    return type >= BRIG_TYPE_F16 && type <= BRIG_TYPE_F64;
}

static inline bool type_is_bits(BrigType16_t type)
{
    return type >= BRIG_TYPE_B1 && type <= BRIG_TYPE_B128;
}

static inline bool type_is_image(BrigType16_t type)
{
    return type >= BRIG_TYPE_ROIMG && type <= BRIG_TYPE_RWIMG;
}

static inline bool type_is_signal(BrigType16_t type)
{
    return type == BRIG_TYPE_SIG32 || type == BRIG_TYPE_SIG64;
}

static inline bool type_is_image_or_sampler(BrigType16_t type)
{
    return type_is_image(type) || type == BRIG_TYPE_SAMP;
}

static inline bool type_is_opaque(BrigType16_t type)
{
    return type_is_image_or_sampler(type) || type_is_signal(type);
}

/* Whether an integer literal, or WAVESIZE, can stand for a value of the type. */
static inline bool type_takes_integers(BrigType16_t type)
{
    return type_is_integer(type) || (type_is_bits(type) && type != BRIG_TYPE_B128);
}

static inline BrigAlignment8_t natural_alignment(BrigType16_t type)
{
    return (BrigAlignment8_t)(log2_floor(type_bytes(type)) + 1);
}

static inline uint32_t alignment_bytes(BrigAlignment8_t align)
{
    return 1U << (align - 1);
}

static inline char register_letter(BrigRegisterKind16_t kind)
{
    return "csdq"[kind];
}
