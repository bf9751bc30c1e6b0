/* A code object: the BRIG of a program's modules, with native code for them. docs/runtime.md gives the
 * format. */
#pragma once

#include "finalize/finalize.h"

struct code_variant {
    uint32_t kernel; /* its number in the program that the object makes alone */
    struct simt_shape shape;
    struct cpu_code code;
};

struct code_object {
    const struct brig_module *const *modules;
    uint32_t module_count;
    struct code_settings settings;
    enum cpu_target target;
    const struct code_variant *variants; /* none if they were from another build of the finalizer */
    uint32_t variant_count;
};

void code_object_write(const struct code_object *object, struct text *out);

/* The rest must run inside arena_try. */

/* Opens a code object, or makes one of BRIG or HSAIL text, whichever the bytes are. It keeps no pointer into
 * them or into the name. False after an error. */
bool code_object_open(struct arena *arena, const char *name, const void *bytes, size_t size,
                      struct code_object *object, struct diag *diag);

/* Likewise, where only one module will do. NULL after an error. */
const struct brig_module *module_open(struct arena *arena, const char *name, const void *bytes, size_t size,
                                      struct code_object *object, struct diag *diag);

/* Settles the rounding of the modules that leave it open. Native code that this outdates is dropped. */
void code_object_set_rounding(struct code_object *object, BrigRound8_t rounding);

/* Links the objects into a program that the devices can run. If they are `separate`, each is a part of its
 * own, and variables may be imported. NULL after an error. */
const struct hsail_program *code_objects_link(struct arena *arena, const struct code_object *objects,
                                              uint32_t count, bool are_separate, struct diag *diag);
