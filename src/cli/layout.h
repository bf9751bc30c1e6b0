/* The parts of `halyard layout`. None of them ends the process. */
#pragma once

#include "base/arena.h"
#include "base/text.h"

#include <halyard/layout.h>

/* What to print: the answer, or the first reason why there is none. */
struct layout_answer {
    struct text text, refusal;
};

/* These note a refusal, with the column at fault, and return a value that has the error. */
hy_tuple layout_read_tuple(struct layout_answer *answer, const char *word);
hy_layout layout_read(struct layout_answer *answer, const char *word);

/* False if there is an error, which becomes the refusal. */
bool layout_accept(struct layout_answer *answer, hy_layout_error error);

/* The arguments of an operation, as in "LAYOUT SIZE", or NULL if there is no such operation. */
const char *layout_usage(const char *name);

/* The operation must exist. `second` is NULL if it takes one argument. */
void layout_compute(struct layout_answer *answer, const char *name, const char *first, const char *second);

struct layout_drawing {
    hy_layout layout;
    const hy_tuple *tile;     /* may be NULL */
    const hy_layout *threads; /* may be NULL; with a tile, they share each tile */
    bool is_svg;
};

void layout_draw(struct layout_answer *answer, struct arena *arena, const struct layout_drawing *drawing);
