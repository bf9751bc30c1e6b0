/* Threads, warps and blocks. Each thread runs by itself until it must wait or has looped for a while, so the
 * lanes of a warp are together only where the program makes them so. Memory that was never written holds
 * garbage. */
#include "machine.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WARP = 32, TRIPS_IN_A_TURN = 16, RESIDENT_BLOCKS = 64, GARBAGE = 0xa5 };

enum state { RUNS, WAITS_FOR_WARP, WAITS_AT_BARRIER, HAS_EXITED };

struct thread {
    enum state state;
    const struct instruction *at;
    uint64_t *regs;
    uint8_t *local;
};

struct block {
    const struct grid *grid;
    struct thread *threads;
    uint64_t *regs;
    uint8_t *shared, *local;
    uint32_t count, shared_size, exited, at_barrier;
    bool polls; /* it has lately read what another block may change */
    bool has_faulted;
};

static bool fault(struct block *block, const struct thread *thread, const char *what, uint64_t detail)
{
    fprintf(stderr, "stand-in: %s, line %u, thread %td: %s (%#" PRIx64 ")\n", block->grid->function->name,
            thread->at->line, thread - block->threads, what, detail);
    block->has_faulted = true;
    return false;
}

static uint64_t read_operand(const struct thread *thread, unsigned index)
{
    const struct operand *operand = &thread->at->operands[index];
    return thread->regs[operand->reg] + operand->value;
}

static void write_operand(struct thread *thread, unsigned index, uint64_t value)
{
    thread->regs[thread->at->operands[index].reg] = value;
}

/* ---- Memory ---- */

static void *within(uint8_t *memory, uint32_t size, uint64_t offset, unsigned bytes)
{
    return offset < size && bytes <= size - offset ? memory + offset : NULL;
}

static void *locate(struct block *block, struct thread *thread, uint64_t address, unsigned bytes)
{
    const struct instruction *inst = thread->at;
    const struct grid *grid = block->grid;
    bool is_generic = !HAS(inst, param) && !HAS(inst, global) && !HAS(inst, shared) && !HAS(inst, local);
    bool is_ordered = inst->opcode == DO_atom || HAS(inst, relaxed) || HAS(inst, acquire);
    void *memory;
    if (HAS(inst, param)) {
        memory = within((uint8_t *)grid->parameters, grid->function->parameter_size, address, bytes);
    } else if (HAS(inst, shared) || (is_generic && address >> 32 == SHARED_WINDOW >> 32)) {
        memory = within(block->shared, block->shared_size, (uint32_t)address - SHARED_START, bytes);
    } else if (HAS(inst, local) || (is_generic && address >> 32 == LOCAL_WINDOW >> 32)) {
        memory = is_ordered ? NULL
                            : within(thread->local, grid->function->local_size,
                                     (uint32_t)address - LOCAL_START, bytes);
    } else {
        memory = find_on_device(address, bytes);
        block->polls |= is_ordered || HAS(inst, volatile);
    }
    if (memory && address % bytes == 0)
        return memory;
    fault(block, thread, memory ? "a misaligned address" : "an illegal address", address);
    return NULL;
}

static bool access_memory(struct block *block, struct thread *thread)
{
    const struct instruction *inst = thread->at;
    unsigned count = HAS(inst, v4) ? 4 : HAS(inst, v2) ? 2 : 1, size = inst->type.bits / 8U;
    uint8_t *memory =
        locate(block, thread, read_operand(thread, inst->opcode == DO_st ? 0 : count), count * size);
    for (unsigned i = 0; memory && i < count; i++, memory += size) {
        uint64_t old = 0, new = inst->opcode == DO_st ? read_operand(thread, 1 + i) : 0;
        memcpy(&old, memory, size);
        if (inst->opcode == DO_atom)
            new = evaluate_atomic(inst, old, read_operand(thread, 2), read_operand(thread, 3));
        if (inst->opcode != DO_ld)
            memcpy(memory, &new, size);
        if (inst->opcode != DO_st)
            write_operand(thread, i, extend(old, inst->type));
    }
    return memory != NULL;
}

/* ---- Waiting ---- */

static uint32_t mask_of(const struct thread *thread)
{
    return (uint32_t)read_operand(thread, thread->at->count - 1U);
}

/* It is stricter than the hardware, which does not wait for a lane that has exited or never existed. */
static void meet_in_warp(struct block *block, struct thread *thread)
{
    uint32_t index = (uint32_t)(thread - block->threads), first = index / WARP * WARP;
    uint32_t mask = mask_of(thread), ballot = 0;
    struct thread *lanes = &block->threads[first];
    uint64_t results[WARP];
    thread->state = WAITS_FOR_WARP;
    if (!(mask >> index % WARP & 1) || (uint64_t)mask >> MIN(block->count - first, WARP)) {
        fault(block, thread, "a mask lacks its own lane, or has one that does not exist", mask);
        return;
    }
    for (unsigned i = WARP; i-- > 0;) {
        if (!(mask >> i & 1))
            continue;
        if (lanes[i].state != WAITS_FOR_WARP || lanes[i].at != thread->at || mask_of(&lanes[i]) != mask)
            return;
        ballot |= (uint32_t)(read_operand(&lanes[i], 1) & 1) << i;
    }
    for (unsigned i = 0; i < WARP; i++) {
        unsigned source = mask >> i & 1 ? read_operand(&lanes[i], 2) % WARP : i;
        results[i] = thread->at->opcode != DO_shfl ? ballot
                     : mask >> source & 1          ? read_operand(&lanes[source], 1)
                                                   : GARBAGE;
    }
    for (unsigned i = 0; i < WARP; i++)
        if (mask >> i & 1) {
            if (lanes[i].at->opcode != DO_bar)
                write_operand(&lanes[i], 0, results[i]);
            lanes[i].state = RUNS;
            lanes[i].at++;
        }
}

static void release_barrier(struct block *block)
{
    if (!block->at_barrier || block->at_barrier + block->exited < block->count)
        return;
    const struct instruction *first = block->threads[0].at;
    for (struct thread *thread = block->threads; thread < block->threads + block->count; thread++) {
        if (thread->state != WAITS_AT_BARRIER)
            continue;
        if ((HAS(thread->at, aligned) || thread->at->opcode == DO_bar) &&
            (block->exited || thread->at != first)) {
            fault(block, thread, "not every thread is at this aligned barrier", block->exited);
            return;
        }
        thread->state = RUNS;
        thread->at++;
    }
    block->at_barrier = 0;
}

/* ---- Running ---- */

/* mov joins or splits the halves that are in braces. */
static void move_halves(struct thread *thread)
{
    unsigned half = thread->at->type.bits / 2U;
    uint64_t last = read_operand(thread, 2);
    if (thread->at->braced == 1) {
        write_operand(thread, 0, last);
        write_operand(thread, 1, last >> half);
    } else {
        write_operand(thread, 0, (read_operand(thread, 1) & low_bits(half)) | last << half);
    }
}

static void compute(struct thread *thread)
{
    const struct instruction *inst = thread->at;
    if (inst->operands[1].reg == REG_TIMER)
        thread->regs[REG_TIMER] = device_time();
    uint64_t sources[] = {read_operand(thread, 1), read_operand(thread, 2), read_operand(thread, 3),
                          read_operand(thread, 4)};
    if (inst->braced)
        move_halves(thread);
    else
        write_operand(thread, 0, evaluate(inst, sources));
}

static void take_turn(struct block *block, struct thread *thread)
{
    const struct instruction *code = block->grid->function->code.items;
    for (unsigned trips = 0; trips < TRIPS_IN_A_TURN && thread->state == RUNS && !block->has_faulted;) {
        const struct instruction *inst = thread->at;
        if (inst->guard && (thread->regs[inst->guard] & 1) == inst->is_guard_inverted) {
            thread->at++;
            continue;
        }
        switch (inst->opcode) {
        case DO_bra:
            thread->at = &code[inst->operands[0].value];
            trips += thread->at <= inst;
            break;
        case DO_ret:
            thread->state = HAS_EXITED;
            block->exited++;
            break;
        case DO_bar:
        case DO_barrier:
        case DO_vote:
        case DO_shfl:
            if (inst->opcode == DO_vote || inst->opcode == DO_shfl || HAS(inst, warp)) {
                meet_in_warp(block, thread);
            } else {
                thread->state = WAITS_AT_BARRIER;
                block->at_barrier++;
            }
            break;
        case DO_ld:
        case DO_st:
        case DO_atom: thread->at += access_memory(block, thread); break;
        case DO_fence: thread->at++; break;
        default: compute(thread); thread->at++;
        }
    }
}

static void run_round(struct block *block)
{
    bool has_run = false;
    for (uint32_t i = 0; i < block->count; i++)
        if (block->threads[i].state == RUNS) {
            take_turn(block, &block->threads[i]);
            has_run = true;
        }
    release_barrier(block);
    for (uint32_t i = 0; !has_run && !block->has_faulted && i < block->count; i++)
        if (block->threads[i].state == WAITS_FOR_WARP)
            fault(block, &block->threads[i], "a deadlock", mask_of(&block->threads[i]));
}

static void *garbage(size_t size)
{
    void *memory = malloc(size + 1);
    if (!memory)
        abort();
    return memset(memory, GARBAGE, size);
}

static void unflatten(uint64_t flat, const uint32_t extent[3], uint64_t *ids, uint64_t *sizes)
{
    for (unsigned d = 0; d < 3; flat /= extent[d++]) {
        ids[d] = flat % extent[d];
        sizes[d] = extent[d];
    }
}

static struct block start_block(const struct grid *grid, uint64_t number)
{
    const struct function *function = grid->function;
    size_t count = (size_t)grid->threads[0] * grid->threads[1] * grid->threads[2];
    struct block block = {.grid = grid,
                          .threads = garbage(count * sizeof *block.threads),
                          .regs = garbage(count * function->register_count * sizeof *block.regs),
                          .shared = garbage(function->static_shared_size + grid->shared_size),
                          .local = garbage(count * function->local_size),
                          .count = (uint32_t)count,
                          .shared_size = function->static_shared_size + grid->shared_size};
    for (size_t i = 0; i < count; i++) {
        uint64_t *regs = block.regs + i * function->register_count;
        block.threads[i] =
            (struct thread){RUNS, function->code.items, regs, block.local + i * function->local_size};
        regs[0] = 0;
        unflatten(i, grid->threads, regs + REG_TID, regs + REG_NTID);
        unflatten(number, grid->blocks, regs + REG_CTAID, regs + REG_NCTAID);
    }
    return block;
}

static void end_block(struct block *block)
{
    free(block->threads);
    free(block->regs);
    free(block->shared);
    free(block->local);
}

/* Blocks run one at a time, but those that may be waiting for a later one get company. */
bool run_grid(const struct grid *grid)
{
    struct block blocks[RESIDENT_BLOCKS];
    uint64_t next = 0, total = (uint64_t)grid->blocks[0] * grid->blocks[1] * grid->blocks[2];
    unsigned count = 0;
    bool has_faulted = false, all_poll = true;
    while (count || (next < total && !has_faulted)) {
        if (all_poll && next < total && count < RESIDENT_BLOCKS && !has_faulted)
            blocks[count++] = start_block(grid, next++);
        all_poll = true;
        for (unsigned i = count; i-- > 0;) {
            blocks[i].polls = false;
            if (!has_faulted)
                run_round(&blocks[i]);
            has_faulted |= blocks[i].has_faulted;
            if (has_faulted || blocks[i].exited == blocks[i].count) {
                end_block(&blocks[i]);
                blocks[i] = blocks[--count];
            } else {
                all_poll &= blocks[i].polls;
            }
        }
    }
    return !has_faulted;
}
