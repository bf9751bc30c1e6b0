/* Writes a module for each kernel of some HSAIL text, as if for a device with chosen features. */
#include "base/file.h"
#include "finalize/spirv.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] = "usage: spirv_modules all|doubles|none FILE.hsail FOLDER\n";

struct job {
    struct arena arena;
    struct diag diag;
    struct spirv_options options;
    struct text source;
    const char *path, *folder;
};

/* The three also differ in shape and sub-groups, so that few modules cover much. */
static bool choose_options(const char *name, struct spirv_options *options)
{
    struct gpu_shape square = {
        .group = {8, 8, 1}, .extent = {8, 8, 1}, .is_small = true, .lacks_offset = true};
    if (strcmp(name, "all") == 0) {
        *options = (struct spirv_options){.features = spirv_usual_features(), .shape = square};
        options->features.sub_group_size = 32;
        options->has_full_sub_groups = true;
    } else if (strcmp(name, "doubles") == 0) {
        options->features =
            (struct spirv_features){.has_doubles = true, .has_clock = true, .sub_group_size = 16};
    } else {
        return strcmp(name, "none") == 0;
    }
    return true;
}

static void write_modules(void *context)
{
    struct job *job = context;
    const struct brig_module *module =
        hsail_assemble(&job->arena, job->path, text_string(&job->source), job->source.length, &job->diag);
    const struct hsail_program *program = module ? hsail_link(&job->arena, &module, 1, &job->diag) : NULL;
    for (uint32_t i = 0; program && i < program->kernel_count; i++) {
        struct spirv_code code;
        const char *path = arena_printf(&job->arena, "%s/%s.spv", job->folder, program->kernels[i].name);
        if (finalize_spirv(&job->arena, program, &program->kernels[i], &job->options, &code, &job->diag) &&
            file_replace(path, code.words, code.word_count * sizeof *code.words))
            diag_error(&job->diag, NO_LOC, "cannot write %s", path);
    }
}

int main(int argc, char **argv)
{
    struct job job = {0};
    if (argc != 4 || !choose_options(argv[1], &job.options) || file_read(argv[2], &job.source)) {
        (void)fputs(usage, stderr);
        return 2;
    }
    job.path = argv[2];
    job.folder = argv[3];
    bool is_done = arena_try(&job.arena, write_modules, &job) && !job.diag.error_count;
    (void)fputs(diag_string(&job.diag), stderr);
    text_free(&job.source);
    diag_free(&job.diag);
    arena_free(&job.arena);
    return is_done ? EXIT_SUCCESS : EXIT_FAILURE;
}
