/* What the files of the linker share. */
#pragma once

#include "hsail/image.h"
#include "hsail/map.h"
#include "hsail/program.h"
#include "hsail/symbol.h"

/* An entry that does not simply stand for itself, or that has a place in the data. */
struct binding {
    uint32_t code_offset;
    struct hsail_definition definition;
};

struct unit {
    const struct brig_module *module;
    const struct controls *controls; /* given to the finalizer; or NULL */
    VEC(struct binding) bindings;    /* by rising offset */
    struct name_map names;           /* of module linkage, to 1 + an index into `named` */
    struct name_map *part_names;     /* likewise, of program linkage */
};

/* The 64 bits at `place` in the data hold the address of `target` in the data. */
struct relocation {
    uint64_t place, target;
};

/* An image that an initializer creates. */
struct placed_image {
    uint64_t place; /* of the descriptor */
    struct image_descriptor descriptor;
};

struct hsail_symbols {
    struct unit *units;
    VEC(struct relocation) relocations;
    VEC(struct placed_image) images;
};

struct linker {
    struct arena *arena;
    struct diag *diag;
    struct hsail_program *program;
    struct hsail_symbols *symbols;
    struct name_map shared_names;       /* those of program linkage that all parts see */
    VEC(struct hsail_definition) named; /* for each name its definition, or else its first declaration */
    VEC(struct hsail_kernel) kernels;
    VEC(struct hsail_definition) indirect_functions;
    VEC(struct hsail_export) exports;
    bool has_clash;
};

/* NULL unless the entry defines a global or readonly variable. */
static inline const BrigDirectiveVariable *as_data_variable(const BrigBase *entry)
{
    if (!entry || entry->kind != BRIG_KIND_DIRECTIVE_VARIABLE || !symbol_is_definition(entry))
        return NULL;
    const BrigDirectiveVariable *variable = (const BrigDirectiveVariable *)entry;
    return is_data_segment(variable->segment) ? variable : NULL;
}

/* All of these return false after an error. */

/* Gives a variable, or the address of an imported one, its place in the data. */
bool link_place_variable(struct linker *linker, struct hsail_definition *variable);
bool link_place_handles(struct linker *linker);

/* Finds the addresses that the module wants in the data. Its declarations must be bound. */
bool link_gather_relocations(struct linker *linker, const struct brig_module *module);

/* Completes each kernel's control directives with those of its callees and of the finalizer's caller. */
bool link_controls(struct linker *linker);

/* The index of one of the program's modules. */
uint32_t module_index(const struct hsail_program *program, const struct brig_module *module);
