/* The calls that remain after inlining: LLVM's intrinsics, and HSAIL instructions by name. */
#include "hlc/select.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* One lane of a call. */
struct site {
    struct selector *s;
    const char *opcode; /* from the table */
    bool is_signed;
    unsigned bits, count;
    struct scalar args[3];
    struct scalar overflow; /* the second result, where there is one */
};

static struct operand whole(const struct site *c, unsigned index)
{
    return extended(c->s, c->args[index], c->is_signed);
}

static const char *typed(const struct site *c, const char *opcode)
{
    return TEXT(c->s, "%s_%c", opcode, c->is_signed ? 's' : 'u');
}

static struct scalar float_opcode(struct site *c)
{
    struct operand sources[] = {c->args[0].operand, c->args[1].operand, c->args[2].operand};
    return floating(emit_opcode(c->s, c->bits, TEXT(c->s, "%s_f%u", c->opcode, c->bits), sources, c->count),
                    c->bits);
}

/* Halves go away from zero. Adding the number just below a half is exact enough for every input. */
static struct scalar round_away(struct site *c)
{
    uint64_t below_half = c->bits == 64 ? 0x3fdfffffffffffff : c->bits == 32 ? 0x3effffff : 0x37ff;
    struct operand x = c->args[0].operand, nudge = floating(constant(64, below_half), c->bits).operand;

    nudge = EMIT(c->s, c->bits, TEXT(c->s, "copysign_f%u", c->bits), nudge, x);
    x = EMIT(c->s, c->bits, TEXT(c->s, "add_f%u", c->bits), x, nudge);
    return floating(EMIT(c->s, c->bits, TEXT(c->s, "trunc_f%u", c->bits), x), c->bits);
}

/* LLVM and HSAIL number the classes alike. */
static struct scalar float_class(struct site *c)
{
    return integer(
        c->s, EMIT(c->s, 1, TEXT(c->s, "class_b1_f%u", c->bits), c->args[0].operand, c->args[1].operand), 1);
}

static struct scalar extremum(struct site *c)
{
    struct scalar a = c->args[0], b = c->args[1];
    bool fit =
        c->is_signed ? a.is_sign_extended && b.is_sign_extended : a.is_zero_extended && b.is_zero_extended;

    if (c->bits == 64 && fit)
        return resize_integer(c->s, integer(c->s, binary(c->s, typed(c, c->opcode), a.low, b.low), 32), 64,
                              c->is_signed);
    struct scalar result =
        integer(c->s, binary(c->s, typed(c, c->opcode), whole(c, 0), whole(c, 1)), c->bits);
    result.is_sign_extended = c->bits < 32 && c->is_signed;
    result.is_zero_extended = c->bits < 32 && !c->is_signed;
    return result;
}

static struct scalar magnitude(struct site *c)
{
    return integer(c->s, unary(c->s, "abs_s", whole(c, 0)), c->bits);
}

static struct scalar population(struct site *c)
{
    struct operand x = whole(c, 0);
    struct operand count = EMIT(c->s, 32, TEXT(c->s, "popcount_u32_b%u", x.bits), x);
    return integer(c->s, resized(c->s, count, c->bits, false), c->bits);
}

/* firstbit and lastbit give all ones for zero. */
static struct scalar count_zeros(struct site *c)
{
    struct operand x = whole(c, 0);
    if (strcmp(c->opcode, "firstbit") == 0)
        x = shifted(c->s, "shl_u", x, x.bits - c->bits);
    struct operand count = EMIT(c->s, 32, TEXT(c->s, "%s_u32_u%u", c->opcode, x.bits), x);
    return integer(c->s, resized(c->s, with_constant(c->s, "min_u", count, c->bits), c->bits, false),
                   c->bits);
}

static struct scalar reverse_bits(struct site *c)
{
    struct operand x = unary(c->s, "bitrev_b", any_extended(c->s, c->args[0]));
    return integer(c->s, shifted(c->s, "shr_u", x, x.bits - c->bits), c->bits);
}

static struct scalar reverse_bytes(struct site *c)
{
    struct scalar bytes[8];
    for (unsigned i = 0; i < c->bits / 8; i++)
        bytes[i] = bit_field(c->s, (struct value){c->args, 1}, c->bits - 8 * (i + 1), 8);
    return bit_field(c->s, (struct value){bytes, c->bits / 8}, 0, c->bits);
}

/* The two arguments side by side, shifted left or right by the third. */
static struct scalar funnel_shift(struct site *c)
{
    struct selector *s = c->s;
    struct operand high = any_extended(s, c->args[0]), low = whole(c, 1), count = whole(c, 2);
    bool is_left = strcmp(c->opcode, "shl") == 0;

    if (count.kind != OPERAND_REGISTER) {
        unsigned n = (unsigned)(count.value % c->bits), left = is_left ? n : c->bits - n;
        if (!n)
            return c->args[!is_left];
        return integer(
            s, binary(s, "or_b", shifted(s, "shl_u", high, left), shifted(s, "shr_u", low, c->bits - left)),
            c->bits);
    }
    count = is_power_of_two(c->bits) ? with_constant(s, "and_b", count, c->bits - 1)
                                     : with_constant(s, "rem_u", count, c->bits);
    count = resized(s, count, 32, false);

    /* The other part moves in two steps, so that a count of zero moves it out altogether. */
    struct operand rest = binary(s, "sub_u", constant(32, c->bits - 1), count);
    high = is_left ? binary(s, "shl_u", high, count) : binary(s, "shl_u", shifted(s, "shl_u", high, 1), rest);
    low = is_left ? binary(s, "shr_u", shifted(s, "shr_u", low, 1), rest) : binary(s, "shr_u", low, count);
    return integer(s, binary(s, "or_b", high, low), c->bits);
}

/* Computes at the top of the register, where every width overflows as the register does. */
static struct scalar with_overflow(struct site *c)
{
    struct selector *s = c->s;
    struct operand a = whole(c, 0), b = whole(c, 1), zero = constant(a.bits, 0), overflow;
    unsigned spare = a.bits - c->bits;
    bool is_product = strcmp(c->opcode, "mul") == 0, is_sum = strcmp(c->opcode, "add") == 0;

    a = shifted(s, "shl_u", a, spare);
    b = shifted(s, "shl_u", b, is_product ? 0 : spare);
    struct operand result = binary(s, typed(c, c->opcode), a, b);
    if (is_product)
        overflow = compare(s, "ne", 'u', binary(s, typed(c, "mulhi"), a, b),
                           c->is_signed ? shifted(s, "shr_s", result, a.bits - 1) : zero);
    else if (c->is_signed)
        overflow = binary(s, "xor_b", compare(s, is_sum ? "lt" : "gt", 's', result, a),
                          compare(s, "lt", 's', b, zero));
    else
        overflow = compare(s, "lt", 'u', is_sum ? result : a, b);
    c->overflow = integer(s, overflow, 1);
    return integer(s, shifted(s, "shr_u", result, spare), c->bits);
}

static struct scalar saturating(struct site *c)
{
    struct selector *s = c->s;
    struct operand a = whole(c, 0), b = whole(c, 1);
    uint64_t largest = low_bits(c->bits - c->is_signed);

    if (!c->is_signed && strcmp(c->opcode, "add") == 0)
        return integer(s, binary(s, "add_u", binary(s, "min_u", a, with_constant(s, "xor_b", b, largest)), b),
                       c->bits);
    if (!c->is_signed)
        return integer(s, binary(s, "sub_u", binary(s, "max_u", a, b), b), c->bits);
    if (c->bits < a.bits) {
        struct operand exact = binary(s, typed(c, c->opcode), a, b);
        return integer(s, with_constant(s, "min_s", with_constant(s, "max_s", exact, ~largest), largest),
                       c->bits);
    }
    struct operand wrapped = with_overflow(c).operand;
    struct operand limit = with_constant(s, "xor_b", shifted(s, "shr_s", a, a.bits - 1), largest);
    return integer(s, choose(s, c->overflow.operand, limit, wrapped), c->bits);
}

static const struct {
    const char *name;
    struct scalar (*select)(struct site *c);
    const char *opcode;
    bool is_signed;
} intrinsics[] = {
    {"fmuladd.", float_opcode, "mad", false},
    {"fma.", float_opcode, "fma", false},
    {"sqrt.", float_opcode, "sqrt", false},
    {"fabs.", float_opcode, "abs", false},
    {"copysign.", float_opcode, "copysign", false},
    {"minnum.", float_opcode, "min", false},
    {"maxnum.", float_opcode, "max", false},
    {"floor.", float_opcode, "floor", false},
    {"ceil.", float_opcode, "ceil", false},
    {"trunc.", float_opcode, "trunc", false},
    {"rint.", float_opcode, "rint", false},
    {"nearbyint.", float_opcode, "rint", false},
    {"roundeven.", float_opcode, "rint", false},
    {"round.", round_away, NULL, false},
    {"is.fpclass.", float_class, NULL, false},
    {"smin.", extremum, "min", true},
    {"smax.", extremum, "max", true},
    {"umin.", extremum, "min", false},
    {"umax.", extremum, "max", false},
    {"abs.", magnitude, NULL, true},
    {"ctpop.", population, NULL, false},
    {"ctlz.", count_zeros, "firstbit", false},
    {"cttz.", count_zeros, "lastbit", false},
    {"bitreverse.", reverse_bits, NULL, false},
    {"bswap.", reverse_bytes, NULL, false},
    {"fshl.", funnel_shift, "shl", false},
    {"fshr.", funnel_shift, "shr", false},
    {"sadd.sat.", saturating, "add", true},
    {"ssub.sat.", saturating, "sub", true},
    {"uadd.sat.", saturating, "add", false},
    {"usub.sat.", saturating, "sub", false},
    {"sadd.with.overflow.", with_overflow, "add", true},
    {"ssub.with.overflow.", with_overflow, "sub", true},
    {"smul.with.overflow.", with_overflow, "mul", true},
    {"uadd.with.overflow.", with_overflow, "add", false},
    {"usub.with.overflow.", with_overflow, "sub", false},
    {"umul.with.overflow.", with_overflow, "mul", false},
};

static const char *const annotations[] = {"lifetime.", "invariant.", "assume",    "experimental.noalias.",
                                          "dbg.",      "prefetch",   "donothing", "sideeffect"};

static bool select_lanes(struct selector *s, LLVMValueRef call, size_t kind, struct value result)
{
    LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(call, 0));
    unsigned lanes = lane_count(type);

    if (LLVMSizeOfTypeInBits(s->layout, element_type(type)) > 64)
        return false;
    for (unsigned lane = 0; lane < lanes; lane++) {
        struct site site = {
            .s = s, .opcode = intrinsics[kind].opcode, .is_signed = intrinsics[kind].is_signed};
        for (; site.count < LLVMGetNumArgOperands(call); site.count++)
            site.args[site.count] = argument(s, call, site.count, lane);
        site.bits = site.args[0].bits;
        result.scalars[lane] = intrinsics[kind].select(&site);
        if (result.count > lanes)
            result.scalars[lanes + lane] = site.overflow;
    }
    return true;
}

static bool select_intrinsic(struct selector *s, LLVMValueRef call, const char *name, struct value result)
{
    for (size_t i = 0; i < COUNT_OF(intrinsics); i++)
        if (after_prefix(name, intrinsics[i].name))
            return select_lanes(s, call, i, result);
    for (size_t i = 0; i < COUNT_OF(annotations); i++)
        if (after_prefix(name, annotations[i]))
            return true;
    if (after_prefix(name, "memcpy.") || after_prefix(name, "memset.")) {
        select_block_write(s, call, after_prefix(name, "memset.") != NULL);
        return true;
    }
    if (strcmp(name, "trap") == 0 || strcmp(name, "debugtrap") == 0) {
        code_append(&s->code, "debugtrap_u32 0", 0, NULL);
        return true;
    }
    return false;
}

/* Such as "#", or "(#, #)" for a vector operand. */
static const char *operand_places(struct selector *s, unsigned count)
{
    const char *text = "#";
    for (unsigned i = 1; i < count; i++)
        text = TEXT(s, "%s, #", text);
    return count > 1 ? TEXT(s, "(%s)", text) : text;
}

/* `name` is "OPCODE" or "OPCODE:LAST_OPERAND". A vector result or argument is a vector operand. */
static void select_by_name(struct selector *s, LLVMValueRef call, const char *name, struct value result)
{
    struct operand operands[MAX_OPERANDS];
    unsigned count = 0, wanted = result.count;
    const char *last = strchr(name, ':');
    const char *text = arena_string(&s->hlc->arena, name, strcspn(name, ":"));

    if (s->is_function &&
        after_prefix(text, "ld_kernarg")) /* a hidden argument, which the caller passed on */
        text = TEXT(s, "ld_arg%s", after_prefix(text, "ld_kernarg"));
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
        wanted += lane_count(LLVMTypeOf(LLVMGetOperand(call, i)));
    if (wanted > MAX_OPERANDS || strchr(name, '#')) {
        refuse(s, "'%s' is not an HSAIL instruction", name);
        return;
    }
    for (; count < result.count; count++) {
        operands[count] = code_register(&s->code, result.scalars[count].bits);
        result.scalars[count] = held_in(result.scalars[count], operands[count]);
    }
    if (count)
        text = TEXT(s, "%s %s", text, operand_places(s, count));
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
        unsigned lanes = lane_count(LLVMTypeOf(LLVMGetOperand(call, i)));
        text = TEXT(s, "%s%s %s", text, count ? "," : "", operand_places(s, lanes));
        for (unsigned lane = 0; lane < lanes; lane++) {
            struct scalar x = argument(s, call, i, lane);
            operands[count++] = x.is_float ? x.operand : in_register(s, x);
        }
    }
    if (last)
        text = TEXT(s, "%s%s %s", text, count ? "," : "", last + 1);
    code_append(&s->code, text, result.count, operands)->has_effect = !is_pure(callee_of(call));
}

/* The name within a mangled one. */
static const char *plain_name(struct selector *s, const char *name)
{
    const char *digits = after_prefix(name, "_Z");
    if (!digits || !isdigit((unsigned char)*digits))
        return name;
    char *start = NULL;
    int length = (int)strtol(digits, &start, 10);
    return TEXT(s, "%.*s", length, start);
}

static void refuse_statically(struct selector *s, LLVMValueRef call)
{
    const char *reason = LLVMGetNumArgOperands(call) ? string_at(s->hlc, LLVMGetOperand(call, 0)) : NULL;
    refuse(s, "%s", reason ? reason : "a compile-time check failed");
    note_callers(s->hlc, call);
}

struct value select_call(struct selector *s, LLVMValueRef call)
{
    struct value result = shape_of(s, LLVMTypeOf(call));
    const char *name = callee_of(call) ? name_of(callee_of(call)) : "";
    const char *division = after_prefix(name, DIVISION_PREFIX), *intrinsic = after_prefix(name, "llvm.");

    if (!*name) {
        refuse(s, "inline assembly and calls through pointers are not supported");
    } else if (strcmp(name, STATIC_ERROR) == 0) {
        refuse_statically(s, call);
    } else if (division) {
        select_by_name(s, call, division, result);
    } else if (after_prefix(name, INSTRUCTION_PREFIX)) {
        select_by_name(s, call, after_prefix(name, INSTRUCTION_PREFIX), result);
    } else if (is_imported(s->hlc, callee_of(call))) {
        return select_external_call(s, call);
    } else if (!intrinsic) {
        refuse(s,
               LLVMIsDeclaration(callee_of(call)) ? "function '%s' is not defined"
                                                  : "function '%s' cannot be inlined",
               plain_name(s, name));
    } else if (!select_intrinsic(s, call, intrinsic, result)) {
        refuse(s, "this operation is not supported (%s)", name);
    }
    return result;
}
