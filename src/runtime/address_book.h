/* The buffers that kernels may be given by their addresses alone. */
#pragma once

#include "runtime/buffer.h"

/* False if memory ran out. */
bool address_book_add(struct hyrt_buffer *root);
void address_book_remove(const struct hyrt_buffer *root);

/* The largest that the address is inside or, failing that, just past; retained. NULL if there is none. */
struct hyrt_buffer *address_book_find(uint64_t address);

/* Calls `visit`, with no lock held, for each that was added after the time in *since, and advances that. */
void address_book_visit(_Atomic uint64_t *since, void (*visit)(struct hyrt_buffer *root, const void *context),
                        const void *context);
