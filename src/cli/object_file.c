#include "cli/object_file.h"

#include "cli/cli.h"
#include "cli/llvm_tool.h"

#include <stdio.h>

static void generate(const struct llvm_processor *processor, const struct text *bitcode,
                     const char *file_type, struct text *output)
{
    const char *const arguments[] = {"-O2",
                                     "-relocation-model=pic",
                                     "-function-sections",
                                     "-mcpu",
                                     processor->cpu,
                                     "-mattr",
                                     processor->features,
                                     "-filetype",
                                     file_type,
                                     processor->llc_options[0],
                                     processor->llc_options[1],
                                     processor->llc_options[2],
                                     processor->llc_options[3],
                                     processor->llc_options[4],
                                     NULL};
    run_llvm_tool("llc", arguments, bitcode, output);
}

void write_object_file(const struct llvm_processor *processor, const struct text *module, const char *path,
                       bool shows_asm)
{
    if (module->failed)
        fail("out of memory");
    bool is_text = path && has_extension(path, ".ll"), is_object = path && !is_text;
    struct text bitcode = {0}, assembly = {0}, object = {0};
    if (shows_asm || is_object)
        run_llvm_tool(
            "opt",
            (const char *const[]){"-passes", processor->passes ? processor->passes : "default<O2>", NULL},
            module, &bitcode);
    if (shows_asm) {
        generate(processor, &bitcode, "asm", &assembly);
        fputs(text_string(&assembly), stdout);
    }
    if (is_object)
        generate(processor, &bitcode, "obj", &object);
    if (path)
        write_or_fail(path, is_text ? module : &object);
    text_free(&bitcode);
    text_free(&assembly);
    text_free(&object);
}
