/* The operations of `halyard layout`, from text to text. */
#include "cli/layout.h"

#include <inttypes.h>
#include <string.h>

bool layout_accept(struct layout_answer *answer, hy_layout_error error)
{
    if (error && !answer->refusal.length)
        text_puts(&answer->refusal, hy_layout_reason(error));
    return !answer->refusal.length;
}

/* Shows the word around the fault, which is `skipped` bytes further on than the parser thinks. */
static void point_at(struct layout_answer *answer, const char *word, size_t skipped, hy_layout_syntax syntax)
{
    enum { CONTEXT = 60 };
    if (!syntax.message || answer->refusal.length)
        return;
    size_t column = skipped + syntax.column, shown = MIN(column - 1, (size_t)CONTEXT);
    text_printf(&answer->refusal, "%s, at column %zu\n    %.*s\n    %*s^", syntax.message, column,
                2 * CONTEXT, word + column - 1 - shown, (int)shown, "");
}

static hy_tuple read_tuple_at(struct layout_answer *answer, const char *word, size_t skipped)
{
    hy_layout_syntax syntax;
    hy_tuple tuple = hy_tuple_parse(word + skipped, &syntax);
    point_at(answer, word, skipped, syntax);
    return tuple;
}

hy_tuple layout_read_tuple(struct layout_answer *answer, const char *word)
{
    return read_tuple_at(answer, word, 0);
}

hy_layout layout_read(struct layout_answer *answer, const char *word)
{
    hy_layout_syntax syntax;
    hy_layout layout = hy_layout_parse(word, &syntax);
    point_at(answer, word, 0, syntax);
    return layout;
}

static hy_index read_number_at(struct layout_answer *answer, const char *word, size_t skipped)
{
    hy_tuple number = read_tuple_at(answer, word, skipped);
    if (!hy_tuple_equal(number, hy_int(number.leaf[0])))
        point_at(answer, word, skipped, (hy_layout_syntax){1, "syntax: expected a number"});
    return number.leaf[0];
}

/* Copies what comes before the '@' of a word, and returns the place of what comes after. */
static size_t split_at_sign(struct layout_answer *answer, const char *word, struct text *before)
{
    size_t length = strcspn(word, "@");
    text_append(before, word, length);
    if (!word[length])
        point_at(answer, word, length, (hy_layout_syntax){1, "syntax: expected '@'"});
    return length + (word[length] != 0);
}

static void put_number(struct layout_answer *answer, hy_index number)
{
    text_printf(&answer->text, "%" PRId64, number);
}

static void put_tuple(struct layout_answer *answer, hy_tuple tuple)
{
    if (layout_accept(answer, tuple.error))
        text_puts(&answer->text, hy_tuple_print(tuple).chars);
}

/* Equal layouts print alike, because strides that do not matter print as 0. */
static void put_layout(struct layout_answer *answer, hy_layout layout)
{
    for (int i = 0; i < layout.nesting.count; i++)
        if (layout.shape[i] == 1)
            layout.stride[i] = 0;
    if (layout_accept(answer, layout.error))
        text_puts(&answer->text, hy_layout_print(layout).chars);
}

static void put_view(struct layout_answer *answer, hy_layout_view view)
{
    put_layout(answer, view.layout);
    text_printf(&answer->text, "+%" PRId64, view.offset);
}

static void crd2idx(struct layout_answer *answer, hy_layout layout, const char *word)
{
    hy_tuple natural = hy_tuple_natural(hy_layout_shape(layout), layout_read_tuple(answer, word));
    if (layout_accept(answer, natural.error))
        put_number(answer, hy_layout_crd2idx(layout, natural));
}

static void idx2crd(struct layout_answer *answer, hy_layout layout, const char *word)
{
    put_tuple(answer, hy_layout_idx2crd(layout, read_number_at(answer, word, 0)));
}

static void complement(struct layout_answer *answer, hy_layout layout, const char *word)
{
    put_layout(answer, hy_layout_complement(layout, read_number_at(answer, word, 0)));
}

static void tile_to_shape(struct layout_answer *answer, hy_layout layout, const char *word)
{
    put_layout(answer, hy_layout_tile_to_shape(layout, layout_read_tuple(answer, word)));
}

static void slice(struct layout_answer *answer, hy_layout layout, const char *word)
{
    put_view(answer, hy_layout_slice(layout, layout_read_tuple(answer, word)));
}

static void vectorize(struct layout_answer *answer, hy_layout layout, const char *word)
{
    hy_layout_vectors vectors = hy_layout_vectorize(layout, layout_read_tuple(answer, word));
    put_layout(answer, vectors.outer);
    text_puts(&answer->text, "|");
    put_layout(answer, vectors.element);
}

static void tile(struct layout_answer *answer, hy_layout layout, const char *word)
{
    struct text before = {0};
    size_t after = split_at_sign(answer, word, &before);
    hy_tuple shape = layout_read_tuple(answer, text_string(&before));
    put_view(answer, hy_layout_tile(layout, shape, read_tuple_at(answer, word, after)));
    text_free(&before);
}

static void distribute(struct layout_answer *answer, hy_layout layout, const char *word)
{
    struct text before = {0};
    size_t after = split_at_sign(answer, word, &before);
    hy_layout threads = layout_read(answer, text_string(&before));
    put_view(answer, hy_layout_distribute(layout, threads, read_number_at(answer, word, after)));
    text_free(&before);
}

static void natural(struct layout_answer *answer, hy_tuple shape, const char *word)
{
    put_tuple(answer, hy_tuple_natural(shape, layout_read_tuple(answer, word)));
}

static void ordered(struct layout_answer *answer, hy_tuple shape, const char *word)
{
    put_layout(answer, hy_layout_ordered(shape, layout_read_tuple(answer, word)));
}

static void swizzle(struct layout_answer *answer, hy_tuple fields, const char *word)
{
    hy_index bits = fields.leaf[0], base = fields.leaf[1], shift = fields.leaf[2];
    hy_swizzle made = hy_swizzle_make(bits, base, shift);
    hy_index index = read_number_at(answer, word, 0);
    if (!hy_tuple_equal(fields, HY_TUPLE(bits, base, shift)))
        made.error = HY_LAYOUT_NOT_CONGRUENT;
    if (layout_accept(answer, index < 0 ? HY_LAYOUT_OUT_OF_RANGE : made.error))
        put_number(answer, hy_swizzle_apply(made, index));
}

/* An operation has one of the functions, or both `binary` and `by_tiler`. */
static const struct operation {
    const char *name, *usage;
    hy_index (*measure)(hy_layout layout);
    hy_layout (*unary)(hy_layout layout);
    hy_layout (*binary)(hy_layout a, hy_layout b);
    hy_layout (*by_tiler)(hy_layout a, hy_tiler tiler);
    void (*of_layout)(struct layout_answer *answer, hy_layout layout, const char *word);
    void (*of_tuple)(struct layout_answer *answer, hy_tuple tuple, const char *word);
} operations[] = {
    {"size", "LAYOUT", .measure = hy_layout_size},
    {"cosize", "LAYOUT", .measure = hy_layout_cosize},
    {"crd2idx", "LAYOUT COORDINATE", .of_layout = crd2idx},
    {"idx2crd", "LAYOUT INDEX", .of_layout = idx2crd},
    {"natural", "SHAPE COORDINATE", .of_tuple = natural},
    {"ordered", "SHAPE ORDER", .of_tuple = ordered},
    {"coalesce", "LAYOUT", .unary = hy_layout_coalesce},
    {"coalesce_modes", "LAYOUT", .unary = hy_layout_coalesce_modes},
    {"right_inverse", "LAYOUT", .unary = hy_layout_right_inverse},
    {"left_inverse", "LAYOUT", .unary = hy_layout_left_inverse},
    {"left_inverse_gaps", "LAYOUT", .unary = hy_layout_left_inverse},
    {"complement", "LAYOUT SIZE", .of_layout = complement},
    {"composition", "LAYOUT LAYOUT|TILER", .binary = hy_layout_composition,
     .by_tiler = hy_layout_composition_by},
    {"logical_divide", "LAYOUT LAYOUT|TILER", .binary = hy_layout_logical_divide,
     .by_tiler = hy_layout_logical_divide_by},
    {"zipped_divide", "LAYOUT LAYOUT|TILER", .binary = hy_layout_logical_divide,
     .by_tiler = hy_layout_zipped_divide_by},
    {"tiled_divide", "LAYOUT LAYOUT|TILER", .binary = hy_layout_tiled_divide,
     .by_tiler = hy_layout_tiled_divide_by},
    {"logical_product", "LAYOUT LAYOUT", .binary = hy_layout_logical_product},
    {"blocked_product", "LAYOUT LAYOUT", .binary = hy_layout_blocked_product},
    {"raked_product", "LAYOUT LAYOUT", .binary = hy_layout_raked_product},
    {"tile_to_shape", "LAYOUT SHAPE", .of_layout = tile_to_shape},
    {"slice", "LAYOUT COORDINATE", .of_layout = slice},
    {"tile", "LAYOUT SHAPE@COORDINATE", .of_layout = tile},
    {"tile_edge", "LAYOUT SHAPE@COORDINATE", .of_layout = tile},
    {"vectorize", "LAYOUT SHAPE", .of_layout = vectorize},
    {"distribute", "LAYOUT THREADS@ID", .of_layout = distribute},
    {"distribute_edge", "LAYOUT THREADS@ID", .of_layout = distribute},
    {"swizzle", "(BITS,BASE,SHIFT) INDEX", .of_tuple = swizzle},
};

static const struct operation *find_operation(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(operations); i++)
        if (strcmp(operations[i].name, name) == 0)
            return &operations[i];
    return NULL;
}

const char *layout_usage(const char *name)
{
    const struct operation *operation = find_operation(name);
    return operation ? operation->usage : NULL;
}

static hy_layout combine(struct layout_answer *answer, const struct operation *operation, hy_layout a,
                         const char *word)
{
    if (!operation->by_tiler || !strchr(word, '['))
        return operation->binary(a, layout_read(answer, word));
    hy_layout_syntax syntax;
    hy_tiler tiler = hy_tiler_parse(word, &syntax);
    point_at(answer, word, 0, syntax);
    return operation->by_tiler(a, tiler);
}

void layout_compute(struct layout_answer *answer, const char *name, const char *first, const char *second)
{
    const struct operation *operation = find_operation(name);
    if (operation->of_tuple) {
        operation->of_tuple(answer, layout_read_tuple(answer, first), second);
        return;
    }
    hy_layout layout = layout_read(answer, first);
    if (operation->measure)
        put_number(answer, operation->measure(layout));
    else if (operation->unary)
        put_layout(answer, operation->unary(layout));
    else if (operation->binary)
        put_layout(answer, combine(answer, operation, layout, second));
    else
        operation->of_layout(answer, layout, second);
}
