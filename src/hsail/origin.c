#include "hsail/origin.h"

static struct text_place find_place(const struct brig_module *module, const BrigBase *entry)
{
    bool is_operand = entry->kind >= BRIG_KIND_OPERAND_BEGIN;
    const entry_origins *origins = is_operand ? &module->origins->operands : &module->origins->code;
    size_t offset = (size_t)((const uint8_t *)entry - (is_operand ? module->operands : module->code));
    uint32_t low = 0, high = origins->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (origins->items[middle].offset <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? origins->items[low - 1].place : (struct text_place){0};
}

struct source_loc brig_origin(const struct brig_module *module, const BrigBase *entry)
{
    struct text_place place = module->origins && entry ? find_place(module, entry) : (struct text_place){0};
    return (struct source_loc){module->name, place.line, place.column};
}

bool text_verror(const char *name, const struct brig_origins *origins, struct text_place place,
                 struct diag *diag, const char *format, va_list arguments)
{
    struct source_loc loc = {name, place.line, place.column};
    diag_verror(diag, loc, format, arguments);
    if (origins)
        diag_caret(diag, loc, origins->text, origins->size);
    return false;
}

bool brig_verror(const struct brig_module *module, const void *entry, struct diag *diag, const char *format,
                 va_list arguments)
{
    struct source_loc loc = brig_origin(module, entry);
    struct text_place place = {loc.line, loc.column};
    return text_verror(module->name, module->origins, place, diag, format, arguments);
}

bool brig_error(const struct brig_module *module, const void *entry, struct diag *diag, const char *format,
                ...)
{
    va_list arguments;
    va_start(arguments, format);
    brig_verror(module, entry, diag, format, arguments);
    va_end(arguments);
    return false;
}
