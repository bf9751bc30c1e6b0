/* All that the product does with an accepted module, short of running it. */
#pragma once

#include "finalize/code_object.h"
#include "fuzz.h"

/* Dice for use_object. They come from a part of the input that means nothing else, so that a finding can be
 * cut down and still meet the same back end. */
struct dice dice_from(const void *bytes, size_t size);

/* Prints its modules and reads them back, links them, and finalizes one kernel with one back end. */
void use_object(struct arena *arena, const struct code_object *object, struct dice dice);

/* Likewise for a module alone. `log` is its reader's, and must explain a NULL. */
void use_module(struct arena *arena, const struct brig_module *module, const struct diag *log,
                struct dice dice);
