/* The notation of tuples, layouts and tilers. The parser does not recurse, and ignores the locale. */
#include <halyard/layout.h>

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

struct reader {
    const char *text, *at;
    hy_layout_error error;
    hy_layout_syntax syntax;
};

/* Keeps the first refusal. */
static bool refuse(struct reader *reader, const char *where, hy_layout_error error, const char *message)
{
    if (!reader->error) {
        reader->error = error;
        reader->syntax = (hy_layout_syntax){(size_t)(where - reader->text) + 1, message};
    }
    return false;
}

static void refuse_if(struct reader *reader, const char *where, hy_layout_error error)
{
    if (error)
        refuse(reader, where, error, hy_layout_reason(error));
}

static char peek(struct reader *reader)
{
    reader->at += strspn(reader->at, " \t\r\n");
    return *reader->at;
}

static bool accept(struct reader *reader, char wanted)
{
    bool is_there = peek(reader) == wanted;
    reader->at += is_there;
    return is_there;
}

static bool expect(struct reader *reader, char wanted, const char *message)
{
    return accept(reader, wanted) || refuse(reader, reader->at, HY_LAYOUT_SYNTAX, message);
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* Digits after an underscore are how C++ CuTe prints a static integer. */
static hy_tuple read_leaf(struct reader *reader, bool is_coordinate)
{
    peek(reader);
    const char *start = reader->at;
    if (accept(reader, '_') && is_coordinate && !is_digit(*reader->at))
        return hy_all();

    int sign = *reader->at == '-' ? -1 : 1;
    reader->at += sign < 0;
    if (!is_digit(*reader->at))
        refuse(reader, start, HY_LAYOUT_SYNTAX, "syntax: expected a number or '('");
    hy_index value = 0;
    for (; is_digit(*reader->at); reader->at++)
        if (__builtin_mul_overflow(value, 10, &value) ||
            __builtin_add_overflow(value, sign * (*reader->at - '0'), &value))
            refuse(reader, start, HY_LAYOUT_OVERFLOW, "overflow: the number does not fit in 64 bits");
    if (value < 0 && !is_coordinate)
        refuse(reader, start, HY_LAYOUT_OUT_OF_RANGE, "out-of-range: extents and strides are never negative");
    return hy_int(value);
}

static bool accept_empty_tuple(struct reader *reader)
{
    const char *start = reader->at;
    if (accept(reader, '(') && accept(reader, ')'))
        return true;
    reader->at = start;
    return false;
}

static hy_tuple read_tuple(struct reader *reader, bool is_coordinate)
{
    if (accept_empty_tuple(reader))
        return hy_tuple_empty();

    hy_tuple open[HY_MAX_DEPTH], part;
    int depth = 0;
    do {
        while (!reader->error && accept(reader, '('))
            if (depth == HY_MAX_DEPTH)
                refuse_if(reader, reader->at - 1, HY_LAYOUT_TOO_LARGE);
            else
                open[depth++] = hy_tuple_empty();
        const char *start = reader->at;
        part = read_leaf(reader, is_coordinate);
        while (depth && !reader->error) {
            open[depth - 1] = hy_tuple_append(open[depth - 1], part);
            refuse_if(reader, start, open[depth - 1].error);
            if (accept(reader, ',') || !expect(reader, ')', "syntax: expected ',' or ')'"))
                break;
            part = open[--depth];
        }
    } while (depth && !reader->error);
    return part;
}

static hy_layout read_layout(struct reader *reader)
{
    peek(reader);
    const char *start = reader->at;
    hy_tuple shape = read_tuple(reader, false);
    expect(reader, ':', "syntax: expected ':' and the strides");
    peek(reader);
    const char *strides = reader->at;
    hy_layout layout = hy_layout_make(shape, read_tuple(reader, false));
    refuse_if(reader, layout.error == HY_LAYOUT_NOT_CONGRUENT ? strides : start, layout.error);
    return layout;
}

static struct reader begin(const char *text)
{
    text = text ? text : "";
    return (struct reader){.text = text, .at = text};
}

static hy_layout_error finish(struct reader *reader, hy_layout_syntax *syntax)
{
    if (peek(reader))
        refuse(reader, reader->at, HY_LAYOUT_SYNTAX, "syntax: expected the end of the text");
    if (syntax)
        *syntax = reader->syntax;
    return reader->error;
}

hy_tuple hy_tuple_parse(const char *text, hy_layout_syntax *syntax)
{
    struct reader reader = begin(text);
    hy_tuple tuple = read_tuple(&reader, true);
    return finish(&reader, syntax) ? (hy_tuple){.error = reader.error} : tuple;
}

hy_layout hy_layout_parse(const char *text, hy_layout_syntax *syntax)
{
    struct reader reader = begin(text);
    hy_layout layout = read_layout(&reader);
    return finish(&reader, syntax) ? (hy_layout){.error = reader.error} : layout;
}

hy_tiler hy_tiler_parse(const char *text, hy_layout_syntax *syntax)
{
    struct reader reader = begin(text);
    hy_layout modes = hy_layout_empty();
    expect(&reader, '[', "syntax: expected '['");
    do {
        peek(&reader);
        const char *start = reader.at;
        modes = hy_layout_append(modes, read_layout(&reader));
        refuse_if(&reader, start, modes.error);
    } while (!reader.error && accept(&reader, ','));
    expect(&reader, ']', "syntax: expected ',' or ']'");
    return hy_tiler_make(finish(&reader, syntax) ? (hy_layout){.error = reader.error} : modes);
}

/* Two tuples; for each leaf, its brackets, its number and what follows. */
_Static_assert(sizeof(hy_layout_text) >=
                   2 * HY_MAX_LEAVES * (2 * HY_MAX_DEPTH + sizeof "-9223372036854775808"),
               "any layout fits in its text");

/* Returns the end of what it wrote. */
static char *write_tuple(char *out, hy_tuple tuple)
{
    if (tuple.nesting.count <= 0)
        return stpcpy(out, "()");
    for (int i = 0; i < tuple.nesting.count && i < HY_MAX_LEAVES; i++) {
        if (i)
            *out++ = ',';
        for (int n = hy_brackets_(tuple.nesting.opens, i); n; n--)
            *out++ = '(';
        if (hy_bit_(tuple.is_free, i))
            *out++ = '_';
        else
            out += sprintf(out, "%" PRId64, tuple.leaf[i]);
        for (int n = hy_brackets_(tuple.nesting.closes, i); n; n--)
            *out++ = ')';
    }
    return out;
}

hy_layout_text hy_tuple_print(hy_tuple tuple)
{
    hy_layout_text text = {""};
    if (tuple.error)
        stpcpy(text.chars, hy_layout_reason(tuple.error));
    else
        write_tuple(text.chars, tuple);
    return text;
}

hy_layout_text hy_layout_print(hy_layout layout)
{
    hy_layout_text text = hy_tuple_print(hy_layout_shape(layout));
    if (!layout.error)
        write_tuple(stpcpy(strchr(text.chars, 0), ":"), hy_layout_stride(layout));
    return text;
}
