#pragma once

#include "ir/ir.h"

/* Joins the scalars of a widened, one-lane program into vectors of `lanes` words, and cleans it. True if any
 * store is joined. */
bool pack_own_vectors(struct ir_func *fn, unsigned lanes);

/* Would that program gain from running its work-items side by side less than it would lose by transposing? */
bool is_mostly_vector_accesses(const struct ir_func *fn);
