/* Where variables live. A private, spill or arg variable that is only ever reached at fixed places, in
 * cells of one size, becomes plain values: that gives the compiler's spills back to the registers. */
#include "hsail/image.h"
#include "hsail/symbol.h"
#include "ir/cfg.h"
#include "ir/lift/calls.h"

#include <inttypes.h>

enum { MAX_SEGMENT_SIZE = 1 << 24, MAX_CELLS = 4096, MAX_CELLS_IN_ALL = 1 << 22 };

static bool is_per_item(const BrigDirectiveVariable *variable)
{
    return variable->segment == BRIG_SEGMENT_PRIVATE || variable->segment == BRIG_SEGMENT_SPILL ||
           variable->segment == BRIG_SEGMENT_ARG;
}

static uint32_t reserve(struct lifter *l, uint32_t *used, const struct ir_object *object, uint32_t alignment)
{
    uint64_t offset = round_up(*used, alignment);
    if (object->size > MAX_SEGMENT_SIZE || offset + object->size > MAX_SEGMENT_SIZE) {
        lift_error(l, "'%s' (%" PRIu64 " bytes) takes kernel '%s' past the limit of %d bytes of %s memory",
                   object->name, object->size, l->kernel->name, MAX_SEGMENT_SIZE,
                   object->space == IR_SPACE_GROUP ? "group" : "private");
        return 0;
    }
    *used = (uint32_t)(offset + object->size);
    return (uint32_t)offset;
}

static uint32_t add_object(struct lifter *l, struct hsail_definition definition, struct ir_object object,
                           struct storage storage)
{
    struct brig_bytes name = brig_name(definition.module, definition.entry);
    object.name = arena_string(l->arena, name.chars + 1, name.length - 1);
    if (object.space == IR_SPACE_GROUP)
        object.offset = reserve(l, &l->kernel->group_size, &object, storage.alignment);
    if (l->storage.count > UINT16_MAX)
        lift_past_limit(l, UINT16_MAX, "variables");
    VEC_PUSH(l->arena, l->kernel->objects, object);
    VEC_PUSH(l->arena, l->storage, storage);
    return l->storage.count - 1;
}

/* In a recursive function, a variable lies in the frame of each call, and an argument in the caller's. */
static void bind_to_routine(struct storage *storage, struct routine *routine,
                            const BrigDirectiveVariable *variable)
{
    const BrigDirectiveExecutable *code = (const BrigDirectiveExecutable *)routine->function.entry;
    storage->owner = routine;
    for (uint32_t i = 0; i < formal_count(code); i++)
        if (formal_argument(code, i) == variable)
            storage->reference = routine->first_argument + i;
}

static uint32_t new_variable_object(struct lifter *l, struct hsail_definition definition, bool is_local)
{
    const BrigDirectiveVariable *variable = (const BrigDirectiveVariable *)definition.entry;
    struct ir_object object = {.space = variable->segment == BRIG_SEGMENT_GLOBAL ? IR_SPACE_GLOBAL
                                                                                 : IR_SPACE_CONSTANT,
                               .argument = -1,
                               .offset = definition.data_offset,
                               .size = brig_variable_size(variable)};
    struct storage storage = {.alignment = brig_variable_alignment(variable),
                              .is_shared = !is_local,
                              .is_imported = definition.is_imported};

    if (variable->type == BRIG_TYPE_SAMP && variable->init && (variable->modifier & BRIG_VARIABLE_CONST))
        storage.sampler = constant_sampler_handle(brig_operand(definition.module, variable->init));
    if (is_local && l->frame->routine)
        bind_to_routine(&storage, l->frame->routine, variable);
    if (is_per_item(variable)) {
        object.space = IR_SPACE_PRIVATE;
        storage.address = later_constant(l);
    } else if (variable->segment == BRIG_SEGMENT_GROUP) {
        object.space = IR_SPACE_GROUP;
    }
    for (uint32_t i = 0; variable->segment == BRIG_SEGMENT_KERNARG && i < l->source->abi.arg_count; i++)
        if (l->source->abi.args[i].variable == variable) {
            object.argument = (int32_t)i;
            object.offset = l->source->abi.args[i].offset;
        }
    return add_object(l, definition, object, storage);
}

/* 0 after an error. */
uint32_t object_of(struct lifter *l, uint32_t code_offset)
{
    const BrigBase *named = brig_code(l->frame->module, code_offset);
    bool is_variable = named->kind == BRIG_KIND_DIRECTIVE_VARIABLE;
    bool is_local = is_variable && is_per_item((const BrigDirectiveVariable *)named) &&
                    symbol_linkage(named) != BRIG_LINKAGE_PROGRAM &&
                    symbol_linkage(named) != BRIG_LINKAGE_MODULE;
    struct hsail_definition definition = {.module = l->frame->module, .entry = named};
    if (!is_local)
        definition = hsail_resolve(l->program, l->frame->module, code_offset);
    if (!definition.entry) {
        lift_error(l, "%s '%.*s' is declared but never defined", symbol_kind_name(named),
                   BRIG_PRINTF(brig_name(l->frame->module, named)));
        return 0;
    }
    uint32_t *object =
        entry_map_at(l->arena, is_local ? &l->frame->locals : &l->shared_objects, definition.entry);
    if (!*object && is_variable)
        *object = new_variable_object(l, definition, is_local);
    else if (!*object)
        *object = add_object(
            l, definition, (struct ir_object){.space = IR_SPACE_GROUP, .argument = -1, .size = FBARRIER_SIZE},
            (struct storage){.alignment = sizeof(uint32_t)});
    return *object;
}

/* The mask changes nothing, but shows that accesses need not be made byte by byte. */
static ir_ref word_address(struct ir_builder *b, uint32_t variable)
{
    return ir_with_const(b, OP_AND, ir_get(b, variable, IR_I32), ~UINT64_C(3));
}

static ir_ref anchored(struct lifter *l, ir_ref address, uint32_t object)
{
    if (l->options.checks.kinds)
        VEC_PUSH(l->arena, l->anchors, (struct ir_anchor){address, object});
    return address;
}

ir_ref address_of_object(struct lifter *l, uint32_t object)
{
    struct ir_builder *b = &l->b;
    const struct ir_object *named = &l->kernel->objects.items[object];
    const struct storage *storage = &l->storage.items[object];
    if (storage->reference)
        return word_address(b, storage->reference);
    if (storage->owner)
        return ir_binary(b, OP_ADD, word_address(b, storage->owner->frame_pointer), storage->address);
    if (named->space == IR_SPACE_PRIVATE)
        return anchored(l, storage->address, object);
    if (named->space == IR_SPACE_GROUP)
        return anchored(l, ir_i32(b, named->offset), object);
    ir_ref address = ir_with_const(
        b, OP_ADD, ir_query(b, named->argument < 0 ? IR_Q_DATA_BASE : IR_Q_KERNARG_BASE), named->offset);
    struct ir_inst load = {.op = OP_LOAD,
                           .type = IR_I64,
                           .args = {address},
                           .access = {.space = IR_SPACE_CONSTANT, .size = 8, .alignment = 8}};
    if (storage->is_imported)
        return ir_emit(b, load);
    return named->argument < 0 ? anchored(l, address, object) : address;
}

void note_access(struct lifter *l, uint32_t object, bool is_indexed, uint64_t offset, unsigned size)
{
    struct storage *storage = &l->storage.items[object];
    uint64_t object_size = l->kernel->objects.items[object].size;
    if (is_indexed || (storage->cell_size && storage->cell_size != size) || offset % size ||
        object_size / size > MAX_CELLS || offset / size >= object_size / size)
        storage->needs_memory = true;
    storage->cell_size = (uint8_t)size;
}

/* The value that a load gives; IR_NONE for a store. */
static ir_ref access_cell(struct ir_builder *b, struct ir_inst inst, uint32_t first_variable)
{
    uint32_t variable = first_variable + (uint32_t)(inst.imm / inst.access.size);
    b->loc = inst.loc;
    if (inst.op == OP_STORE) {
        ir_set(b, variable, bits_of_real(b, inst.args[2]));
        return IR_NONE;
    }
    ir_ref cell = ir_get(b, variable, ir_integer_like(inst.type));
    return ir_convert(b, OP_BITCAST, inst.type,
                      ir_extend(b, cell, 8 * inst.access.size, inst.access.is_signed));
}

static void turn_accesses_into_variables(struct ir_builder *b, const uint32_t *first_variable)
{
    struct ir_func *fn = b->fn;
    /* An access turns into three instructions at most, with two constants. */
    ir_ref *replacement = ARENA_ARRAY(fn->arena, ir_ref, 6 * (size_t)fn->insts.count);
    for (b->block = 0; b->block < fn->blocks.count; b->block++) {
        ir_ref_vec insts = ir_block_at(fn, b->block)->insts;
        ir_block_at(fn, b->block)->insts = (ir_ref_vec){0};
        VEC_FOR_EACH (ref, insts) {
            uint32_t first = first_variable[ir_at(fn, *ref)->access.object];
            if (first)
                replacement[*ref] = access_cell(b, *ir_at(fn, *ref), first - 1);
            else
                VEC_PUSH(fn->arena, ir_block_at(fn, b->block)->insts, *ref);
        }
    }
    ir_replace_uses(fn, replacement);
}

static void place_in_memory(struct lifter *l, struct ir_object *object, const struct storage *storage)
{
    struct routine *owner = storage->owner;
    object->offset =
        reserve(l, owner ? &owner->frame_size : &l->kernel->private_size, object, storage->alignment);
    ir_at(l->b.fn, storage->address)->imm = object->offset;
    l->kernel->private_alignment = MAX(l->kernel->private_alignment, storage->alignment);
    if (owner) {
        owner->frame_alignment = MAX(owner->frame_alignment, storage->alignment);
        object->size = 0;
    }
}

void place_private_objects(struct lifter *l)
{
    uint32_t *first_variable = ARENA_ARRAY(l->arena, uint32_t, l->storage.count); /* 1 + it; 0 in memory */
    bool any_variables = false;
    for (uint32_t i = 1; i < l->storage.count; i++) {
        struct ir_object *object = &l->kernel->objects.items[i];
        const struct storage *storage = &l->storage.items[i];
        /* A recursive call restores variables, which would undo what the callee did to a shared object. */
        bool needs_memory = storage->needs_memory || (storage->is_shared && l->recursions.count) ||
                            (storage->cell_size && l->variable_count > MAX_CELLS_IN_ALL);
        if (object->space == IR_SPACE_PRIVATE && needs_memory && !storage->reference) {
            place_in_memory(l, object, storage);
        } else if (object->space == IR_SPACE_PRIVATE && storage->cell_size) {
            first_variable[i] = 1 + new_variables(l, (uint32_t)(object->size / storage->cell_size));
            any_variables = true;
        }
    }
    if (any_variables)
        turn_accesses_into_variables(&l->b, first_variable);
}
