/* call, scall, icall and alloca (PRM 10). */
#include "hsail/symbol.h"
#include "ir/cfg.h"
#include "ir/lift/calls.h"

enum { MAX_INLINING_DEPTH = 256 };

static struct brig_list code_list(const struct lifter *l, unsigned index)
{
    return brig_list(l->frame->module, ((const BrigOperandCodeList *)operand_at(l, index))->elements);
}

/* The outputs, then the inputs. */
static const uint32_t *argument_objects(struct lifter *l)
{
    struct brig_list outputs = code_list(l, 0), inputs = code_list(l, 2);
    uint32_t *objects = ARENA_ARRAY(l->arena, uint32_t, outputs.count + inputs.count);
    for (uint32_t i = 0; i < outputs.count + inputs.count; i++)
        objects[i] = object_of(l, i < outputs.count ? outputs.offsets[i] : inputs.offsets[i - outputs.count]);
    return objects;
}

/* The callee's formal arguments are the caller's variables themselves. */
static void inline_call(struct lifter *l, struct hsail_definition callee, bool has_alloca,
                        const uint32_t *arguments)
{
    struct frame frame = {
        .caller = l->frame, .module = callee.module, .code = (const BrigDirectiveExecutable *)callee.entry};
    for (uint32_t i = 0; i < formal_count(frame.code); i++)
        *entry_map_at(l->arena, &frame.locals, formal_argument(frame.code, i)) = arguments[i];

    uint32_t stack_at_entry = has_alloca ? new_variables(l, 1) : 0;
    if (has_alloca)
        ir_set(&l->b, stack_at_entry, ir_get(&l->b, STACK_POINTER, IR_I32));
    lift_body(l, &frame);
    if (has_alloca)
        ir_set(&l->b, STACK_POINTER, ir_get(&l->b, stack_at_entry, IR_I32));
}

static void call_function(struct lifter *l, struct hsail_definition callee, const uint32_t *arguments)
{
    unsigned depth = 0;
    for (const struct frame *frame = l->frame; frame; frame = frame->caller)
        depth++;
    if (depth == MAX_INLINING_DEPTH)
        lift_error(l, "calls in kernel '%s' nest past the limit of %d", l->kernel->name, MAX_INLINING_DEPTH);
    struct function_facts facts = facts_of(l, callee);
    if (l->failed)
        return;
    if (facts.cycle)
        call_through_stack(l, callee, facts.cycle, arguments);
    else
        inline_call(l, callee, facts.has_alloca, arguments);
}

/* Calls number `index`. Returns the block for an entry with no function, and goes on after the call. */
static uint32_t call_one_of(struct lifter *l, function_vec callees, ir_ref index)
{
    const uint32_t *arguments = argument_objects(l);
    uint32_t *targets = ARENA_ARRAY(l->arena, uint32_t, callees.count);
    uint32_t nowhere = ir_new_block(l->b.fn), after = ir_new_block(l->b.fn);
    for (uint32_t i = 0; i < callees.count; i++)
        targets[i] = callees.items[i].entry ? ir_new_block(l->b.fn) : nowhere;
    ir_dispatch(l->b.fn, l->b.block, index, targets, callees.count);
    for (uint32_t i = 0; i < callees.count; i++)
        if (callees.items[i].entry) {
            l->b.block = targets[i];
            call_function(l, callees.items[i], arguments);
            ir_jump(l->b.fn, l->b.block, after);
        }
    l->b.block = after;
    return nowhere;
}

static void lift_named_call(struct lifter *l)
{
    bool is_switch = l->inst->opcode == BRIG_OPCODE_SCALL;
    function_vec callees = callees_of(l, l->frame->module, l->inst);
    for (uint32_t i = 0; i < callees.count; i++)
        if (!callees.items[i].entry) {
            uint32_t named =
                is_switch ? code_list(l, 3).offsets[i] : ((const BrigOperandCodeRef *)operand_at(l, 1))->ref;
            lift_error(l, "function '%.*s' is declared but never defined",
                       BRIG_PRINTF(brig_name(l->frame->module, brig_code(l->frame->module, named))));
            return;
        }
    if (is_switch)
        call_one_of(l, callees, ir_convert(&l->b, OP_TRUNC, IR_I32, read_source(l, 1, l->inst->type)));
    else
        call_function(l, callees.items[0], argument_objects(l));
}

/* A choice among all of the program's indirect functions. */
static void lift_indirect_call(struct lifter *l)
{
    struct ir_builder *b = &l->b;
    function_vec callees = callees_of(l, l->frame->module, l->inst);
    VEC_PUSH(l->arena, callees, {0});
    ir_ref first = ir_with_const(b, OP_ADD, ir_query(b, IR_Q_DATA_BASE), callees.items[0].data_offset);
    ir_ref index = ir_binary(b, OP_SUB, read_source(l, 1, l->inst->type), first);
    index = ir_convert(b, OP_TRUNC, IR_I32, ir_with_const(b, OP_MIN_U, index, callees.count - 1));
    uint32_t nowhere = call_one_of(l, callees, index), after = b->block;
    b->block = nowhere;
    ir_ref always = ir_bool(b, true);
    fail_if(l, always, FAULT_BAD_CALL, ir_i32(b, 0));
    jump_and_go_on_at(l, after, after);
}

bool lift_call(struct lifter *l)
{
    switch (l->inst->opcode) {
    case BRIG_OPCODE_CALL:
    case BRIG_OPCODE_SCALL: lift_named_call(l); break;
    case BRIG_OPCODE_ICALL: lift_indirect_call(l); break;
    case BRIG_OPCODE_ALLOCA: lift_alloca(l); break;
    default: return false;
    }
    return true;
}
