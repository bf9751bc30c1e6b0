/* Which segment each pointer is in, and which argument it comes from. The analysis is optimistic, so
 * that a pointer which steps through a loop keeps its origin. */
#include "hlc/select.h"

#include <string.h>

/* Accesses in different alias classes never overlap, but for CLASS_ANY. */
enum { CLASS_ANY, CLASS_CONSTANT, CLASS_UNRESTRICTED, CLASS_FIRST_RESTRICTED, CLASS_LIMIT = 256 };

enum segment default_segment(const struct selector *s, LLVMTypeRef pointer_type)
{
    /* An object may be linked with one whose language has generic pointers. */
    bool is_generic = s->hlc->options.language->has_generic_space || s->hlc->options.is_object;

    switch (LLVMGetPointerAddressSpace(pointer_type)) {
    case SPACE_PRIVATE: return is_generic ? SEGMENT_FLAT : SEGMENT_PRIVATE;
    case SPACE_LOCAL: return SEGMENT_GROUP;
    case SPACE_KERNARG: return s->is_function ? SEGMENT_FLAT : SEGMENT_KERNARG;
    default: return SEGMENT_GLOBAL;
    }
}

static struct origin meet(struct origin a, struct origin b)
{
    if (!a.segment || !b.segment)
        return a.segment ? a : b;
    return (struct origin){a.segment == b.segment ? a.segment : SEGMENT_FLAT,
                           a.alias_class == b.alias_class ? a.alias_class : CLASS_ANY};
}

static struct origin derive(struct selector *s, LLVMValueRef value);

/* No segment yet, for a null pointer or an instruction that has not been reached. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as a constant expression */
static struct origin so_far(struct selector *s, LLVMValueRef value)
{
    const struct origin *known = map_get(&s->origins, value);
    if (known)
        return *known;
    if (LLVMIsAInstruction(value) || LLVMIsAUndefValue(value) || LLVMIsAConstantPointerNull(value))
        return (struct origin){0};
    return derive(s, value);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static struct origin derive(struct selector *s, LLVMValueRef value)
{
    unsigned space = LLVMGetPointerAddressSpace(LLVMTypeOf(value));
    struct origin unknown = {default_segment(s, LLVMTypeOf(value)), CLASS_ANY}, origin = {0};

    switch (opcode_of(value)) {
    case LLVMAlloca: return (struct origin){SEGMENT_PRIVATE, CLASS_ANY};
    case LLVMGetElementPtr:
    case LLVMFreeze:
    case LLVMAddrSpaceCast: origin = so_far(s, LLVMGetOperand(value, 0)); break;
    case LLVMSelect:
        origin = meet(so_far(s, LLVMGetOperand(value, 1)), so_far(s, LLVMGetOperand(value, 2)));
        break;
    case LLVMPHI:
        for (unsigned i = 0; i < LLVMCountIncoming(value); i++)
            origin = meet(origin, so_far(s, LLVMGetIncomingValue(value, i)));
        break;
    default:
        if (LLVMIsAGlobalVariable(value) && space == SPACE_PRIVATE)
            return (struct origin){SEGMENT_GLOBAL, CLASS_ANY};
        return unknown;
    }
    if (origin.segment && space != SPACE_PRIVATE)
        origin.segment = unknown.segment;
    return origin;
}

struct origin origin_of(struct selector *s, LLVMValueRef pointer)
{
    struct origin origin = so_far(s, pointer);
    if (LLVMGetPointerAddressSpace(LLVMTypeOf(pointer)) == SPACE_CONSTANT)
        origin.alias_class = CLASS_CONSTANT;
    origin.segment = origin.segment ? origin.segment : default_segment(s, LLVMTypeOf(pointer));
    return origin;
}

static void set_origin(struct selector *s, LLVMValueRef value, struct origin origin)
{
    map_put(&s->hlc->arena, &s->origins, value, arena_copy(&s->hlc->arena, &origin, sizeof origin));
}

static void classify_args(struct selector *s)
{
    unsigned next_class = CLASS_FIRST_RESTRICTED;

    for (unsigned i = 0; i < LLVMCountParams(s->kernel); i++) {
        LLVMValueRef arg = LLVMGetParam(s->kernel, i);
        if (!is_pointer(LLVMTypeOf(arg)))
            continue;
        bool is_restrict = strstr(kernel_arg_info(s->hlc, s->kernel, "kernel_arg_type_qual", i), "restrict");
        unsigned alias_class = is_restrict && next_class < CLASS_LIMIT ? next_class++ : CLASS_UNRESTRICTED;
        set_origin(s, arg, (struct origin){default_segment(s, LLVMTypeOf(arg)), alias_class});
    }
}

void find_origins(struct selector *s)
{
    if (!s->is_function)
        classify_args(s);
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        FOR_EACH_INSTRUCTION (inst, s->kernel) {
            if (!is_pointer(LLVMTypeOf(inst)))
                continue;
            struct origin old = so_far(s, inst), now = meet(old, derive(s, inst));
            if (now.segment != old.segment || now.alias_class != old.alias_class) {
                set_origin(s, inst, now);
                has_changed = true;
            }
        }
    }
}
