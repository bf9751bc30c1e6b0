/* Every call is inlined. So none may be recursive, which OpenCL C forbids anyway, and a short source can
 * stand for exponentially much code. */
#include "hlc/hlc.h"

enum { MAX_INLINED_SIZE = 1 << 25 };

struct visit {
    LLVMValueRef function;
    uint32_t size;     /* instructions so far, with those of its callees */
    LLVMValueRef next; /* the instruction to look at; NULL once the function is done */
};

static struct visit *start_visit(struct hlc *hlc, struct map *visits, LLVMValueRef function)
{
    struct visit *visit = ARENA_NEW(&hlc->arena, struct visit);
    visit->function = function;
    visit->next = first_instruction(function);
    map_put(&hlc->arena, visits, function, visit);
    return visit;
}

bool check_calls(struct hlc *hlc)
{
    struct map visits = {0};
    VEC(struct visit *) path = {0};

    FOR_EACH_FUNCTION (kernel, hlc->module) {
        if (is_kernel(kernel) || is_exported(hlc, kernel))
            VEC_PUSH(&hlc->arena, path, start_visit(hlc, &visits, kernel));
        while (path.count) {
            struct visit *visit = VEC_LAST(path);
            LLVMValueRef inst = visit->next;
            if (!inst) {
                path.count--;
                continue;
            }
            LLVMValueRef callee = callee_of(inst);
            const struct visit *earlier = callee ? map_get(&visits, callee) : NULL;
            if (callee && !earlier) {
                VEC_PUSH(&hlc->arena, path, start_visit(hlc, &visits, callee));
                continue; /* and then come back to the call */
            }
            if (earlier && earlier->next)
                return diag_error(&hlc->diag, loc_of(hlc, inst),
                                  "recursive call to '%s'; OpenCL C does not allow recursion",
                                  name_of(callee));
            visit->size += 1 + (earlier ? earlier->size : 0);
            if (visit->size > MAX_INLINED_SIZE)
                return diag_error(&hlc->diag, loc_of(hlc, inst),
                                  "with its calls inlined, '%s' is past the limit of %d instructions",
                                  name_of(visit->function), MAX_INLINED_SIZE);
            visit->next = next_instruction(inst);
        }
    }
    return true;
}
