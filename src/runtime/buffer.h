/* The inside of a buffer. */
#pragma once

#include "runtime/runtime.h"

struct hyrt_buffer {
    _Atomic size_t references;
    char *memory;
    size_t size;
    struct hyrt_buffer *whole; /* of a slice; or an image's texels */
    struct hyrt_buffer *root;  /* the last of that chain, which may be this one. GPUs know only roots */
    void *allocation;
    size_t mapped_size; /* 0 if the allocation is from malloc */
    void (*destroyed)(void *context);
    void *context;
    bool is_image, is_roaming, is_published;
    struct residence *_Atomic residence; /* NULL until a GPU may use it */
};

/* Bytes of a buffer's root that a command needs. */
struct use {
    struct hyrt_buffer *buffer;
    size_t begin, end; /* in the root */
    unsigned access;
    uint32_t slot; /* of a kernel's argument: where its address is in the kernarg segment */
};

/* The use of an image is that of all its texels. */
static inline struct use use_of(const struct hyrt_use *part)
{
    const struct hyrt_buffer *bytes = part->buffer->is_image ? part->buffer->whole : part->buffer;
    size_t begin = (size_t)(bytes->memory - bytes->root->memory) + part->offset;
    return (struct use){part->buffer, begin, begin + (part->size ? part->size : bytes->size - part->offset),
                        part->access, 0};
}
