/* The work-items of a group take turns. One runs until it ends or must let others act:
 * - at a barrier, until every other one has reached a barrier or ended;
 * - at a cross-lane operation, until no lane of its wavefront is behind it. Where there are such
 *   operations, lanes also meet after each trip of a loop, so that all are in the same trip;
 * - in a kernel that can wait, after each trip of a loop in which it polled memory.
 */
#include "device/interp/interp.h"

#include "base/clock.h"
#include "ir/order.h"

#include <assert.h>
#include <sched.h>
#include <string.h>

enum { SEGMENT_ALIGNMENT = 256 }; /* the most that HSAIL can ask for */

enum { PATIENT_ROUNDS = 16 };

enum item_state { ITEM_READY, ITEM_AT_BARRIER, ITEM_AT_CROSS_LANE, ITEM_AFTER_TRIP, ITEM_DONE };

struct item {
    enum item_state state;
    uint32_t block, index; /* of the next instruction */
    uint32_t flat_id;      /* within the current size of the group */
    uint64_t *values;      /* by ir_ref, zero-extended */
    char *private_memory;
};

struct machine {
    struct arena arena;
    const struct ir_func *fn;
    const struct launch *launch;
    uint32_t unit, private_size;
    bool has_cross_lane;
    bool takes_turns; /* otherwise each work-item runs to its end, and all use items[0] */
    struct ir_loop_nest nest;
    struct item *items;
    uint64_t *phi_values;
    char *group_memory;
    /* The group that is running. */
    uint32_t group_id[3], size[3], item_count;
};

static uint32_t local_id(const struct machine *m, const struct item *item, unsigned dimension)
{
    uint32_t rest = item->flat_id;
    for (unsigned d = 0; d < dimension; d++)
        rest /= m->size[d];
    return rest % m->size[dimension];
}

static uint64_t global_offset(const struct machine *m, unsigned dimension)
{
    uint64_t offsets[3] = {0};
    if (m->fn->kernel->global_offset_at >= 0)
        memcpy(offsets, (const char *)m->launch->kernarg + m->fn->kernel->global_offset_at, sizeof offsets);
    return offsets[dimension];
}

static uint64_t query(const struct machine *m, const struct item *item, unsigned what)
{
    const struct launch *launch = m->launch;
    unsigned d = what < IR_Q_DIMENSIONS ? what % 3 : 0;

    switch (what - d) {
    case IR_Q_LOCAL_ID: return local_id(m, item, d);
    case IR_Q_GROUP_ID: return m->group_id[d];
    case IR_Q_ABSOLUTE_ID: return m->group_id[d] * launch->group[d] + local_id(m, item, d);
    case IR_Q_GROUP_SIZE: return launch->group[d];
    case IR_Q_CURRENT_SIZE: return m->size[d];
    case IR_Q_GRID_SIZE: return launch->grid[d];
    case IR_Q_GROUP_COUNT: return launch->group_count[d];
    case IR_Q_GLOBAL_OFFSET: return global_offset(m, d);
    case IR_Q_DIMENSIONS: return launch->dimensions;
    case IR_Q_LANE_ID: return item->flat_id % m->fn->kernel->wave_size;
    case IR_Q_PACKET_ID: return launch->packet_id;
    case IR_Q_COMPLETION_SIGNAL: return launch->completion_signal;
    case IR_Q_UNIT_ID: return m->unit;
    case IR_Q_LAST_UNIT_ID: return launch->unit_count - 1;
    case IR_Q_GROUP_BYTES: return launch->group_size;
    case IR_Q_PRIVATE_BYTES: return m->private_size;
    case IR_Q_KERNARG_BASE: return (uintptr_t)launch->kernarg;
    case IR_Q_DATA_BASE: return (uintptr_t)launch->data;
    case IR_Q_GROUP_BASE: return (uintptr_t)m->group_memory;
    case IR_Q_PRIVATE_BASE: return (uintptr_t)item->private_memory;
    case IR_Q_MAY_PART: return true;
    case IR_Q_FAULT: return (uintptr_t)&launch->fault;
    default: assert(!"not a work-item's query"); return 0;
    }
}

static void *address_of(const struct machine *m, const struct item *item, const struct ir_inst *inst)
{
    uint64_t address = item->values[inst->args[0]] + inst->imm;
    switch (inst->access.space) {
    case IR_SPACE_GROUP: return m->group_memory + (uint32_t)address;
    case IR_SPACE_PRIVATE: return item->private_memory + (uint32_t)address;
    default: return (void *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr): the kernel's pointer */
    }
}

static uint64_t load(const void *address, const struct ir_inst *inst)
{
    uint64_t value = 0;
    memcpy(&value, address, inst->access.size);
    if (inst->access.is_signed)
        value = (uint64_t)sign_extend(value, inst->access.size * 8U) & low_bits(ir_element_bits(inst->type));
    return value;
}

/* Every order and scope gets the strongest. */
static uint64_t load_atomically(const void *address, unsigned size)
{
    return size == 8 ? __atomic_load_n((const uint64_t *)address, __ATOMIC_SEQ_CST)
                     : __atomic_load_n((const uint32_t *)address, __ATOMIC_SEQ_CST);
}

static bool replace_atomically(void *address, unsigned size, uint64_t old, uint64_t value)
{
    return size == 8 ? __sync_bool_compare_and_swap((uint64_t *)address, old, value)
                     : __sync_bool_compare_and_swap((uint32_t *)address, (uint32_t)old, (uint32_t)value);
}

static uint64_t update_atomically(void *address, struct ir_access access, uint64_t a, uint64_t b)
{
    assert(access.size == 4 || access.size == 8);
    for (;;) {
        uint64_t old = load_atomically(address, access.size);
        if (access.atomic == IR_ATOMIC_LOAD)
            return old;
        uint64_t value = ir_eval_atomic((enum ir_atomic)access.atomic, access.size * 8U, old, a, b);
        if (replace_atomically(address, access.size, old, value))
            return old;
    }
}

/* Any instruction that involves no other work-item. */
static uint64_t execute(const struct machine *m, const struct item *item, const struct ir_inst *inst)
{
    const uint64_t args[] = {item->values[inst->args[0]], item->values[inst->args[1]],
                             item->values[inst->args[2]]};

    switch (inst->op) {
    case OP_NOP:
    case OP_YIELD: /* the next trip of its loop does */
    case OP_UNDEF: return 0;
    case OP_CONST: return inst->imm;
    case OP_QUERY: return query(m, item, (unsigned)inst->imm);
    case OP_LOAD: return load(address_of(m, item, inst), inst);
    case OP_STORE: memcpy(address_of(m, item, inst), &args[2], inst->access.size); return 0;
    case OP_ATOMIC: return update_atomically(address_of(m, item, inst), inst->access, args[1], args[2]);
    case OP_FENCE: __sync_synchronize(); return 0;
    case OP_CLOCK: return clock_ticks();
    default:
        assert(ir_has_flag(inst, OPF_PURE) && !ir_has_flag(inst, OPF_WIDE));
        return ir_eval((enum ir_op)inst->op, inst->type, ir_type_of(m->fn, inst->args[0]), inst->imm, args);
    }
}

/* A block's phis all read before any of them writes. */
static void enter_block(const struct machine *m, struct item *item, uint32_t target)
{
    const struct ir_block *block = ir_block_at(m->fn, target);
    unsigned edge = ir_pred_index(block, item->block);

    for (uint32_t i = 0; i < block->phis.count; i++)
        m->phi_values[i] = item->values[ir_at(m->fn, block->phis.items[i])->inputs[edge]];
    for (uint32_t i = 0; i < block->phis.count; i++)
        item->values[block->phis.items[i]] = m->phi_values[i];
    item->block = target;
    item->index = 0;
}

/* One turn. At a cross-lane operation, the item stays in front of it. */
static enum item_state run_item(const struct machine *m, struct item *item)
{
    bool has_polled = false;
    for (;;) {
        const struct ir_block *block = ir_block_at(m->fn, item->block);
        for (; item->index < block->insts.count; item->index++) {
            ir_ref ref = block->insts.items[item->index];
            const struct ir_inst *inst = ir_at(m->fn, ref);
            if (inst->op == OP_BARRIER) {
                item->index++;
                return ITEM_AT_BARRIER;
            }
            if (inst->op == OP_BALLOT || inst->op == OP_SHUFFLE)
                return ITEM_AT_CROSS_LANE;
            item->values[ref] = execute(m, item, inst);
            has_polled |= inst->op == OP_ATOMIC || inst->access.is_volatile;
        }
        if (block->exit == IR_EXIT_RETURN)
            return ITEM_DONE;

        uint32_t target = block->succs[block->exit == IR_EXIT_BRANCH && !item->values[block->condition]];
        bool goes_back = target <= item->block;
        enter_block(m, item, target);
        if (goes_back && m->has_cross_lane)
            return ITEM_AFTER_TRIP;
        if (goes_back && has_polled && m->fn->kernel->can_wait)
            return ITEM_READY;
    }
}

static struct ir_place place_of(const struct machine *m, const struct item *item)
{
    return item->state == ITEM_AFTER_TRIP ? ir_place_after_trip(item->block)
                                          : ir_place_in_block(&m->nest, item->block, item->index);
}

/* Of the lanes that wait for the rest of their wavefront, those at the earliest place. */
static uint64_t earliest_lanes(const struct machine *m, const struct item *lanes, unsigned count)
{
    uint64_t earliest = 0;
    struct ir_place best = {0};
    for (unsigned i = 0; i < count; i++) {
        if (lanes[i].state != ITEM_AT_CROSS_LANE && lanes[i].state != ITEM_AFTER_TRIP)
            continue;
        struct ir_place place = place_of(m, &lanes[i]);
        int order = earliest ? ir_compare_places(&m->nest, place, best) : -1;
        if (order < 0) {
            best = place;
            earliest = 0;
        }
        if (order <= 0)
            earliest |= UINT64_C(1) << i;
    }
    return earliest;
}

static uint64_t cross_lane_result(const struct ir_inst *inst, const struct item *lanes, uint64_t active,
                                  unsigned lane)
{
    if (inst->op == OP_SHUFFLE) {
        uint64_t source = lanes[lane].values[inst->args[1]];
        return source < 64 && (active >> source & 1) ? lanes[source].values[inst->args[0]] : 0;
    }
    uint64_t ballot = 0;
    for (uint64_t rest = active; rest; rest &= rest - 1)
        ballot |= lanes[__builtin_ctzll(rest)].values[inst->args[0]] << __builtin_ctzll(rest);
    return ballot;
}

static void release_lanes(const struct machine *m, struct item *lanes, uint64_t active)
{
    for (uint64_t rest = active; rest; rest &= rest - 1) {
        unsigned lane = (unsigned)__builtin_ctzll(rest);
        struct item *item = &lanes[lane];
        if (item->state == ITEM_AT_CROSS_LANE) {
            ir_ref ref = ir_block_at(m->fn, item->block)->insts.items[item->index++];
            item->values[ref] = cross_lane_result(ir_at(m->fn, ref), lanes, active, lane);
        }
        item->state = ITEM_READY;
    }
}

/* Gives each work-item that is ready one turn. False if all are now at a barrier or have ended. */
static bool run_round(const struct machine *m)
{
    bool any_ready = false;
    for (uint32_t i = 0; i < m->item_count; i++) {
        struct item *item = &m->items[i];
        if (item->state == ITEM_READY)
            item->state = run_item(m, item);
        any_ready |= item->state == ITEM_READY;
    }

    uint32_t wave_size = m->fn->kernel->wave_size;
    for (uint32_t i = 0; m->has_cross_lane && i < m->item_count; i += wave_size) {
        uint64_t active = earliest_lanes(m, &m->items[i], MIN(wave_size, m->item_count - i));
        release_lanes(m, &m->items[i], active);
        any_ready |= active != 0;
    }
    return any_ready;
}

/* False if nobody was waiting. */
static bool open_barrier(const struct machine *m)
{
    if (m->fn->kernel->is_stoppable && has_ended_a_work_item(m->launch->fault))
        return false;
    bool any = false;
    for (uint32_t i = 0; i < m->item_count; i++) {
        if (m->items[i].state == ITEM_AT_BARRIER) {
            m->items[i].state = ITEM_READY;
            any = true;
        }
    }
    return any;
}

static void run_group(struct machine *m, uint64_t number)
{
    const struct launch *launch = m->launch;
    m->item_count = 1;
    for (unsigned d = 0; d < 3; d++) {
        m->group_id[d] = (uint32_t)(number % launch->group_count[d]);
        number /= launch->group_count[d];
        m->size[d] = MIN(launch->group[d], launch->grid[d] - m->group_id[d] * launch->group[d]);
        m->item_count *= m->size[d];
    }

    for (uint32_t i = 0; i < m->item_count; i++) {
        struct item *item = &m->items[m->takes_turns ? i : 0];
        *item = (struct item){.flat_id = i, .values = item->values, .private_memory = item->private_memory};
        if (!m->takes_turns)
            run_item(m, item);
    }
    for (uint64_t round = 1; m->takes_turns && (run_round(m) || open_barrier(m)); round++)
        if (m->fn->kernel->polls && round % PATIENT_ROUNDS == 0) {
            *launch->idle_flag = true;
            sched_yield();
        }
}

static char *new_segment(struct arena *arena, uint32_t size)
{
    char *bytes = arena_alloc(arena, (size_t)size + SEGMENT_ALIGNMENT, 1);
    return bytes + (0 - (uintptr_t)bytes) % SEGMENT_ALIGNMENT;
}

static void prepare(void *context)
{
    struct machine *m = context;
    const struct ir_func *fn = m->fn;
    uint32_t most_phis = 0;

    for (uint32_t i = 0; i < fn->blocks.count; i++) {
        struct ir_block *block = ir_block_at(fn, i);
        most_phis = MAX(most_phis, block->phis.count);
        VEC_FOR_EACH (ref, block->insts) {
            enum ir_op op = (enum ir_op)ir_at(fn, *ref)->op;
            m->has_cross_lane |= op == OP_BALLOT || op == OP_SHUFFLE;
            m->takes_turns |= op == OP_BARRIER;
        }
    }
    m->takes_turns |= m->has_cross_lane || fn->kernel->can_wait;
    if (m->has_cross_lane) {
        assert(fn->kernel->wave_size <= 64);
        m->nest = ir_find_loops(&m->arena, fn);
    }

    const uint32_t *group = m->launch->group;
    size_t count = m->takes_turns ? (size_t)group[0] * group[1] * group[2] : 1;
    m->private_size = fn->kernel->private_size;
    if (fn->kernel->has_call_stack)
        m->private_size = 1U << private_size_log2(m->launch, m->private_size);
    m->phi_values = ARENA_ARRAY(&m->arena, uint64_t, most_phis);
    m->group_memory = new_segment(&m->arena, m->launch->group_size);
    m->items = ARENA_ARRAY(&m->arena, struct item, count);
    for (size_t i = 0; i < count; i++) {
        m->items[i].values = ARENA_ARRAY(&m->arena, uint64_t, fn->insts.count);
        m->items[i].private_memory = new_segment(&m->arena, m->private_size);
    }
}

bool interp_run_groups(const struct ir_func *fn, const struct launch *launch, uint32_t unit, uint64_t first,
                       uint64_t count)
{
    struct machine m = {.fn = fn, .launch = launch, .unit = unit};
    bool is_prepared = arena_try(&m.arena, prepare, &m);
    for (uint64_t i = 0; is_prepared && i < count && !launch->fault; i++)
        run_group(&m, first + i);
    arena_free(&m.arena);
    return is_prepared;
}
