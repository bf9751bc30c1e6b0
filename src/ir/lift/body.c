/* The walk over a kernel's body: labels, branches and source lines. */
#include "ir/cfg.h"
#include "ir/lift/calls.h"

#include <string.h>

enum { MAX_OPERATIONS = 1 << 22 };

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

void jump_and_go_on_at(struct lifter *l, uint32_t target, uint32_t next)
{
    ir_jump(l->b.fn, l->b.block, target);
    l->b.block = next;
}

void fail_if(struct lifter *l, ir_ref condition, enum fault_kind kind, ir_ref detail)
{
    struct ir_builder *b = &l->b;
    uint32_t goes_on = ir_only_if(b, condition);
    ir_ref fault = ir_join_words(b, ir_i32(b, (uint64_t)b->loc << FAULT_KIND_BITS | kind), detail);
    struct ir_inst store = {.op = OP_ATOMIC, .args = {ir_query(b, IR_Q_FAULT), fault}};
    store.access = (struct ir_access){.space = IR_SPACE_GLOBAL,
                                      .size = 8,
                                      .alignment = 8,
                                      .atomic = IR_ATOMIC_STORE,
                                      .scope = IR_SCOPE_AGENT};
    ir_emit(b, store);
    b->block = goes_on;
}

static void lift_switch(struct lifter *l)
{
    struct brig_list labels =
        brig_list(l->frame->module, ((const BrigOperandCodeList *)operand_at(l, 1))->elements);
    uint32_t *targets = ARENA_ARRAY(l->arena, uint32_t, labels.count);
    for (uint32_t i = 0; i < labels.count; i++)
        targets[i] = block_of_label(l, brig_code(l->frame->module, labels.offsets[i]));
    ir_ref index = ir_convert(&l->b, OP_TRUNC, IR_I32, read_source(l, 0, l->inst->type));
    ir_dispatch(l->b.fn, l->b.block, index, targets, labels.count);
    l->b.block = ir_new_block(l->b.fn);
}

static bool lift_control(struct lifter *l)
{
    struct ir_func *fn = l->b.fn;
    switch (l->inst->opcode) {
    case BRIG_OPCODE_NOP: break;
    case BRIG_OPCODE_BARRIER: ir_emit(&l->b, (struct ir_inst){.op = OP_BARRIER}); break;
    case BRIG_OPCODE_SBR: lift_switch(l); break;
    case BRIG_OPCODE_RET: jump_and_go_on_at(l, l->frame->return_block, ir_new_block(fn)); break;
    case BRIG_OPCODE_DEBUGTRAP: {
        ir_ref always = ir_bool(&l->b, true);
        fail_if(l, always, FAULT_TRAP, read_source(l, 0, BRIG_TYPE_U32));
        break;
    }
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

static bool involves_other_lanes(BrigOpcode16_t opcode)
{
    return (opcode >= BRIG_OPCODE_WAVEBARRIER && opcode <= BRIG_OPCODE_ACTIVELANEPERMUTE &&
            opcode != BRIG_OPCODE_LDF) ||
           opcode == BRIG_OPCODE_GETDETECTEXCEPT;
}

static void lift_instruction(struct lifter *l, const BrigInstBase *inst)
{
    /* Multimedia goes before the other packed instructions, and those before their scalar forms. */
    static bool (*const parts[])(struct lifter *) = {
        lift_memory, lift_multimedia, lift_packed,   lift_comparison,     lift_conversion, lift_integer,
        lift_float,  lift_move,       lift_control,  lift_dispatch,       lift_call,       lift_cross_lane,
        lift_image,  lift_signal,     lift_fbarrier, lift_exception_flags};
    l->inst = inst;
    if (involves_other_lanes(inst->opcode))
        note_cross_lane_instruction(l);
    size_t part = 0;
    while (part < COUNT_OF(parts) && !parts[part](l))
        part++;
    if (part == COUNT_OF(parts))
        lift_unsupported(l, "this instruction is");
    l->hints = 0;
    if (l->b.fn->insts.count > MAX_OPERATIONS || l->b.fn->blocks.count > MAX_OPERATIONS)
        lift_past_limit(l, MAX_OPERATIONS, "operations");
}

bool follows_our_abi(struct lifter *l, const struct brig_module *module)
{
    uint32_t *known = entry_map_at(l->arena, &l->shared_objects, module);
    for (const BrigBase *entry = brig_code(module, module->code_begin); !*known; entry = brig_next(entry)) {
        if (entry->kind == BRIG_KIND_DIRECTIVE_PRAGMA) {
            uint32_t first = brig_list(module, ((const BrigDirectivePragma *)entry)->operands).offsets[0];
            const BrigOperandString *tag = brig_operand(module, first);
            if (tag->base.kind == BRIG_KIND_OPERAND_STRING &&
                brig_bytes_are(brig_bytes(module, tag->string), "halyard.abi"))
                *known = 1 + true;
        } else if (brig_is_executable(entry)) {
            *known = 1 + false;
        }
    }
    return *known - 1;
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

void lift_body(struct lifter *l, struct frame *frame)
{
    struct frame *caller = l->frame;
    uint32_t call_site = l->b.loc;
    l->frame = frame;
    l->hints = 0;
    frame->header = brig_header(frame->module);
    frame->return_block = ir_new_block(l->b.fn);
    move_to(l, brig_origin(frame->module, &frame->code->base));
    if (frame->header->machineModel != BRIG_MACHINE_LARGE)
        lift_error(l, "cannot finalize kernel '%s': the small machine model is not supported",
                   l->kernel->name);
    if (!caller)
        check_growth(l);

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
                        const struct hsail_kernel *kernel, struct lift_options options, struct diag *diag)
{
    struct lifter l = {.arena = arena,
                       .diag = diag,
                       .program = program,
                       .source = kernel,
                       .options = options,
                       .variable_count = FIRST_LOCAL_VARIABLE};
    l.kernel = ir_new_kernel(arena, kernel->name);
    unsigned usual_wave = options.wave_size ? options.wave_size : IR_DEFAULT_WAVE_SIZE;
    l.kernel->wave_size = kernel->abi.required_wave ? kernel->abi.required_wave : usual_wave;
    l.b = (struct ir_builder){.fn = ir_new_func(arena, l.kernel), .is_literal = true};
    VEC_PUSH(arena, l.storage, {0});
    for (uint32_t i = 0; i < kernel->abi.arg_count; i++)
        if (kernel->abi.args[i].kind == ARG_GLOBAL_OFFSET)
            l.kernel->global_offset_at = (int32_t)kernel->abi.args[i].offset;

    ir_ref stack_base = later_constant(&l);
    ir_set(&l.b, STACK_POINTER, stack_base);
    ir_set(&l.b, DETECTED_EXCEPTIONS, ir_i32(&l.b, 0));
    struct frame frame = {.module = kernel->module, .code = kernel->entry};
    lift_body(&l, &frame);
    if (l.kernel->wave_size < IR_MIN_WAVE_SIZE || l.kernel->wave_size > IR_MAX_WAVE_SIZE)
        lift_error(&l, "kernel '%s' requires wavefronts of %u lanes; 8, 16, 32 and 64 are supported",
                   kernel->name, l.kernel->wave_size);
    if (!l.failed)
        place_private_objects(&l);
    if (l.failed)
        return NULL;
    ir_at(l.b.fn, stack_base)->imm = round_up(l.kernel->private_size, sizeof(uint32_t));
    finish_recursions(&l);
    ir_build_ssa(l.b.fn, l.variable_count);
    /* OpenCL C promises no such progress, and is faster without. */
    if (!options.schedules_itself && !follows_our_abi(&l, kernel->module))
        yield_while_polling(l.b.fn);
    survey_kernel(l.b.fn);
    ir_add_checks(l.b.fn, options.checks, &kernel->abi, l.anchors.items, l.anchors.count);
    return l.b.fn;
}
