/* A code object: a module's BRIG with native code for it. docs/runtime.md gives the format. */
#pragma once

#include "finalize/finalize.h"

struct code_variant {
    uint32_t kernel; /* its number in the program that the module makes alone */
    struct simt_shape shape;
    struct cpu_code code;
};

struct code_object {
    enum cpu_target target;
    const struct code_variant *variants; /* none if they were from another release */
    uint32_t variant_count;
};

/* As `halyard finalize --target` spells it. */
const char *cpu_target_name(enum cpu_target target);
bool cpu_target_find(const char *name, enum cpu_target *target);

void code_object_write(const struct brig_module *module, const struct code_object *object, struct text *out);

/* Opens BRIG, a code object or HSAIL text, whichever the bytes are, and keeps no pointer into them or into
 * the name. `object` is zeroed unless they are a code object. NULL after an error. Inside arena_try. */
const struct brig_module *module_open(struct arena *arena, const char *name, const void *bytes, size_t size,
                                      struct code_object *object, struct diag *diag);
