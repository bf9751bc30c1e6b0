/* What a generic pointer points into. Language: CL2.0
 *
 * Builtins such as vload4 and sincos need nothing here: for our triple a private pointer is a generic one,
 * so their private overloads serve both. */
#include "kernellib.h"

bool is_global(ulong flat) PURE_INSTRUCTION("segmentp_global_b1_u64");
bool is_local(ulong flat) PURE_INSTRUCTION("segmentp_group_b1_u64");
bool is_private(ulong flat) PURE_INSTRUCTION("segmentp_private_b1_u64");

/* Clang turns to_global into a call of __to_global, and so on. */
#define NARROWING(space)                                   \
    space void *__to_##space(void *p)                      \
    {                                                      \
        return is_##space((ulong)p) ? (space void *)p : 0; \
    }

NARROWING(global)
NARROWING(local)
NARROWING(private)

BUILTIN cl_mem_fence_flags get_fence(const void *p)
{
    return is_local((ulong)p) ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE;
}

BUILTIN cl_mem_fence_flags get_fence(void *p)
{
    return get_fence((const void *)p);
}
