#include "ir/launch.h"
#include "ir/lift.h"

static const char *exception_name(uint32_t mask)
{
    switch (mask) {
    case BRIG_EXCEPTIONS_INVALID_OPERATION: return "invalid operation";
    case BRIG_EXCEPTIONS_DIVIDE_BY_ZERO: return "division by zero";
    case BRIG_EXCEPTIONS_OVERFLOW: return "overflow";
    case BRIG_EXCEPTIONS_UNDERFLOW: return "underflow";
    default: return "inexact result";
    }
}

void ir_describe_fault(const struct ir_kernel *kernel, uint64_t fault, struct diag *diag)
{
    uint32_t number = (uint32_t)fault >> FAULT_KIND_BITS, detail = (uint32_t)(fault >> 32);
    struct source_loc loc = kernel->locs.items[number < kernel->locs.count ? number : 0];
    switch (fault & low_bits(FAULT_KIND_BITS)) {
    case FAULT_TRAP: diag_error(diag, loc, "kernel '%s' reached debugtrap %u", kernel->name, detail); break;
    case FAULT_STACK:
        diag_error(diag, loc,
                   "kernel '%s' overflowed its call stack: a work-item has %u bytes of private memory",
                   kernel->name, detail);
        break;
    case FAULT_BAD_CALL:
        diag_error(diag, loc,
                   "kernel '%s' called a handle that is not of an indirect function with this signature",
                   kernel->name);
        break;
    case FAULT_TIME:
        diag_error(diag, loc, "kernel '%s' was stopped%s, at its time limit of %u ms (HALYARD_TIME_LIMIT_MS)",
                   kernel->name, number ? " in this loop" : "", detail);
        break;
    default:
        diag_error(diag, loc, "kernel '%s' stopped at a floating-point exception: %s", kernel->name,
                   exception_name(detail));
    }
}
