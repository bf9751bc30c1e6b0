/* What the subcommands share. Unlike the library, the command ends itself at the first error. */
#pragma once

#include "base/file.h"
#include "runtime/runtime.h"

enum { EXIT_BAD_INPUT = 1, EXIT_BAD_USAGE = 2 };

_Noreturn void fail(const char *format, ...) PRINTF_LIKE(1, 2);
_Noreturn void fail_usage(const char *format, ...) PRINTF_LIKE(1, 2);

_Noreturn void quit(int status);

/* Writes the messages to standard error, and empties the log. */
void show(struct diag *log);

static inline void check(bool is_ok, struct diag *log)
{
    show(log);
    if (!is_ok)
        quit(EXIT_BAD_INPUT);
}

/* No file changes before commit_outputs, and the path must last until then. */
void write_or_fail(const char *path, const struct text *contents);
void commit_outputs(void);

struct flag {
    const char *name;
    const char **value; /* NULL if it takes none */
    bool *is_set;       /* for one that takes none */
};

/* One run of a subcommand. It runs inside arena_try. */
struct invocation {
    struct arena *arena;
    char **words; /* after the subcommand's name, up to a NULL */
    const char *input;
    VEC(const char *) operands; /* after the input */
    VEC(const char *) build_options;
    const struct hyrt_agent *agent; /* if not NULL, load_input compiles source for it */
    struct text *includes; /* if not NULL, load_input lists the included files there, one to a line */
};

/* Sorts the words into flags (a list that ends with a NULL name), build options, the input and operands. */
void parse_words(struct invocation *call, const struct flag *flags, bool takes_operands);

/* Reads "X[,Y[,Z]]" into the first entries of `sizes`, and returns how many there were. */
uint32_t parse_sizes(const char *flag, const char *text, uint64_t least, uint64_t most, uint64_t sizes[3]);

/* The input as BRIG, a code object or HSAIL text; OpenCL C is compiled. */
struct hyrt_module load_input(struct invocation *call);

const struct hyrt_agent *default_agent(void);

/* NULL if HALYARD_DEVICE leaves the host out. */
const struct hyrt_agent *host_agent(void);

void command_compile(struct invocation *call);
void command_finalize(struct invocation *call);
void command_explain(struct invocation *call);
void command_run(struct invocation *call);
void command_devices(struct invocation *call);
void command_layout(struct invocation *call);
