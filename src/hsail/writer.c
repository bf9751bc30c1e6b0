#include "hsail/writer.h"

#include <assert.h>

enum { SECTION_ALIGNMENT = 16 };

/* HSAILasm wants room for the name after the whole struct, padding included. */
static uint32_t header_size(const char *name)
{
    return (uint32_t)round_up(sizeof(BrigSectionHeader) + strlen(name), 4);
}

uint8_t *byte_buffer_extend(struct arena *arena, byte_buffer *buffer, size_t size)
{
    VEC_RESERVE(arena, *buffer, buffer->count + size);
    assert(buffer->items);
    uint8_t *bytes = buffer->items + buffer->count;
    buffer->count += (uint32_t)size;
    return memset(bytes, 0, size);
}

void brig_writer_init(struct brig_writer *writer, struct arena *arena)
{
    *writer = (struct brig_writer){.arena = arena};
    for (unsigned i = 0; i < STANDARD_SECTIONS; i++)
        byte_buffer_extend(arena, &writer->sections[i], header_size(section_name(i)));
}

static uint32_t append_data(struct brig_writer *writer, const void *bytes, uint32_t length)
{
    byte_buffer *data = &writer->sections[BRIG_SECTION_INDEX_DATA];
    uint32_t offset = data->count;
    uint8_t *entry = byte_buffer_extend(writer->arena, data, sizeof length + round_up(length, 4));
    memcpy(entry, &length, sizeof length);
    if (length)
        memcpy(entry + sizeof length, bytes, length);
    return offset;
}

uint32_t brig_write_bytes(struct brig_writer *writer, struct brig_bytes bytes)
{
    uint32_t offset = name_map_get(&writer->shared_data, bytes);
    if (offset)
        return offset;
    offset = append_data(writer, bytes.chars, bytes.length);
    /* When the section moves, the arena keeps this copy alive for the map. */
    bytes.chars = brig_written(writer, BRIG_SECTION_INDEX_DATA, offset + sizeof bytes.length);
    return *name_map_at(writer->arena, &writer->shared_data, bytes) = offset;
}

uint32_t brig_write_list(struct brig_writer *writer, const uint32_t *offsets, uint32_t count)
{
    if (!count)
        return brig_write_bytes(writer, (struct brig_bytes){"", 0});
    return append_data(writer, offsets, count * sizeof *offsets);
}

uint32_t brig_write_entry(struct brig_writer *writer, const BrigBase *entry)
{
    bool is_operand = entry->kind >= BRIG_KIND_OPERAND_BEGIN;
    byte_buffer *section =
        &writer->sections[is_operand ? BRIG_SECTION_INDEX_OPERAND : BRIG_SECTION_INDEX_CODE];
    uint32_t offset = section->count, size = entry_size(entry->kind);
    assert(size);
    BrigBase *copy = memcpy(byte_buffer_extend(writer->arena, section, size), entry, size);
    copy->byteCount = (uint16_t)size;
    return offset;
}

uint32_t brig_next_code_offset(const struct brig_writer *writer)
{
    return writer->sections[BRIG_SECTION_INDEX_CODE].count;
}

void *brig_written(const struct brig_writer *writer, enum BrigSectionIndex section, uint32_t offset)
{
    return writer->sections[section].items + offset;
}

static void copy_section(uint8_t *place, const byte_buffer *section, const char *name)
{
    BrigSectionHeader header = {.byteCount = section->count,
                                .headerByteCount = header_size(name),
                                .nameLength = (uint32_t)strlen(name)};
    memcpy(place, section->items, section->count);
    memcpy(place, &header, offsetof(BrigSectionHeader, name));
    memcpy(place + offsetof(BrigSectionHeader, name), name, header.nameLength);
}

const uint8_t *brig_finish(struct brig_writer *writer, size_t *size)
{
    uint64_t offsets[STANDARD_SECTIONS];
    BrigModuleHeader header = {.brigMajor = BRIG_VERSION_BRIG_MAJOR,
                               .brigMinor = BRIG_VERSION_BRIG_MINOR,
                               .byteCount = round_up(sizeof header + sizeof offsets, SECTION_ALIGNMENT),
                               .sectionCount = STANDARD_SECTIONS,
                               .sectionIndex = sizeof header};
    memcpy(header.identification, BRIG_MAGIC, sizeof header.identification);
    for (unsigned i = 0; i < STANDARD_SECTIONS; i++) {
        offsets[i] = header.byteCount;
        header.byteCount += round_up(writer->sections[i].count, SECTION_ALIGNMENT);
    }

    uint8_t *bytes = arena_alloc(writer->arena, header.byteCount, 1);
    memcpy(bytes, &header, sizeof header);
    memcpy(bytes + sizeof header, offsets, sizeof offsets);
    for (unsigned i = 0; i < STANDARD_SECTIONS; i++)
        copy_section(bytes + offsets[i], &writer->sections[i], section_name(i));
    *size = header.byteCount;
    return bytes;
}
