/* Fits a kernel into HSAIL's register budget, by linear scan. The finalizer rebuilds SSA from registers
 * and spill variables alike, so which values are spilled makes no difference to speed. */
#include "hlc/code.h"

enum { CLASS_C, CLASS_S, CLASS_D, CLASS_COUNT };
enum { C_BUDGET = 128, WORD_BUDGET = 2048 }; /* an s register is one word, a d register two */

struct interval {
    uint32_t start, end; /* positions of instructions */
    bool is_mentioned;
    struct interval *next_to_end; /* at the same position */
};

struct pool {
    VEC(uint32_t) free;
    uint32_t next, limit;
};

static unsigned class_of(const struct code *code, size_t index)
{
    return code->register_bits.items[index] / 32;
}

/* A value that is live into a loop is live to the loop's last backward branch. */
static void extend_over_loops(const struct code *code, struct interval *intervals)
{
    uint32_t count = code->instructions.count;
    uint32_t *last_branch = ARENA_ARRAY(code->arena, uint32_t, code->label_count + 1);
    uint32_t *next_loop = ARENA_ARRAY(code->arena, uint32_t, count + 1); /* the first head from here on */

    next_loop[count] = count;
    for (uint32_t at = count; at-- > 0;) {
        const struct instruction *inst = &code->instructions.items[at];
        if (inst->text)
            last_branch[inst->label] = MAX(last_branch[inst->label], at);
        next_loop[at] = !inst->text && last_branch[inst->label] ? at : next_loop[at + 1];
    }
    for (struct interval *i = intervals; i < intervals + code->register_bits.count; i++)
        for (uint32_t head = next_loop[i->start]; i->is_mentioned && head <= i->end;
             head = next_loop[head + 1])
            i->end = MAX(i->end, last_branch[code->instructions.items[head].label]);
}

static struct interval *find_intervals(const struct code *code)
{
    struct interval *intervals = ARENA_ARRAY(code->arena, struct interval, code->register_bits.count);

    for (uint32_t at = 0; at < code->instructions.count; at++) {
        const struct instruction *inst = &code->instructions.items[at];
        for (unsigned i = 0; i < inst->operand_count; i++) {
            if (inst->operands[i].kind != OPERAND_REGISTER)
                continue;
            struct interval *interval = &intervals[inst->operands[i].value];
            *interval = (struct interval){interval->is_mentioned ? interval->start : at, at, true, NULL};
        }
    }
    extend_over_loops(code, intervals);
    return intervals;
}

static struct home take_home(struct pool *pool)
{
    if (pool->free.count)
        return (struct home){VEC_POP(pool->free), false};
    return pool->next < pool->limit ? (struct home){pool->next++, false} : (struct home){0, true};
}

static struct home *scan(const struct code *code, struct interval *intervals, struct pool *pools)
{
    struct home *homes = ARENA_ARRAY(code->arena, struct home, code->register_bits.count);
    struct interval **ending = ARENA_ARRAY(code->arena, struct interval *, code->instructions.count);

    for (uint32_t at = 0; at < code->instructions.count; at++) {
        const struct instruction *inst = &code->instructions.items[at];
        for (unsigned i = 0; i < inst->result_count; i++) {
            size_t index = inst->operands[i].value;
            struct interval *interval = &intervals[index];
            if (interval->start != at)
                continue;
            homes[index] = take_home(&pools[class_of(code, index)]);
            if (!homes[index].is_spilled) {
                interval->next_to_end = ending[interval->end];
                ending[interval->end] = interval;
            }
        }
        for (const struct interval *ended = ending[at]; ended; ended = ended->next_to_end) {
            struct pool *pool = &pools[class_of(code, (size_t)(ended - intervals))];
            VEC_PUSH(code->arena, pool->free, homes[ended - intervals].number);
        }
    }
    return homes;
}

const struct home *code_assign_registers(const struct code *code)
{
    struct interval *intervals = find_intervals(code);
    struct pool wanted[CLASS_COUNT] = {{.limit = UINT32_MAX}, {.limit = UINT32_MAX}, {.limit = UINT32_MAX}};
    const struct home *homes = scan(code, intervals, wanted);

    if (wanted[CLASS_C].next <= C_BUDGET && wanted[CLASS_S].next + 2 * wanted[CLASS_D].next <= WORD_BUDGET)
        return homes;

    uint32_t d_limit = MIN(wanted[CLASS_D].next + MAX_OPERANDS, WORD_BUDGET / 4);
    struct pool limited[CLASS_COUNT] = {
        [CLASS_C] = {.next = MAX_OPERANDS, .limit = C_BUDGET},
        [CLASS_S] = {.next = MAX_OPERANDS, .limit = WORD_BUDGET - 2 * d_limit},
        [CLASS_D] = {.next = MAX_OPERANDS, .limit = d_limit},
    };
    return scan(code, intervals, limited);
}
