/* Atomic operations. Arm's acquire and release are sequentially consistent, as HSAIL's are. */
#include "target/arm64/select.h"

#include <assert.h>

static mach_value load_or_store(struct selector *s, const struct ir_inst *inst, struct request request)
{
    bool is_ordered = inst->access.order != IR_RELAXED;
    if (inst->access.atomic == IR_ATOMIC_STORE) {
        ir_type type = ir_type_of(s->fn, inst->args[1]);
        mach_value value = native_value(s, inst->args[1]);
        return EMIT(s, is_ordered ? A_STLR : A_STR, .as = request.as, .n = request.n,
                    .d = ir_is_float(type) ? arm64_from_lane(s, type, value, 0) : value);
    }
    mach_value value =
        EMIT(s, is_ordered ? A_LDAR : A_LDR, ir_integer_like(inst->type), request.as, .n = request.n);
    if (is_narrow(inst) && inst->access.is_signed)
        return EMIT(s, A_SBFM, IR_I32, .n = value, .j = 8 * inst->access.size - 1);
    return ir_is_float(inst->type) ? arm64_to_vector(s, inst->type, value) : value;
}

mach_value arm64_select_atomic(struct selector *s, const struct ir_inst *inst)
{
    static const uint16_t single[IR_ATOMIC_WRAP_DEC + 1] = {
        [IR_ATOMIC_EXCHANGE] = A_SWP, [IR_ATOMIC_COMPARE_SWAP] = A_CAS, [IR_ATOMIC_ADD] = A_LDADD,
        [IR_ATOMIC_AND] = A_LDCLR,    [IR_ATOMIC_OR] = A_LDSET,         [IR_ATOMIC_XOR] = A_LDEOR,
        [IR_ATOMIC_MIN_S] = A_LDSMIN, [IR_ATOMIC_MIN_U] = A_LDUMIN,     [IR_ATOMIC_MAX_S] = A_LDSMAX,
        [IR_ATOMIC_MAX_U] = A_LDUMAX};
    enum ir_atomic atomic = (enum ir_atomic)inst->access.atomic;
    mach_value pointer = native_value(s, inst->args[0]);
    struct request request = {s->features >= ARM64_V82 ? single[atomic] : A_NONE, inst->type,
                              arrangement(log2_floor(inst->access.size), false),
                              .n = inst->imm ? arm64_add_constant(s, IR_I64, pointer, (int64_t)inst->imm)
                                             : pointer,
                              .i = inst->access.order != IR_RELAXED};
    if (atomic <= IR_ATOMIC_STORE)
        return load_or_store(s, inst, request);
    assert(!ir_is_float(inst->type) && !is_narrow(inst));

    request.m = native_value(s, inst->args[1]);
    mach_value replacement = atomic == IR_ATOMIC_COMPARE_SWAP ? native_value(s, inst->args[2]) : 0;
    if (request.op == A_NONE) {
        request.op = A_ATOMIC_LOOP;
        request.flags = MACH_EARLY;
        request.a = replacement;
        request.j = atomic;
    } else if (request.op == A_CAS) {
        request.d = request.m;
        request.m = replacement;
    } else if (request.op == A_LDCLR) {
        request.m = EMIT(s, A_ORN, inst->type, .m = request.m);
    }
    return arm64_request(s, &request);
}
