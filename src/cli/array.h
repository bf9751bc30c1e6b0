/* Arrays as NumPy describes them, and their files. */
#pragma once

#include "base/text.h"

struct dtype {
    const char *name;           /* NumPy's */
    char kind;                  /* likewise: b, i, u, f or c */
    uint8_t size;               /* bytes */
    const char *opencl, *hsail; /* the scalar type, or NULL */
};

/* NULL if there is none. A name may be in any of the three languages. */
const struct dtype *dtype_named(const char *name, size_t length);
const struct dtype *dtype_of(char kind, size_t size);

enum { ARRAY_RANK_LIMIT = 64 };

struct array {
    const struct dtype *dtype;
    unsigned rank;
    uint64_t shape[ARRAY_RANK_LIMIT];
};

/* False if it is too large for any memory. */
bool array_size(const struct array *array, size_t *size);

/* A .npy file that has been checked. It points into the file's bytes. */
struct npy {
    struct array array;
    const char *data;
    size_t size;
    bool is_fortran_order, is_swapped;
};

/* Reads any bytes at all. Returns NULL, or what is wrong with them. */
const char *npy_open(const char *bytes, size_t size, struct npy *npy);

/* Copies npy->size bytes: the elements, in C's order and the host's byte order. */
void npy_read(const struct npy *npy, void *elements);

void npy_write(const struct array *array, const void *elements, struct text *out);

/* Whether it is uint8 and H x W, H x W x 3 or H x W x 4, with at least one pixel. */
bool array_is_picture(const struct array *array);

/* Returns NULL, or what went wrong. */
const char *picture_write(const struct array *array, const void *pixels, struct text *out);
