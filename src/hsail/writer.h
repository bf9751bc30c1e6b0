/* Builds a BRIG container entry by entry. It checks nothing: brig_open does. */
#pragma once

#include "hsail/map.h"
#include "hsail/structure.h"

typedef VEC(uint8_t) byte_buffer;

struct brig_writer {
    struct arena *arena;
    byte_buffer sections[STANDARD_SECTIONS];
    struct name_map shared_data;
};

void brig_writer_init(struct brig_writer *writer, struct arena *arena);

/* Each of these appends to a section, and returns the offset there. */

/* Equal bytes are stored once, so they must not be changed later. */
uint32_t brig_write_bytes(struct brig_writer *writer, struct brig_bytes bytes);
uint32_t brig_write_list(struct brig_writer *writer, const uint32_t *offsets, uint32_t count);

/* A directive, an instruction or an operand. Its kind decides the section and the byteCount. */
uint32_t brig_write_entry(struct brig_writer *writer, const BrigBase *entry);

/* The offset that the next directive or instruction will get. */
uint32_t brig_next_code_offset(const struct brig_writer *writer);

/* For filling in what was not known yet. Any write may move it. */
void *brig_written(const struct brig_writer *writer, enum BrigSectionIndex section, uint32_t offset);

/* The whole container, in the arena. */
const uint8_t *brig_finish(struct brig_writer *writer, size_t *size);

static inline BrigUInt64 split_u64(uint64_t value)
{
    return (BrigUInt64){(uint32_t)value, (uint32_t)(value >> 32)};
}

/* Appends one zero or more, and returns them. */
uint8_t *byte_buffer_extend(struct arena *arena, byte_buffer *buffer, size_t size);
