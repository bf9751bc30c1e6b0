#include "finalize/llvm_entry.h"

#include "halyard/object.h"

#include <inttypes.h>
#include <string.h>

_Static_assert((size_t)HY_OBJECT_FRAME_ALIGNMENT == SIMT_FRAME_ALIGNMENT &&
                   (size_t)HY_OBJECT_GRID_LIMIT == LLVM_GRID_LIMIT,
               "the header must say what the code assumes");

/* The structures of halyard/object.h, which LLVM lays out for the target. */
#define LAUNCH_TYPE "{ptr, ptr, i32, i32, i32, i32, i32, i32, i32}"
#define ARGUMENT_TYPE "{ptr, i32, i32, i32}"
#define KERNEL_TYPE "{ptr, ptr, i32, i32, i32, i32, i32, i32, i32}"

enum field { ARGUMENTS, FRAME, GROUP_SIZE, DIMENSIONS, GRID, THREAD = GRID + 3, THREAD_COUNT };

/* The constant `[size x i8]`, without its type. */
static void write_bytes(struct text *out, const uint8_t *bytes, uint64_t size)
{
    if (!size || (!bytes[0] && memcmp(bytes, bytes + 1, size - 1) == 0)) {
        text_puts(out, "zeroinitializer");
        return;
    }
    text_puts(out, "c\"");
    for (uint64_t i = 0; i < size; i++)
        text_printf(out, "\\%02X", bytes[i]);
    text_puts(out, "\"");
}

/* Where the data holds an address in itself: there, its first byte moves with the data. */
static ir_index_vec find_addresses(struct arena *arena, const struct hsail_program *program,
                                   const uint8_t *at_zero)
{
    ir_index_vec places = {0};
    uint8_t *at_one = arena_alloc(arena, program->data_size, 1);
    hsail_write_data(program, at_one, 1);
    for (uint32_t at = 0; at < program->data_size; at++)
        if (at_zero[at] != at_one[at]) {
            VEC_PUSH(arena, places, at);
            at += sizeof(uint64_t) - 1;
        }
    return places;
}

/* Runs of bytes, with a pointer between each two. Bytes that a pointer leaves of its eight are zeros. */
void llvm_write_variables(struct llvm_writer *w, const struct hsail_program *program)
{
    uint8_t *data = arena_alloc(w->arena, program->data_size, 1);
    hsail_write_data(program, data, 0);
    ir_index_vec places = find_addresses(w->arena, program, data);
    uint32_t pointer_size = w->dialect->spaces[IR_SPACE_GLOBAL].pointer_bits / 8U, start = 0;

    text_puts(w->out, "\n@variables = internal global <{");
    VEC_FOR_EACH (place, places) {
        text_printf(w->out, "[%u x i8], ptr, ", *place - start);
        start = *place + pointer_size;
    }
    uint32_t rest = (uint32_t)program->data_size - start;
    text_printf(w->out, "[%u x i8]}> <{", rest);
    start = 0;
    VEC_FOR_EACH (place, places) {
        int64_t offset;
        memcpy(&offset, data + *place, sizeof offset);
        memset(data + *place, 0, sizeof offset);
        text_printf(w->out, "[%u x i8] ", *place - start);
        write_bytes(w->out, data + start, *place - start);
        text_printf(w->out, ", ptr getelementptr (i8, ptr @variables, i64 %" PRId64 "), ", offset);
        start = *place + pointer_size;
    }
    text_printf(w->out, "[%u x i8] ", rest);
    write_bytes(w->out, data + start, rest);
    text_printf(w->out, "}>, align %u\n", MAX(program->data_alignment, 1U));
}

/* An entry point in the making. */
struct caller {
    struct llvm_writer *w;
    const struct llvm_entry *entry;
    const uint16_t *group;
    struct llvm_value launch, frame; /* as a simt_entry takes them */
    struct llvm_value grid[3], group_count[3];
};

static struct llvm_value number(struct llvm_writer *w, uint32_t value)
{
    return llvm_constant(w, IR_I32, value);
}

static struct llvm_value with(struct llvm_writer *w, const char *opcode, struct llvm_value a, uint64_t b)
{
    return llvm_emit(w, strncmp(opcode, "icmp", 4) == 0 ? "i1" : a.type, "%s %s, %" PRIu64, opcode, a.typed,
                     b);
}

static struct llvm_value least(struct llvm_writer *w, struct llvm_value a, struct llvm_value b)
{
    return LLVM_CALL(w, a.type, llvm_intrinsic(w, "umin", a.type), a, b);
}

static struct llvm_value read_field(struct llvm_writer *w, unsigned field)
{
    const char *type = field <= FRAME ? "ptr" : "i32";
    struct llvm_value at =
        llvm_emit(w, "ptr", "getelementptr " LAUNCH_TYPE ", ptr %%launch, i32 0, i32 %u", field);
    return llvm_emit(w, type, "load %s, %s", type, at.typed);
}

static struct llvm_value past(struct llvm_writer *w, struct llvm_value pointer, size_t offset)
{
    return llvm_emit(w, "ptr", "getelementptr i8, %s, i32 %zu", pointer.typed, offset);
}

static struct llvm_value load_long(struct llvm_writer *w, struct llvm_value pointer, size_t offset)
{
    return llvm_emit(w, "i64", "load i64, %s", past(w, pointer, offset).typed);
}

/* Goes on if the condition holds. */
static void unless(struct llvm_writer *w, struct llvm_value condition, const char *otherwise)
{
    const char *next = llvm_new_label(w);
    llvm_do(w, "br %s, label %%%s, label %%%s", condition.typed, next, otherwise);
    llvm_start_block(w, next);
}

static void require(struct llvm_writer *w, struct llvm_value condition)
{
    unless(w, condition, "bad");
}

static void check_launch(struct caller *c)
{
    struct llvm_writer *w = c->w;
    const struct kernel_survey *survey = c->entry->survey;
    struct llvm_value frame_address = llvm_cast(w, "ptrtoint", c->frame, "i32");
    require(w, with(w, "icmp eq", with(w, "and", frame_address, SIMT_FRAME_ALIGNMENT - 1), 0));
    require(w, with(w, "icmp uge", read_field(w, GROUP_SIZE), survey->group_size));
    require(w, with(w, "icmp ult", with(w, "sub", read_field(w, DIMENSIONS), 1), 3));
    require(w, llvm_compare(w, "icmp ult", read_field(w, THREAD), read_field(w, THREAD_COUNT)));

    struct llvm_value total = llvm_constant(w, IR_I64, 1);
    for (unsigned d = 0; d < 3; d++) {
        c->grid[d] = read_field(w, GRID + d);
        struct llvm_value last = with(w, "sub", c->grid[d], 1);
        require(w, with(w, "icmp ult", last, LLVM_GRID_LIMIT - 1));
        if (survey->global_offset_at >= 0) {
            size_t at = (size_t)survey->global_offset_at + sizeof(uint64_t) * d;
            require(w, with(w, "icmp ult", load_long(w, read_field(w, ARGUMENTS), at), LLVM_GRID_LIMIT));
        }
        c->group_count[d] = with(w, "add", with(w, "udiv", last, c->group[d]), 1);
        total = llvm_binary(w, "mul", total, llvm_cast(w, "zext", c->group_count[d], "i64"));
        total = least(w, total, llvm_constant(w, IR_I64, UINT32_MAX));
    }
    struct llvm_value first = llvm_emit(w, "i64", "zext i32 %%first to i64");
    struct llvm_value end = llvm_binary(w, "add", first, llvm_emit(w, "i64", "zext i32 %%count to i64"));
    require(w, llvm_compare(w, "icmp ule", end, total));
}

static void set(const struct caller *c, size_t offset, struct llvm_value value)
{
    if (strcmp(value.type, "ptr") == 0)
        value = llvm_cast(c->w, "ptrtoint", value, "i64");
    llvm_do(c->w, "store %s, %s", value.typed, past(c->w, c->launch, offset).typed);
}

/* The fields of struct launch that widened programs read. */
static void fill_launch(const struct caller *c, struct llvm_value idle_flag)
{
    struct llvm_writer *w = c->w;
    struct llvm_value zero = llvm_constant(w, IR_I64, 0);
    set(c, offsetof(struct launch, kernarg), read_field(w, ARGUMENTS));
    set(c, offsetof(struct launch, data), llvm_value(w, "ptr", "@variables"));
    set(c, offsetof(struct launch, packet_id), zero);
    set(c, offsetof(struct launch, completion_signal), zero);
    for (unsigned d = 0; d < 3; d++) {
        set(c, offsetof(struct launch, grid) + sizeof(uint32_t) * d, c->grid[d]);
        set(c, offsetof(struct launch, group) + sizeof(uint32_t) * d, number(w, c->group[d]));
        set(c, offsetof(struct launch, group_count) + sizeof(uint32_t) * d, c->group_count[d]);
    }
    set(c, offsetof(struct launch, dimensions), read_field(w, DIMENSIONS));
    set(c, offsetof(struct launch, group_size), read_field(w, GROUP_SIZE));
    set(c, offsetof(struct launch, unit_count), read_field(w, THREAD_COUNT));
    set(c, offsetof(struct launch, idle_flag), idle_flag);
    set(c, offsetof(struct launch, fault), zero);
    llvm_do(w, "store %s, %s", read_field(w, THREAD).typed, c->frame.typed);
}

/* Runs some groups of one row from `group` on, at most `left`, and goes to %ran. Returns how many. */
static struct llvm_value run_some(const struct caller *c, struct llvm_value group, struct llvm_value left)
{
    struct llvm_writer *w = c->w;
    struct llvm_value id[3], extent[3];
    for (unsigned d = 0; d < 3; d++) {
        id[d] = llvm_binary(w, "urem", group, c->group_count[d]);
        group = llvm_binary(w, "udiv", group, c->group_count[d]);
        struct llvm_value items_left = llvm_binary(w, "sub", c->grid[d], with(w, "mul", id[d], c->group[d]));
        extent[d] = least(w, items_left, number(w, c->group[d]));
    }
    struct llvm_value whole_left = llvm_binary(w, "sub", with(w, "udiv", c->grid[0], c->group[0]), id[0]);
    struct llvm_value count =
        llvm_select(w, with(w, "icmp eq", whole_left, 0), number(w, 1), least(w, whole_left, left));

    for (unsigned i = 0; i < c->entry->variant_count; i++) {
        const char *next = llvm_new_label(w);
        for (unsigned d = 0; d < 3; d++)
            if (c->entry->shapes[i].extent[d])
                unless(w, with(w, "icmp eq", extent[d], c->entry->shapes[i].extent[d]), next);
        llvm_do(w, "call void %s(%s, %s, %s, %s, %s, %s)", c->entry->symbols[i], c->launch.typed,
                c->frame.typed, id[0].typed, id[1].typed, id[2].typed, count.typed);
        llvm_do(w, "br label %%ran");
        llvm_start_block(w, next);
    }
    llvm_do(w, "br label %%bad");
    return count;
}

static void write_return(struct llvm_writer *w, const char *label, enum hy_object_status status)
{
    llvm_start_block(w, label);
    llvm_do(w, "ret i32 %d", status);
}

static void write_runner(struct llvm_writer *w, const struct llvm_entry *entry, const char *symbol)
{
    llvm_begin_function(w,
                        arena_printf(w->arena, "i32 %s(ptr %%launch, i32 %%first, i32 %%count) #0", symbol));
    struct caller c = {.w = w, .entry = entry, .group = entry->shapes[0].tile};
    c.launch = llvm_emit(w, "ptr", "alloca [%zu x i8], align 8", sizeof(struct launch));
    struct llvm_value idle_flag = llvm_emit(w, "ptr", "alloca i32");
    c.frame = read_field(w, FRAME);
    check_launch(&c);
    fill_launch(&c, idle_flag);

    const char *before = w->label;
    llvm_do(w, "br label %%loop");
    llvm_start_block(w, "loop");
    struct llvm_value finished = llvm_emit(w, "i32", "phi i32 [0, %%%s], [%%next, %%ran]", before);
    struct llvm_value left = llvm_emit(w, "i32", "sub i32 %%count, %s", finished.name);
    unless(w, with(w, "icmp ne", left, 0), "done");
    struct llvm_value count = run_some(&c, llvm_emit(w, "i32", "add %s, %%first", finished.typed), left);

    llvm_start_block(w, "ran");
    llvm_do(w, "%%next = add %s, %s", finished.typed, count.name);
    struct llvm_value is_sound =
        with(w, "icmp eq", load_long(w, c.launch, offsetof(struct launch, fault)), 0);
    llvm_do(w, "br %s, label %%loop, label %%fault", is_sound.typed);
    write_return(w, "done", HY_OBJECT_DONE);
    write_return(w, "bad", HY_OBJECT_BAD_LAUNCH);
    write_return(w, "fault", HY_OBJECT_FAULT);
    llvm_end_function(w);
}

static const char *symbol_of(struct llvm_writer *w, const char *prefix, const struct hsail_kernel *kernel)
{
    return llvm_symbol(w, arena_printf(w->arena, "%s%s", prefix, kernel->name));
}

static const char *write_arguments(struct llvm_writer *w, const struct hsail_kernel *kernel)
{
    static const enum hy_object_argument_kind kinds[] = {
        [ARG_VALUE] = HY_OBJECT_VALUE,
        [ARG_GLOBAL] = HY_OBJECT_ADDRESS,
        [ARG_CONSTANT] = HY_OBJECT_ADDRESS,
        [ARG_GROUP] = HY_OBJECT_LOCAL,
        [ARG_GLOBAL_OFFSET] = HY_OBJECT_GLOBAL_OFFSET,
        [ARG_PRINTF_BUFFER] = HY_OBJECT_PRINTF_BUFFER,
    };
    const struct kernel_abi *abi = &kernel->abi;
    const char **names = (const char **)arena_alloc(w->arena, abi->arg_count, sizeof *names);
    for (uint32_t i = 0; i < abi->arg_count; i++) {
        size_t size = strlen(abi->args[i].name) + 1;
        names[i] = symbol_of(w, arena_printf(w->arena, "name%u.", i), kernel);
        text_printf(w->out, "%s = private constant [%zu x i8] ", names[i], size);
        write_bytes(w->out, (const uint8_t *)abi->args[i].name, size);
        text_puts(w->out, "\n");
    }
    const char *symbol = symbol_of(w, "arguments.", kernel);
    text_printf(w->out, "%s = private constant [%u x " ARGUMENT_TYPE "] [", symbol, abi->arg_count);
    for (uint32_t i = 0; i < abi->arg_count; i++)
        text_printf(w->out, "%s\n  " ARGUMENT_TYPE " {ptr %s, i32 %d, i32 %u, i32 %u}", i ? "," : "",
                    names[i], kinds[abi->args[i].kind], abi->args[i].offset, abi->args[i].size);
    text_puts(w->out, "]\n");
    return symbol;
}

void llvm_write_entry(struct llvm_writer *w, const struct llvm_entry *entry)
{
    const struct hsail_kernel *kernel = entry->kernel;
    const uint16_t *group = entry->shapes[0].tile;
    const char *runner = symbol_of(w, "hy_run_", kernel);
    write_runner(w, entry, runner);

    uint32_t frame_size = 0;
    for (unsigned i = 0; i < entry->variant_count; i++)
        frame_size = MAX(frame_size, entry->frame_sizes[i]);
    const char *arguments = write_arguments(w, kernel);
    text_printf(w->out,
                "%s = constant " KERNEL_TYPE
                " {ptr %s, ptr %s, i32 %u, i32 %u, i32 %u, i32 %u, i32 %u, i32 %u, i32 %u}\n",
                symbol_of(w, "hy_kernel_", kernel), runner, arguments, kernel->abi.arg_count,
                kernel->abi.kernarg_size, group[0], group[1], group[2], frame_size,
                entry->survey->group_size);
}
