/* Division by zero gives an unspecified value in OpenCL C, but LLVM concludes that it never happens
 * and deletes the user's tests for it. So LLVM sees a call, until the divisor is plainly safe. */
#include "hlc/hlc.h"

static const struct {
    LLVMOpcode opcode;
    const char *name;
    bool is_signed;
} divisions[] = {
    {LLVMUDiv, "div_u", false},
    {LLVMURem, "rem_u", false},
    {LLVMSDiv, "div_s", true},
    {LLVMSRem, "rem_s", true},
};

static bool is_safe(LLVMValueRef divisor, bool is_signed)
{
    if (LLVMIsAConstantInt(divisor))
        return !LLVMIsNull(divisor) && !(is_signed && LLVMConstIntGetSExtValue(divisor) == -1);
    if (opcode_of(divisor) != LLVMShl)
        return false;
    return LLVMGetOperand(divisor, 0) == LLVMConstInt(LLVMTypeOf(divisor), 1, false);
}

static void hide(struct hlc *hlc, LLVMValueRef inst, size_t kind)
{
    LLVMTypeRef type = LLVMTypeOf(inst), element = element_type(type);
    unsigned bits = MAX(LLVMGetIntTypeWidth(element), 32);
    LLVMTypeRef whole = LLVMIntTypeInContext(hlc->context, bits);
    const char *name = arena_printf(&hlc->arena, DIVISION_PREFIX "%s%u", divisions[kind].name, bits);
    LLVMValueRef result = LLVMGetPoison(type);

    if (bits != 32 && bits != 64)
        return;
    build_before(hlc, inst);
    for (unsigned lane = 0; lane < lane_count(type); lane++) {
        LLVMValueRef args[2];
        for (unsigned i = 0; i < 2; i++)
            args[i] = LLVMBuildIntCast2(hlc->builder, build_get_lane(hlc, LLVMGetOperand(inst, i), lane),
                                        whole, divisions[kind].is_signed, "");
        LLVMValueRef call = build_pure_call(hlc, name, whole, args, 2);
        result = build_set_lane(hlc, result, lane, LLVMBuildTrunc(hlc->builder, call, element, ""));
    }
    replace_instruction(inst, result);
}

static void hide_if_unsafe(struct hlc *hlc, LLVMValueRef inst)
{
    for (size_t kind = 0; kind < COUNT_OF(divisions); kind++) {
        if (opcode_of(inst) != divisions[kind].opcode)
            continue;
        if (!is_safe(LLVMGetOperand(inst, 1), divisions[kind].is_signed))
            hide(hlc, inst, kind);
        return;
    }
}

void hide_divisions(struct hlc *hlc)
{
    FOR_EACH_FUNCTION (function, hlc->module)
        FOR_EACH_INSTRUCTION (inst, function)
            hide_if_unsafe(hlc, inst);
}

static void reveal_calls(struct hlc *hlc, LLVMValueRef function, size_t kind)
{
    for (LLVMUseRef use = LLVMGetFirstUse(function); use;) {
        LLVMValueRef call = LLVMGetUser(use), divisor = LLVMGetOperand(call, 1);
        use = LLVMGetNextUse(use);
        if (!is_safe(divisor, divisions[kind].is_signed))
            continue;
        build_before(hlc, call);
        replace_instruction(
            call, LLVMBuildBinOp(hlc->builder, divisions[kind].opcode, LLVMGetOperand(call, 0), divisor, ""));
    }
}

void reveal_safe_divisions(struct hlc *hlc)
{
    FOR_EACH_FUNCTION (function, hlc->module) {
        const char *name = after_prefix(name_of(function), DIVISION_PREFIX);
        for (size_t kind = 0; name && kind < COUNT_OF(divisions); kind++)
            if (after_prefix(name, divisions[kind].name))
                reveal_calls(hlc, function, kind);
    }
}
