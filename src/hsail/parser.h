/* The parser's state, shared by its three files. It judges only what it must to write BRIG: the
 * validator does the rest, for text and for BRIG alike. */
#pragma once

#include "hsail/lexer.h"

typedef VEC(uint32_t) offset_list;

/* A code offset to fill in later: a label's at the end of its function, and a module-level symbol's
 * at the end of the module, since BRIG refers to the definition and not to a declaration. */
struct fixup {
    enum BrigSectionIndex section;
    uint32_t offset;
    struct token name;
};

typedef VEC(struct fixup) fixup_list;

struct parser {
    struct lexer lexer;
    struct arena *arena;
    struct brig_writer writer;
    BrigDirectiveModule header;
    struct name_map opcodes;                    /* to 1 + the opcode */
    struct name_map globals, locals, arguments; /* to code offsets; labels are among the locals */
    fixup_list global_fixups, label_fixups;
    struct brig_bytes unknown_extension; /* the last that the module asked for */
    bool in_function, in_arg_block;
    uint32_t source_file; /* the data offset of the name in the last `loc` that had one */
};

/* Writes an entry, and notes where it stood. */
uint32_t emit(struct parser *parser, const BrigBase *entry, struct text_place place);

/* Has the code offset of what the token names written at a place in a section, now or later. */
void bind_name(struct parser *parser, struct token name, enum BrigSectionIndex section, uint32_t offset);

/* "(8)" */
BrigAlignment8_t parse_alignment(struct parser *parser);

void parse_instruction(struct parser *parser, BrigOpcode16_t opcode);

/* These return an offset in the operand section. A type of `none` lets a constant keep its own. */
uint32_t parse_operand(struct parser *parser, BrigType16_t type);
uint32_t parse_constant(struct parser *parser, BrigType16_t wanted);
uint32_t emit_constant(struct parser *parser, BrigType16_t type, struct brig_bytes bytes,
                       struct text_place place);

/* How many bytes a constant that was just written takes in memory. */
uint64_t written_constant_size(const struct parser *parser, uint32_t offset);
