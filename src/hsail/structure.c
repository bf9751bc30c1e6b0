/* Three linear passes: find the sections, mark where entries start, then check each offset against the marks.
 */
#include "hsail/structure.h"

#include <inttypes.h>

enum reference_kind {
    TO_NOTHING,
    TO_DATA,
    TO_DATA_OR_NONE,
    TO_CODE,
    TO_CODE_OR_NONE,
    TO_CODE_OR_END,
    TO_OPERAND_OR_NONE,
    TO_CODE_LIST,
    TO_OPERAND_LIST,
};

struct entry_layout {
    uint8_t size;
    struct {
        uint8_t offset, size;
    } reserved;
    struct {
        uint8_t offset, kind;
    } references[4];
};

/* clang-format off */
#define ENTRY(name, ...) {.size = sizeof(Brig##name), __VA_ARGS__}
#define PADDED(name, ...) \
    ENTRY(name, .reserved = {offsetof(Brig##name, reserved), sizeof((Brig##name *)0)->reserved}, __VA_ARGS__)
#define REF(name, member, kind) {offsetof(Brig##name, member), TO_##kind}
#define REFERS(name, member, kind) .references = {REF(name, member, kind)}
#define NAMED REFERS(DirectiveLabel, name, DATA)
#define OPERANDS REFERS(InstBase, operands, OPERAND_LIST)
#define EXECUTABLE PADDED(DirectiveExecutable, .references = {                                 \
    REF(DirectiveExecutable, name, DATA), REF(DirectiveExecutable, firstInArg, CODE_OR_END), \
    REF(DirectiveExecutable, firstCodeBlockEntry, CODE_OR_END), REF(DirectiveExecutable, nextModuleEntry, CODE_OR_END)})
#define KIND(group, id) [BRIG_KIND_##group##_##id - BRIG_KIND_##group##_BEGIN]

static const struct entry_layout directive_layouts[] = {
    KIND(DIRECTIVE, ARG_BLOCK_END)     = ENTRY(DirectiveArgBlock),
    KIND(DIRECTIVE, ARG_BLOCK_START)   = ENTRY(DirectiveArgBlock),
    KIND(DIRECTIVE, COMMENT)           = ENTRY(DirectiveComment, NAMED),
    KIND(DIRECTIVE, CONTROL)           = PADDED(DirectiveControl, REFERS(DirectiveControl, operands, OPERAND_LIST)),
    KIND(DIRECTIVE, EXTENSION)         = ENTRY(DirectiveExtension, NAMED),
    KIND(DIRECTIVE, FBARRIER)          = PADDED(DirectiveFbarrier, NAMED),
    KIND(DIRECTIVE, FUNCTION)          = EXECUTABLE,
    KIND(DIRECTIVE, INDIRECT_FUNCTION) = EXECUTABLE,
    KIND(DIRECTIVE, KERNEL)            = EXECUTABLE,
    KIND(DIRECTIVE, LABEL)             = ENTRY(DirectiveLabel, NAMED),
    KIND(DIRECTIVE, LOC)               = ENTRY(DirectiveLoc, REFERS(DirectiveLoc, filename, DATA_OR_NONE)),
    KIND(DIRECTIVE, MODULE)            = PADDED(DirectiveModule, NAMED),
    KIND(DIRECTIVE, PRAGMA)            = ENTRY(DirectivePragma, REFERS(DirectivePragma, operands, OPERAND_LIST)),
    KIND(DIRECTIVE, SIGNATURE)         = EXECUTABLE,
    KIND(DIRECTIVE, VARIABLE)          = PADDED(DirectiveVariable, .references = {
        REF(DirectiveVariable, name, DATA_OR_NONE), REF(DirectiveVariable, init, OPERAND_OR_NONE)}),
};

static const struct entry_layout instruction_layouts[] = {
    KIND(INST, ADDR)          = PADDED(InstAddr, OPERANDS),
    KIND(INST, ATOMIC)        = PADDED(InstAtomic, OPERANDS),
    KIND(INST, BASIC)         = ENTRY(InstBasic, OPERANDS),
    KIND(INST, BR)            = PADDED(InstBr, OPERANDS),
    KIND(INST, CMP)           = PADDED(InstCmp, OPERANDS),
    KIND(INST, CVT)           = ENTRY(InstCvt, OPERANDS),
    KIND(INST, IMAGE)         = PADDED(InstImage, OPERANDS),
    KIND(INST, LANE)          = PADDED(InstLane, OPERANDS),
    KIND(INST, MEM)           = PADDED(InstMem, OPERANDS),
    KIND(INST, MEM_FENCE)     = ENTRY(InstMemFence, OPERANDS),
    KIND(INST, MOD)           = PADDED(InstMod, OPERANDS),
    KIND(INST, QUERY_IMAGE)   = ENTRY(InstQueryImage, OPERANDS),
    KIND(INST, QUERY_SAMPLER) = PADDED(InstQuerySampler, OPERANDS),
    KIND(INST, QUEUE)         = PADDED(InstQueue, OPERANDS),
    KIND(INST, SEG)           = PADDED(InstSeg, OPERANDS),
    KIND(INST, SEG_CVT)       = ENTRY(InstSegCvt, OPERANDS),
    KIND(INST, SIGNAL)        = ENTRY(InstSignal, OPERANDS),
    KIND(INST, SOURCE_TYPE)   = PADDED(InstSourceType, OPERANDS),
};

static const struct entry_layout operand_layouts[] = {
    KIND(OPERAND, ADDRESS)               = ENTRY(OperandAddress, .references = {
        REF(OperandAddress, symbol, CODE_OR_NONE), REF(OperandAddress, reg, OPERAND_OR_NONE)}),
    KIND(OPERAND, ALIGN)                 = PADDED(OperandAlign),
    KIND(OPERAND, CODE_LIST)             = ENTRY(OperandCodeList, REFERS(OperandCodeList, elements, CODE_LIST)),
    KIND(OPERAND, CODE_REF)              = ENTRY(OperandCodeRef, REFERS(OperandCodeRef, ref, CODE)),
    KIND(OPERAND, CONSTANT_BYTES)        = PADDED(OperandConstantBytes, REFERS(OperandConstantBytes, bytes, DATA)),
    KIND(OPERAND, CONSTANT_IMAGE)        = PADDED(OperandConstantImage),
    KIND(OPERAND, CONSTANT_OPERAND_LIST) = PADDED(OperandConstantOperandList,
                                                  REFERS(OperandConstantOperandList, elements, OPERAND_LIST)),
    KIND(OPERAND, CONSTANT_SAMPLER)      = PADDED(OperandConstantSampler),
    KIND(OPERAND, OPERAND_LIST)          = ENTRY(OperandOperandList, REFERS(OperandOperandList, elements, OPERAND_LIST)),
    KIND(OPERAND, REGISTER)              = ENTRY(OperandRegister),
    KIND(OPERAND, STRING)                = ENTRY(OperandString, REFERS(OperandString, string, DATA)),
    KIND(OPERAND, WAVESIZE)              = ENTRY(OperandWavesize),
};
/* clang-format on */

struct section {
    const uint8_t *bytes;
    uint32_t begin, end;
    bool *starts; /* for every fourth byte: whether an entry starts there */
};

struct checker {
    struct arena *arena;
    struct brig_module *module;
    struct diag *diag;
    struct section sections[STANDARD_SECTIONS];
    uint64_t list_budget; /* for how many more list elements there is time */
};

const char *section_name(enum BrigSectionIndex section)
{
    static const char *const names[STANDARD_SECTIONS] = {"hsa_data", "hsa_code", "hsa_operand"};
    return names[section];
}

static const struct entry_layout *layout_of(BrigKind16_t kind)
{
    static const struct entry_layout none;
    if (kind >= BRIG_KIND_INST_BEGIN && kind < BRIG_KIND_INST_END)
        return &instruction_layouts[kind - BRIG_KIND_INST_BEGIN];
    if (kind >= BRIG_KIND_OPERAND_BEGIN && kind < BRIG_KIND_OPERAND_END)
        return &operand_layouts[kind - BRIG_KIND_OPERAND_BEGIN];
    if (kind >= BRIG_KIND_DIRECTIVE_BEGIN && kind < BRIG_KIND_DIRECTIVE_END)
        return &directive_layouts[kind - BRIG_KIND_DIRECTIVE_BEGIN];
    return &none;
}

unsigned entry_size(BrigKind16_t kind)
{
    return layout_of(kind)->size;
}

static struct source_loc file_of(const struct checker *checker)
{
    return (struct source_loc){.file = checker->module->name};
}

static bool damaged(const struct checker *checker, enum BrigSectionIndex section, uint32_t offset,
                    const char *what)
{
    return diag_error(checker->diag, file_of(checker), "damaged BRIG: %s, at offset %u of %s", what, offset,
                      section_name(section));
}

static bool check_header(const struct checker *checker, BrigModuleHeader *header)
{
    const struct brig_module *module = checker->module;
    struct diag *diag = checker->diag;
    if (module->size < strlen(BRIG_MAGIC) || memcmp(module->bytes, BRIG_MAGIC, strlen(BRIG_MAGIC)) != 0)
        return diag_error(diag, file_of(checker), "not a BRIG file: it does not begin with '" BRIG_MAGIC "'");
    if (module->size < sizeof *header)
        return diag_error(diag, file_of(checker), "damaged BRIG: it ends inside its header");
    memcpy(header, module->bytes, sizeof *header);
    if (header->brigMajor != BRIG_VERSION_BRIG_MAJOR || header->brigMinor > BRIG_VERSION_BRIG_MINOR)
        return diag_error(diag, file_of(checker), "BRIG version %u.%u is not supported; only 1.0 is",
                          header->brigMajor, header->brigMinor);
    if (header->byteCount != module->size)
        return diag_error(diag, file_of(checker),
                          "damaged BRIG: it has %zu bytes, but its header says %" PRIu64, module->size,
                          header->byteCount);
    if (header->reserved || header->sectionCount < STANDARD_SECTIONS || header->sectionIndex > module->size ||
        header->sectionCount > (module->size - header->sectionIndex) / sizeof(uint64_t))
        return diag_error(diag, file_of(checker), "damaged BRIG: its header has no sound table of sections");
    return true;
}

/* Sections past the standard ones are only required to lie inside the container. */
static bool find_section(struct checker *checker, const BrigModuleHeader *header, uint32_t index)
{
    const struct brig_module *module = checker->module;
    const size_t fixed = offsetof(BrigSectionHeader, name);
    uint64_t offset;
    BrigSectionHeader section = {0};
    memcpy(&offset, module->bytes + header->sectionIndex + index * sizeof offset, sizeof offset);
    bool fits = offset % 4 == 0 && offset >= sizeof *header && offset <= module->size - fixed;
    if (fits)
        memcpy(&section, module->bytes + offset, fixed);
    if (!fits || section.byteCount > module->size - offset || section.headerByteCount > section.byteCount ||
        section.headerByteCount < fixed + section.nameLength)
        return diag_error(checker->diag, file_of(checker), "damaged BRIG: section %u does not fit", index);
    if (index >= STANDARD_SECTIONS)
        return true;

    const uint8_t *bytes = module->bytes + offset;
    if (!brig_bytes_are((struct brig_bytes){(const char *)bytes + fixed, section.nameLength},
                        section_name(index)))
        return damaged(checker, index, 0, "a section with the wrong name");
    if (section.byteCount > UINT32_MAX || section.byteCount % 4 || section.headerByteCount % 4)
        return damaged(checker, index, 0, "a section of an impossible size");
    checker->sections[index] = (struct section){bytes, section.headerByteCount, (uint32_t)section.byteCount,
                                                ARENA_ARRAY(checker->arena, bool, section.byteCount / 4)};
    return true;
}

static bool all_zero(const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (bytes[i])
            return false;
    return true;
}

static bool mark_data(struct checker *checker)
{
    struct section *data = &checker->sections[BRIG_SECTION_INDEX_DATA];
    for (uint32_t offset = data->begin; offset < data->end;) {
        uint32_t length = *(const uint32_t *)(data->bytes + offset);
        if (length > data->end - offset - 4)
            return damaged(checker, BRIG_SECTION_INDEX_DATA, offset, "an entry that runs past its section");
        uint32_t padding = -length % 4;
        if (!all_zero(data->bytes + offset + 4 + length, padding))
            return damaged(checker, BRIG_SECTION_INDEX_DATA, offset, "padding that is not zero");
        data->starts[offset / 4] = true;
        offset += 4 + length + padding;
    }
    return true;
}

static const char *entry_fault(const BrigBase *entry, enum BrigSectionIndex index, uint32_t room)
{
    const struct entry_layout *layout = layout_of(entry->kind);
    if (entry->byteCount > room)
        return "an entry that runs past its section";
    if (entry->kind == BRIG_KIND_NONE && index == BRIG_SECTION_INDEX_CODE) /* filler, of any size */
        return entry->byteCount && entry->byteCount % 4 == 0 ? NULL : "an entry of the wrong size";
    if (!layout->size || (entry->kind >= BRIG_KIND_OPERAND_BEGIN) != (index == BRIG_SECTION_INDEX_OPERAND))
        return "an entry of an unknown kind";
    if (entry->byteCount != layout->size)
        return "an entry of the wrong size";
    if (!all_zero((const uint8_t *)entry + layout->reserved.offset, layout->reserved.size))
        return "a reserved field that is not zero";
    return NULL;
}

static bool mark_entries(struct checker *checker, enum BrigSectionIndex index)
{
    struct section *section = &checker->sections[index];
    for (uint32_t offset = section->begin; offset < section->end;) {
        const BrigBase *entry = (const BrigBase *)(section->bytes + offset);
        const char *fault = entry_fault(entry, index, section->end - offset);
        if (fault)
            return damaged(checker, index, offset, fault);
        section->starts[offset / 4] = true;
        offset += entry->byteCount;
    }
    return true;
}

static bool is_entry(const struct checker *checker, enum BrigSectionIndex index, uint32_t offset)
{
    const struct section *section = &checker->sections[index];
    return offset % 4 == 0 && offset < section->end && section->starts[offset / 4];
}

static bool is_list(struct checker *checker, enum BrigSectionIndex index, uint32_t offset)
{
    if (offset && (!is_entry(checker, BRIG_SECTION_INDEX_DATA, offset) ||
                   brig_bytes(checker->module, offset).length % 4))
        return false;
    struct brig_list list = brig_list(checker->module, offset);
    if (list.count > checker->list_budget)
        return false;
    checker->list_budget -= list.count;
    for (uint32_t i = 0; i < list.count; i++)
        if (!is_entry(checker, index, list.offsets[i]))
            return false;
    return true;
}

static bool reference_is_sound(struct checker *checker, enum reference_kind kind, uint32_t offset)
{
    switch (kind) {
    case TO_DATA: return is_entry(checker, BRIG_SECTION_INDEX_DATA, offset);
    case TO_DATA_OR_NONE: return !offset || is_entry(checker, BRIG_SECTION_INDEX_DATA, offset);
    case TO_CODE: return is_entry(checker, BRIG_SECTION_INDEX_CODE, offset);
    case TO_CODE_OR_NONE: return !offset || is_entry(checker, BRIG_SECTION_INDEX_CODE, offset);
    case TO_CODE_OR_END:
        return offset == checker->module->code_end || is_entry(checker, BRIG_SECTION_INDEX_CODE, offset);
    case TO_OPERAND_OR_NONE: return !offset || is_entry(checker, BRIG_SECTION_INDEX_OPERAND, offset);
    case TO_CODE_LIST: return is_list(checker, BRIG_SECTION_INDEX_CODE, offset);
    default: return is_list(checker, BRIG_SECTION_INDEX_OPERAND, offset);
    }
}

static bool check_references(struct checker *checker, enum BrigSectionIndex index)
{
    const struct section *section = &checker->sections[index];
    for (uint32_t offset = section->begin; offset < section->end;) {
        const BrigBase *entry = (const BrigBase *)(section->bytes + offset);
        const struct entry_layout *layout = layout_of(entry->kind);
        for (unsigned i = 0; i < COUNT_OF(layout->references) && layout->references[i].kind; i++) {
            uint32_t target = *(const uint32_t *)(section->bytes + offset + layout->references[i].offset);
            if (!reference_is_sound(checker, layout->references[i].kind, target))
                return damaged(checker, index, offset,
                               "a reference that leads to no entry, or to an overused list");
        }
        offset += entry->byteCount;
    }
    return true;
}

bool check_structure(struct arena *arena, struct brig_module *module, struct diag *diag)
{
    struct checker checker = {
        .arena = arena, .module = module, .diag = diag, .list_budget = work_budget(module)};
    BrigModuleHeader header = {0};
    if (!check_header(&checker, &header))
        return false;
    for (uint32_t i = 0; i < header.sectionCount; i++)
        if (!find_section(&checker, &header, i))
            return false;

    const struct section *code = &checker.sections[BRIG_SECTION_INDEX_CODE];
    module->data = checker.sections[BRIG_SECTION_INDEX_DATA].bytes;
    module->operands = checker.sections[BRIG_SECTION_INDEX_OPERAND].bytes;
    module->code = code->bytes;
    module->code_begin = code->begin;
    module->code_end = code->end;
    return mark_data(&checker) && mark_entries(&checker, BRIG_SECTION_INDEX_CODE) &&
           mark_entries(&checker, BRIG_SECTION_INDEX_OPERAND) &&
           check_references(&checker, BRIG_SECTION_INDEX_CODE) &&
           check_references(&checker, BRIG_SECTION_INDEX_OPERAND);
}
