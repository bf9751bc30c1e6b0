/* yardstick_emulated TARGET CASE...: each benchmark case, as BRIG, must give the interpreter's results. */
#include "emulator.h"
#include "gpu/gpu.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* It divides none of the grids that leave the group open, so their last group is a partial one. */
enum { CHOSEN_GROUP = 64 };

static const struct hyrt_agent *interpreter(void)
{
    const struct hyrt_agent *const *agents;
    uint32_t count;
    struct diag log = {0};
    setenv("HALYARD_DEVICE", "interp", 1);
    if (hyrt_agents(&agents, &count, &log))
        die("%s", diag_string(&log));
    return agents[0];
}

static void interpret(const struct trial *trial, char *outputs)
{
    struct program program;
    if (program_open(&program, interpreter(), trial->folder, trial->c.name) ||
        run_on_halyard(trial, &program, &(struct result){.outputs = outputs}))
        die("the interpreter failed: %s", diag_string(&program.log));
    program_close(&program);
}

static void add_launch(struct emulation *e, const struct trial *trial, unsigned step, const char *paths[])
{
    for (unsigned i = 0; i < trial->c.arg_count; i++) {
        const struct arg *arg = &trial->c.args[i];
        if (arg->role == STEP)
            add_word(e, "%u", step);
        else if (arg->role == SCALAR)
            add_bytes(e, trial->inputs[i], arg->bytes);
        else if (arg->role == SCRATCH)
            add_word(e, "local:%zu", arg->bytes);
        else
            paths[i] = add_word(e, "@%s/%u", e->folder, i) + 1;
    }
}

static int emulate(struct emulation *e, struct trial *trial, char *outputs)
{
    const struct bench_case *c = &trial->c;
    const char *paths[MAX_ARGS] = {0};
    add_word(e, "%s", c->name);
    add_sizes(e, c->dims, c->global[0], c->global[1], c->global[2]);
    setenv("EMULATE_FOR", e->words[e->word_count - 1], 1);
    add_sizes(e, c->local[0] ? c->dims : 1, c->local[0] ? c->local[0] : CHOSEN_GROUP, c->local[1],
              c->local[2]);
    for (unsigned step = 0; step < c->launches; step++) {
        if (step)
            add_word(e, "next");
        add_launch(e, trial, step, paths);
    }
    for (unsigned i = 0; i < c->arg_count; i++) {
        /* An output that is left unwritten then differs from the interpreter's. */
        if (c->args[i].role == OUT)
            arg_poison(&c->args[i], 1, trial->inputs[i]);
        if (paths[i])
            write_file(paths[i], trial->inputs[i], c->args[i].bytes);
    }
    int status = run_program(e->words);
    for (unsigned i = 0; i < c->arg_count; i++)
        if (is_output(&c->args[i])) {
            read_file(paths[i], outputs, c->args[i].bytes);
            outputs += c->args[i].bytes;
        }
    return status;
}

static int check_one(const char *target, char *path)
{
    struct emulation e = emulation_open(target);
    struct trial trial = {.folder = e.folder};
    struct bench_case *c = &trial.c;
    case_read(c, path);
    char *brig = (char *)add_word(&e, "%s/%s.brig", e.folder, c->name);
    if (run_program((char *[]){getenv("HALYARD"), "compile", path, "-o", brig,
                               *c->options ? c->options : NULL, NULL}))
        die("cannot compile %s", path);
    for (unsigned i = 0; i < c->arg_count; i++) {
        trial.inputs[i] = allocate(c->args[i].bytes);
        if (c->args[i].role == OUT)
            arg_poison(&c->args[i], 0, trial.inputs[i]);
        else
            arg_fill(&c->args[i], i + 1, trial.inputs[i]);
    }

    char *expected = allocate(case_output_bytes(c)), *found = allocate(case_output_bytes(c));
    interpret(&trial, expected);
    int status = emulate(&e, &trial, found);
    bool is_right = !status && case_outputs_agree(c, found, expected);
    if (status != EXIT_SKIPPED)
        printf("%s: %s\n", c->name, is_right ? "right" : status ? "FAILED" : "WRONG");

    free(expected);
    free(found);
    for (unsigned i = 0; i < c->arg_count; i++)
        free(trial.inputs[i]);
    free(c->source);
    emulation_close(&e);
    return status == EXIT_SKIPPED ? status : !is_right;
}

int main(int argc, char **argv)
{
    if (argc < 3 || !getenv("HALYARD"))
        die("usage: HALYARD=COMMAND yardstick_emulated TARGET CASE...");
    int status = 0;
    for (int i = 2; i < argc && status != EXIT_SKIPPED; i++) {
        int latest = check_one(argv[1], argv[i]);
        status = MAX(status, latest);
    }
    return status;
}
