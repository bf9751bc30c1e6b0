/* A kernel's HSAIL instructions, on as many registers as they like. */
#pragma once

#include "base/arena.h"
#include "base/diag.h"

enum operand_kind { OPERAND_NONE, OPERAND_REGISTER, OPERAND_INTEGER, OPERAND_FLOAT };

struct operand {
    enum operand_kind kind;
    unsigned bits;  /* 1, 32 or 64; and 16 for a constant float */
    uint64_t value; /* a register's index, or a constant's bits */
};

enum { MAX_OPERANDS = 9 }; /* of rdimage: a texel, two handles and three coordinates */

struct instruction {
    const char *text; /* with a # for each operand, such as "ld_global_f32 #, [#+4]"; NULL for a label */
    struct operand operands[MAX_OPERANDS];
    unsigned result_count, operand_count; /* the results come first */
    uint32_t label;                       /* that it places or goes to; 0 for none */
    unsigned hints;                       /* as in hsail/abi.h */
    bool has_effect;
    struct source_loc loc;
};

/* A register's first mention, in order, writes it; every path to a read passes some write. */
struct code {
    struct arena *arena;
    VEC(struct instruction) instructions;
    VEC(unsigned) register_bits;
    uint32_t label_count;
    struct source_loc loc; /* for what is appended next */
};

struct operand code_register(struct code *code, unsigned bits);
uint32_t code_label(struct code *code);

/* Takes as many operands as the text has #s. The result is valid until the next call. */
struct instruction *code_append(struct code *code, const char *text, unsigned result_count,
                                const struct operand *operands);
void code_place(struct code *code, uint32_t label);
void code_jump(struct code *code, uint32_t label);
void code_branch(struct code *code, struct operand condition, uint32_t label);

void code_remove_dead(struct code *code);

/* Where a register lives in the end. */
struct home {
    uint32_t number;
    bool is_spilled;
};

/* One home for each register, within HSAIL's budget. If any is spilled, numbers below MAX_OPERANDS
 * are left free, to carry spilled operands. */
const struct home *code_assign_registers(const struct code *code);

/* Assigns registers, and writes spill variables and instructions. */
void code_print(const struct code *code, struct text *out);

/* As an HSAIL string, in quotes. */
void print_quoted(struct text *out, const char *string);
