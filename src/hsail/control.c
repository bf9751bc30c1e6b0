#include "hsail/control.h"

#include "hsail/keywords.h"
#include "hsail/symbol.h"

enum { KNOWN_EXCEPTIONS = 2 * BRIG_EXCEPTIONS_INEXACT - 1 };

static bool is_exception_mask(unsigned control)
{
    return control == BRIG_CONTROL_ENABLEBREAKEXCEPTIONS || control == BRIG_CONTROL_ENABLEDETECTEXCEPTIONS;
}

static bool same_sizes(const uint64_t a[3], const uint64_t b[3])
{
    return memcmp(a, b, 3 * sizeof *a) == 0;
}

/* False if the directive is there with other values. */
static bool add(struct controls *controls, unsigned control, const uint64_t values[3])
{
    uint64_t *known = controls->values[control];
    if (is_exception_mask(control))
        known[0] |= values[0] & KNOWN_EXCEPTIONS;
    else if (controls_have(controls, control))
        return same_sizes(known, values);
    else
        memcpy(known, values, 3 * sizeof *known);
    controls->present |= 1U << control;
    return true;
}

bool controls_read(struct controls *controls, const struct brig_module *module,
                   const BrigDirectiveExecutable *code, uint32_t wave_size, struct diag *diag)
{
    BRIG_FOR_EACH (entry, module, code->firstCodeBlockEntry, code->nextModuleEntry) {
        if (brig_is_instruction(entry))
            break;
        if (entry->kind != BRIG_KIND_DIRECTIVE_CONTROL)
            continue;
        const BrigDirectiveControl *directive = (const BrigDirectiveControl *)entry;
        struct brig_list operands = brig_list(module, directive->operands);
        uint64_t values[3] = {0};
        for (uint32_t i = 0; i < MIN(operands.count, 3); i++) {
            const BrigOperandConstantBytes *operand = brig_operand(module, operands.offsets[i]);
            values[i] =
                operand->base.kind == BRIG_KIND_OPERAND_WAVESIZE ? wave_size : constant_bits(module, operand);
        }
        if (!add(controls, directive->control, values))
            return brig_error(module, entry, diag, "the kernel already has a '%s' with another value",
                              control_keywords.names[directive->control]);
    }
    return true;
}

const char *controls_check(const struct controls *given)
{
    static const uint8_t positive_operands[CONTROL_COUNT] = {
        [BRIG_CONTROL_MAXFLATGRIDSIZE] = 1,       [BRIG_CONTROL_MAXFLATWORKGROUPSIZE] = 1,
        [BRIG_CONTROL_REQUIREDDIM] = 1,           [BRIG_CONTROL_REQUIREDGRIDSIZE] = 3,
        [BRIG_CONTROL_REQUIREDWORKGROUPSIZE] = 3,
    };
    if (given->present >> CONTROL_COUNT)
        return "the mask has the bit of no directive";
    for (unsigned control = 1; control < CONTROL_COUNT; control++)
        for (unsigned i = 0; i < 3; i++) {
            if (given->values[control][i] && !controls_have(given, control))
                return "a directive has a value but is not in the mask";
            if (!given->values[control][i] && controls_have(given, control) && i < positive_operands[control])
                return "a size or count is 0";
        }
    if (given->values[BRIG_CONTROL_REQUIREDDIM][0] > 3)
        return "'requireddim' is above 3";
    return controls_contradiction(given);
}

const char *controls_impose(struct arena *arena, struct controls *controls, const struct controls *given)
{
    for (unsigned control = 1; control < CONTROL_COUNT; control++) {
        if (!controls_have(given, control))
            continue;
        bool is_limit =
            control == BRIG_CONTROL_MAXFLATGRIDSIZE || control == BRIG_CONTROL_MAXFLATWORKGROUPSIZE;
        if (is_limit && given->values[control][0] < controls->values[control][0])
            controls->values[control][0] = given->values[control][0];
        if (!add(controls, control, given->values[control]))
            return arena_printf(arena, "'%s' disagrees with the value that the finalizer was given",
                                control_keywords.names[control]);
    }
    return NULL;
}

static bool exceeds(const struct controls *controls, unsigned limit, const uint64_t sizes[3])
{
    uint64_t items;
    return controls_have(controls, limit) &&
           (__builtin_mul_overflow(sizes[0], sizes[1], &items) ||
            __builtin_mul_overflow(items, sizes[2], &items) || items > controls->values[limit][0]);
}

const char *controls_contradiction(const struct controls *controls)
{
    const uint64_t *grid = controls->values[BRIG_CONTROL_REQUIREDGRIDSIZE];
    const uint64_t *group = controls->values[BRIG_CONTROL_REQUIREDWORKGROUPSIZE];
    if (exceeds(controls, BRIG_CONTROL_MAXFLATGRIDSIZE, grid))
        return "'requiredgridsize' exceeds 'maxflatgridsize'";
    if (exceeds(controls, BRIG_CONTROL_MAXFLATWORKGROUPSIZE, group))
        return "'requiredworkgroupsize' exceeds 'maxflatworkgroupsize'";
    for (uint64_t d = controls->values[BRIG_CONTROL_REQUIREDDIM][0]; d && d < 3; d++)
        if (grid[d] > 1 || group[d] > 1)
            return "a required size has more dimensions than 'requireddim'";
    return NULL;
}

static bool breaks(const struct controls *controls, unsigned control, const struct dispatch_shape *shape)
{
    const uint64_t *values = controls->values[control], *grid = shape->grid, *group = shape->group;
    switch (control) {
    case BRIG_CONTROL_MAXDYNAMICGROUPSIZE: return shape->dynamic_group_size > values[0];
    case BRIG_CONTROL_MAXFLATGRIDSIZE: return exceeds(controls, control, grid);
    case BRIG_CONTROL_MAXFLATWORKGROUPSIZE: return exceeds(controls, control, group);
    case BRIG_CONTROL_REQUIREDDIM: return shape->dimensions != values[0];
    case BRIG_CONTROL_REQUIREDGRIDSIZE: return !same_sizes(grid, values);
    case BRIG_CONTROL_REQUIREDWORKGROUPSIZE: return !same_sizes(group, values);
    case BRIG_CONTROL_REQUIRENOPARTIALWORKGROUPS:
        return grid[0] % group[0] || grid[1] % group[1] || grid[2] % group[2];
    default: return false;
    }
}

const char *controls_broken_by(const struct controls *controls, const struct dispatch_shape *shape)
{
    for (unsigned control = 1; control < CONTROL_COUNT; control++)
        if (controls_have(controls, control) && breaks(controls, control, shape))
            return control_keywords.names[control];
    return NULL;
}
