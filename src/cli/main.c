#include "cli/cli.h"

#include <stdio.h>
#include <string.h>

static const struct subcommand {
    const char *name;
    void (*run)(struct invocation *call);
    const char *help;
} subcommands[] = {
    {"compile", command_compile,
     "halyard compile IN -o OUT [--depfile FILE] [BUILD-OPTION...]\n"
     "    Compiles, assembles or disassembles. IN is .cl, .clcpp, .hsail, .brig or a code object;\n"
     "    OUT is .hsail or .brig. Build options are -I, -D and those of OpenCL.\n"
     "      --depfile FILE   write the files that OUT depends on, as a rule for Make or Ninja\n"},
    {"finalize", command_finalize,
     "halyard finalize IN [-o OUT] [OPTION...] [BUILD-OPTION...]\n"
     "    Generates code ahead of time. The target decides what OUT is:\n"
     "      x86-avx512 x86-avx2 arm64-v8.2 arm64   a code object, with the BRIG\n"
     "      spirv ptx                              the plain file; SPIR-V holds one kernel\n"
     "      amdgcn-gfxNNN                          AMD's code object, or LLVM IR if OUT is .ll\n"
     "      hexagon riscv64                        an object file, or LLVM IR if OUT is .ll\n"
     "    Options:\n"
     "      --target T       by default this machine's processor\n"
     "      --local X,Y,Z    the work-group to generate code for\n"
     "      --grid X,Y,Z     the grid; by default a large one of whole groups\n"
     "      --kernel NAME    only this kernel\n"
     "      --show-ir        print the IR after each stage\n"
     "      --show-asm       print the disassembly, or the PTX\n"},
    {"explain", command_explain,
     "halyard explain IN [OPTION...] [BUILD-OPTION...]\n"
     "    Shows how each line's accesses and branches are vectorised, the width and the spills.\n"
     "    The options are finalize's --target (x86-* or arm64*), --local, --grid and --kernel.\n"},
    {"run", command_run,
     "halyard run IN --grid X[,Y[,Z]] [OPTION...] [BUILD-OPTION...] [[NAME=]ARGUMENT...]\n"
     "    Launches a kernel from source, HSAIL, BRIG or a code object.\n"
     "      --grid X,Y,Z     work-items in each dimension\n"
     "      --local X,Y,Z    the work-group; by default the runtime chooses\n"
     "      --offset X,Y,Z   added to get_global_id\n"
     "      --kernel NAME    needed if there are several\n"
     "      --time           print the time of each stage\n"
     "      --check          report bad accesses and barriers, as HALYARD_CHECK=1 does\n"
     "      --check-races    and data races too, as HALYARD_CHECK=races does\n"
     "    Arguments, in the kernel's order or by name:\n"
     "      2.5  -7  1,2,3,4          a scalar or a vector\n"
     "      FILE.npy                  an array to read, or the bytes of a struct\n"
     "      out:[DTYPE:]SHAPE:FILE    a zeroed array, such as 480x640, written as .npy or .png\n"
     "      inout:IN.npy[:OUT]        an array to read and then write\n"
     "      local:COUNT               so many elements of local memory\n"
     "      null                      a null pointer\n"},
    {"devices", command_devices,
     "halyard devices\n"
     "    Lists the devices and their limits, and why any other is not used.\n"},
    {"layout", command_layout,
     "halyard layout OP ARG [ARG]\n"
     "    Computes with layouts such as '(3,4):(4,1)' and tilers such as '[2:1,4:1]'. OP is one of:\n"
     "      size cosize crd2idx idx2crd natural ordered coalesce coalesce_modes composition\n"
     "      complement right_inverse left_inverse logical_divide zipped_divide tiled_divide\n"
     "      logical_product blocked_product raked_product tile_to_shape slice tile vectorize\n"
     "      distribute swizzle\n"
     "    Alone, OP says which arguments it takes.\n"
     "halyard layout show LAYOUT [OPTION...]\n"
     "    Draws the index of each coordinate.\n"
     "      --tile SHAPE       and the tile that holds it\n"
     "      --threads LAYOUT   and the thread that it is distributed to\n"
     "      --svg              in colour, instead of as a table\n"
     "      -o OUT             to a file, .svg or .txt\n"},
};

static void print_help(void)
{
    puts("Halyard compiles OpenCL C to HSAIL, and runs that as native vector code.\n");
    for (size_t i = 0; i < COUNT_OF(subcommands); i++)
        puts(subcommands[i].help);
    puts("halyard --version\nhalyard --help\n\n"
         "The exit status is 0, 1 for bad input or a failed kernel, or 2 for bad usage.");
}

static bool asks_for_help(const char *word)
{
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static void run_subcommand(const struct subcommand *subcommand, struct invocation *call)
{
    for (char **word = call->words; *word && strcmp(*word, "--") != 0; word++)
        if (asks_for_help(*word)) {
            fputs(subcommand->help, stdout);
            return;
        }
    subcommand->run(call);
}

static void run_words(void *context)
{
    struct invocation *call = context;
    const char *first = *call->words++;
    for (size_t i = 0; i < COUNT_OF(subcommands); i++)
        if (strcmp(first, subcommands[i].name) == 0) {
            run_subcommand(&subcommands[i], call);
            return;
        }
    if (asks_for_help(first))
        print_help();
    else if (strcmp(first, "--version") == 0)
        puts("halyard " HALYARD_VERSION);
    else
        fail_usage("unknown command '%s'", first);
}

int main(int argc, char **argv)
{
    if (argc < 2)
        fail_usage("no command");
    struct arena arena = {0};
    if (!arena_try(&arena, run_words, &(struct invocation){.arena = &arena, .words = argv + 1}))
        fail("out of memory");
    commit_outputs();
    arena_free(&arena);
    return 0;
}
