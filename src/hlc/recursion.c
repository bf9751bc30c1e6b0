/* OpenCL C forbids recursion, and every call is inlined. */
#include "hlc/hlc.h"

struct visit {
    LLVMValueRef next; /* the instruction to look at; NULL once the function is done */
};

static struct visit *start_visit(struct hlc *hlc, struct map *visits, LLVMValueRef function)
{
    struct visit *visit = ARENA_NEW(&hlc->arena, struct visit);
    visit->next = first_instruction(function);
    map_put(&hlc->arena, visits, function, visit);
    return visit;
}

bool check_recursion(struct hlc *hlc)
{
    struct map visits = {0};
    VEC(struct visit *) path = {0};

    FOR_EACH_FUNCTION (kernel, hlc->module) {
        if (is_kernel(kernel) || is_exported(hlc, kernel))
            VEC_PUSH(&hlc->arena, path, start_visit(hlc, &visits, kernel));
        while (path.count) {
            LLVMValueRef inst = VEC_LAST(path)->next;
            if (!inst) {
                path.count--;
                continue;
            }
            VEC_LAST(path)->next = next_instruction(inst); /* not NULL after a call: a terminator follows */

            LLVMValueRef callee = callee_of(inst);
            const struct visit *earlier = callee ? map_get(&visits, callee) : NULL;
            if (earlier && earlier->next)
                return diag_error(&hlc->diag, loc_of(hlc, inst),
                                  "recursive call to '%s'; OpenCL C does not allow recursion",
                                  name_of(callee));
            if (callee && !earlier)
                VEC_PUSH(&hlc->arena, path, start_visit(hlc, &visits, callee));
        }
    }
    return true;
}
