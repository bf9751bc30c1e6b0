/* Our own command line, and OpenCL's build options. Only what is listed here reaches clang. */
#include "hlc/hlc.h"

#include <string.h>

static const struct {
    const char *option;
    bool reaches_clang; /* the others allow something that we do not do, or ask for what we always do */
    bool has_generic_space;
} flags[] = {
    {"-w", true, false},
    {"-Werror", true, false},
    {"-cl-std=CL1.0", true, false},
    {"-cl-std=CL1.1", true, false},
    {"-cl-std=CL1.2", true, false},
    {"-cl-std=CL2.0", true, true},
    {"-cl-std=CL3.0", true, false},
    {"-cl-single-precision-constant", true, false},
    {"-cl-mad-enable", true, false},
    {"-cl-no-signed-zeros", true, false},
    {"-cl-unsafe-math-optimizations", true, false},
    {"-cl-finite-math-only", true, false},
    {"-cl-fast-relaxed-math", true, false},
    {"-cl-uniform-work-group-size", true, false},
    {"-g", false, false},
    {"-cl-opt-disable", false, false},
    {"-cl-denorms-are-zero", false, false},
    {"-cl-strict-aliasing", false, false},
    {"-cl-kernel-arg-info", false, false},
    {"-cl-no-subgroup-ifp", false, false},
    {"-cl-fp32-correctly-rounded-divide-sqrt", false, false},
};

static bool parse_flag(struct hlc *hlc, const char *option)
{
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        if (strcmp(option, flags[i].option) != 0)
            continue;
        if (flags[i].reaches_clang)
            VEC_PUSH(&hlc->arena, hlc->options.clang_args, option);
        if (after_prefix(option, "-cl-std="))
            hlc->options.has_generic_space = flags[i].has_generic_space;
        return true;
    }
    return diag_error(&hlc->diag, NO_LOC, "unknown build option '%s'", option);
}

static bool parse_build_options(struct hlc *hlc, char **next, char **end)
{
    while (next < end) {
        const char *option = *next++;
        if (option[0] != '-' || !option[1] || !strchr("DUI", option[1])) {
            if (!parse_flag(hlc, option))
                return false;
            continue;
        }
        const char *value = option[2] || next == end ? option + 2 : *next++;
        if (!*value)
            return diag_error(&hlc->diag, NO_LOC, "build option '%s' needs a value", option);
        /* Joined, so that clang takes no value for an option or for a file of options. */
        VEC_PUSH(&hlc->arena, hlc->options.clang_args, arena_printf(&hlc->arena, "-%c%s", option[1], value));
    }
    return true;
}

bool parse_options(struct hlc *hlc, int argc, char **argv)
{
    hlc->options.name = "<source>";
    for (int i = 1; i < argc; i += 2) {
        const char *value = i + 1 < argc ? argv[i + 1] : "";
        if (strcmp(argv[i], "--") == 0)
            return parse_build_options(hlc, argv + i + 1, argv + argc);
        if (strcmp(argv[i], "--name") == 0 && *value)
            hlc->options.name = value;
        else if (strcmp(argv[i], "--emit") == 0 &&
                 (strcmp(value, "hsail") == 0 || strcmp(value, "brig") == 0))
            hlc->options.emits_text = strcmp(value, "hsail") == 0;
        else
            return diag_error(
                &hlc->diag, NO_LOC,
                "usage: halyard-hlc [--name FILE] [--emit brig|hsail] -- BUILD-OPTIONS... <SOURCE");
    }
    return true;
}
