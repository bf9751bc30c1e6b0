#include "cli/disassemble.h"

#include "cli/cli.h"
#include "cli/llvm_tool.h"

#include <Zydis/Zydis.h>
#include <stdio.h>
#include <string.h>

static void print_x86(const struct cpu_code *code)
{
    for (uint32_t at = 0; at < code->text_size;) {
        ZydisDisassembledInstruction instruction;
        if (!ZYAN_SUCCESS(ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, at, code->bytes + at,
                                                code->text_size - at, &instruction)))
            fail("the byte at %#x starts no instruction", at);
        printf("%6x:  %s\n", at, instruction.text);
        at += instruction.info.length;
    }
}

static void print_arm64(const struct cpu_code *code)
{
    struct text bytes = {0}, listing = {0};
    for (uint32_t at = 0; at < code->text_size; at++)
        text_printf(&bytes, "0x%02x\n", code->bytes[at]);
    run_llvm_tool("llvm-mc",
                  (const char *[]){"--disassemble", "--triple=aarch64", "--mattr=+lse,+dotprod", NULL},
                  &bytes, &listing);
    uint32_t at = 0;
    for (const char *line = text_string(&listing); *line; line += *line == '\n') {
        line += strspn(line, "\t");
        int length = (int)strcspn(line, "\n");
        if (*line != '.')
            printf("%6x:  %.*s\n", 4 * at++, length, line);
        line += length;
    }
    text_free(&bytes);
    text_free(&listing);
}

void print_disassembly(enum cpu_target target, const struct cpu_code *code)
{
    (target == CPU_ARM64 || target == CPU_ARM64_V82 ? print_arm64 : print_x86)(code);
    for (uint32_t at = code->text_size; at < code->size; at++) {
        if (at == code->text_size || at % 16 == 0)
            printf("%6x:  db", at);
        printf(" %02x%s", code->bytes[at], at % 16 == 15 || at + 1 == code->size ? "\n" : "");
    }
}
