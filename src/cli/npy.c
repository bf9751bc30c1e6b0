/* NumPy's .npy format, versions 1 to 3: a magic, a version, a header that is a Python dictionary, the data.
 */
#include "cli/array.h"

#include <inttypes.h>
#include <string.h>

static const char magic[] = "\x93NUMPY";
static const char host_order = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>';
static const char bad_header[] = "its header is malformed";

enum { MAGIC_SIZE = sizeof magic - 1, VERSION_SIZE = 2, DATA_ALIGNMENT = 64 };

struct cursor {
    const char *at, *end;
};

static bool take(struct cursor *cursor, const char *token)
{
    while (cursor->at < cursor->end && (*cursor->at == ' ' || *cursor->at == '\t' || *cursor->at == '\n'))
        cursor->at++;
    size_t length = strlen(token);
    if ((size_t)(cursor->end - cursor->at) < length || memcmp(cursor->at, token, length) != 0)
        return false;
    cursor->at += length;
    return true;
}

static bool take_string(struct cursor *cursor, struct cursor *contents)
{
    if (!take(cursor, "'") && !take(cursor, "\""))
        return false;
    *contents =
        (struct cursor){cursor->at, memchr(cursor->at, cursor->at[-1], (size_t)(cursor->end - cursor->at))};
    if (contents->end)
        cursor->at = contents->end + 1;
    return contents->end != NULL;
}

static bool is_exactly(struct cursor string, const char *word)
{
    return take(&string, word) && string.at == string.end;
}

static bool take_number(struct cursor *cursor, uint64_t *number)
{
    take(cursor, "");
    const char *start = cursor->at;
    for (*number = 0; cursor->at < cursor->end && *cursor->at >= '0' && *cursor->at <= '9'; cursor->at++)
        if (__builtin_mul_overflow(*number, 10, number) ||
            __builtin_add_overflow(*number, *cursor->at - '0', number))
            return false;
    return cursor->at > start;
}

static const char *take_dtype(struct cursor *cursor, struct npy *npy)
{
    struct cursor descr;
    if (take(cursor, "["))
        return "it holds records; save array.view('uint8') instead";
    if (!take_string(cursor, &descr) || descr.end - descr.at < 2)
        return bad_header;
    char order = *descr.at;
    bool is_explicit = order == '<' || order == '>';
    npy->is_swapped = is_explicit && order != host_order;
    descr.at += is_explicit || order == '|' || order == '=';

    char kind = *descr.at++;
    uint64_t size;
    npy->array.dtype = take_number(&descr, &size) && descr.at == descr.end ? dtype_of(kind, size) : NULL;
    return npy->array.dtype ? NULL : "its elements are not numbers that a kernel can read";
}

static bool take_shape(struct cursor *cursor, struct array *array)
{
    if (!take(cursor, "("))
        return false;
    for (array->rank = 0; !take(cursor, ")");) {
        if (array->rank == ARRAY_RANK_LIMIT || !take_number(cursor, &array->shape[array->rank++]))
            return false;
        take(cursor, "L"); /* as Python 2 wrote long integers */
        if (!take(cursor, ","))
            return take(cursor, ")");
    }
    return true;
}

static const char *read_header(struct cursor cursor, struct npy *npy)
{
    bool has_order = false, has_shape = false, is_closed = false;
    if (!take(&cursor, "{"))
        return bad_header;
    while (!is_closed && !take(&cursor, "}")) {
        struct cursor key;
        if (!take_string(&cursor, &key) || !take(&cursor, ":"))
            return bad_header;
        const char *problem = bad_header;
        if (is_exactly(key, "descr")) {
            problem = take_dtype(&cursor, npy);
        } else if (is_exactly(key, "fortran_order")) {
            npy->is_fortran_order = take(&cursor, "True");
            has_order = npy->is_fortran_order || take(&cursor, "False");
            problem = has_order ? NULL : bad_header;
        } else if (is_exactly(key, "shape")) {
            has_shape = take_shape(&cursor, &npy->array);
            problem = has_shape ? NULL : bad_header;
        }
        if (problem)
            return problem;
        if (!take(&cursor, ",") && !(is_closed = take(&cursor, "}")))
            return bad_header;
    }
    return npy->array.dtype && has_order && has_shape ? NULL : bad_header;
}

const char *npy_open(const char *bytes, size_t size, struct npy *npy)
{
    *npy = (struct npy){0};
    if (size < MAGIC_SIZE + VERSION_SIZE || memcmp(bytes, magic, MAGIC_SIZE) != 0)
        return "it is not a .npy file";
    unsigned version = (unsigned char)bytes[MAGIC_SIZE];
    if (version < 1 || version > 3 || bytes[MAGIC_SIZE + 1])
        return "its .npy version is not 1.0, 2.0 or 3.0";

    size_t header_at = MAGIC_SIZE + VERSION_SIZE + (version == 1 ? 2 : 4), header_size = 0;
    for (size_t at = MIN(header_at, size); at > MAGIC_SIZE + VERSION_SIZE;)
        header_size = header_size << 8 | (unsigned char)bytes[--at];
    if (header_at + header_size > size)
        return "it is cut short";
    npy->data = bytes + header_at + header_size;
    const char *problem = read_header((struct cursor){bytes + header_at, npy->data}, npy);
    if (!problem && (!array_size(&npy->array, &npy->size) || npy->size > size - header_at - header_size))
        return "it is cut short";
    return problem;
}

/* Walks the elements in C's order, with the last index varying fastest; in the file the first does. */
static void transpose(const struct npy *npy, char *out)
{
    const struct array *array = &npy->array;
    size_t element_size = array->dtype->size, from = 0;
    uint64_t strides[ARRAY_RANK_LIMIT], index[ARRAY_RANK_LIMIT] = {0};
    for (unsigned axis = 0; axis < array->rank; axis++)
        strides[axis] = axis ? strides[axis - 1] * array->shape[axis - 1] : element_size;

    for (size_t to = 0; to < npy->size; to += element_size) {
        memcpy(out + to, npy->data + from, element_size);
        for (unsigned axis = array->rank; axis--;) {
            from += strides[axis];
            if (++index[axis] < array->shape[axis])
                break;
            from -= index[axis] * strides[axis];
            index[axis] = 0;
        }
    }
}

void npy_read(const struct npy *npy, void *elements)
{
    if (npy->is_fortran_order)
        transpose(npy, elements);
    else
        memcpy(elements, npy->data, npy->size);

    const struct dtype *dtype = npy->array.dtype;
    size_t width = dtype->kind == 'c' ? dtype->size / 2 : dtype->size;
    for (size_t at = 0; npy->is_swapped && at < npy->size; at += width)
        for (char *low = (char *)elements + at, *high = low + width - 1; low < high; low++, high--) {
            char byte = *low;
            *low = *high;
            *high = byte;
        }
}

void npy_write(const struct array *array, const void *elements, struct text *out)
{
    struct text header = {0};
    text_printf(&header, "{'descr': '%c%c%u', 'fortran_order': False, 'shape': (",
                array->dtype->size == 1 ? '|' : host_order, array->dtype->kind, array->dtype->size);
    for (unsigned axis = 0; axis < array->rank; axis++)
        text_printf(&header, "%s%" PRIu64, axis ? ", " : "", array->shape[axis]);
    text_puts(&header, array->rank == 1 ? ",), }" : "), }");
    size_t prefix_size = MAGIC_SIZE + VERSION_SIZE + 2;
    size_t header_size = round_up(prefix_size + header.length + 1, DATA_ALIGNMENT) - prefix_size;

    size_t size = 0;
    out->failed |= header.failed || !array_size(array, &size);
    text_puts(out, magic);
    text_append(out, (uint8_t[]){1, 0, header_size & 0xff, (uint8_t)(header_size >> 8)}, 4);
    text_printf(out, "%-*s\n", (int)header_size - 1, text_string(&header));
    text_append(out, elements, size);
    text_free(&header);
}
