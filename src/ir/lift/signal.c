/* Signals (PRM 6.8) and the indices of user-mode queues (11.3). All are atomics at system scope. */
#include "ir/lift/lifter.h"

/* A wait may always end early. This many ticks are under a second at any rate that the clock can have. */
enum { LONGEST_WAIT = 1000000 };

static ir_ref emit_at(struct lifter *l, struct ir_inst atomic, ir_ref base, uint64_t offset)
{
    atomic.args[0] = base;
    atomic.imm = offset;
    atomic.access.space = IR_SPACE_GLOBAL;
    return ir_emit(&l->b, atomic);
}

static ir_ref read_clock(struct ir_builder *b)
{
    return ir_emit(b, (struct ir_inst){.op = OP_CLOCK, .type = IR_I64});
}

/* The conditions come in fours (equal, not equal, less, not less): plain, and with a timeout. */
static void lift_wait(struct lifter *l, const BrigInstSignal *signal)
{
    struct ir_builder *b = &l->b;
    unsigned condition = signal->signalOperation - BRIG_ATOMIC_WAIT_EQ;
    ir_ref handle = read_source(l, 1, BRIG_TYPE_U64), wanted = read_source(l, 2, signal->base.type);
    ir_ref patience = ir_const(b, IR_I64, LONGEST_WAIT), start = read_clock(b);
    if (condition >= 4)
        patience = ir_binary(b, OP_MIN_U, patience, read_source(l, 3, BRIG_TYPE_U64));

    uint32_t again = ir_new_block(b->fn), done = ir_new_block(b->fn);
    jump_and_go_on_at(l, again, again);
    struct ir_inst load =
        describe_atomic(l, BRIG_ATOMIC_LD, signal->memoryOrder, BRIG_MEMORY_SCOPE_SYSTEM, count_operands(l));
    ir_ref value = emit_at(l, load, handle, 0);
    ir_ref holds = ir_binary(b, condition & 2 ? OP_LT_S : OP_EQ, value, wanted);
    ir_ref is_unmet = condition & 1 ? holds : ir_not(b, holds);
    ir_ref has_time = ir_binary(b, OP_LT_U, ir_binary(b, OP_SUB, read_clock(b), start), patience);
    ir_branch(b->fn, again, ir_binary(b, OP_AND, is_unmet, has_time), again, done);
    b->block = done;
    write_result(l, value);
}

static void lift_signal_access(struct lifter *l)
{
    const BrigInstSignal *signal = (const BrigInstSignal *)l->inst;
    if (signal->signalOperation >= BRIG_ATOMIC_WAIT_EQ) {
        lift_wait(l, signal);
        return;
    }
    unsigned first = signal->base.opcode == BRIG_OPCODE_SIGNAL;
    struct ir_inst atomic =
        describe_atomic(l, signal->signalOperation, signal->memoryOrder, BRIG_MEMORY_SCOPE_SYSTEM, first + 1);
    ir_ref old = emit_at(l, atomic, read_source(l, first, BRIG_TYPE_U64), 0);
    l->kernel->changes_signals |= signal->signalOperation != BRIG_ATOMIC_LD;
    if (first)
        write_result(l, old);
}

static void lift_queue_index(struct lifter *l, BrigAtomicOperation8_t operation, unsigned index_at)
{
    const BrigInstQueue *queue = (const BrigInstQueue *)l->inst;
    unsigned first = operation != BRIG_ATOMIC_ST;
    struct address address = read_address(l, first, queue->segment);
    struct ir_inst atomic =
        describe_atomic(l, operation, queue->memoryOrder, BRIG_MEMORY_SCOPE_SYSTEM, first + 1);
    ir_ref old = emit_at(l, atomic, address.base, address.offset + index_at);
    if (first)
        write_result(l, old);
}

bool lift_signal(struct lifter *l)
{
    switch (l->inst->opcode) {
    case BRIG_OPCODE_SIGNAL:
    case BRIG_OPCODE_SIGNALNORET: lift_signal_access(l); break;
    case BRIG_OPCODE_LDQUEUEREADINDEX: lift_queue_index(l, BRIG_ATOMIC_LD, QUEUE_READ_INDEX_AT); break;
    case BRIG_OPCODE_STQUEUEREADINDEX: lift_queue_index(l, BRIG_ATOMIC_ST, QUEUE_READ_INDEX_AT); break;
    case BRIG_OPCODE_LDQUEUEWRITEINDEX: lift_queue_index(l, BRIG_ATOMIC_LD, QUEUE_WRITE_INDEX_AT); break;
    case BRIG_OPCODE_STQUEUEWRITEINDEX: lift_queue_index(l, BRIG_ATOMIC_ST, QUEUE_WRITE_INDEX_AT); break;
    case BRIG_OPCODE_ADDQUEUEWRITEINDEX: lift_queue_index(l, BRIG_ATOMIC_ADD, QUEUE_WRITE_INDEX_AT); break;
    case BRIG_OPCODE_CASQUEUEWRITEINDEX: lift_queue_index(l, BRIG_ATOMIC_CAS, QUEUE_WRITE_INDEX_AT); break;
    default: return false;
    }
    return true;
}
