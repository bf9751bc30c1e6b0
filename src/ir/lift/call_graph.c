/* Which functions are recursive: Tarjan's strongly connected components, found as calls are met.
 * And how large inlining makes each, which may be exponential in the size of the module. */
#include "hsail/symbol.h"
#include "ir/lift/calls.h"

enum { MAX_SEARCH_DEPTH = 2048, MAX_STATEMENTS = 1 << 22, MAX_INLINED_CALLS = 1 << 16 };

struct node {
    struct function_facts facts;
    uint32_t lowest; /* the earliest open node that it reaches */
    bool is_open;
};

struct call_graph {
    struct entry_map numbers; /* 1 + an index into `nodes` */
    VEC(struct node) nodes;
    ir_index_vec open;
};

static bool has_signature(const BrigDirectiveExecutable *function, const BrigDirectiveExecutable *signature)
{
    if (function->outArgCount != signature->outArgCount || function->inArgCount != signature->inArgCount)
        return false;
    for (uint32_t i = 0; i < formal_count(function); i++) {
        const BrigDirectiveVariable *a = formal_argument(function, i), *b = formal_argument(signature, i);
        if (a->type != b->type || brig_u64(a->dim) != brig_u64(b->dim))
            return false;
    }
    return true;
}

function_vec callees_of(struct lifter *l, const struct brig_module *module, const BrigInstBase *call)
{
    const uint32_t *operands = brig_list(module, call->operands).offsets;
    const void *operand = brig_operand(module, operands[call->opcode == BRIG_OPCODE_CALL ? 1 : 3]);
    function_vec callees = {0};
    if (call->opcode == BRIG_OPCODE_SCALL) {
        struct brig_list list = brig_list(module, ((const BrigOperandCodeList *)operand)->elements);
        for (uint32_t i = 0; i < list.count; i++)
            VEC_PUSH(l->arena, callees, hsail_resolve(l->program, module, list.offsets[i]));
        return callees;
    }
    uint32_t named = ((const BrigOperandCodeRef *)operand)->ref;
    if (call->opcode == BRIG_OPCODE_CALL)
        VEC_PUSH(l->arena, callees, hsail_resolve(l->program, module, named));
    for (uint32_t i = 0; call->opcode == BRIG_OPCODE_ICALL && i < l->program->indirect_function_count; i++) {
        struct hsail_definition function = l->program->indirect_functions[i];
        if (!has_signature((const BrigDirectiveExecutable *)function.entry, brig_code(module, named)))
            function.entry = NULL;
        VEC_PUSH(l->arena, callees, function);
    }
    return callees;
}

static void grow(struct growth *growth, struct growth more)
{
    growth->statements += MIN(more.statements, UINT32_MAX - growth->statements);
    growth->calls += MIN(more.calls, UINT32_MAX - growth->calls);
}

/* A call that enters the component gets a copy of all its members. */
static void close_component(struct call_graph *graph, uint32_t root, bool calls_itself)
{
    struct growth *whole = &graph->nodes.items[root].facts.growth;
    for (const uint32_t *member = &VEC_LAST(graph->open); *member != root; member--)
        grow(whole, graph->nodes.items[*member].facts.growth);
    bool is_cycle = calls_itself || VEC_LAST(graph->open) != root;
    while (graph->nodes.items[root].is_open) {
        struct node *member = &graph->nodes.items[VEC_POP(graph->open)];
        member->is_open = false;
        member->facts.growth = *whole;
        member->facts.cycle = is_cycle ? 1 + root : 0;
    }
}

static uint32_t visit(struct lifter *l, struct hsail_definition function, unsigned depth)
{
    struct call_graph *graph = l->call_graph;
    uint32_t *number = entry_map_at(l->arena, &graph->numbers, function.entry), self = graph->nodes.count;
    if (*number)
        return *number - 1;
    *number = 1 + self;
    VEC_PUSH(l->arena, graph->nodes, {.lowest = self, .is_open = true});
    VEC_PUSH(l->arena, graph->open, self);
    if (depth == MAX_SEARCH_DEPTH)
        lift_error(l, "calls in kernel '%s' nest past the limit of %d", l->kernel->name, MAX_SEARCH_DEPTH);

    const BrigDirectiveExecutable *code = (const BrigDirectiveExecutable *)function.entry;
    bool calls_itself = false;
    BRIG_FOR_EACH (entry, function.module, code->firstCodeBlockEntry, code->nextModuleEntry) {
        const BrigInstBase *inst = (const BrigInstBase *)entry;
        grow(&graph->nodes.items[self].facts.growth, (struct growth){.statements = 1});
        if (!brig_is_instruction(entry) || l->failed)
            continue;
        graph->nodes.items[self].facts.has_alloca |= inst->opcode == BRIG_OPCODE_ALLOCA;
        if (inst->opcode < BRIG_OPCODE_CALL || inst->opcode > BRIG_OPCODE_ICALL)
            continue;
        function_vec callees = callees_of(l, function.module, inst);
        VEC_FOR_EACH (callee, callees) {
            if (!callee->entry)
                continue;
            uint32_t other = visit(l, *callee, depth + 1);
            struct node *nodes = graph->nodes.items;
            calls_itself |= other == self;
            grow(&nodes[self].facts.growth, (struct growth){.calls = 1});
            if (nodes[other].is_open)
                nodes[self].lowest = MIN(nodes[self].lowest, nodes[other].lowest);
            else
                grow(&nodes[self].facts.growth, nodes[other].facts.growth);
        }
    }
    if (graph->nodes.items[self].lowest == self)
        close_component(graph, self, calls_itself);
    return self;
}

struct function_facts facts_of(struct lifter *l, struct hsail_definition function)
{
    if (!l->call_graph)
        l->call_graph = ARENA_NEW(l->arena, struct call_graph);
    uint32_t node = visit(l, function, 0);
    return l->call_graph->nodes.items[node].facts;
}

void check_growth(struct lifter *l)
{
    struct hsail_definition kernel = {.module = l->source->module, .entry = &l->source->entry->base};
    struct growth growth = facts_of(l, kernel).growth;
    if (growth.calls > MAX_INLINED_CALLS)
        lift_past_limit(l, MAX_INLINED_CALLS, "calls");
    else if (growth.statements > MAX_STATEMENTS)
        lift_past_limit(l, MAX_STATEMENTS, "statements");
}
