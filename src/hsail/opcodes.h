/* The opcode table: all that the parser, the printer and the validator know about instructions. */
#pragma once

#include "hsail/types.h"

enum { OPCODE_COUNT = BRIG_OPCODE_WAVEID + 1, MAX_OPERANDS = 5, MAX_VECTOR = 4 };

/* A set of types has one bit for each: the 24 plain codes, then 12 for each size of packed type. */
typedef uint64_t type_set;
#define TYPE_BIT(type)                                                                                   \
    ((type_set)1 << (((type) >> BRIG_TYPE_PACK_SHIFT ? 12 + 12 * ((type) >> BRIG_TYPE_PACK_SHIFT) : 0) + \
                     ((type) & BRIG_TYPE_BASE_MASK)))

enum operand_role {
    ROLE_END,
    ROLE_DESTINATION,
    ROLE_SOURCE,    /* a register, a constant or WAVESIZE */
    ROLE_REGISTER,  /* a source that must be one */
    ROLE_CONSTANT,  /* likewise */
    ROLE_CONDITION, /* a register or a constant */
    ROLE_DIMENSION, /* a constant from 0 to 2 */
    ROLE_BYTE,      /* a constant from 0 to 3 */
    ROLE_ADDRESS,
    ROLE_LABEL,
    ROLE_LABELS,
    ROLE_FUNCTION,
    ROLE_FUNCTIONS,
    ROLE_SIGNATURE,
    ROLE_ARGUMENTS,
    ROLE_FBARRIER,
    ROLE_FBARRIER_OR_REGISTER,
};

/* An operand has a fixed type, or one that follows from its instruction. */
enum { AS_TYPE = TYPE_COUNT, AS_SOURCE_TYPE, AS_COORD_TYPE, AS_MASK };

/* It is a scalar (0), a vector of a fixed length, or one of these, where a length of 1 is a scalar. */
enum { LENGTH_ANY = MAX_VECTOR + 1, LENGTH_OF_PARTS, LENGTH_OF_TEXEL, LENGTH_OF_COORDS };

struct operand_rule {
    uint8_t role, type, length;
};

enum form_flags {
    TAKES_FTZ = 1 << 0,
    ROUNDS_TO_FLOAT = 1 << 1,
    ROUNDS_TO_INTEGER = 1 << 2,
    TAKES_WIDTH = 1 << 3,
    TAKES_CONST = 1 << 4,
    TAKES_EQUIV = 1 << 5,
    /* These fix a size: that of an address in the instruction's segment, or of a flat one. */
    TYPE_FITS_SEGMENT = 1 << 6,
    TYPE_FITS_MODEL = 1 << 7,
    SOURCE_FITS_SEGMENT = 1 << 8,
    SOURCE_FITS_MODEL = 1 << 9,
    /* These tie the type to the source type. */
    SIZES_DIFFER = 1 << 10,
    TYPE_IS_MASK = 1 << 11,
    TYPE_IS_ELEMENT = 1 << 12,
    SOURCE_IS_ELEMENT = 1 << 13,
    /* Where a load or store names a variable, opaque types must be the same on both sides. */
    OPAQUE_TYPES_MATCH = 1 << 14,
    NEEDS_IMAGES = 1 << 15,
    NEEDS_FULL_PROFILE = 1 << 16,
};

/* One legal shape of an opcode. The variant and the types choose it, and it then rules on the other
 * modifiers. Each set has a bit for each value; an empty one allows `none` alone. */
struct form {
    type_set types, sources, coords;
    uint32_t variants; /* atomic operations, comparisons or geometries */
    uint32_t flags;
    uint16_t packs, segments;
    uint8_t orders;
    BrigWidth8_t width;                         /* unless the text gives one */
    struct operand_rule operands[MAX_OPERANDS]; /* if they are not the opcode's */
};

struct opcode_info {
    const char *name;
    BrigKind16_t format; /* a MOD opcode with no modifiers may also be stored as BASIC */
    struct operand_rule operands[MAX_OPERANDS];
    uint8_t form_count;
    const struct form *forms;
};

extern const struct opcode_info opcode_table[OPCODE_COUNT];

struct geometry_info {
    bool has_height, has_depth, is_array;
    bool holds_depths; /* a texel is one value, not four */
};

extern const struct geometry_info geometry_table[BRIG_GEOMETRY_2DADEPTH + 1];

struct control_info {
    uint64_t least, greatest;
    BrigType16_t type;
    uint8_t operand_count;
    bool takes_wavesize;
};

extern const struct control_info control_table[BRIG_CONTROL_REQUIRENOPARTIALWORKGROUPS + 1];
