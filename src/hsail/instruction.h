/* An instruction's mnemonic, apart from how each of BRIG's 18 formats stores it. */
#pragma once

#include "hsail/keywords.h"
#include "hsail/opcodes.h"

/* In the order of the text. */
enum field {
    FIELD_OPERATION,
    FIELD_COMPARE,
    FIELD_GEOMETRY,
    FIELD_IMAGE_QUERY,
    FIELD_SAMPLER_QUERY,
    FIELD_SEGMENT,
    FIELD_NONULL,
    FIELD_ORDER,
    FIELD_SCOPE,
    FIELD_ALIGN,
    FIELD_CONST,
    FIELD_EQUIV,
    FIELD_WIDTH,
    FIELD_FTZ,
    FIELD_ROUND,
    FIELD_PACK,
    FIELD_TYPE,
    FIELD_SOURCE_TYPE, /* also that of an image or a signal */
    FIELD_COORD_TYPE,
    FIELD_COUNT
};

struct field_info {
    const struct keywords *keywords; /* NULL for a flag or a number */
    const char *word;                /* of those: _ftz, _align(4) */
    uint8_t greatest;                /* likewise */
    bool is_required;
};

extern const struct field_info field_table[FIELD_COUNT];

struct mnemonic {
    BrigOpcode16_t opcode;
    BrigKind16_t format;
    uint16_t fields[FIELD_COUNT]; /* 0 where the format has none */
};

/* Room for an instruction of any format. */
union instruction {
    BrigInstBase base;
    BrigInstMem largest;
    uint8_t bytes[sizeof(BrigInstMem)];
};

bool format_has_field(BrigKind16_t format, enum field field);

/* The entry's kind and size must be sound; its values need not be. */
struct mnemonic decode_mnemonic(const BrigInstBase *instruction);
union instruction encode_mnemonic(const struct mnemonic *mnemonic, uint32_t operands);

/* What is wrong with a mnemonic, and in which field. */
struct objection {
    enum field field;
    char message[160];
};

/* The form that the variant and the types choose; NULL, and an objection, if there is none. */
const struct form *choose_form(const struct mnemonic *mnemonic, struct objection *objection);

/* Whether the form, in this profile and machine model, allows the remaining fields. */
bool check_modifiers(const struct mnemonic *mnemonic, const struct form *form,
                     const BrigDirectiveModule *header, struct objection *objection);

/* The value of a field that the text leaves out. */
unsigned default_field(const struct form *form, enum field field);

const struct operand_rule *operand_rules(const struct mnemonic *mnemonic, const struct form *form);
unsigned operand_count(const struct operand_rule *rules);
BrigType16_t operand_type(const struct mnemonic *mnemonic, struct operand_rule rule);

/* How many elements the operand has: 1 for a scalar, or LENGTH_ANY. */
unsigned operand_length(const struct mnemonic *mnemonic, struct operand_rule rule);

/* Which operand the _v2, _v3 or _v4 of a mnemonic describes, or -1. */
int vector_operand(BrigOpcode16_t opcode);

unsigned address_bits(const BrigDirectiveModule *header, BrigSegment8_t segment);

static inline bool is_call(BrigOpcode16_t opcode)
{
    return opcode_table[opcode].operands[0].role == ROLE_ARGUMENTS;
}

/* BRIG keeps a call's results before its target; the text has them after. */
enum { CALL_RESULTS, CALL_TARGET, CALL_INPUTS, CALL_CANDIDATES };

/* Which of BRIG's operands stands at this position in the text. */
static inline unsigned operand_at(BrigOpcode16_t opcode, unsigned position)
{
    return is_call(opcode) && position <= CALL_TARGET ? CALL_TARGET - position : position;
}

static inline bool follows_comma(BrigOpcode16_t opcode, struct operand_rule rule)
{
    return !is_call(opcode) && rule.role != ROLE_LABELS;
}
