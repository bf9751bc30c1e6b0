/* Images and samplers. To LLVM a handle is a pointer, and kernellib has the builtins; what remains is the
 * handles' HSAIL types, and a variable for each constant sampler. */
#include "hlc/hlc.h"

#include <stdlib.h>
#include <string.h>

/* The variable's name ends in the sampler's CLK_ bits. */
#define SAMPLER_NAME "&sampler.."
#define SAMPLER_LOAD INSTRUCTION_PREFIX "ld_readonly_align(8)_samp:[" SAMPLER_NAME

enum { CLK_NORMALIZED = 1, CLK_ADDRESS_MASK = 0xe, CLK_LINEAR = 0x20 };

void lower_samplers(struct hlc *hlc)
{
    LLVMValueRef translate = LLVMGetNamedFunction(hlc->module, "__translate_sampler_initializer");
    if (!translate)
        return;
    FOR_EACH_FUNCTION (function, hlc->module)
        FOR_EACH_INSTRUCTION (inst, function) {
            if (callee_of(inst) != translate || LLVMGetNumArgOperands(inst) != 1 ||
                !LLVMIsAConstantInt(LLVMGetOperand(inst, 0)))
                continue;
            unsigned bits = (unsigned)LLVMConstIntGetZExtValue(LLVMGetOperand(inst, 0));
            const char *load = arena_printf(&hlc->arena, SAMPLER_LOAD "%u]", bits);
            build_before(hlc, inst);
            replace_instruction(inst, build_pure_call(hlc, load, LLVMTypeOf(inst), NULL, 0));
        }
}

const char *handle_type(struct hlc *hlc, LLVMValueRef kernel, unsigned index)
{
    const char *type = kernel_arg_info(hlc, kernel, "kernel_arg_base_type", index);
    const char *access = kernel_arg_info(hlc, kernel, "kernel_arg_access_qual", index);

    if (strcmp(type, "sampler_t") == 0)
        return "samp";
    if (strcmp(access, "none") == 0 || !after_prefix(type, "image"))
        return NULL;
    return strcmp(access, "read_only") == 0 ? "roimg" : strcmp(access, "write_only") == 0 ? "woimg" : "rwimg";
}

/* In an object, a function may use images that no kernel of its module has. */
static bool mentions_handle(const char *instruction)
{
    return strstr(instruction, "img") || strstr(instruction, "_samp") || strstr(instruction, "image") ||
           strstr(instruction, "sampler");
}

bool needs_image_extension(struct hlc *hlc)
{
    FOR_EACH_FUNCTION (function, hlc->module) {
        if (after_prefix(name_of(function), INSTRUCTION_PREFIX) && mentions_handle(name_of(function)))
            return true;
        for (unsigned i = 0; is_kernel(function) && i < LLVMCountParams(function); i++)
            if (handle_type(hlc, function, i))
                return true;
    }
    return false;
}

void write_samplers(struct hlc *hlc, struct text *out)
{
    static const char *const addressings[] = {"undefined", "clamp_to_edge", "clamp_to_border", "repeat",
                                              "mirrored_repeat"};
    enum { FIRST_WRAPPING = 3 }; /* these have no meaning without normalized coordinates */

    FOR_EACH_FUNCTION (function, hlc->module) {
        const char *digits = after_prefix(name_of(function), SAMPLER_LOAD);
        if (!digits)
            continue;
        unsigned long bits = strtoul(digits, NULL, 10), addressing = (bits & CLK_ADDRESS_MASK) / 2;
        bool is_valid = addressing < (bits & CLK_NORMALIZED ? COUNT_OF(addressings) : FIRST_WRAPPING);
        text_printf(out,
                    "const readonly_samp " SAMPLER_NAME
                    "%lu = samp(coord = %s, filter = %s, addressing = %s);\n",
                    bits, bits & CLK_NORMALIZED ? "normalized" : "unnormalized",
                    bits & CLK_LINEAR ? "linear" : "nearest", addressings[is_valid ? addressing : 0]);
    }
}
