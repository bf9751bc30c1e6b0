/* A whole module: the launch, the functions and the kernel. A body is written first, and then whatever
 * it turns out to need in front of it. */
#include "generator.h"

#include <assert.h>
#include <string.h>

static void choose_features(struct generator *g)
{
    static const struct {
        unsigned feature, percent;
    } odds[] = {
        {HAS_I64, 50},
        {HAS_F32, 50},
        {HAS_F64, 30},
        {HAS_BRANCHES, 80},
        {HAS_LOOPS, 70},
        {HAS_JUMPS, 50},
        {HAS_RETURNS, 30},
        {HAS_GOTOS, 20},
        {HAS_CALLS, 15},
        {HAS_GROUP_IDS, 30},
        {HAS_BARRIERS | HAS_GROUP_IDS, 35},
        {HAS_PRIVATE, 30},
        {HAS_FLAT, 30},
        {HAS_ATOMICS, 35},
        {HAS_CROSS_LANE, 14},
        {HAS_HINTS, 60},
        {HAS_PRAGMAS, 60},
        {HAS_EQUIV, 30},
        {HAS_RARE_OPCODES, 50},
        {HAS_LATE_READS, 45},
        {HAS_MAIL, 75},
        {HAS_FAR_INDICES, 35},
    };
    for (unsigned i = 0; i < COUNT_OF(odds); i++)
        g->features |= chance(g, odds[i].percent) ? odds[i].feature : 0;
}

static void choose_group(struct generator *g, struct launch *launch)
{
    static const uint32_t shapes[][4] = {
        {1, 16, 1, 1},  {1, 32, 1, 1}, {1, 64, 1, 1}, {1, 64, 1, 1}, {1, 128, 1, 1},
        {1, 256, 1, 1}, {1, 1, 1, 1},  {2, 8, 8, 1},  {2, 1, 64, 1}, {2, 12, 4, 1},
        {2, 16, 16, 1}, {2, 32, 2, 1}, {2, 16, 4, 1}, {2, 4, 8, 1},  {2, 2, 16, 1},
        {3, 4, 4, 4},   {3, 8, 2, 2},  {3, 16, 2, 3}, {3, 1, 1, 32},
    };
    static const uint32_t largest[][3] = {{100, 1, 1}, {20, 7, 1}, {7, 5, 4}};
    const uint32_t *shape = PICK_FROM(g, shapes);
    bool is_odd = chance(g, 30);

    launch->dimensions = shape[0];
    for (unsigned d = 0; d < 3; d++)
        launch->group[d] = is_odd ? 1 + pick(g, largest[shape[0] - 1][d]) : shape[1 + d];
    g->group_item_count = launch->group[0] * launch->group[1] * launch->group[2];
}

static void choose_launch(struct generator *g)
{
    enum { MOST_ITEMS = 600 };
    struct launch *launch = &g->kernel.launch;
    choose_group(g, launch);

    uint32_t room = MOST_ITEMS / g->group_item_count, first = pick(g, launch->dimensions);
    bool has_partial_groups = chance(g, 45);
    g->item_count = 1;
    for (unsigned i = 0; i < 3; i++) {
        unsigned d = (first + i) % 3;
        uint32_t count = d < launch->dimensions ? 1 + pick(g, MIN(room, 5)) : 1;
        uint32_t missing = has_partial_groups && chance(g, 65) ? pick(g, launch->group[d]) : 0;
        room /= count;
        bool was_muted = begin_part(g);
        launch->group_count[d] = g->scope.is_muted ? 1 : count;
        end_part(g, was_muted);
        begin_part(g);
        launch->grid[d] = launch->group_count[d] * launch->group[d] - (g->scope.is_muted ? 0 : missing);
        end_part(g, was_muted);
        g->item_count *= launch->grid[d];
    }

    launch->packet_id = next_random(&g->state);
    launch->completion_signal = next_random(&g->state);

    struct random_arguments *arguments = &g->kernel.arguments;
    arguments->known[0] = launch->grid[0];
    arguments->known[1] = 1 + pick(g, 5);
    arguments->known[2] = 1 + pick(g, 2);
    arguments->known[3] = 1 + pick(g, 70);
    static const uint64_t far[] = {(1 << 30) - 50, (1U << 31) - 50, (UINT64_C(1) << 32) - 50,
                                   UINT64_C(1) << 40};
    bool has_offset = chance(g, 40);
    uint64_t least_offset = chance(g, 40) ? PICK_FROM(g, far) : 0;
    for (unsigned d = 0; has_offset && d < launch->dimensions; d++)
        arguments->global_offset[d] = least_offset + pick(g, 50);
}

static void choose_variables(struct generator *g)
{
    static const unsigned needs[TYPE_COUNT] = {0, 0, HAS_I64, HAS_F32, HAS_F64};
    bool is_crowded = g->in_kernel && chance(g, 15);
    for (unsigned type = 0; type < TYPE_COUNT; type++) {
        unsigned most = is_crowded && has(g, needs[type]) ? (type == TYPE_B1 ? 12 : 40) : 4;
        g->variable_count[type] = UNIFORM_VARIABLES + 1 + pick(g, most);
    }
}

static void emit_first_value(struct generator *g, enum value_type type, const char *name)
{
    unsigned bits = type_bits(type);
    if (type == TYPE_B1)
        emit_code(g, "mov_b1 %s, %s", name, random_condition(g));
    else if (chance(g, 50))
        load_input(g, type, name);
    else if (type >= TYPE_F32)
        emit_code(g, "cvt_f%u_s32 %s, %s", bits, name, random_index(g, 32).name);
    else
        emit_code(g, "mul_u%u %s, %s, <1|1|0x9e3779b1>", bits, name, random_index(g, bits).name);
}

/* What `text` does not mention is left out. */
static void mute_unless_mentioned(struct generator *g, const char *text, const char *name)
{
    g->scope.is_muted = !mentions(text, name);
}

static void initialise_variables(struct generator *g, const char *body)
{
    for (enum value_type type = 0; type < TYPE_COUNT; type++) {
        for (unsigned i = 0; i < g->variable_count[type]; i++) {
            const char *name = variable_name(g, type, i), *constant = pick_constant(g, type);
            g->scope = (struct scope){.reads_uniform = i < UNIFORM_VARIABLES || chance(g, 10), .bits = 32};
            mute_unless_mentioned(g, body, name);
            bool is_unused = begin_part(g);
            g->scope.is_muted |= chance(g, 40) && has(g, HAS_LATE_READS);
            bool is_constant = g->scope.is_muted;
            emit_first_value(g, type, name);
            g->scope.is_muted = is_unused || !is_constant;
            emit_code(g, "mov_%c%u %s, %s", type >= TYPE_F32 ? 'f' : 'b', type_bits(type), name, constant);
        }
    }
}

/* All variables go into one word, so all of them stay live to the end. */
static const char *emit_digest(struct generator *g)
{
    const char *digest = temporary(g, 32);
    emit_code(g, "mov_b32 %s, " CHECKSUM, digest);
    for (enum value_type type = 0; type < TYPE_COUNT; type++) {
        for (unsigned i = 0; i < g->variable_count[type]; i++) {
            struct scope outer = g->scope;
            const char *name = variable_name(g, type, i);
            bool is_skipped =
                chance(g, 10) || (g->variable_count[type] < 8 && !mentions(text_string(g->out), name));
            begin_part(g);
            g->scope.is_muted |= is_skipped;
            const char *value = bits_of_variable(g, type, name);
            if (type_bits(type) == 64) {
                const char *low = temporary(g, 32);
                emit_code(g, "expand_v2_b32_b64 (%s, <u>), %s; mad_u32 %s, <u>, 7, %s", low, value, low, low);
                value = low;
            }
            emit_code(g, "mad_u32 %s, %s, 31, %s", digest, digest, value);
            g->scope = outer;
        }
    }
    return digest;
}

struct parameter {
    const char *name, *home, *kind;
    unsigned bits;
    size_t offset;
};

enum { PARAMETER_COUNT = DYNAMIC_PARAMETER + 1 };

static struct parameter parameter(struct generator *g, unsigned number)
{
    if (number <= OUTPUT_COUNT)
        return (struct parameter){number ? arena_printf(g->arena, "%%out%u", number - 1) : "%in",
                                  arena_printf(g->arena, "$d%u", FIRST_ARGUMENT_REGISTER + number), "global",
                                  64, number * sizeof(void *)};
    number -= OUTPUT_COUNT + 1;
    bool is_known = number < KNOWN_COUNT;
    return (struct parameter){is_known ? arena_printf(g->arena, "%%n%u", number) : "%dynamic",
                              arena_printf(g->arena, "$s%u", FIRST_ARGUMENT_REGISTER + number),
                              is_known ? "value" : "group", 32,
                              offsetof(struct random_arguments, known) + number * sizeof(uint32_t)};
}

static void load_parameter(struct generator *g, struct parameter p)
{
    if (g->in_kernel)
        emit_code(g, "ld_kernarg_align(%u)_u%u %s, [%s]", p.bits / 8, p.bits, p.home, p.name);
    else
        emit_code(g, "kernargbaseptr_u64 $d99; ld_kernarg_u%u %s, [$d99+%zu]", p.bits, p.home, p.offset);
}

const char *read_parameter(struct generator *g, unsigned number)
{
    struct parameter p = parameter(g, number);
    if (has(g, HAS_LATE_READS))
        load_parameter(g, p);
    return p.home;
}

static void load_parameters(struct generator *g, const char *body)
{
    for (unsigned i = 0; i < PARAMETER_COUNT && !has(g, HAS_LATE_READS); i++) {
        mute_unless_mentioned(g, body, parameter(g, i).home);
        load_parameter(g, parameter(g, i));
    }
}

static void fill_arrays(struct generator *g, const char *body, const char *module)
{
    bool fills_group = false;
    for (unsigned i = g->in_kernel ? ARRAY_GROUP : ARRAY_PRIVATE; i < ARRAY_COUNT; i++) {
        const struct array *array = &g->arrays[i];
        bool is_private = array->segment == SEGMENT_PRIVATE;
        g->scope = (struct scope){.bits = 32};
        mute_unless_mentioned(g, is_private ? body : module,
                              array->symbol ? array->symbol : parameter(g, array->parameter).home);
        g->scope.is_muted |= i == ARRAY_EARLY_MAIL;
        fill_array(g, array);
        fills_group |= !is_private && !g->scope.is_muted;
    }
    g->scope.is_muted = !fills_group;
    emit_exchange(g, ARRAY_EARLY_MAIL, 1);
}

static void declare_arrays(struct generator *g, const char *code, unsigned first, unsigned end)
{
    for (const struct array *array = &g->arrays[first]; array < g->arrays + end; array++) {
        if (!array->symbol)
            continue;
        mute_unless_mentioned(g, code, array->symbol);
        declare_array(g, array);
    }
}

static void declare_locals(struct generator *g, const char *body)
{
    declare_arrays(g, body, ARRAY_PRIVATE, ARRAY_COUNT);
    mute_unless_mentioned(g, body, "%spilled");
    emit_code(g, "spill_u64 %%spilled[%u]", MAX_DEPTH);
}

/* Ends the text that is being written, and starts another. */
static const char *take_text(struct generator *g)
{
    assert(!g->out->failed);
    const char *text = arena_string(g->arena, text_string(g->out), g->out->length);
    text_free(g->out);
    g->scope = (struct scope){.bits = 32};
    return text;
}

static const char *join(struct generator *g, const char *first, const char *second)
{
    return arena_printf(g->arena, "%s%s", first, second);
}

/* In order: the parameters; maybe the variables; maybe a barrier, still in the first block; the arrays. */
static const char *add_prologue(struct generator *g, const char *body, const char *functions)
{
    bool variables_come_first = chance(g, 30);
    initialise_variables(g, body);
    const char *variables = take_text(g);
    fill_arrays(g, body, join(g, functions, body));
    const char *arrays = take_text(g);
    begin_part(g);
    if (g->in_kernel && has(g, HAS_BARRIERS) && chance(g, 60))
        emit_exchange(g, ARRAY_EARLY_MAIL, 0);
    arrays = join(g, take_text(g), arrays);
    body = join(g, variables_come_first ? join(g, variables, arrays) : join(g, arrays, variables), body);

    declare_locals(g, body);
    load_parameters(g, body);
    g->scope.is_muted = false;
    emit_code(g, "mov_b32 " CHECKSUM ", 1");
    return join(g, take_text(g), body);
}

static void begin_body(struct generator *g, bool is_uniform, int budget)
{
    choose_variables(g);
    g->budget = budget;
    g->scope = (struct scope){.is_uniform = is_uniform,
                              .has_variables = true,
                              .trips = g->in_kernel ? 1 : 6,
                              .bits = 32,
                              .sign = 'u'};
}

static const char *write_function(struct generator *g)
{
    bool is_uniform = has(g, HAS_BARRIERS) && chance(g, 40);
    unsigned done = new_label(g);
    begin_body(g, is_uniform, 1 + (int)pick(g, 8));
    emit_code(g, "ld_arg_u32 <W>, [%%x]; ld_arg_u64 <X>, [%%y][<0|8>]");
    g->scope.exits[g->scope.exit_count++] = (struct exit){done, is_uniform};
    emit_statements(g, 10);
    emit_label(g, done);
    emit_code(g, "st_arg_u32 %s, [%%r]; ret", emit_digest(g));

    const char *body = add_prologue(g, take_text(g), "");
    g->function_is_uniform[g->function_count] = is_uniform;
    return arena_printf(g->arena, "function &f%u(arg_u32 %%r)(arg_u32 %%x, arg_u64 %%y[2])\n{\n%s};\n",
                        g->function_count++, body);
}

static const char *write_kernel_body(struct generator *g)
{
    g->in_kernel = true;
    begin_body(g, true, 2 + (int)pick(g, chance(g, 15) ? 70 : 24));
    unsigned end = new_label(g);
    if (!has(g, HAS_BARRIERS) && chance(g, 25)) {
        emit_bounds_check(g, end);
        g->scope.is_uniform = false;
    }
    emit_statements(g, 100);
    if (has(g, HAS_BARRIERS | HAS_LOOPS) && chance(g, 30))
        emit_last_loop(g);
    begin_part(g);
    store_digest(g, emit_digest(g));
    g->scope.is_muted = false;
    emit_label(g, end);
    emit_code(g, "ret");
    return take_text(g);
}

static void write_signature(struct generator *g, const char *body)
{
    bool has_offset = mentions(body, "%offset"), is_restrict = chance(g, 50);
    text_puts(g->out, "prog kernel &random(");
    for (unsigned i = 0; i < PARAMETER_COUNT; i++) {
        struct parameter p = parameter(g, i);
        text_printf(g->out, "%skernarg_u%u %s", i ? (i % 5 ? ", " : ",\n    ") : "", p.bits, p.name);
    }
    text_puts(g->out, has_offset ? ", kernarg_u64 %offset[3])\n{\n" : ")\n{\n");

    begin_part(g);
    g->scope.is_muted = !has_offset && (g->scope.is_muted || !has(g, HAS_PRAGMAS));
    for (unsigned i = 0; i < PARAMETER_COUNT; i++) {
        struct parameter p = parameter(g, i);
        emit_code(g, "pragma \"halyard.arg\", \"%s\", \"%s\", \"T\", \"T\", %u", p.kind, p.name + 1,
                  p.bits == 64 && is_restrict ? 2 : 0);
    }
    if (has_offset)
        emit_code(g, "pragma \"halyard.arg\", \"global_offset\"");
}

static void write_globals(struct generator *g, const char *code)
{
    text_puts(g->out, "module &m:1:0:$full:$large:$default;\n");
    declare_arrays(g, code, ARRAY_GROUP, ARRAY_PRIVATE);
    const char *words = "0x3f800000";
    for (unsigned i = 1; i < TABLE_WORDS; i++)
        words = arena_printf(g->arena, "%s, %s", words, pick_constant(g, TYPE_I32));
    mute_unless_mentioned(g, code, "&table");
    emit_code(g, "align(8) readonly_u32 &table[%u] = u32[](%s)", TABLE_WORDS, words);
}

static const char *without_unused_labels(struct generator *g, const char *text)
{
    for (const char *line = text; *line;) {
        size_t length = strcspn(line, "\n") + 1;
        if (*line != '@' || mentions(text, arena_string(g->arena, line, length - 2)))
            text_append(g->out, line, length);
        line += length;
    }
    return take_text(g);
}

static const char *write_module(struct generator *g)
{
    const char *functions[MAX_FUNCTIONS] = {0}, *called = "";
    unsigned function_count = has(g, HAS_CALLS) ? 1 + pick(g, MAX_FUNCTIONS) : 0;
    for (unsigned i = 0; i < function_count; i++)
        functions[i] = write_function(g);

    const char *body = write_kernel_body(g);
    for (unsigned i = function_count; i--;)
        if (mentions(join(g, called, body), arena_printf(g->arena, "&f%u", i)))
            called = join(g, functions[i], called);
    body = add_prologue(g, body, called);

    write_signature(g, body);
    const char *code = arena_printf(g->arena, "%s%s%s};\n", called, take_text(g), body);
    write_globals(g, code);
    return without_unused_labels(g, join(g, take_text(g), code));
}

struct random_kernel generate_kernel(struct arena *arena, uint64_t seed, const bool *dropped, bool is_for_gpu)
{
    struct text out = {0};
    struct generator g = {.arena = arena,
                          .state = next_random(&seed),
                          .dropped = dropped,
                          .is_for_gpu = is_for_gpu,
                          .out = &out};

    choose_features(&g);
    choose_launch(&g);
    choose_arrays(&g);
    g.kernel.text = write_module(&g);
    for (unsigned i = 0; i < OUTPUT_COUNT; i++) {
        const struct array *array = &g.arrays[i];
        g.kernel.outputs[i] =
            (struct random_output){array->content, array_size(array), array->field_size, array->misalignment};
    }
    return g.kernel;
}
