/* halyard-hlc [--name FILE] [--emit brig|hsail] [--as program|object] [--draft allowed|input]
 *             [--header SIZE:NAME]... -- OPTIONS...
 *
 * Reads OpenCL C on standard input, followed by the text of each header. Writes the module to standard
 * output, the log to standard error, and the paths of included files to descriptor 3 if that is open.
 */
#include "hlc/hlc.h"
#include "hsail/brig.h"

#include <errno.h>
#include <fcntl.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/BitWriter.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { INCLUDES_DESCRIPTOR = 3, DRAFT_FUNCTIONS = 64 };
enum status { STATUS_OK, STATUS_FAILED, STATUS_BAD_OPTION };

struct run {
    struct hlc hlc;
    int argc;
    char **argv;
    struct text source, includes, hsail;
    enum status status;
};

static bool read_source(struct run *run)
{
    char chunk[1 << 14];
    for (size_t size; (size = fread(chunk, 1, sizeof chunk, stdin)) > 0;) {
        text_append(&run->source, chunk, size);
        if (size < sizeof chunk)
            break;
    }
    if (ferror(stdin) || run->source.failed)
        return diag_error(&run->hlc.diag, NO_LOC, "cannot read the source: %s", strerror(errno));
    return true;
}

static bool read_draft(struct run *run)
{
    LLVMMemoryBufferRef bitcode =
        LLVMCreateMemoryBufferWithMemoryRange(run->source.chars, run->source.length, "draft", false);
    return !LLVMParseBitcodeInContext2(run->hlc.context, bitcode, &run->hlc.module) ||
           diag_error(&run->hlc.diag, NO_LOC, "the draft is damaged");
}

static bool read_module(struct run *run)
{
    struct hlc *hlc = &run->hlc;
    struct clang_job job;
    bool needs_clang = !hlc->options.reads_draft;

    hlc->include_folder = beside_program(hlc, "include");
    if (!read_source(run) || !take_headers(hlc, &run->source) ||
        (needs_clang && !clang_start(hlc, &run->source, &job)))
        return false;
    hlc->context = LLVMContextCreate();
    hlc->builder = LLVMCreateBuilderInContext(hlc->context);
    bool has_libraries = open_libraries(hlc); /* while clang works */
    return (needs_clang ? clang_finish(hlc, &job, &run->includes) : read_draft(run)) && has_libraries;
}

/* Kernels that come with many functions are likely to be linked alone, and to use few of them. */
static bool is_better_as_draft(const struct hlc *hlc)
{
    unsigned kernels = 0, functions = 0;
    FOR_EACH_FUNCTION (function, hlc->module) {
        kernels += is_kernel(function);
        functions += !LLVMIsDeclaration(function) && LLVMGetLinkage(function) == LLVMExternalLinkage;
    }
    return hlc->options.allows_draft && kernels && functions - kernels >= DRAFT_FUNCTIONS;
}

static bool write_draft(struct hlc *hlc)
{
    return LLVMWriteBitcodeToFD(hlc->module, STDOUT_FILENO, false, false) == 0 ||
           diag_error(&hlc->diag, NO_LOC, "cannot write the draft");
}

static bool compile(struct run *run)
{
    struct hlc *hlc = &run->hlc;
    if (!open_half_library(hlc))
        return false;
    if (hlc->options.is_object)
        find_exports(hlc);
    rename_builtins(hlc);
    if (!check_calls(hlc) || !lower_printf(hlc))
        return false;
    mark_element_accesses(hlc);
    hide_divisions(hlc);
    lower_samplers(hlc);
    return link_libraries(hlc) && optimize(hlc) && write_module(hlc, &run->hsail);
}

static bool write_output(struct run *run)
{
    struct hlc *hlc = &run->hlc;
    const void *bytes = run->hsail.chars;
    size_t size = run->hsail.length;

    if (run->hsail.failed)
        return diag_error(&hlc->diag, NO_LOC, "out of memory");
    if (!hlc->options.emits_text) {
        const struct brig_module *brig =
            hsail_assemble(&hlc->arena, "<generated HSAIL>", bytes, size, &hlc->diag);
        if (!brig)
            return false;
        bytes = brig->bytes;
        size = brig->size;
    }
    if (fwrite(bytes, 1, size, stdout) != size || fflush(stdout) != 0)
        return diag_error(&hlc->diag, NO_LOC, "cannot write the module: %s", strerror(errno));
    return true;
}

static void work(void *context)
{
    struct run *run = context;

    if (!parse_options(&run->hlc, run->argc, run->argv))
        run->status = STATUS_BAD_OPTION;
    else if (read_module(run) &&
             (is_better_as_draft(&run->hlc) ? write_draft(&run->hlc) : compile(run) && write_output(run)))
        run->status = STATUS_OK;
}

int main(int argc, char **argv)
{
    struct run run = {.argc = argc, .argv = argv, .status = STATUS_FAILED};
    bool lists_includes = fcntl(INCLUDES_DESCRIPTOR, F_SETFD, FD_CLOEXEC) == 0;

    (void)signal(SIGCHLD, SIG_DFL); /* the host program may ignore it, which would lose clang's status */
    confine_process();
    if (!arena_try(&run.hlc.arena, work, &run))
        diag_error(&run.hlc.diag, NO_LOC, "out of memory");
    if (lists_includes &&
        (run.includes.failed || dprintf(INCLUDES_DESCRIPTOR, "%s", text_string(&run.includes)) < 0)) {
        diag_error(&run.hlc.diag, NO_LOC, "cannot list the included files");
        run.status = STATUS_FAILED;
    }
    (void)fputs(diag_string(&run.hlc.diag), stderr);
    _exit((int)run.status); /* taking LLVM down in good order would cost milliseconds */
}
