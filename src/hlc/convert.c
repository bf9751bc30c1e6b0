/* The 5,400 convert_TYPE[N][_sat][_ROUNDING] builtins are defined here from their names, as they are
 * needed. Nearly every one is a single cvt for each element. */
#include "hlc/hlc.h"

#include <string.h>

struct number_type {
    const char *name, *mangled;
    char letter; /* HSAIL's */
    unsigned bits;
};

static const struct number_type types[] = {
    {"char", "c", 's', 8},   {"uchar", "h", 'u', 8},  {"short", "s", 's', 16},  {"ushort", "t", 'u', 16},
    {"int", "i", 's', 32},   {"uint", "j", 'u', 32},  {"long", "l", 's', 64},   {"ulong", "m", 'u', 64},
    {"half", "Dh", 'f', 16}, {"float", "f", 'f', 32}, {"double", "d", 'f', 64},
};

static const struct {
    const char *suffix, *mode;
} roundings[] = {{"_rte", "near"}, {"_rtz", "zero"}, {"_rtp", "up"}, {"_rtn", "down"}};

struct conversion {
    const struct number_type *to, *from;
    bool saturates;
    const char *rounding;
};

static bool skip(const char **text, const char *prefix)
{
    const char *rest = after_prefix(*text, prefix);
    *text = rest ? rest : *text;
    return rest != NULL;
}

static void skip_digits(const char **text)
{
    *text += strspn(*text, "0123456789");
}

/* Such as _Z22convert_uchar4_sat_rteDv4_f. */
static bool parse_name(const char *name, struct conversion *c)
{
    if (!skip(&name, "_Z"))
        return false;
    skip_digits(&name);
    if (!skip(&name, "convert_"))
        return false;
    for (size_t i = 0; i < COUNT_OF(types) && !c->to; i++)
        c->to = skip(&name, types[i].name) ? &types[i] : NULL;
    if (!c->to)
        return false;
    skip_digits(&name);
    c->saturates = skip(&name, "_sat");
    c->rounding = c->to->letter == 'f' ? "near" : "zero";
    for (size_t i = 0; i < COUNT_OF(roundings); i++)
        if (skip(&name, roundings[i].suffix))
            c->rounding = roundings[i].mode;
    if (skip(&name, "Dv")) {
        skip_digits(&name);
        skip(&name, "_");
    }
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (strcmp(name, types[i].mangled) == 0)
            c->from = &types[i];
    return c->from != NULL;
}

static uint64_t largest(const struct number_type *type)
{
    return low_bits(type->bits - (type->letter == 's'));
}

static LLVMValueRef limit(struct hlc *hlc, LLVMValueRef x, LLVMIntPredicate is_past, uint64_t bound)
{
    LLVMValueRef constant = LLVMConstInt(LLVMTypeOf(x), bound, true);
    return LLVMBuildSelect(hlc->builder, LLVMBuildICmp(hlc->builder, is_past, x, constant, ""), constant, x,
                           "");
}

static LLVMValueRef integer_to_integer(struct hlc *hlc, const struct conversion *c, LLVMValueRef x,
                                       LLVMTypeRef type)
{
    bool is_signed = c->from->letter == 's';

    if (c->saturates && is_signed && (c->to->letter == 'u' || c->to->bits < c->from->bits))
        x = limit(hlc, x, LLVMIntSLT, c->to->letter == 'u' ? 0 : ~largest(c->to));
    if (c->saturates && largest(c->to) < largest(c->from))
        x = limit(hlc, x, is_signed ? LLVMIntSGT : LLVMIntUGT, largest(c->to));
    return LLVMBuildIntCast2(hlc->builder, x, type, is_signed, "");
}

static LLVMValueRef build_cvt(struct hlc *hlc, const struct conversion *c, const char *suffix, LLVMValueRef x,
                              LLVMTypeRef type)
{
    const char *name = arena_printf(&hlc->arena, INSTRUCTION_PREFIX "cvt_%s%s_%c%u_%c%u", c->rounding, suffix,
                                    c->to->letter, c->to->bits, c->from->letter, c->from->bits);
    return build_pure_call(hlc, name, type, &x, 1);
}

static LLVMValueRef float_to_integer(struct hlc *hlc, const struct conversion *c, LLVMValueRef x,
                                     LLVMTypeRef type)
{
    if (!c->saturates && strcmp(c->rounding, "zero") == 0) {
        LLVMValueRef cast =
            LLVMBuildCast(hlc->builder, c->to->letter == 's' ? LLVMFPToSI : LLVMFPToUI, x, type, "");
        return LLVMBuildFreeze(hlc->builder, cast, ""); /* out of range, it is some value, not poison */
    }
    return build_cvt(hlc, c, c->saturates ? "i_sat" : "i", x, type);
}

static LLVMValueRef convert(struct hlc *hlc, const struct conversion *c, LLVMValueRef x, LLVMTypeRef type)
{
    if (c->to->letter != 'f')
        return c->from->letter == 'f' ? float_to_integer(hlc, c, x, type)
                                      : integer_to_integer(hlc, c, x, type);

    bool is_exact = c->from == c->to || c->from->bits < c->to->bits;
    if (!is_exact && strcmp(c->rounding, "near") != 0)
        return build_cvt(hlc, c, "", x, type);
    if (c->from->letter == 'f')
        return LLVMBuildFPCast(hlc->builder, x, type, "");
    return LLVMBuildCast(hlc->builder, c->from->letter == 's' ? LLVMSIToFP : LLVMUIToFP, x, type, "");
}

void define_conversions(struct hlc *hlc)
{
    FOR_EACH_FUNCTION (function, hlc->module) {
        struct conversion conversion = {0};
        if (!LLVMIsDeclaration(function) || !parse_name(name_of(function), &conversion))
            continue;

        LLVMTypeRef type = LLVMGetReturnType(LLVMGlobalGetValueType(function));
        LLVMValueRef source = LLVMGetParam(function, 0), result = LLVMGetPoison(type);
        if (lane_count(type) != lane_count(LLVMTypeOf(source)))
            continue; /* the user's own overload */
        build_in_new_block(hlc, function);
        for (unsigned lane = 0; lane < lane_count(type); lane++) {
            LLVMValueRef element =
                convert(hlc, &conversion, build_get_lane(hlc, source, lane), element_type(type));
            result = build_set_lane(hlc, result, lane, element);
        }
        LLVMBuildRet(hlc->builder, result);
    }
}
