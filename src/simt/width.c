/* How many slices run side by side in each region.
 *
 * More slices hide latency, spread a loop's overhead, and share what does not depend on their place: a
 * load whose address knows no row serves them all. They also need more registers, make more code, and in
 * a divergent loop wait longer for the slowest lane. A rough count of cycles weighs these up.
 *
 * Needs: needed values, slots.
 */
#include "simt/plan.h"

enum {
    ISSUE_WIDTH = 3, /* operations in a cycle */
    WINDOW = 120,    /* operations that the processor overlaps by itself */
    TRIPS = 16,      /* that a loop is taken to make */
    LOOP_OVERHEAD = 4,
    GATHER_WORK = 60,
    SPARE_REGISTERS = 3,
    CODE_BUDGET = 6000, /* instructions that cost as much as doubling the time */
    CLASSES = 4,        /* of values: by whether they vary with x, and with the row */
};

/* A loop of the region, or the region itself, without the loops inside it. */
struct scope {
    double frequency;
    double work[CLASSES];
    unsigned latency;            /* from one iteration to the next */
    unsigned registers[CLASSES]; /* at the most crowded point */
    bool diverges;
};

struct model {
    const struct plan *plan;
    const struct region *region;
    VEC(struct scope) scopes;
    double size[CLASSES];
    uint32_t *ready; /* by value: cycles after its iteration began */
    uint32_t first_position;
    int (*pressure)[CLASSES]; /* by position: changes in live registers, then their sums */
};

static unsigned class_of(unsigned ways)
{
    return (ways & BY_X ? 1 : 0) | (ways & BY_ROW ? 2 : 0);
}

static unsigned registers_of(const struct plan *plan, ir_ref ref)
{
    ir_type type = ir_type_of(plan->fn, ref);
    if (!(varies(plan, ref) & BY_LANE) || (type == IR_BOOL && plan->machine.has_mask_registers))
        return 0;
    return (ir_element_bits(type) + 31) / 32;
}

static bool is_gather(const struct plan *plan, const struct address *address)
{
    bool is_loaded = false;
    for (unsigned i = 0; address && i < address->index.count; i++)
        is_loaded |= plan->values[address->index.terms[i].value].is_loaded;
    return is_loaded;
}

static unsigned work_of(const struct plan *plan, ir_ref ref)
{
    const struct ir_inst *inst = ir_at(plan->fn, ref);
    if (inst->op == OP_ATOMIC || is_gather(plan, plan->values[ref].address))
        return GATHER_WORK;
    if (inst->op == OP_FDIV || inst->op == OP_FSQRT || (inst->op >= OP_DIV_S && inst->op <= OP_REM_U))
        return 12;
    if (inst->op == OP_BITCAST || inst->op == OP_CONST)
        return 0;
    return plan->values[ref].address ? 2 : MAX(registers_of(plan, ref), 1);
}

static unsigned latency_of(const struct ir_inst *inst)
{
    if (inst->op == OP_BITCAST)
        return 0;
    if (inst->op == OP_FDIV || inst->op == OP_FSQRT || inst->op == OP_FRSQRT || inst->op == OP_FRCP)
        return 14;
    if (ir_has_flag(inst, OPF_READS | OPF_COMPARES))
        return 6;
    return ir_is_float(inst->type) || inst->op == OP_MUL ? 4 : 2;
}

static void note_live(struct model *m, ir_ref ref, uint32_t from, uint32_t to)
{
    uint32_t last = m->plan->end_of[m->region->end - 1];
    int registers = (int)registers_of(m->plan, ref);
    unsigned class = class_of(varies(m->plan, ref));
    m->pressure[from - m->first_position][class] += registers;
    m->pressure[MIN(MAX(to, from), last) - m->first_position][class] -= registers;
}

/* A value that only passes a loop by is spilled at no cost worth counting, and so is one that it only reads.
 */
static void note_value(struct model *m, uint32_t scope, ir_ref ref)
{
    const struct plan *plan = m->plan;
    const struct value_plan *value = &plan->values[ref];
    const struct ir_inst *inst = ir_at(plan->fn, ref);
    if (!value->is_needed || value->is_carried)
        return;
    unsigned class = class_of(value->varies), work = inst->op == OP_PHI ? 0 : work_of(plan, ref);
    m->scopes.items[scope].work[class] += work;
    m->size[class] += MIN(work, 6);
    if (!value->is_saved)
        note_live(m, ref, value->position, value->last_use);
}

static void time_block(struct model *m, const struct ir_block *block, uint32_t first_block, bool from_phis)
{
    const struct ir_func *fn = m->plan->fn;
    for (uint32_t i = 0; i < block->phis.count + block->insts.count; i++) {
        ir_ref ref = i < block->phis.count ? block->phis.items[i] : block->insts.items[i - block->phis.count];
        struct ir_operands operands = ir_operands(fn, ref);
        bool is_source =
            from_phis ? ir_at(fn, ref)->op == OP_PHI && ir_at(fn, ref)->block == first_block : true;
        uint32_t ready = is_source;
        for (unsigned k = 0; k < operands.count; k++)
            if (ir_at(fn, operands.refs[k])->block >= first_block && operands.refs[k] < ref &&
                m->ready[operands.refs[k]])
                ready = MAX(ready, m->ready[operands.refs[k]] + latency_of(ir_at(fn, ref)));
        m->ready[ref] = m->plan->values[ref].is_needed && varies(m->plan, ref) ? ready : 0;
    }
}

static unsigned recurrence_of(const struct model *m, const struct ir_block *header)
{
    unsigned latency = m->ready[ir_block_at(m->plan->fn, header->latch)->condition];
    VEC_FOR_EACH (phi, header->phis)
        latency = MAX(latency, m->ready[ir_at(m->plan->fn, *phi)->inputs[1]]);
    return latency;
}

static void add_scope(struct model *m, uint32_t first, uint32_t end, double frequency, bool is_loop)
{
    const struct plan *plan = m->plan;
    uint32_t scope = m->scopes.count, latency = 0;
    VEC_PUSH(plan->fn->arena, m->scopes, {.frequency = frequency});
    for (uint32_t b = first; b < end; b++) {
        const struct ir_block *block = ir_block_at(plan->fn, b);
        if (is_loop_header(block) && b != first) {
            add_scope(m, b, block->latch + 1, MIN(frequency * TRIPS, 1e9), true);
            b = block->latch;
            continue;
        }
        time_block(m, block, first, is_loop);
        VEC_FOR_EACH (phi, block->phis)
            note_value(m, scope, *phi);
        VEC_FOR_EACH (ref, block->insts) {
            note_value(m, scope, *ref);
            latency = MAX(latency, m->ready[*ref]);
        }
        m->scopes.items[scope].work[class_of(varies(plan, block->condition))] +=
            varies(plan, block->condition) ? 2 : 0;
    }
    struct scope *made = &m->scopes.items[scope];
    made->latency = is_loop ? recurrence_of(m, ir_block_at(plan->fn, first)) : latency;
    made->diverges = is_loop && (varies(plan, ir_block_at(plan->fn, end - 1)->condition) & BY_LANE) &&
                     !plan->values[ir_block_at(plan->fn, end - 1)->condition].is_geometric;

    /* The scope's own values have all been noted, and none from around it lie inside its span yet. */
    int live[CLASSES] = {0}, most = -1;
    uint32_t from = first == m->region->first ? m->first_position : plan->end_of[first - 1] + 1;
    for (uint32_t at = from; at < plan->end_of[end - 1]; at++) {
        int weighted = 0;
        for (unsigned c = 0; c < CLASSES; c++) {
            live[c] += m->pressure[at - m->first_position][c];
            weighted += MAX(live[c], 0) * (c == 3 ? 4 : 1 + (c != 0));
        }
        for (unsigned c = 0; weighted > most && c < CLASSES; c++)
            made->registers[c] = (unsigned)MAX(live[c], 0);
        most = MAX(most, weighted);
    }
}

static double cycles_per_slice(const struct model *m, unsigned across, unsigned down)
{
    const double copies[CLASSES] = {1, across, down, across * down};
    double cycles = 0, size = 0;
    VEC_FOR_EACH (scope, m->scopes) {
        double work = LOOP_OVERHEAD, registers = SPARE_REGISTERS;
        for (unsigned c = 0; c < CLASSES; c++) {
            work += scope->work[c] * copies[c];
            registers += scope->registers[c] * copies[c];
        }
        if (registers > m->plan->machine.vector_registers)
            work *= 1 + 1.2 * (registers - m->plan->machine.vector_registers) / registers;
        double latency = scope == m->scopes.items ? scope->latency * MIN(1, work / WINDOW) : scope->latency;
        double waiting = scope->diverges ? 1 + 0.04 * copies[3] : 1;
        cycles += scope->frequency * waiting *
                  (MAX(work / ISSUE_WIDTH, latency) + 0.2 * MIN(work / ISSUE_WIDTH, latency));
    }
    for (unsigned c = 0; c < CLASSES; c++)
        size += m->size[c] * copies[c];
    return cycles / copies[3] * (1 + size / CODE_BUDGET);
}

static struct model model_region(const struct plan *plan, const struct region *region, uint32_t *ready)
{
    struct model m = {.plan = plan, .region = region, .ready = ready};
    m.first_position = region->first ? plan->end_of[region->first - 1] + 1 : 0;
    m.pressure = arena_alloc(plan->fn->arena, plan->end_of[region->end - 1] - m.first_position + 1,
                             sizeof *m.pressure);
    add_scope(&m, region->first, region->end, 1, false);
    return m;
}

/* The largest power of two that divides the slices along an axis, whose extent must be known. */
static unsigned most_slices(const struct plan *plan, unsigned d)
{
    return plan->shape.extent[d] ? MIN(1U << __builtin_ctz(plan->slicing.count[d]), MAX_SLICES) : 1;
}

static void choose_by_model(const struct plan *plan, struct region *region, uint32_t *ready)
{
    struct model m = model_region(plan, region, ready);
    double best = cycles_per_slice(&m, 1, 1);
    for (unsigned down = 1; down <= most_slices(plan, 1); down *= 2)
        for (unsigned across = 1; across <= most_slices(plan, 0) && across * down <= MAX_SLICES;
             across *= 2) {
            double cycles = cycles_per_slice(&m, across, down);
            if (cycles < 0.97 * best) {
                best = cycles;
                region->across = across;
                region->down = down;
            }
        }
}

/* Cuts a pinned number of slices as squarely as the tile allows. */
static void choose_pinned(const struct plan *plan, struct region *region, unsigned slices)
{
    for (unsigned count = 2; count <= MIN(slices, MAX_SLICES); count *= 2) {
        bool can_widen = region->across < most_slices(plan, 0),
             can_deepen = region->down < most_slices(plan, 1);
        if (can_widen && (region->across <= region->down || !can_deepen))
            region->across *= 2;
        else if (can_deepen)
            region->down *= 2;
    }
}

void choose_wavefronts(struct plan *plan)
{
    const struct ir_kernel *kernel = plan->fn->kernel;
    uint32_t *ready = ARENA_ARRAY(plan->fn->arena, uint32_t, plan->fn->insts.count);
    VEC_FOR_EACH (region, plan->regions) {
        if (region->is_uniform)
            continue;
        if (kernel->observes_wave)
            region->across = kernel->wave_size / plan->slicing.lanes;
        else if (plan->shape.width.slices && !kernel->can_wait)
            choose_pinned(plan, region, plan->shape.width.slices);
        else if (plan->slicing.lanes > 1)
            choose_by_model(plan, region, ready);
    }
}

/* Vectors lose where most of the work is gathers in a loop that the lanes leave at different times. */
bool prefers_one_lane(const struct plan *plan)
{
    const struct ir_func *fn = plan->fn;
    double vector_work = 0, scalar_work = 0;
    uint32_t divergent_until = 0;
    for (uint32_t b = 0; b < fn->blocks.count; b++) {
        const struct ir_block *block = ir_block_at(fn, b);
        if (is_loop_header(block) && plan->values[ir_block_at(fn, block->latch)->condition].is_loaded)
            divergent_until = MAX(divergent_until, block->latch + 1);
        double frequency = (double)(UINT64_C(1) << 4 * MIN(block->loop_depth, 8));
        VEC_FOR_EACH (ref, block->insts)
            if (plan->values[*ref].is_needed || is_derived(plan, *ref)) {
                vector_work +=
                    frequency * work_of(plan, *ref) * (b < divergent_until ? 3 : 1) / plan->slicing.lanes;
                scalar_work += frequency * (plan->values[*ref].address ? 2 : MIN(work_of(plan, *ref), 4));
            }
    }
    uint64_t items = plan->slicing.row_length ? plan->slicing.row_length : plan->shape.tile[0];
    return scalar_work * (double)items < vector_work * plan->slicing.count[0] * plan->slicing.lanes;
}
