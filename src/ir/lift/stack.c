/* The call stack, which grows upward from the end of the static private segment.
 *
 * A recursive call pushes the variables that are live across it, makes room for the callee's private
 * objects and jumps; a return jumps back by the number of the call. Arguments stay where the caller put
 * them, and the callee gets their addresses.
 */
#include "hsail/symbol.h"
#include "ir/cfg.h"
#include "ir/lift/calls.h"

enum { WORD = 4 }; /* the stack pointer is always a multiple of it */

static ir_ref aligned_up(struct ir_builder *b, ir_ref x, uint32_t alignment)
{
    return ir_with_const(b, OP_AND, ir_with_const(b, OP_ADD, x, alignment - 1), ~(uint64_t)(alignment - 1));
}

/* The segment's size is a multiple of every alignment, so `start` is never past its end. */
static void require_room(struct lifter *l, ir_ref start, ir_ref size)
{
    struct ir_builder *b = &l->b;
    ir_ref limit = ir_query(b, IR_Q_PRIVATE_BYTES);
    fail_if(l, ir_binary(b, OP_LT_U, ir_binary(b, OP_SUB, limit, start), size), FAULT_STACK, limit);
    l->kernel->has_call_stack = true;
}

void lift_alloca(struct lifter *l)
{
    struct ir_builder *b = &l->b;
    uint32_t alignment = MAX(alignment_bytes(((const BrigInstMem *)l->inst)->align), WORD);
    l->kernel->private_alignment = MAX(l->kernel->private_alignment, alignment);
    ir_ref size = read_source(l, 1, BRIG_TYPE_U32);
    ir_ref start = aligned_up(b, ir_get(b, STACK_POINTER, IR_I32), alignment);
    require_room(l, start, size);
    ir_set(b, STACK_POINTER, aligned_up(b, ir_binary(b, OP_ADD, start, size), WORD));
    write_result(l, start);
}

static struct routine *routine_for(struct lifter *l, struct recursion *recursion,
                                   struct hsail_definition function)
{
    VEC_FOR_EACH (known, recursion->routines)
        if ((*known)->function.entry == function.entry)
            return *known;
    uint32_t first = new_variables(l, 3 + formal_count((const BrigDirectiveExecutable *)function.entry));
    struct routine *routine = ARENA_NEW(l->arena, struct routine);
    *routine = (struct routine){.function = function,
                                .entry = ir_new_block(l->b.fn),
                                .return_site = first,
                                .stack_at_entry = first + 1,
                                .frame_pointer = first + 2,
                                .first_argument = first + 3,
                                .frame_alignment = WORD};
    VEC_PUSH(l->arena, recursion->routines, routine);
    return routine;
}

static void lift_routine(struct lifter *l, struct routine *routine)
{
    struct frame frame = {.caller = l->frame,
                          .module = routine->function.module,
                          .code = (const BrigDirectiveExecutable *)routine->function.entry,
                          .routine = routine};
    l->b.block = routine->entry;
    lift_body(l, &frame);
    mark_meeting(l);
    ir_set(&l->b, STACK_POINTER, ir_get(&l->b, routine->stack_at_entry, IR_I32));
    routine->site = ir_get(&l->b, routine->return_site, IR_I32);
    routine->exit = l->b.block;
}

static void add_call(struct lifter *l, struct hsail_definition callee, const uint32_t *argument_objects)
{
    struct recursion *recursion = l->recursion;
    uint32_t count = formal_count((const BrigDirectiveExecutable *)callee.entry);
    struct stack_call call = {.callee = routine_for(l, recursion, callee),
                              .is_outermost = !recursion->calls.count,
                              .loc = l->b.loc,
                              .arguments = ARENA_ARRAY(l->arena, ir_ref, count),
                              .needed = later_constant(l)};
    mark_meeting(l);
    for (uint32_t i = 0; i < count; i++) {
        struct storage *storage = &l->storage.items[argument_objects[i]];
        storage->needs_memory = true;
        storage->alignment = MAX(storage->alignment, WORD);
        call.arguments[i] = address_of_object(l, argument_objects[i]);
    }
    require_room(l, ir_get(&l->b, STACK_POINTER, IR_I32), call.needed);
    call.block = l->b.block;
    call.resume = ir_new_block(l->b.fn);
    uint32_t after = ir_new_block(l->b.fn);
    jump_and_go_on_at(l, call.resume, call.resume);
    jump_and_go_on_at(l, after, after);
    VEC_PUSH(l->arena, recursion->calls, call);
}

void call_through_stack(struct lifter *l, struct hsail_definition callee, uint32_t cycle,
                        const uint32_t *argument_objects)
{
    if (l->recursion && l->recursion->cycle == cycle) {
        add_call(l, callee, argument_objects);
        return;
    }
    mark_meeting(l);
    struct recursion *recursion = ARENA_NEW(l->arena, struct recursion);
    *recursion = (struct recursion){.cycle = cycle, .outer = l->recursion};
    VEC_PUSH(l->arena, l->recursions, recursion);
    l->recursion = recursion;
    add_call(l, callee, argument_objects);

    uint32_t after = l->b.block;
    for (uint32_t i = 0; i < recursion->routines.count && !l->failed; i++)
        lift_routine(l, recursion->routines.items[i]);
    l->b.block = after;
    l->recursion = recursion->outer;
}

struct variable_use {
    ir_type type;
    ir_index_vec readers, writers; /* blocks; a reader does not write it first */
};

static struct variable_use *find_variable_uses(const struct lifter *l)
{
    const struct ir_func *fn = l->b.fn;
    struct variable_use *uses = ARENA_ARRAY(l->arena, struct variable_use, l->variable_count);
    for (uint32_t block = 0; block < fn->blocks.count; block++)
        VEC_FOR_EACH (ref, ir_block_at(fn, block)->insts) {
            const struct ir_inst *inst = ir_at(fn, *ref);
            if (inst->op != OP_GET && inst->op != OP_SET)
                continue;
            struct variable_use *use = &uses[inst->imm];
            if (use->writers.count && VEC_LAST(use->writers) == block)
                continue;
            if (inst->op == OP_SET) {
                VEC_PUSH(l->arena, use->writers, block);
            } else {
                use->type = inst->type;
                VEC_PUSH(l->arena, use->readers, block);
            }
        }
    return uses;
}

/* The outermost call saves nothing, since its caller's variables are not the callees'. */
static void find_saved_variables(struct lifter *l, struct variable_use *uses)
{
    const struct ir_func *fn = l->b.fn;
    struct stack_call **resumed = ARENA_ARRAY(l->arena, struct stack_call *, fn->blocks.count);
    uint32_t *live = ARENA_ARRAY(l->arena, uint32_t, fn->blocks.count);
    uint32_t *written = ARENA_ARRAY(l->arena, uint32_t, fn->blocks.count);
    VEC_FOR_EACH (recursion, l->recursions)
        VEC_FOR_EACH (call, (*recursion)->calls)
            resumed[call->resume] = call->is_outermost ? NULL : call;

    for (uint32_t variable = FIRST_LOCAL_VARIABLE; variable < l->variable_count; variable++) {
        ir_index_vec *work = &uses[variable].readers;
        VEC_FOR_EACH (block, uses[variable].writers)
            written[*block] = variable;
        while (work->count) {
            uint32_t block = VEC_POP(*work);
            if (live[block] == variable)
                continue;
            live[block] = variable;
            if (resumed[block])
                VEC_PUSH(l->arena, resumed[block]->saved, variable);
            VEC_FOR_EACH (pred, ir_block_at(fn, block)->preds)
                if (written[*pred] != variable)
                    VEC_PUSH(l->arena, *work, *pred);
        }
    }
}

static unsigned saved_size(ir_type type)
{
    return type == IR_I64 ? 2 * WORD : WORD;
}

static void move_variables(struct ir_builder *b, const struct stack_call *call,
                           const struct variable_use *uses, enum ir_op op, ir_ref base)
{
    struct ir_inst inst = {
        .op = op, .args = {base}, .access = {.space = IR_SPACE_PRIVATE, .alignment = WORD}};
    VEC_FOR_EACH (variable, call->saved) {
        ir_type type = uses[*variable].type;
        inst.access.size = (uint8_t)saved_size(type);
        if (op == OP_STORE) {
            ir_ref value = ir_get(b, *variable, type);
            inst.args[2] = type == IR_BOOL ? number_of_bool(b, value, BRIG_TYPE_U32, 1) : value;
            ir_emit(b, inst);
        } else {
            inst.type = type == IR_BOOL ? IR_I32 : type;
            ir_ref value = ir_emit(b, inst);
            ir_set(b, *variable, type == IR_BOOL ? ir_with_const(b, OP_NE, value, 0) : value);
        }
        inst.imm += inst.access.size;
    }
}

static void step_depth(struct ir_builder *b, const struct recursion *recursion, enum ir_op op)
{
    if (recursion->observes_wave)
        ir_set(b, recursion->depth, ir_with_const(b, op, ir_get(b, recursion->depth, IR_I32), 1));
}

static void finish_call(struct lifter *l, const struct recursion *recursion, const struct stack_call *call,
                        const struct variable_use *uses)
{
    struct ir_builder *b = &l->b;
    struct routine *callee = call->callee;
    uint32_t pushed = 0, frame_size = (uint32_t)round_up(callee->frame_size, WORD);
    VEC_FOR_EACH (variable, call->saved)
        pushed += saved_size(uses[*variable].type);
    /* Even a call that needs no memory takes some, so that endless recursion ends. */
    pushed = MAX(pushed, WORD);
    ir_at(b->fn, call->needed)->imm = pushed + callee->frame_alignment + frame_size;

    b->loc = call->loc;
    b->block = call->block;
    ir_ref base = ir_get(b, STACK_POINTER, IR_I32), top = ir_with_const(b, OP_ADD, base, pushed);
    ir_ref frame = aligned_up(b, top, callee->frame_alignment);
    move_variables(b, call, uses, OP_STORE, base);
    ir_set(b, callee->stack_at_entry, top);
    ir_set(b, callee->frame_pointer, frame);
    ir_set(b, STACK_POINTER, ir_with_const(b, OP_ADD, frame, frame_size));
    ir_set(b, callee->return_site, ir_i32(b, callee->resumes.count));
    for (uint32_t i = 0; i < formal_count((const BrigDirectiveExecutable *)callee->function.entry); i++)
        ir_set(b, callee->first_argument + i, call->arguments[i]);
    step_depth(b, recursion, OP_ADD);
    ir_redirect(b->fn, call->block, call->resume, callee->entry);
    VEC_PUSH(l->arena, callee->resumes, call->resume);

    b->block = call->resume;
    base = ir_with_const(b, OP_SUB, ir_get(b, STACK_POINTER, IR_I32), pushed);
    move_variables(b, call, uses, OP_LOAD, base);
    ir_set(b, STACK_POINTER, base);
    step_depth(b, recursion, OP_SUB);
}

void finish_recursions(struct lifter *l)
{
    if (!l->recursions.count)
        return;
    struct variable_use *uses = find_variable_uses(l);
    find_saved_variables(l, uses);
    /* Outer ones come first, and see a call into an inner one as a single step. */
    VEC_FOR_EACH (entry, l->recursions) {
        struct recursion *recursion = *entry;
        if (recursion->observes_wave)
            keep_lanes_in_step(l, recursion);
        VEC_FOR_EACH (call, recursion->calls)
            finish_call(l, recursion, call, uses);
        VEC_FOR_EACH (routine, recursion->routines)
            ir_dispatch(l->b.fn, (*routine)->exit, (*routine)->site, (*routine)->resumes.items,
                        (*routine)->resumes.count);
    }
}
