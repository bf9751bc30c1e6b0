/* The walk over a kernel's body: labels, branches, calls and source lines. */
#include "ir/cfg.h"
#include "ir/lift/lifter.h"

#include <string.h>

enum { MAX_CALL_DEPTH = 256, MAX_INSTRUCTIONS = 1 << 22 };

static void lift_body(struct lifter *l, struct frame *frame);

static uint32_t block_of_label(struct lifter *l, const void *label)
{
    uint32_t *block = entry_map_at(l->arena, &l->frame->locals, label);
    if (!*block)
        *block = ir_new_block(l->b.fn);
    return *block;
}

static uint32_t target_of(struct lifter *l, const BrigBase *operand)
{
    return block_of_label(l, brig_code(l->frame->module, ((const BrigOperandCodeRef *)operand)->ref));
}

static void jump_and_go_on_at(struct lifter *l, uint32_t target, uint32_t next)
{
    ir_jump(l->b.fn, l->b.block, target);
    l->b.block = next;
}

static struct brig_list code_list(const struct lifter *l, unsigned index)
{
    return brig_list(l->frame->module, ((const BrigOperandCodeList *)operand_at(l, index))->elements);
}

static ir_ref read_index(struct lifter *l, unsigned operand)
{
    return ir_convert(&l->b, OP_TRUNC, IR_I32, read_source(l, operand, l->inst->type));
}

static void lift_switch(struct lifter *l)
{
    struct brig_list labels = code_list(l, 1);
    uint32_t *targets = ARENA_ARRAY(l->arena, uint32_t, labels.count);
    for (uint32_t i = 0; i < labels.count; i++)
        targets[i] = block_of_label(l, brig_code(l->frame->module, labels.offsets[i]));
    ir_ref index = read_index(l, 0);
    ir_dispatch(l->b.fn, l->b.block, index, targets, labels.count);
    l->b.block = ir_new_block(l->b.fn);
}

static const BrigDirectiveModule *header_of(const struct brig_module *module)
{
    const BrigBase *entry = brig_code(module, module->code_begin);
    while (entry->kind != BRIG_KIND_DIRECTIVE_MODULE)
        entry = brig_next(entry);
    return (const BrigDirectiveModule *)entry;
}

static bool may_inline(struct lifter *l, struct hsail_definition callee, struct brig_bytes name)
{
    if (!callee.entry)
        lift_error(l, "function '%.*s' is declared but never defined", (int)name.length, name.chars);
    unsigned depth = 0;
    for (const struct frame *frame = l->frame; frame; frame = frame->caller, depth++)
        if (&frame->code->base == callee.entry)
            lift_unsupported(l, "recursion is");
    if (depth == MAX_CALL_DEPTH)
        lift_error(l, "calls in kernel '%s' nest past the limit of %d", l->kernel->name, MAX_CALL_DEPTH);
    return !l->failed;
}

/* The callee's formal arguments are the caller's variables themselves. */
static void inline_call(struct lifter *l, uint32_t function, struct brig_list outputs,
                        struct brig_list inputs)
{
    const struct brig_module *module = l->frame->module;
    struct hsail_definition callee = hsail_resolve(l->program, module, function);
    if (!may_inline(l, callee,
                    brig_bytes(module, ((const BrigDirectiveExecutable *)brig_code(module, function))->name)))
        return;
    struct frame frame = {
        .caller = l->frame, .module = callee.module, .code = (const BrigDirectiveExecutable *)callee.entry};
    const BrigBase *formal = callee.entry;
    for (uint32_t i = 0; i < outputs.count + inputs.count; i++) {
        formal = i == outputs.count ? brig_code(frame.module, frame.code->firstInArg) : brig_next(formal);
        uint32_t object =
            object_of(l, i < outputs.count ? outputs.offsets[i] : inputs.offsets[i - outputs.count]);
        *entry_map_at(l->arena, &frame.locals, formal) = object;
    }
    lift_body(l, &frame);
}

static void lift_switch_call(struct lifter *l)
{
    struct brig_list outputs = code_list(l, 0), inputs = code_list(l, 2), functions = code_list(l, 3);
    uint32_t *targets = ARENA_ARRAY(l->arena, uint32_t, functions.count), after = ir_new_block(l->b.fn);
    for (uint32_t i = 0; i < functions.count; i++)
        targets[i] = ir_new_block(l->b.fn);
    ir_ref index = read_index(l, 1);
    ir_dispatch(l->b.fn, l->b.block, index, targets, functions.count);
    for (uint32_t i = 0; i < functions.count; i++) {
        l->b.block = targets[i];
        inline_call(l, functions.offsets[i], outputs, inputs);
        jump_and_go_on_at(l, after, after);
    }
}

static bool lift_control(struct lifter *l)
{
    struct ir_func *fn = l->b.fn;
    switch (l->inst->opcode) {
    case BRIG_OPCODE_NOP: break;
    case BRIG_OPCODE_BARRIER: ir_emit(&l->b, (struct ir_inst){.op = OP_BARRIER}); break;
    case BRIG_OPCODE_SBR: lift_switch(l); break;
    case BRIG_OPCODE_SCALL: lift_switch_call(l); break;
    case BRIG_OPCODE_RET: jump_and_go_on_at(l, l->frame->return_block, ir_new_block(fn)); break;
    case BRIG_OPCODE_CALL:
        inline_call(l, ((const BrigOperandCodeRef *)operand_at(l, 1))->ref, code_list(l, 0), code_list(l, 2));
        break;
    case BRIG_OPCODE_BR: {
        uint32_t target = target_of(l, operand_at(l, 0));
        jump_and_go_on_at(l, target, ir_new_block(fn));
        break;
    }
    case BRIG_OPCODE_CBR: {
        uint32_t next = ir_new_block(fn), target = target_of(l, operand_at(l, 1));
        ir_branch(fn, l->b.block, read_source(l, 0, BRIG_TYPE_B1), target, next);
        l->b.block = next;
        break;
    }
    default: return false;
    }
    return true;
}

static bool computes_on_packed_data(const BrigInstBase *inst)
{
    bool only_moves =
        inst->opcode == BRIG_OPCODE_MOV || inst->opcode == BRIG_OPCODE_LD || inst->opcode == BRIG_OPCODE_ST;
    return (inst->type & BRIG_TYPE_PACK_MASK) && !only_moves;
}

static void lift_instruction(struct lifter *l, const BrigInstBase *inst)
{
    l->inst = inst;
    if (computes_on_packed_data(inst))
        lift_unsupported(l, "packed types are");
    else if (inst->opcode == BRIG_OPCODE_CMP)
        lift_compare(l);
    else if (inst->opcode == BRIG_OPCODE_CVT)
        lift_conversion(l);
    else if (!lift_memory(l) && !lift_integer(l) && !lift_float(l) && !lift_move(l) && !lift_control(l) &&
             !lift_dispatch(l) && !lift_cross_lane(l) && !lift_image(l))
        lift_unsupported(l, "this instruction is");
    l->hints = 0;
    if (l->b.fn->insts.count > MAX_INSTRUCTIONS)
        lift_error(l, "with its calls inlined, kernel '%s' is past the limit of %d operations",
                   l->kernel->name, MAX_INSTRUCTIONS);
}

static void move_to(struct lifter *l, struct source_loc loc)
{
    l->b.loc = l->kernel->locs.count;
    VEC_PUSH(l->arena, l->kernel->locs, loc);
}

/* Without a file name, `loc` stays in the file of the one before it. */
static void follow_loc(struct lifter *l, const BrigDirectiveLoc *loc)
{
    struct brig_bytes name = brig_bytes(l->frame->module, loc->filename);
    const char *file = l->frame->has_loc ? l->kernel->locs.items[l->b.loc].file : l->frame->module->name;
    if (name.length && (strlen(file) != name.length || memcmp(file, name.chars, name.length) != 0))
        file = arena_string(l->arena, name.chars, name.length);
    move_to(l, (struct source_loc){file, loc->line, loc->column});
    l->frame->has_loc = true;
}

static void lift_entry(struct lifter *l, const BrigBase *entry)
{
    if (brig_is_instruction(entry)) {
        if (!l->frame->has_loc)
            move_to(l, brig_origin(l->frame->module, entry));
        lift_instruction(l, (const BrigInstBase *)entry);
    } else if (entry->kind == BRIG_KIND_DIRECTIVE_LABEL) {
        uint32_t block = block_of_label(l, entry);
        jump_and_go_on_at(l, block, block);
    } else if (entry->kind == BRIG_KIND_DIRECTIVE_LOC) {
        follow_loc(l, (const BrigDirectiveLoc *)entry);
    } else if (entry->kind == BRIG_KIND_DIRECTIVE_PRAGMA) {
        l->hints |= abi_read_hints(l->frame->module, (const BrigDirectivePragma *)entry);
    } else if (entry->kind == BRIG_KIND_DIRECTIVE_VARIABLE &&
               ((const BrigDirectiveVariable *)entry)->segment == BRIG_SEGMENT_GROUP) {
        /* It counts toward the segment's size even if nothing names it. */
        object_of(l, brig_code_offset(l->frame->module, entry));
    }
}

static void lift_body(struct lifter *l, struct frame *frame)
{
    struct frame *caller = l->frame;
    uint32_t call_site = l->b.loc;
    l->frame = frame;
    l->hints = 0;
    frame->header = header_of(frame->module);
    frame->return_block = ir_new_block(l->b.fn);
    move_to(l, brig_origin(frame->module, &frame->code->base));
    if (frame->header->machineModel != BRIG_MACHINE_LARGE)
        lift_error(l, "cannot finalize kernel '%s': the small machine model is not supported",
                   l->kernel->name);

    BRIG_FOR_EACH (entry, frame->module, frame->code->firstCodeBlockEntry, frame->code->nextModuleEntry) {
        if (l->failed)
            break;
        lift_entry(l, entry);
    }
    jump_and_go_on_at(l, frame->return_block, frame->return_block);
    l->frame = caller;
    if (caller)
        l->b.loc = call_site;
}

struct ir_func *ir_lift(struct arena *arena, const struct hsail_program *program,
                        const struct hsail_kernel *kernel, struct diag *diag)
{
    struct lifter l = {.arena = arena, .diag = diag, .program = program, .source = kernel};
    l.kernel = ir_new_kernel(arena, kernel->name);
    l.kernel->wave_size = kernel->abi.required_wave ? kernel->abi.required_wave : IR_DEFAULT_WAVE_SIZE;
    l.b = (struct ir_builder){.fn = ir_new_func(arena, l.kernel), .is_literal = true};
    VEC_PUSH(arena, l.storage, {0});
    for (uint32_t i = 0; i < kernel->abi.arg_count; i++)
        if (kernel->abi.args[i].kind == ARG_GLOBAL_OFFSET)
            l.kernel->global_offset_at = (int32_t)kernel->abi.args[i].offset;

    struct frame frame = {.module = kernel->module, .code = kernel->entry};
    lift_body(&l, &frame);
    if (l.kernel->wave_size < IR_MIN_WAVE_SIZE || l.kernel->wave_size > IR_MAX_WAVE_SIZE)
        lift_error(&l, "kernel '%s' requires wavefronts of %u lanes; 8, 16, 32 and 64 are supported",
                   kernel->name, l.kernel->wave_size);
    if (!l.failed)
        place_private_objects(&l);
    if (l.failed)
        return NULL;
    ir_build_ssa(l.b.fn, l.variable_count);
    survey_kernel(l.b.fn);
    return l.b.fn;
}
