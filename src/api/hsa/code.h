/* Code objects and symbols, between the files that make, load and describe them. */
#pragma once

#include "api/hsa/face.h"

/* Its handle is its address. */
struct symbol {
    const struct hyrt_executable *home;
    const struct hsail_export *export;
    bool is_frozen;       /* so it has an address */
    const void *imported; /* the address of a variable that the host has defined */
};

/* A code object's bytes. They have been linked on trial, which says what they define. */
struct code {
    struct text bytes;
    struct hyrt_executable *trial;
    struct symbols {
        struct symbol *items;
        uint32_t count;
        const struct handle_kind *kind;
    } symbols;
};

static inline BrigRound8_t brig_rounding(hsa_default_float_rounding_mode_t mode)
{
    return mode == HSA_DEFAULT_FLOAT_ROUNDING_MODE_ZERO   ? BRIG_ROUND_FLOAT_ZERO
           : mode == HSA_DEFAULT_FLOAT_ROUNDING_MODE_NEAR ? BRIG_ROUND_FLOAT_NEAR_EVEN
                                                          : BRIG_ROUND_FLOAT_DEFAULT;
}

_Static_assert(HSA_PROFILE_FULL == (unsigned)BRIG_PROFILE_FULL &&
                   HSA_MACHINE_MODEL_LARGE == (unsigned)BRIG_MACHINE_LARGE,
               "profiles and machine models are numbered as in BRIG");

/* ---- code_object.c ---- */

/* Fills in all but the symbols, or shows why not. `refusal` is the status for a sound program that cannot
 * run. Either way, the code is to be freed. */
hsa_status_t code_open(struct code *code, const struct hyrt_agent *agent, const void *bytes, size_t size,
                       hsa_status_t refusal);
void code_free(struct code *code);

hsa_status_t code_object_create(const struct hyrt_agent *agent, const void *bytes, size_t size,
                                hsa_status_t refusal, hsa_code_object_t *code_object);

/* These return NULL for a bad handle. */
const struct code *code_object_find(hsa_code_object_t code_object);
const struct text *reader_find(hsa_code_object_reader_t reader);

/* ---- symbol.c ---- */

extern const struct handle_kind code_symbol_kind, executable_symbol_kind;

enum symbol_choice { DEFINED_SYMBOLS = 1, IMPORTED_SYMBOLS = 2 };

/* Gives handles to some of an executable's exports. False if memory ran out; they are still to be freed. */
bool symbols_create(struct symbols *symbols, const struct handle_kind *kind,
                    const struct hyrt_executable *home, unsigned choice);
void symbols_free(struct symbols *symbols);

/* With its sigil. */
struct brig_bytes export_name(const struct hsail_export *export);

/* NULL unless it is one. */
const BrigDirectiveVariable *export_variable(const struct hsail_export *export);

/* A symbol of module linkage needs its module's name: apart, or as in "&module::&name". */
bool export_is_named(const struct hsail_export *export, const char *module_name, const char *name);
bool export_belongs_to_agent(const struct hsail_export *export);
