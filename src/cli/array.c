#include "cli/array.h"

#include <string.h>

static const struct dtype dtypes[] = {
    {"int8", 'i', 1, "char", "s8"},       {"uint8", 'u', 1, "uchar", "u8"},
    {"int16", 'i', 2, "short", "s16"},    {"uint16", 'u', 2, "ushort", "u16"},
    {"int32", 'i', 4, "int", "s32"},      {"uint32", 'u', 4, "uint", "u32"},
    {"int64", 'i', 8, "long", "s64"},     {"uint64", 'u', 8, "ulong", "u64"},
    {"float16", 'f', 2, "half", "f16"},   {"float32", 'f', 4, "float", "f32"},
    {"float64", 'f', 8, "double", "f64"}, {"bool", 'b', 1, "bool", NULL},
    {"complex64", 'c', 8, NULL, NULL},    {"complex128", 'c', 16, NULL, NULL},
};

static bool is_word(const char *word, const char *text, size_t length)
{
    return word && strlen(word) == length && memcmp(word, text, length) == 0;
}

const struct dtype *dtype_named(const char *name, size_t length)
{
    for (const struct dtype *dtype = dtypes; dtype < dtypes + COUNT_OF(dtypes); dtype++)
        if (is_word(dtype->name, name, length) || is_word(dtype->opencl, name, length) ||
            is_word(dtype->hsail, name, length))
            return dtype;
    return NULL;
}

const struct dtype *dtype_of(char kind, size_t size)
{
    for (const struct dtype *dtype = dtypes; dtype < dtypes + COUNT_OF(dtypes); dtype++)
        if (dtype->kind == kind && dtype->size == size)
            return dtype;
    return NULL;
}

bool array_size(const struct array *array, size_t *size)
{
    *size = array->dtype->size;
    for (unsigned axis = 0; axis < array->rank; axis++)
        if (__builtin_mul_overflow(*size, array->shape[axis], size))
            return false;
    return *size <= PTRDIFF_MAX;
}
