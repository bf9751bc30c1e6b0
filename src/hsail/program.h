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
    bool is_imported; /* a variable that the host provides: `entry` declares it, and the data has its address
                       */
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
    const struct hsail_definition *indirect_functions; /* the code handle of each is 1 + its index */
    uint32_t indirect_function_count;
    uint64_t data_size;
    uint32_t data_alignment;
    const struct hsail_symbols *symbols;
};

/* NULL after an error, such as a name defined twice. A name that is never defined is no error yet:
 * the lifter reports it if a kernel reaches it. */
const struct hsail_program *hsail_link(struct arena *arena, const struct brig_module *const *modules,
                                       uint32_t module_count, struct diag *diag);

/* What the declaration or definition at this code offset stands for, in any scope. */
struct hsail_definition hsail_resolve(const struct hsail_program *program, const struct brig_module *module,
                                      uint32_t code_offset);

/* Fills data_size zeroed bytes with the initial values. `address` is where kernels will see them. */
void hsail_write_data(const struct hsail_program *program, void *data, uint64_t address);
