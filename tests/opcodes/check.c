#include "check.h"

#include "ir/lift.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct job {
    struct arena arena;
    struct diag diag;
    struct kernel_check kernel;
    unsigned faults;
    uint64_t fault;
};

static void check_run(struct job *job, const struct hsail_program *program, const char *where)
{
    const struct kernel_check *kernel = &job->kernel;
    struct diag failure = {0};
    if (job->fault) {
        const struct ir_func *fn =
            ir_lift(&job->arena, program, program->kernels, (struct lift_options){0}, &failure);
        ir_describe_fault(fn->kernel, job->fault, &failure);
    }
    if (kernel->failure ? !strstr(diag_string(&failure), kernel->failure) : job->fault != 0) {
        print_error("%s: the launch ended with '%s'\n", where, diag_string(&failure));
        job->faults++;
    }
    diag_free(&failure);
    if (kernel->check)
        job->faults += kernel->check(kernel->context, where);
}

/* For the test that all opcodes have been run. */
static void log_opcodes(const struct brig_module *module)
{
    static bool is_logged[UINT16_MAX + 1];
    const char *path = getenv("OPCODE_LOG");
    FILE *log = path ? fopen(path, "a") : NULL;
    if (!log)
        return;
    BRIG_FOR_EACH (entry, module, module->code_begin, module->code_end) {
        const BrigInstBase *inst = (const BrigInstBase *)entry;
        if (brig_is_instruction(entry) && !is_logged[inst->opcode]) {
            fprintf(log, "%u\n", inst->opcode);
            is_logged[inst->opcode] = true;
        }
    }
    fclose(log);
}

static void run_natively(struct job *job, const struct runner *runner)
{
    const struct kernel_check *kernel = &job->kernel;
    for (enum cpu_target target = 0; target < CPU_TARGET_COUNT; target++) {
        for (uint8_t lanes = 0; lanes <= 1 && processor_runs(target); lanes++) {
            const char *where =
                arena_printf(&job->arena, "%s%s", cpu_setting_name(target), lanes ? ", one lane" : "");
            memset(kernel->output, 0xa5, kernel->output_size);
            if (runner_execute(runner, kernel->launch, (struct cpu_setting){target, {lanes, lanes}}))
                check_run(job, runner->program, where);
        }
    }
}

static void run_on_gpu(struct job *job, const struct runner *runner)
{
    const struct kernel_check *kernel = &job->kernel;
    if (kernel->not_for_gpus) {
        print_message("skipped: %s\n", kernel->not_for_gpus);
        return;
    }
    struct region memory =
        kernel->memory.size ? kernel->memory : (struct region){kernel->output, kernel->output_size};
    memset(kernel->output, 0xa5, kernel->output_size);
    enum gpu_result result = runner_launch_on_gpu(runner, kernel->launch, &memory, 1);
    if (result == GPU_RAN)
        check_run(job, runner->program, named_gpu()->id);
    if (result == GPU_BEYOND_DEVICE) {
        print_message("skipped %s: %s", kernel->name ? kernel->name : "a kernel", diag_string(&job->diag));
        diag_free(&job->diag);
    }
}

static void run_job(void *context)
{
    struct job *job = context;
    struct kernel_check *kernel = &job->kernel;
    struct runner runner = {
        .arena = &job->arena, .diag = &job->diag, .first_item = kernel->first_item, .fault = &job->fault};
    if (!runner_build(&runner, kernel->text))
        return;
    kernel->launch.group_size = runner.survey.group_size;

    memset(kernel->output, 0xa5, kernel->output_size);
    if (runner_interpret(&runner, kernel->launch))
        check_run(job, runner.program, "interpreter");
    if (gpu_is_named())
        run_on_gpu(job, &runner);
    else
        run_natively(job, &runner);
    log_opcodes(runner.program->modules[0]);
}

unsigned run_everywhere(struct kernel_check kernel)
{
    struct job job = {.kernel = kernel};
    assert_true(arena_try(&job.arena, run_job, &job));
    if (job.diag.error_count)
        print_error("%s", diag_string(&job.diag));
    job.faults += job.diag.error_count;
    diag_free(&job.diag);
    arena_free(&job.arena);
    return job.faults;
}

unsigned run_cases(struct text *text, struct cases cases)
{
    _Alignas(16) const uint64_t arguments[] = {(uintptr_t)cases.sources, (uintptr_t)cases.found};
    struct launch launch = {.kernarg = arguments,
                            .grid = {cases.count, 1, 1},
                            .group = {cases.group_items, 1, 1},
                            .dimensions = 1};
    unsigned faults = run_everywhere((struct kernel_check){.text = text_string(text),
                                                           .launch = launch,
                                                           .name = cases.name,
                                                           .memory = cases.memory,
                                                           .output = cases.found,
                                                           .output_size = cases.found_size,
                                                           .check = cases.check});
    text_free(text);
    return faults;
}

enum { MAX_CASES = 24, MAX_OPERANDS = 5, ITEMS = 37 };
enum mode { MODE_VARYING, MODE_UNIFORM, MODE_CONSTANT, MODE_MIXED, MODE_COUNT };

/* One opcode at one width. Operand 0 is the result. */
struct subject {
    const struct opcode_row *row;
    char opcode[64], types[MAX_OPERANDS + 1];
    bool is_for_gpu;
    unsigned width, operand_count, case_count;
    uint64_t operands[MAX_CASES][MAX_OPERANDS];
    unsigned tildes[MAX_CASES];
    uint64_t results[MAX_CASES][MODE_COUNT][ITEMS];
    uint64_t scratch[ITEMS][2];
};

static unsigned bits_of(char type)
{
    return type == 'c' ? 1 : type == 'h' ? 16 : type == 'x' || type == 'd' ? 64 : 32;
}

static uint64_t parse_float(const char *word, bool is_single)
{
    const struct {
        const char *name;
        uint64_t single, wide;
    } named[] = {
        {"tiny", 1, 1},
        {"least", 0x00800000, 0x0010000000000000},
        {"most", 0x7f7fffff, 0x7fefffffffffffff},
        {"snan", 0x7fa00000, 0x7ff4000000000000},
    };
    uint64_t is_negative = *word == '-', bits = 0;
    for (size_t i = 0; i < COUNT_OF(named); i++)
        if (strcmp(word + is_negative, named[i].name) == 0)
            return is_single ? named[i].single | is_negative << 31 : named[i].wide | is_negative << 63;

    char *end;
    float single = strtof(word, &end);
    double wide = strtod(word, &end);
    assert_string_equal(end, "");
    memcpy(&bits, is_single ? (void *)&single : (void *)&wide, is_single ? sizeof single : sizeof wide);
    return bits;
}

static uint64_t parse_value(const char *word, char type)
{
    uint64_t all = low_bits(bits_of(type));
    if (type == 's' || type == 'd')
        return parse_float(word, type == 's');
    if (strcmp(word, "min") == 0 || strcmp(word, "max") == 0)
        return all / 2 + (word[1] == 'i');
    char *end;
    uint64_t value = strtoull(word, &end, 0);
    assert_string_equal(end, "");
    return value & all;
}

static void parse_cases(struct subject *subject)
{
    const char *at = subject->row->cases;
    char word[64];
    for (int used; *at; subject->case_count++) {
        unsigned k = subject->case_count;
        assert_true(k < MAX_CASES);
        for (unsigned i = 1; i < subject->operand_count; i++, at += used) {
            assert_int_equal(sscanf(at, " %63[^ =,]%n", word, &used), 1);
            subject->operands[k][i] = parse_value(word, subject->types[i]);
        }
        assert_int_equal(sscanf(at, " = %63[^,]%n", word, &used), 1);
        subject->tildes[k] = (unsigned)strspn(word, "~");
        subject->operands[k][0] = parse_value(word + subject->tildes[k], subject->types[0]);
        at += used + (at[used] == ',');
    }
}

static void write_register(struct text *out, char type, unsigned number)
{
    text_printf(out, "$%c%u", type == 'c' ? 'c' : bits_of(type) == 64 ? 'd' : 's', number);
}

/* $d6 is the operands, $d7 the results, $d8 this work-item's number and $d5 a zero that seems to vary. */
static void write_source(struct text *out, const struct subject *subject, unsigned k, enum mode mode,
                         unsigned i)
{
    char type = subject->types[i];
    unsigned bits = MAX(bits_of(type), 32), row_size = sizeof subject->operands[0];
    char letter = bits == 64 ? 'd' : 's';

    if (mode == MODE_CONSTANT || (mode == MODE_MIXED && i > 1)) {
        text_printf(out, "mov_b%u $%c%u, 0x%" PRIx64 ";\n", bits, letter, i, subject->operands[k][i]);
    } else {
        if (mode == MODE_VARYING)
            text_printf(out, "add_u64 $d10, $d8, %u; rem_u64 $d10, $d10, %u; mad_u64 $d10, $d10, %u, $d6;\n",
                        k, subject->case_count, row_size);
        else
            text_printf(out, "add_u64 $d10, $d6, %u;%s\n", k * row_size,
                        mode == MODE_MIXED ? " add_u64 $d10, $d10, $d5;" : "");
        text_printf(out, "ld_global_align(8)_u%u $%c%u, [$d10+%u];\n", bits, letter, i, 8 * i);
    }
    if (type == 'c')
        text_printf(out, "cmp_ne_b1_u32 $c%u, $s%u, 0;\n", i, i);
}

static void write_code(struct text *out, const struct subject *subject)
{
    static const char *const plain[] = {
        "", "@ %0;", "@ %0, %1;", "@ %0, %1, %2;", "@ %0, %1, %2, %3;", "@ %0, %1, %2, %3, %4;"};
    for (const char *at = subject->row->code ? subject->row->code : plain[subject->operand_count]; *at;
         at++) {
        if (*at == '%' && at[1] >= '0' && at[1] <= '4') {
            unsigned number = (unsigned)(*++at - '0');
            write_register(out, subject->types[number], number);
        } else if (*at == '@') {
            text_puts(out, subject->opcode);
        } else if (*at == '#') {
            text_printf(out, "%u", subject->width);
        } else {
            text_append(out, at, 1);
        }
    }
}

/* A driver takes long over each copy of the code. With more work-items than cases, one varying copy covers
 * them all, and constants alone never reach the driver. */
static bool is_tried(const struct subject *subject, unsigned slot, enum mode mode)
{
    bool has_constants = mode == MODE_MIXED && subject->operand_count > 2;
    return !subject->is_for_gpu || has_constants || (mode == MODE_VARYING && slot == 0);
}

static void write_kernel(struct text *out, const struct subject *subject)
{
    char type = subject->types[0];
    text_printf(out,
                "module &m:1:0:$full:$large:$default;\n"
                "prog kernel &k(kernarg_u64 %%subject, kernarg_u64 %%zero) {\n"
                "align(16) group_u8 %%shared[%u]; align(16) private_u8 %%own[16];\n"
                "ld_kernarg_u64 $d11, [%%subject]; ld_kernarg_u64 $d5, [%%zero];\n"
                "workitemabsid_u64 $d8, 0; and_b64 $d5, $d5, $d8;\n"
                "add_u64 $d6, $d11, %zu; mad_u64 $d7, $d8, 8, $d11; mad_u64 $d9, $d8, 16, $d11; add_u64 $d9, "
                "$d9, %zu;\n"
                "lda_group_u32 $s9, [%%shared]; workitemabsid_u32 $s8, 0; mad_u32 $s9, $s8, 16, $s9;\n",
                ITEMS * 16, offsetof(struct subject, operands), offsetof(struct subject, scratch));
    for (unsigned k = 0; k < subject->case_count; k++) {
        for (enum mode mode = 0; mode < MODE_COUNT; mode++) {
            if (!is_tried(subject, k, mode))
                continue;
            for (unsigned i = 1; i < subject->operand_count; i++)
                write_source(out, subject, k, mode, i);
            write_code(out, subject);
            text_printf(out, "\n%sst_global_align(8)_%s, [$d7+%td];\n",
                        type == 'c' ? "cvt_u32_b1 $s0, $c0; " : "",
                        bits_of(type) == 64 ? "u64 $d0" : "u32 $s0",
                        (const char *)subject->results[k][mode] - (const char *)subject);
        }
    }
    text_puts(out, "ret;\n};\n");
}

static bool is_right(char type, uint64_t found, uint64_t expected, unsigned tildes)
{
    uint64_t infinity = type == 'h' ? 0x7c00 : type == 's' ? 0x7f800000 : 0x7ff0000000000000;
    uint64_t magnitude = low_bits(bits_of(type) - 1);
    if (strchr("hsd", type) && (expected & magnitude) > infinity)
        return (found & magnitude) > infinity;
    uint64_t slack = tildes == 2 ? UINT64_C(1) << (type == 's' ? 12 : 41) : 2 * (uint64_t)tildes;
    return MAX(found, expected) - MIN(found, expected) <= slack;
}

/* Reports only the first wrong result. */
static unsigned check_subject(const void *context, const char *where)
{
    static const char *const mode_names[] = {"varying", "uniform", "constant", "mixed"};
    const struct subject *subject = context;
    char type = subject->types[0];

    for (unsigned n = 0; n < subject->case_count * MODE_COUNT * ITEMS; n++) {
        unsigned item = n % ITEMS, mode = n / ITEMS % MODE_COUNT, slot = n / ITEMS / MODE_COUNT;
        unsigned k = (slot + (mode == MODE_VARYING ? item : 0)) % subject->case_count;
        uint64_t found = subject->results[slot][mode][item] & low_bits(bits_of(type));
        if (!is_tried(subject, slot, mode) ||
            is_right(type, found, subject->operands[k][0], subject->tildes[k]))
            continue;
        print_error("%s (%s, %s) of", subject->opcode, where, mode_names[mode]);
        for (unsigned i = 1; i < subject->operand_count; i++)
            print_error(" 0x%" PRIx64, subject->operands[k][i]);
        print_error(" is 0x%" PRIx64 ", not 0x%" PRIx64 "\n", found, subject->operands[k][0]);
        return 1;
    }
    return 0;
}

static unsigned check_opcode(const struct opcode_row *row, const char *opcode, unsigned width)
{
    static struct subject subject;
    subject = (struct subject){.row = row,
                               .is_for_gpu = gpu_is_named(),
                               .width = width,
                               .operand_count = (unsigned)strlen(row->types)};
    for (char *to = subject.opcode; *opcode && *opcode != ' '; opcode++)
        to += *opcode == '#' ? sprintf(to, "%u", width) : sprintf(to, "%c", *opcode);
    for (unsigned i = 0; i < subject.operand_count; i++) {
        const char *choices = row->types[i] == 'i' ? "wx" : row->types[i] == 'f' ? "sd" : NULL;
        subject.types[i] = *(choices ? &choices[width == 64] : &row->types[i]);
    }
    parse_cases(&subject);

    struct text text = {0};
    write_kernel(&text, &subject);
    _Alignas(16) const uint64_t arguments[] = {(uintptr_t)&subject, 0};
    struct launch launch = {
        .kernarg = arguments, .grid = {ITEMS, 1, 1}, .group = {ITEMS, 1, 1}, .dimensions = 1};
    unsigned faults = run_everywhere((struct kernel_check){.text = text_string(&text),
                                                           .launch = launch,
                                                           .name = subject.opcode,
                                                           .memory = {&subject, sizeof subject},
                                                           .output = subject.results,
                                                           .output_size = sizeof subject.results,
                                                           .check = check_subject,
                                                           .context = &subject});
    if (faults)
        print_error("%s failed\n", subject.opcode);
    text_free(&text);
    return faults;
}

void check_table(void **state)
{
    const struct opcode_table *table = *state;
    unsigned faults = 0;
    for (const struct opcode_row *row = table->rows; row < table->rows + table->count; row++) {
        for (const char *opcode = row->opcodes; *opcode; opcode += strspn(opcode, " ")) {
            size_t length = strcspn(opcode, " ");
            for (unsigned width = 32; width <= (memchr(opcode, '#', length) ? 64 : 32); width += 32)
                faults += check_opcode(row, opcode, width);
            opcode += length;
        }
    }
    assert_int_equal(faults, 0);
}
