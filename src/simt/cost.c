#include "simt/cost.h"

enum {
    WINDOW = 150, /* operations that the processor overlaps by itself */
    TRIPS = 16,   /* that a loop is taken to make */
    LOOP_OVERHEAD = 5,
    GATHER_WORK = 4, /* for each lane */
    LOCK_WORK = 40,
    MISPREDICTION = 16,
    DIVIDE_WORK = 12,
    LEAP_CYCLES = 100,
    RAGGED_WASTE = 3,
    SPARE_REGISTERS = 2,
    MASK_REGISTERS = 6,
    POINTER_REGISTERS = 8,
    CODE_BUDGET = 5000, /* instructions that are as bad as taking twice the time */
};

static const double per_cycle[PORT_COUNT] = {
    [PORT_MULTIPLY] = 2, [PORT_VECTOR] = 3, [PORT_LOAD] = 2, [PORT_STORE] = 1, [PORT_SCALAR] = 4};

struct modeller {
    struct cost_model model;
    const struct plan *plan;
    const struct region *region;
    uint32_t *ready; /* by value: cycles after its iteration began */
    uint32_t first_position;
    int (*pressure)[VALUE_CLASSES]; /* by position: the change in live registers */
};

static unsigned class_of(unsigned ways)
{
    return (ways & BY_X ? 1 : 0) | (ways & BY_ROW ? 2 : 0);
}

static unsigned registers_of(const struct plan *plan, ir_ref ref)
{
    ir_type type = ir_type_of(plan->fn, ref);
    if (!(varies(plan, ref) & BY_LANE))
        return ir_is_float(type); /* which its users will want in every lane */
    return type == IR_BOOL && plan->machine.has_mask_registers ? 0 : (ir_element_bits(type) + 31) / 32;
}

static bool is_gather(const struct plan *plan, ir_ref ref)
{
    const struct address *address = plan->values[ref].address;
    if (!address || !(address->varies & BY_LANE) || is_small_table(plan, ref))
        return false;
    uint64_t reach = ((uint64_t)address->pattern[plan->slicing.lanes / 4] - (uint64_t)address->pattern[0]) *
                     (uint64_t)address->scale;
    uint64_t members = plan->values[address->leader].address->bundle.count;
    return address->is_scattered || MIN(reach, 0 - reach) > MAX(members, 2) * 2 * plan->slicing.lanes *
                                                                ir_at(plan->fn, ref)->access.size / 4;
}

static bool divides(const struct ir_inst *inst)
{
    return inst->op == OP_FDIV || inst->op == OP_FSQRT || (inst->op >= OP_DIV_S && inst->op <= OP_REM_U);
}

/* In simple operations, for one slice. */
static unsigned work_of(const struct plan *plan, ir_ref ref)
{
    const struct ir_inst *inst = ir_at(plan->fn, ref);
    const struct address *address = plan->values[ref].address;
    unsigned lanes = plan->slicing.lanes;
    if (inst->op == OP_ATOMIC)
        return inst->access.space == IR_SPACE_GROUP || !address->varies ? 3 * lanes : LOCK_WORK * lanes;
    if (is_gather(plan, ref))
        return (is_record(plan, ref) ? 1 : GATHER_WORK) * lanes;
    if (address && (address->varies & BY_LANE) && (address->is_indexed || plan->slicing.is_flat))
        return 3;
    if (divides(inst))
        return DIVIDE_WORK;
    if (inst->op == OP_FRSQRT || inst->op == OP_FRCP || inst->op == OP_MULHI_S || inst->op == OP_MULHI_U)
        return 5;
    if (inst->op == OP_BITCAST || inst->op == OP_CONST || inst->op == OP_FNEG || inst->op == OP_PHI)
        return 0;
    return MAX(registers_of(plan, address && inst->op == OP_STORE ? inst->args[2] : ref), 1);
}

static enum port port_of(const struct plan *plan, ir_ref ref)
{
    const struct ir_inst *inst = ir_at(plan->fn, ref);
    if (inst->access.size)
        return inst->op == OP_STORE ? PORT_STORE : PORT_LOAD;
    if (!(varies(plan, ref) & BY_LANE) && !ir_is_float(inst->type))
        return PORT_SCALAR;
    return inst->op == OP_FMA || inst->op == OP_FMUL || inst->op == OP_MUL ? PORT_MULTIPLY : PORT_VECTOR;
}

static unsigned latency_of(const struct ir_inst *inst)
{
    if (inst->op == OP_BITCAST || inst->op == OP_FNEG || inst->op == OP_PHI)
        return 0;
    if (divides(inst) || inst->op == OP_FRSQRT || inst->op == OP_FRCP)
        return 14;
    if (ir_has_flag(inst, OPF_READS | OPF_COMPARES))
        return 5;
    return ir_is_float(inst->type) || inst->op == OP_MUL ? 4 : 2;
}

static void note_address(struct scope *scope, const struct plan *plan, ir_ref ref)
{
    const struct address *address = plan->values[ref].address;
    double *work = scope->work[class_of(address->varies)];
    scope->leaps |= address->leap.value != IR_NONE;
    if (address->is_indexed)
        work[PORT_VECTOR] += 4;
    for (unsigned i = 0; i < address->base.count; i++)
        if ((varies(plan, address->base.terms[i].value) & BY_ROW) &&
            ir_at(plan->fn, address->base.terms[i].value)->op != OP_QUERY) {
            scope->row_pointers++;
            break;
        }
}

/* A value that a loop only reads is not counted in it: spilled, it is a memory operand. */
static void note_value(struct modeller *m, uint32_t scope_number, ir_ref ref)
{
    const struct plan *plan = m->plan;
    const struct value_plan *value = &plan->values[ref];
    struct scope *scope = &m->model.scopes.items[scope_number];
    if (!value->is_needed || value->is_carried || ir_at(plan->fn, ref)->op == OP_CONST)
        return;
    unsigned class = class_of(value->varies), work = work_of(plan, ref);
    scope->work[class][port_of(plan, ref)] += work;
    m->model.size[class] += MIN(work, 6);
    m->model.gathers |= is_gather(plan, ref);
    if (value->address)
        note_address(scope, plan, ref);
    if (value->is_saved)
        return;
    uint32_t until = MIN(MAX(value->last_use, value->position), plan->end_of[m->region->end - 1]);
    m->pressure[value->position - m->first_position][class] += (int)registers_of(plan, ref);
    m->pressure[until - m->first_position][class] -= (int)registers_of(plan, ref);
}

/* In a loop, only the chains that start at its phis hold up the next iteration. */
static void time_value(struct modeller *m, ir_ref ref, uint32_t first_block, bool is_loop)
{
    const struct ir_func *fn = m->plan->fn;
    const struct ir_inst *inst = ir_at(fn, ref);
    struct ir_operands operands = ir_operands(fn, ref);
    bool is_carried_round = inst->op == OP_PHI && inst->block == first_block;
    uint32_t ready = !is_loop || is_carried_round;
    for (unsigned i = 0; !is_carried_round && i < operands.count; i++)
        if (ir_at(fn, operands.refs[i])->block >= first_block && m->ready[operands.refs[i]])
            ready = MAX(ready, m->ready[operands.refs[i]] + latency_of(inst));
    m->ready[ref] = m->plan->values[ref].is_needed && varies(m->plan, ref) ? ready : 0;
}

/* A bound that was loaded before the loop, such as the end of a sparse row. */
static bool is_bounded_by_memory(const struct plan *plan, ir_ref condition, const struct ir_block *header)
{
    const struct ir_inst *test = ir_at(plan->fn, condition);
    for (unsigned i = 0; ir_has_flag(test, OPF_COMPARES) && i < 2; i++) {
        const struct ir_inst *side = ir_at(plan->fn, test->args[i]);
        if (plan->values[test->args[i]].is_loaded &&
            (side->op == OP_LOAD || ir_block_at(plan->fn, side->block) < header))
            return true;
    }
    return false;
}

static void finish_loop(struct modeller *m, struct scope *scope, const struct ir_block *header)
{
    const struct plan *plan = m->plan;
    ir_ref condition = ir_block_at(plan->fn, header->latch)->condition;
    scope->latency = 0;
    VEC_FOR_EACH (phi, header->phis)
        scope->latency = MAX(scope->latency, m->ready[ir_at(plan->fn, *phi)->inputs[1]]);
    scope->diverges = (varies(plan, condition) & BY_LANE) && !plan->values[condition].is_geometric;
    if (!scope->diverges)
        return;
    scope->is_ragged = is_bounded_by_memory(plan, condition, header);
    scope->masks[class_of(varies(plan, condition))]++;
    VEC_FOR_EACH (result, ir_block_at(plan->fn, header->latch + 1)->phis) {
        scope->registers[class_of(varies(plan, *result))] += registers_of(plan, *result);
        scope->work[class_of(varies(plan, *result))][PORT_VECTOR]++;
    }
}

static void find_peak_pressure(const struct modeller *m, struct scope *scope, uint32_t from, uint32_t to)
{
    static const int weights[VALUE_CLASSES] = {1, 2, 2, 4};
    int live[VALUE_CLASSES] = {0}, most = -1;
    for (uint32_t at = from; at < to; at++) {
        int weighted = 0;
        for (unsigned c = 0; c < VALUE_CLASSES; c++) {
            live[c] += m->pressure[at - m->first_position][c];
            weighted += MAX(live[c], 0) * weights[c];
        }
        for (unsigned c = 0; weighted > most && c < VALUE_CLASSES; c++)
            scope->registers[c] = (unsigned)MAX(live[c], 0);
        most = MAX(most, weighted);
    }
}

static void note_branch(struct modeller *m, struct scope *scope, const struct ir_block *block)
{
    unsigned ways = varies(m->plan, block->condition);
    if (!ways || m->plan->values[block->condition].is_geometric)
        return;
    m->model.branches_on_data = true;
    if (ways & BY_LANE) {
        scope->work[class_of(ways)][PORT_VECTOR] += 1;
        scope->masks[class_of(ways)] |= 1;
    } else {
        scope->stalls += is_if_head(block) ? MISPREDICTION / 6.0 : (double)MISPREDICTION / TRIPS;
    }
}

/* From the ranges of a counter's start and limit, where those tell. */
static double likely_trips(const struct plan *plan, uint32_t header)
{
    const struct ir_func *fn = plan->fn;
    const struct ir_inst *test = ir_at(fn, ir_block_at(fn, ir_block_at(fn, header)->latch)->condition);
    const struct ir_inst *next = ir_at(fn, test->args[0]), *counter = ir_at(fn, next->args[0]);
    if (test->op == OP_CONST && !test->imm)
        return 1;
    if ((test->op != OP_LT_S && test->op != OP_LT_U) || next->op != OP_ADD || counter->block != header)
        return TRIPS;
    /* A counter that varies has been made its start plus a uniform count. */
    ir_ref start = counter->op == OP_PHI ? counter->inputs[0] : counter->args[0];
    double first = (double)ir_range_of(&plan->item, start).low,
           step = (double)ir_range_of(&plan->item, next->args[1]).low;
    double trips = ((double)ir_range_of(&plan->item, test->args[1]).high - first) / MAX(step, 1);
    return step > 0 && trips < TRIPS ? MAX(trips, 1) : TRIPS;
}

static void add_scope(struct modeller *m, uint32_t first, uint32_t end, double frequency, bool is_loop)
{
    const struct plan *plan = m->plan;
    uint32_t number = m->model.scopes.count, latency = 0;
    VEC_PUSH(plan->fn->arena, m->model.scopes, {.frequency = frequency});
    for (uint32_t b = first; b < end; b++) {
        const struct ir_block *block = ir_block_at(plan->fn, b);
        if (is_loop_header(block) && b != first) {
            add_scope(m, b, block->latch + 1, MIN(frequency * likely_trips(plan, b), 1e9), true);
            b = block->latch;
            continue;
        }
        for (uint32_t i = 0; i < block->phis.count + block->insts.count; i++) {
            ir_ref ref =
                i < block->phis.count ? block->phis.items[i] : block->insts.items[i - block->phis.count];
            time_value(m, ref, first, is_loop);
            note_value(m, number, ref);
            latency = MAX(latency, m->ready[ref]);
        }
        note_branch(m, &m->model.scopes.items[number], block);
    }
    struct scope *scope = &m->model.scopes.items[number];
    scope->latency = latency;
    find_peak_pressure(m, scope, first == m->region->first ? m->first_position : plan->end_of[first - 1] + 1,
                       plan->end_of[end - 1]);
    if (is_loop)
        finish_loop(m, scope, ir_block_at(plan->fn, first));
}

struct cost_model model_region(const struct plan *plan, const struct region *region, uint32_t *ready)
{
    struct modeller m = {.model.plan = plan, .plan = plan, .region = region, .ready = ready};
    m.first_position = region->first ? plan->end_of[region->first - 1] + 1 : 0;
    m.pressure = arena_alloc(plan->fn->arena, plan->end_of[region->end - 1] - m.first_position + 1,
                             sizeof *m.pressure);
    double frequency = 1;
    for (uint32_t depth = ir_block_at(plan->fn, region->first)->loop_depth; depth > 0; depth--)
        frequency = MIN(frequency * TRIPS, 1e9);
    add_scope(&m, region->first, region->end, frequency, false);
    return m.model;
}

static double excess(double wanted, double available)
{
    return MAX(wanted - available, 0);
}

static double cycles_in(const struct scope *scope, struct simt_machine machine, const double copies[],
                        bool is_loop)
{
    double work[PORT_COUNT] = {[PORT_SCALAR] = LOOP_OVERHEAD}, registers = SPARE_REGISTERS, masks = 0;
    for (unsigned c = 0; c < VALUE_CLASSES; c++) {
        for (unsigned port = 0; port < PORT_COUNT; port++)
            work[port] += scope->work[c][port] * copies[c];
        registers += scope->registers[c] * copies[c];
        masks += scope->masks[c] * copies[c];
    }
    work[PORT_VECTOR] += work[PORT_MULTIPLY];
    /* The more values lack a register, the more of the operations go through memory. */
    double spilled = machine.has_mask_registers
                         ? excess(registers, machine.vector_registers) / registers +
                               excess(masks, 2 * MASK_REGISTERS) / (masks + registers)
                         : excess(registers + masks / 2, machine.vector_registers) / (registers + masks);
    work[PORT_STORE] += 0.7 * spilled * work[PORT_VECTOR];
    work[PORT_LOAD] +=
        1.5 * spilled * work[PORT_VECTOR] + excess(scope->row_pointers * copies[2], POINTER_REGISTERS);

    double slowest = 0, total = 0;
    for (unsigned port = 0; port < PORT_COUNT; port++) {
        slowest = MAX(slowest, work[port] / per_cycle[port]);
        total += port == PORT_MULTIPLY ? 0 : work[port];
    }
    double latency = is_loop ? scope->latency : scope->latency * MIN(1, total / WINDOW);
    double cycles = MAX(slowest, latency) + 0.1 * MIN(slowest, latency) + 0.05 * total + 20 * spilled;
    /* Neighbouring rows are more alike than slices side by side, so lanes wait less for each other. */
    double waiting = scope->diverges ? 1 + 0.05 * copies[1] + 0.025 * copies[2] : 1;
    return cycles * waiting * (scope->is_ragged ? RAGGED_WASTE : 1) + scope->stalls +
           (scope->leaps ? LEAP_CYCLES : 0);
}

double cycles_per_slice(const struct cost_model *model, unsigned across, unsigned down)
{
    const double copies[VALUE_CLASSES] = {1, across, down, across * down};
    double cycles = 0, size = 0;
    VEC_FOR_EACH (scope, model->scopes)
        cycles +=
            scope->frequency * cycles_in(scope, model->plan->machine, copies, scope != model->scopes.items);
    for (unsigned c = 0; c < VALUE_CLASSES; c++)
        size += model->size[c] * copies[c];
    /* In a kernel of many regions, each has its share of the budget. */
    return cycles / copies[3] * (1 + size * MAX(1, model->plan->regions.count / 8.0) / CODE_BUDGET);
}
