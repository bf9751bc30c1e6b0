/* The validator: the rules of HSAIL 1.0, checked in one walk over a container of sound structure.
 * The first error ends the walk, by longjmp. */
#pragma once

#include "hsail/keywords.h"
#include "hsail/map.h"
#include "hsail/symbol.h"
#include "hsail/types.h"

/* Given the name, bytes, size and origins: the whole module, checked and validated, or NULL. */
const struct brig_module *admit_module(struct arena *arena, struct brig_module module, struct diag *diag);

/* What may still come in a module, a function or an argument block; each stage ends those before it. */
enum stage { STAGE_HEADER, STAGE_EXTENSIONS, STAGE_CONTROLS, STAGE_DEFINITIONS, STAGE_CODE };

enum entry_marks {
    MARK_DECLARED = 1 << 0, /* a module-level symbol that may now be named */
    MARK_IN_BLOCK = 1 << 1, /* a label or a variable inside an argument block */
    MARK_PASSED = 1 << 2,   /* a variable that its block's call has named */
};

struct arg_block {
    uint32_t begin, end; /* 0 outside a block */
    struct name_map names;
    bool has_call;
};

struct validator {
    struct arena *arena;
    const struct brig_module *module;
    struct diag *diag;
    jmp_buf failure;
    uint64_t budget;

    const BrigDirectiveModule *header;
    bool has_images, has_core, has_extensions;
    uint8_t *marks;          /* for every fourth byte of the code section */
    struct name_map globals; /* to the definition, or else the first declaration */
    enum stage stage;
    uint32_t offset; /* of the entry being checked */

    const BrigDirectiveExecutable *function; /* NULL outside one */
    struct name_map locals;
    uint32_t register_counts[BRIG_REGISTER_KIND_QUAD + 1];
    struct arg_block block;
};

/* The entry is a directive, an instruction or an operand. */
_Noreturn void reject(struct validator *validator, const void *entry, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* Counts work against the module's budget. */
void spend(struct validator *validator, uint64_t work);

/* The list at this data offset, with a walk over it paid for. */
struct brig_list visit_list(struct validator *validator, uint32_t offset);

uint8_t *marks_of(const struct validator *validator, const void *entry);

/* That the type exists in this module's profile, machine model and extensions. */
void validate_type(struct validator *validator, const void *entry, BrigType16_t type);

/* That the operand may name the entry at this code offset from here. */
void validate_reference(struct validator *validator, const void *operand, uint32_t target);

void validate_name(struct validator *validator, const void *entry, char sigil);

/* All of a variable but its name and its place. */
void validate_variable(struct validator *validator, const BrigDirectiveVariable *variable);
void validate_constant(struct validator *validator, const BrigBase *constant);
void validate_register(struct validator *validator, const BrigOperandRegister *reg);
void validate_instruction(struct validator *validator, const BrigInstBase *instruction);
