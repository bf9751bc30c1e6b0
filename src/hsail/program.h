/* Modules linked into a program: each declaration bound to its definition, and the variables of the
 * global and readonly segments laid out in one block, the program's data. */
#pragma once

#include "hsail/abi.h"
#include "hsail/brig.h"

/* A kernel, function, variable or fbarrier where it is defined. */
struct hsail_definition {
    const struct brig_module *module;
    const BrigBase *entry; /* NULL for one that no module defines */
    uint64_t data_offset;  /* of a global or readonly variable, in the program's data */
    /* A variable that the host provides: `entry` declares it, and the data holds its address. */
    bool is_imported;
};

/* What the host can name: a kernel, an indirect function, or a global or readonly variable outside them. */
struct hsail_export {
    struct hsail_definition definition;
    uint32_t index; /* among the kernels, or the indirect functions */
};

struct hsail_kernel {
    const char *name; /* without the & */
    const struct brig_module *module;
    const BrigDirectiveExecutable *entry;
    struct kernel_abi abi;
};

struct hsail_program {
    const struct brig_module *const *modules;
    uint32_t module_count;
    const struct hsail_kernel *kernels; /* the defined ones, in order */
    uint32_t kernel_count;
    const struct hsail_definition
        *indirect_functions; /* their handles are consecutive addresses in the data */
    uint32_t indirect_function_count;
    const struct hsail_export *exports; /* the definitions in order, and then the imported variables */
    uint32_t export_count;
    uint64_t data_size;
    uint32_t data_alignment;
    const struct hsail_symbols *symbols;
};

/* NULL after an error, such as a name defined twice. A name that is never defined is no error yet:
 * the lifter reports it if a kernel reaches it. */
const struct hsail_program *hsail_link(struct arena *arena, const struct brig_module *const *modules,
                                       uint32_t module_count, struct diag *diag);

/* How a program is to be finalized. Code objects store it as it is. */
struct code_settings {
    uint32_t profile;  /* a BrigProfile */
    uint32_t rounding; /* a BrigRound, for the modules that leave it open; it may itself be the default */
    struct controls controls;
};

struct hsail_input {
    const struct brig_module *module;
    /* Neighbours with one number are a part, such as a code object. Parts share only what the host can
     * name, so each may have its own function of some name. */
    uint32_t part;
    const struct controls *controls; /* NULL, or directives for its kernels besides their own */
};

enum link_fault { LINK_OK, LINK_BAD_MODULE, LINK_BAD_SYMBOLS, LINK_BAD_CONTROLS };

struct hsail_linking {
    const struct hsail_input *inputs;
    uint32_t input_count;
    bool allows_imports;   /* a variable that is used but not defined is then the host's to provide */
    enum link_fault fault; /* the result */
};

const struct hsail_program *hsail_link_inputs(struct arena *arena, struct hsail_linking *linking,
                                              struct diag *diag);

/* Refuses a program that asks for what no device has: a vendor's extension, or the small machine model. */
bool hsail_check_demands(const struct hsail_program *program, struct diag *diag);

/* What the declaration or definition at this code offset stands for, in any scope. */
struct hsail_definition hsail_resolve(const struct hsail_program *program, const struct brig_module *module,
                                      uint32_t code_offset);

/* Fills data_size zeroed bytes with the initial values. `address` is where kernels will see them. */
void hsail_write_data(const struct hsail_program *program, void *data, uint64_t address);
