/* Our own command line, and OpenCL's build options. Only what is listed here reaches clang. */
#include "hlc/hlc.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const struct language languages[] = {
    {.name = "CL1.0"},
    {.name = "CL1.1"},
    {.name = "CL1.2"},
    {.name = "CL2.0", .has_generic_space = true, .has_partial_groups = true},
    {.name = "CL3.0", .has_generic_space = true, .has_partial_groups = true},
    {.name = "CLC++", .has_generic_space = true, .has_partial_groups = true, .is_cxx = true},
    {.name = "CLC++1.0", .has_generic_space = true, .has_partial_groups = true, .is_cxx = true},
    {.name = "CLC++2021", .has_generic_space = true, .has_partial_groups = true, .is_cxx = true},
};

static const struct {
    const char *option;
    bool reaches_clang; /* the others allow something that we do not do, or ask for what we always do */
} flags[] = {
    {"-w", true},
    {"-Werror", true},
    {"-cl-single-precision-constant", true},
    {"-cl-mad-enable", true},
    {"-cl-no-signed-zeros", true},
    {"-cl-unsafe-math-optimizations", true},
    {"-cl-finite-math-only", true},
    {"-cl-fast-relaxed-math", true},
    {"-cl-no-signed-zeroes", false}, /* as OpenCL 1.2 spells it for the linker */
    {"-g", false},
    {"-cl-denorms-are-zero", false},
    {"-cl-strict-aliasing", false},
    {"-cl-kernel-arg-info", false},
    {"-cl-no-subgroup-ifp", false},
    {"-cl-fp32-correctly-rounded-divide-sqrt", false},
};

static bool choose_language(struct hlc *hlc, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(languages); i++)
        if (strcasecmp(name, languages[i].name) == 0) {
            hlc->options.language = &languages[i];
            return true;
        }
    return diag_error(&hlc->diag, NO_LOC, "unknown build option '-cl-std=%s'", name);
}

static bool parse_flag(struct hlc *hlc, const char *option)
{
    const char *language = after_prefix(option, "-cl-std=");
    if (language)
        return choose_language(hlc, language);
    if (strcmp(option, "-cl-uniform-work-group-size") == 0) {
        hlc->options.has_uniform_groups = true;
        return true;
    }
    if (strcmp(option, "-cl-opt-disable") == 0) {
        hlc->options.adds_no_reads = true;
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        if (strcmp(option, flags[i].option) != 0)
            continue;
        if (flags[i].reaches_clang)
            VEC_PUSH(&hlc->arena, hlc->options.clang_args, option);
        return true;
    }
    return diag_error(&hlc->diag, NO_LOC, "unknown build option '%s'", option);
}

static bool parse_build_options(struct hlc *hlc, char **next, char **end)
{
    const char *extension = strrchr(hlc->options.name, '.');

    choose_language(hlc, extension && strcmp(extension, ".clcpp") == 0 ? "CLC++2021" : "CL1.2");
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

static bool add_header(struct hlc *hlc, const char *value)
{
    char *colon = NULL;
    size_t size = strtoull(value, &colon, 10);
    if (*colon != ':' || !colon[1])
        return false;
    VEC_PUSH(&hlc->arena, hlc->options.headers, (struct header){.name = colon + 1, .size = size});
    return true;
}

static bool choose(const char *value, const char *no, const char *yes, bool *choice)
{
    *choice = strcmp(value, yes) == 0;
    return *choice || strcmp(value, no) == 0;
}

static bool parse_own_option(struct hlc *hlc, const char *option, const char *value)
{
    if (strcmp(option, "--emit") == 0)
        return choose(value, "brig", "hsail", &hlc->options.emits_text);
    if (strcmp(option, "--as") == 0)
        return choose(value, "program", "object", &hlc->options.is_object);
    if (strcmp(option, "--draft") == 0) {
        hlc->options.allows_draft = strcmp(value, "allowed") == 0;
        return choose(value, "allowed", "input", &hlc->options.reads_draft);
    }
    if (strcmp(option, "--header") == 0)
        return add_header(hlc, value);
    hlc->options.name = value;
    return strcmp(option, "--name") == 0 && *value;
}

bool parse_options(struct hlc *hlc, int argc, char **argv)
{
    int next = 1;

    hlc->options.name = "<source>";
    for (; next < argc && strcmp(argv[next], "--") != 0; next += 2)
        if (next + 1 == argc || !parse_own_option(hlc, argv[next], argv[next + 1]))
            return diag_error(&hlc->diag, NO_LOC,
                              "usage: halyard-hlc [--name FILE] [--emit brig|hsail] [--as program|object] "
                              "[--draft allowed|input] [--header SIZE:NAME]... -- BUILD-OPTIONS... <SOURCE");
    return parse_build_options(hlc, argv + MIN(next + 1, argc), argv + argc);
}
